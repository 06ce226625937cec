import json
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf as sgfmill
from sgfmill import sgf_moves

import games
from games import sgf
from games.errors import UserError
from games.go import sgf_reader
from games.go.record import handicap_points

GAME = "(;GM[1]FF[4]SZ[9]KM[7.5]PB[José]RE[W+2.5];B[ee]C[a\nb];W[cg];B[])"


def one(text):
    (record,) = sgf.parse(text.encode() if isinstance(text, str) else text)
    return record


def test_a_plain_game():
    record = one(GAME)
    assert (record.size, record.komi, record.winner, record.margin) == (9, 7.5, 1, -2.5)
    assert record.moves == ((0, "E5"), (1, "C3"), (0, "pass"))
    assert (record.names, record.comments) == (("José", ""), {1: "a\nb"})
    assert [position.to_play for position in record.positions()] == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "data",
    [
        GAME.encode("utf-8-sig"),
        GAME.encode("utf-16"),
        GAME.encode("cp1252"),
        GAME.replace("FF[4]", "CA[ISO-8859-1]").encode("latin-1"),
        GAME.replace("B[ee]", "B[E5]").encode(),
        GAME.replace("FF[4]", "CA[nonsense]").encode(),
        GAME.replace("\n", "  \r\n").replace(";", " \r\n; ").encode(),
        GAME.replace("B[]", "B[tt]").encode(),
        GAME.replace("SZ", "SiZe").replace("W[cg]", "White[cg]").encode(),
        GAME.replace("7.5", " 7,50 ").encode(),
        GAME.replace("(;", "(").encode(),
        GAME.replace(";W[cg];B[])", "(;W[cg](;B[])(;B[aa]))(;W[aa]C[)]))").encode(),
        f"From: a friend (at the club)\n\n{GAME}\n-- \nbye\x1a".encode(),
    ],
)
def test_the_same_game_saved_in_other_ways(data):
    assert one(data) == one(GAME)


@pytest.mark.parametrize(
    ("name", "label", "codec"),
    [
        ("古力", "GB2312", "gbk"),
        ("申眞ソ", "Shift_JIS", "cp932"),
        ("이세돌", "EUC-KR", "euc-kr"),
        ("Иван", "KOI8-R", "koi8-r"),
    ],
)
def test_a_declared_encoding(name, label, codec):
    assert one(f"(;PB[{name}]CA[{label}];B[pd])".encode(codec)).names[0] == name


@pytest.mark.parametrize(
    ("root", "komi"),
    [
        ("KM[375]RU[Chinese]AP[foxwq]", 7.5),
        ("KM[325]AP[GNU Go:3.8]AP[foxwq]", 6.5),
        ("KM[650]AP[foxwq]", 6.5),
        ("KM[0]AP[foxwq]", 0),
        ("KM[3.75]", 7.5),
        ("KM[-1.5]", -1.5),
        ("KM[]", 0),
        ("KM[325]AP[CGoban:3]", 6.5),
        ("KO[7.5]", 7.5),
        ("KO[]", 0),
        ("KO[黒6目半]", 6.5),
    ],
)
def test_komi(root, komi):
    assert one(f"(;SZ[19]{root};B[pp])").komi == komi


@pytest.mark.parametrize(
    ("result", "winner", "margin"),
    [
        ("B+R", 0, None),
        ("w+0.5", 1, -0.5),
        ("White wins by resignation", 1, None),
        ("257手完, 黒中押し勝ち", 0, None),
        ("Draw", None, 0),
        ("Void", None, None),
        ("Black resigned", None, None),
    ],
)
def test_results(result, winner, margin):
    record = one(f"(;RE[{result}])")
    assert (record.winner, record.margin) == (winner, margin)


def test_handicap_and_set_up_stones():
    assert one("(;SZ[9]AB[aa:ba]AW[ii];AE[aa];W[ee])").setup == ((0, "B9"), (1, "J1"))
    assert one("(;SZ[9]HA[2];W[ee])").setup == ((0, "C3"), (0, "G7"))
    assert one("(;SZ[9]HA[2];B[cc];B[gg];W[ee])").setup == ()
    assert one("(;SZ[9]HA[2]AB[cc][gg])").positions()[-1].to_play == 1


