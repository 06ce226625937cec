"""Variations, and the properties that azero does not read, survive reading and writing."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf as sgfmill

from games import sgf
from games.errors import UserError
from games.go import sgf_reader
from games.go.game_tree import GameTree, Node
from games.go.sgf_syntax import raw_games
from games.go.sgf_writer import serialise


def read(data):
    (game,) = raw_games(data)
    return sgf_reader.tree_of(game)


def lines(tree):
    """Every node with those before it, in no order that a writer could change."""

    def plain(node):
        kept = sorted(pair for pair in node.kept.items() if pair[0] not in ("HA", *sgf_reader.INFO))
        return repr(
            (node.move, sorted(node.edits, key=repr), node.turn, node.comment, sorted(node.marks), kept)
        )

    return sorted([plain(tree.nodes[each]) for each in tree.path(last)] for last in range(len(tree.nodes)))


def test_variations_hang_where_the_file_puts_them():
    tree = read(b"(;SZ[5];B[aa](;W[bb](;B[cc])(;B[dd]C[or]))(;W[ee];B[ab])(;AW[cc]PL[B]))")
    assert [node.move and node.move[1] for node in tree.nodes] == [
        None,
        "A5",
        "B4",
        "C3",
        "D2",
        "E1",
        "A4",
        None,
    ]
    assert (tree.parents, tree.tip) == ([None, 0, 1, 2, 2, 1, 5, 1], 3)
    assert tree.record(4).comments == {3: "or"}
    assert (tree.record(7).edits, tree.record(7).next_player) == ({1: ((1, "C3"),)}, 0)


def test_what_is_not_understood_is_written_back():
    facts = b"HA[2]DT[2020-01-02]EV[Cup]BR[3d]RU[Japanese]GC[one\ntwo]TM[600]"
    tree = read(b"(;SZ[9]%s;W[ee]WL[12.5]TR[aa]LB[aa:x]AR[aa:bb](;B[aa])(;B[zz]N[off \\] it]))" % facts)
    game = sgfmill.Sgf_game.from_bytes(serialise(tree))
    root, move = game.get_root(), game.get_root()[0]
    kept = [root.get(name) for name in ("HA", "DT", "EV", "BR", "RU", "GC", "TM")]
    assert kept == [2, "2020-01-02", "Cup", "3d", "Japanese", "one\ntwo", 600]
    assert root.get("AB") == {(2, 2), (6, 6)}
    assert [move.get_raw(name) for name in ("WL", "TR", "LB", "AR")] == [b"12.5", b"aa", b"aa:x", b"aa:bb"]
    assert (move[1].get_raw("B"), move[1].get("N")) == (b"zz", "off ] it")


@given(
    st.lists(st.tuples(st.integers(0, 99), st.text("a]\\(;é", max_size=3)), max_size=12), st.integers(0, 99)
)
def test_any_node_can_end_the_main_line(branches, tip):
    tree = GameTree(sgf.Record(size=5))
    for number, (parent, comment) in enumerate(branches):
        move = (number % 2, "ABCDE"[number % 5] + "123"[number // 5])
        tree.add(parent % len(tree.nodes), Node(move, comment=comment))
    tree.tip = tip % len(tree.nodes)
    again = read(serialise(tree))
    assert lines(again) == lines(tree)
    assert sgf.parse(serialise(tree)) == [again.record(again.tip)] == [tree.record(tree.tip)]


@pytest.mark.parametrize("kept", [{"N": ["a];B[aa"]}, {"n(": ["a"]}, {"N": []}, {"SZ": ["9"]}])
def test_a_kept_property_cannot_break_the_file(kept):
    with pytest.raises(UserError, match="cannot be written"):
        serialise(GameTree(sgf.Record(size=5), [Node(kept=kept)]))


def test_the_limit_on_a_tree_spares_its_main_line(monkeypatch):
    monkeypatch.setattr(sgf_reader, "MAX_TREE_NODES", 3)
    data = b"(;SZ[5](;B[aa])(;B[bb])(;B[cc]))"
    assert sgf.parse(data)[0].moves == ((0, "A5"),)
    with pytest.raises(UserError, match="variations included"):
        read(data)


def test_real_files_keep_their_trees(outside_data):
    for path in sorted((outside_data / "sgf").glob("*.sgf")):
        tree = read(path.read_bytes())
        written = serialise(replace(tree, facts=replace(tree.facts, handicap=0, info={})))
        assert sgf.parse(written) == sgf.read(path), path.name
        assert lines(read(written)) == lines(tree), path.name
