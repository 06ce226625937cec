"""A game tree as SGF FF[4] in UTF-8, through sgfmill."""

from collections.abc import Mapping

from sgfmill import sgf

from games.errors import UserError
from games.go.game_tree import GameTree, Node
from games.go.record import SHAPES
from games.go.sgf_reader import points

Places = Mapping[str, tuple[int, int]]


def serialise(tree: GameTree) -> bytes:
    """Raises UserError if a node holds what SGF cannot."""
    facts, size = tree.facts, tree.facts.size
    # sgfmill counts rows from the bottom.
    places = {name: (size - 1 - cell // size, cell % size) for cell, name in enumerate(points(size).values())}
    game = sgf.Sgf_game(size)
    root = game.get_root()
    root.set("KM", facts.komi)
    known = {"PB": facts.names[0], "PW": facts.names[1], "RE": facts.result, "HA": facts.handicap}
    for name, value in (known | dict(facts.info)).items():
        if value:
            root.set(name, value)
    written: dict[int | None, sgf.Tree_node] = {}
    for index in dict.fromkeys([*tree.path(tree.tip), *range(len(tree.nodes))]):  # the main line comes first
        parent = tree.parents[index]
        try:
            written[index] = _fill(written[parent].new_child() if index else root, tree.nodes[index], places)
        except (KeyError, ValueError) as error:
            raise UserError(f"node {index} cannot be written as SGF: {str(error)[:60]}") from None
    if len(written[tree.tip]):  # an empty node ends the main line, and what follows stays a variation
        written[tree.tip].new_child(0)
    data: bytes = game.serialise()
    return data


def _fill(target: sgf.Tree_node, node: Node, places: Places) -> sgf.Tree_node:
    """Write `node` into `target`. Returns the SGF node to go on from."""
    if node.move:
        player, name = node.move
        target.set_move("bw"[player], None if name == "pass" else places[name])
    if node.comment:
        target.set("C", node.comment)
    marks = [(places[point], mark) for point, mark in node.marks if point != "pass"]
    for shape, name in SHAPES.items():
        if marked := {place for place, mark in marks if mark == shape}:
            target.set(name, marked)
    if labels := [(place, mark) for place, mark in marks if mark not in SHAPES]:
        target.set("LB", labels)
    for name, values in node.kept.items():
        target.set_raw_list(name, [value.encode() for value in values])
    if node.move and node.edits:  # SGF keeps moves and set-up in separate nodes
        target = target.new_child()
    for name, owner in (("AB", 0), ("AW", 1), ("AE", None)):
        if stones := {places[point] for who, point in node.edits if who == owner}:
            target.set(name, stones)
    if node.turn is not None:
        target.set("PL", "bw"[node.turn])
    return target