def test_stones_set_in_mid_game_are_replayed_and_written():
    record = one("(;SZ[5];B[aa];W[bb];AE[aa]AW[cc];W[aa];PL[W])")
    last = record.positions()[-1]
    assert (last.cells() == 2 * np.diag([1, 1, 1, 0, 0])).all()
    assert (last.moves, last.to_play) == (["A5", "B4", "A5"], 1)
    assert sgf.Record.from_position(last) == one(sgf.dumps(record)) == record


def test_a_record_may_repeat_a_position_and_go_on_after_two_passes():
    record = one("(;SZ[5]AB[ba][ab][bc]AW[ca][db][cc][bb];B[cb];W[];B[];W[bb];B[ee])")
    record.check()
    assert (record.positions()[4].cells() == record.start().cells()).all()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no SGF game"),
        ("hello", "no SGF game"),
        ("(;SZ[9];B[ee]", "cut short"),
        ("(;SZ[9];B[e", "cut short"),
        ("(;SZ[9];B[ee];W[kk])", "move 2.*not on a 9x9"),
        ("(;SZ[9]AB[zz])", "not on a 9x9"),
        ("(;SZ[25])", "not a square board"),
        ("(;SZ[9:13])", "not a square board"),
        ("(;GM[2]SZ[8])", "not Go"),
        ("(;KM[nan])", "KM"),
        ("(;KM[6.4])", "KM"),
        ("(;B[aa] ! )", "cannot read"),
        ("(" + ";B[]" * 6000 + ")", "over the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files_say_why(text, complaint):
    with pytest.raises(UserError, match=complaint):
        one(text)


def test_the_size_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(sgf, "MAX_BYTES", 10)
    (tmp_path / "big.sgf").write_bytes(GAME.encode())
    with pytest.raises(UserError, match=r"big\.sgf: it is over the limit"):
        sgf.read(tmp_path / "big.sgf")


def test_a_large_import_goes_on_past_bad_games(tmp_path):
    good = [f"(;GM[1]SZ[9];B[{letter}a];W[ee])" for letter in "abcd"]
    bad = ["(;GM[1]SZ[9];B[aa];W[bb]", "(;GM[1]SZ[9];B[aa];W[b", "(;SZ[9];B[aa];W[aa])", "(;SZ[13];B[aa])"]
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "A.SGF").write_text("\n".join(b + "\n" + g for b, g in zip(bad, good, strict=True)))
    (tmp_path / "again.sgf").write_text(good[0].replace("GM[1]", "PB[someone]"))
    (tmp_path / "empty.sgf").write_text("")
    found = sgf.collect([tmp_path], size=9)
    assert [record.moves[0][1] for record in found.records] == ["A9", "B9", "C9", "D9"]
    assert found.duplicates == 1
    assert [reason.split("SGF, ")[-1] for reason in found.skipped] == [
        "game 1: it is cut short",
        "game 3: it is cut short",
        "game 5: move 2: cannot play 'A9': the point is taken",
        "game 7: its board is 13x13, not 9x9",
        f"{tmp_path / 'empty.sgf'}: it holds no SGF game",
    ]
    assert sgf.read_one(tmp_path / "deep" / "A.SGF", 4) == (one(good[1]), 8)
    with pytest.raises(UserError, match="no file or folder"):
        sgf.collect([tmp_path / "missing"])


@given(
    st.lists(
        st.sampled_from([*"();[]\\ :", "B", "W", "AB", "SZ", "KM", "HA", "LB", "PL", "[aa]", "[9]", "[]"])
    )
)
def test_any_text_is_read_or_refused(pieces):
    try:
        records = sgf.parse(f"(;{''.join(pieces)})".encode())
    except UserError as error:
        assert str(error).startswith("the file")
    else:
        assert records


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from(games.make("go", size=3).names)), max_size=12))
def test_the_quick_check_agrees_with_a_replay(moves):
    record, complaints = sgf.Record(size=3, moves=tuple(moves)), []
    for method in (record.check, record.positions):
        try:
            method()
        except games.IllegalMove as error:
            complaints.append(str(error))
    assert complaints[:1] == complaints[1:]


def random_game(size, seed, length):
    rng, position = (
        np.random.default_rng(seed),
        games.make("go", size=size).start().with_stones(["A1"], ["B2"]),
    )
    while position.ply < length and not position.over:
        position = position.play(rng.choice(position.legal_actions()))
    return position


words = st.text("ab]\\[:;()é碁", min_size=1, max_size=8)


@given(st.sampled_from([3, 9, 19]), st.integers(0, 999), words, words)
def test_what_is_written_reads_back_here_and_in_sgfmill(size, seed, name, comment):
    position = random_game(size, seed, 40)
    marks = {1: {"A1": "triangle", "B2": comment}}
    record = sgf.Record.from_position(position, names=(name, ""), comments={1: comment}, marks=marks)
    assert sgf.parse(sgf.dumps(record, record)) == [record, record]
    game = sgfmill.Sgf_game.from_bytes(sgf.dumps(record))
    board, moves = sgf_moves.get_setup_and_moves(game)
    for colour, point in moves:
        if point:
            board.play(*point, colour)
    cells = [[(None, "b", "w").index(board.get(row, col)) for col in range(size)] for row in range(size)]
    assert cells[::-1] == position.cells().tolist()
    assert game.get_player_name("b") == name


def test_gnu_go_opens_what_is_written_and_places_the_same_handicaps(gnugo, tmp_path):
    position = random_game(9, 0, 50)
    sgf.write(tmp_path / "a.sgf", sgf.Record.from_position(position, variations={1: ((0, "E5"),)}))
    cases = [(size, stones) for size in (7, 8, 9, 13, 19) for stones in range(1, 11)]
    script = "loadsgf a.sgf\nlist_stones white\n"
    script += "".join(f"boardsize {size}\nclear_board\nfixed_handicap {n}\n" for size, n in cases)
    run = subprocess.run([gnugo, "--mode", "gtp"], input=script, cwd=tmp_path, capture_output=True, text=True)
    replies = [
        set(reply.split()[1:]) if reply[0] == "=" else set() for reply in run.stdout.split("\n\n")[:-1]
    ]
    assert replies[1] == {position.game.names[cell] for cell in np.flatnonzero(position.cells() == 2)}
    assert replies[4::3] == [set(handicap_points(*case)) for case in cases]


def test_only_go_has_records():
    with pytest.raises(UserError, match="for Go"):
        sgf.Record.from_position(games.make("tictactoe").start())


def test_files_from_real_servers_and_editors(outside_data):
    for name, facts in json.loads((outside_data / "sgf" / "expected.json").read_bytes()).items():
        path, (expected,) = outside_data / "sgf" / name, facts["games"]
        (record,) = sgf.read(path)
        assert sgf_reader.decode(path.read_bytes()) == path.read_bytes().decode(facts["encoding"]), name
        komi = 6.5 if name.startswith(("fox_km325", "nihon")) else float(expected["KM"] or 0)
        assert (record.size, record.komi) == (int(expected["SZ"] or 19), komi), name
        assert (record.handicap, record.result) == (int(expected["HA"] or 0), expected["RE"] or ""), name
        assert len(record.positions()) - 1 == expected["main_line_moves"], name
        assert [move for _, move in record.moves].count("pass") == expected["passes"], name
        if expected["first_move"]:
            colour, point = expected["first_move"]
            assert record.moves[0] == ("BW".index(colour), sgf_reader.points(record.size)[point]), name
        assert one(sgf.dumps(record)) == record, name


def test_real_collections(outside_data):
    found = sgf.collect([outside_data / "go9" / name for name in ("pro.sgf", "goquest.sgf")], size=9)
    assert (len(found.records), found.duplicates, found.skipped) == (366 + 4556 - 2, 2, [])


@pytest.mark.parametrize("komi", ["KM[300]", "KM[6.3]", "KO[7 or 8]"])
def test_an_impossible_komi_is_refused(komi):
    with pytest.raises(UserError, match="no possible komi"):
        one(f"(;SZ[19]{komi};B[pp])")


def test_one_bad_byte_spoils_only_itself():
    record = one("(;CA[UTF-8]PB[古力]PW[José]C[a".encode() + b"\xff];B[pd])")
    assert (record.names, record.comments[0], len(record.moves)) == (("古力", "José"), "a\ufffd", 1)


def test_points_with_commas_between_them():
    assert one("(;SZ[9]AB[cc, gg];W[ee])") == one("(;SZ[9]AB[cc][gg];W[ee])")
