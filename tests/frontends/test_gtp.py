import io
import os
import re
import subprocess
import sys
import threading
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import azero
import games
from azero.frontends.gtp import engine as gtp
from azero.frontends.gtp.clock import Clock, clock_of
from azero.frontends.gtp.protocol import LONGEST_LINE, Connection
from azero.frontends.gtp.settings import EngineSettings
from azero.search.player import Analysis, Budget
from azero.search.settings import SearchSettings
from games.errors import UserError

WALLS = [f"play {colour} {col}{row}" for colour, col in ("bC", "wD") for row in range(1, 6)]


@pytest.fixture(scope="module")
def agents(untrained):
    @cache
    def agent(size, trained=False):
        path = "go9" if trained else untrained(games.make("go", size=size))
        return azero.load(path, search=SearchSettings(simulations=30), device="cpu", seed=0)

    return agent


@pytest.fixture(scope="module")
def talk(agents):
    def replies(*lines, size=9, trained=False, **settings):
        """A new engine's reply to each line."""
        agent = agents(size, True) if trained else agents(size)
        agent.switch_to(games.make("go", size=size))
        output = io.BytesIO()
        connection = Connection(io.BytesIO("\n".join(lines).encode()), output)
        connection.serve(gtp.Engine(agent, EngineSettings(**settings), connection).commands)
        *parts, rest = output.getvalue().decode().split("\n\n")
        assert rest == ""
        return parts

    return replies


def stones(board):
    rows = [row.split() for row in board.splitlines()[1:]]
    points = {col + row[0]: mark for row in rows[1:] for col, mark in zip(rows[0], row[1:], strict=True)}
    return {point: mark for point, mark in points.items() if mark != "."}


def test_framing(talk):
    lines = [
        "\ufeff1 clear_board",
        "2 foo",
        "# a comment",
        "",
        " \t\r",
        "3\tkomi\t 6.5 # why\r",
        "na\x01me",
        "4",
    ]
    assert talk(*lines) == ["=1", "?2 unknown command", "=3", "= azero", "?4 unknown command"]


def test_an_endless_line_is_refused_once(talk):
    long = "x" * 3 * LONGEST_LINE
    assert talk(f"5 name {long}", f"name # {long}") == ["?5 line too long", "= azero"]


def test_administration(talk):
    listed, *replies = talk(
        "list_commands", "protocol_version", "known_command undo", "known_command x", "quit", "name"
    )
    assert replies == ["= 2", "= true", "= false", "="]
    specified = """protocol_version name version known_command list_commands quit boardsize clear_board komi
        fixed_handicap place_free_handicap set_free_handicap play genmove undo time_settings time_left
        final_score final_status_list loadsgf reg_genmove showboard"""
    assert set(listed[2:].split("\n")) == {
        *specified.split(),
        "lz-analyze",
        "lz-genmove_analyze",
        *"kata-analyze kata-genmove_analyze kata-get-rules kata-time_settings".split(),
        *"kata-list_time_settings kgs-time_settings kgs-genmove_cleanup get_komi stop".split(),
        "kgs-rules",
        "kata-set-rules",
    }
    assert talk("version", version="0.17") == ["= 0.17"]


def test_any_size_is_accepted_and_a_far_one_is_mentioned_once(talk, caplog):
    sizes = [f"boardsize {size}" for size in (20, 0, 7, 19, 9, 19)]
    *replies, move = talk(*sizes, "play b t19", "genmove w")
    assert replies == ["? unacceptable size"] * 2 + ["="] * 5 and move.startswith("= ")
    assert [message for message in caplog.messages if "weaker" in message] == [
        "This network learned go9, and is weaker at go19."
    ]
    talk("boardsize 9")


@pytest.mark.parametrize(
    "line",
    "boardsize|boardsize x|boardsize ²|komi|komi nan|play b|play red a1|play b i5|play b a0|play b a1 a2"
    "|genmove|genmove 1|fixed_handicap -2|set_free_handicap a1 7|time_settings 1 2|time_left b x 0"
    "|final_status_list|final_status_list x|loadsgf|loadsgf a b|lz-analyze x|lz-analyze interval".split("|"),
)
def test_syntax_errors(talk, line):
    assert talk(line) == ["? syntax error"]


def test_colours_are_as_given(talk):
    *replies, board = talk("play white d4", *["genmove b"] * 3, "genmove W", "showboard")
    black, white = (reply[2:] for reply in replies[1:4]), ["D4", replies[4][2:]]
    assert stones(board) == dict.fromkeys(black, "X") | dict.fromkeys(white, "O")


def test_illegal_moves_change_nothing(talk):
    ko = [f"play {move}" for move in ("b b1", "b a2", "b b3", "w c1", "w d2", "w c3", "w b2", "b c2")]
    replies = talk(*ko, "showboard", "play w b2", "play w c2", "play w a1", "play w t19", "showboard")
    assert replies[-5:] == ["? illegal move"] * 4 + [replies[len(ko)]]


def test_the_game_goes_on_after_two_passes_and_past_its_longest_length(talk):
    replies = talk(
        *["play b pass", "play w PASS"] * 60, "play b a1", "genmove w", "undo", "showboard", size=5
    )
    assert all(reply.startswith("=") for reply in replies)
    assert stones(replies[-1]) == {"A1": "X"}


def test_undo_brings_back_captures_and_keeps_the_komi(talk):
    moves = ["play w a1", "play b a2", "play b b1", "komi 0.5"]
    replies = talk(*moves, "undo", "showboard", "undo", "undo", "undo", "final_score")
    assert stones(replies[5]) == {"A1": "O", "A2": "X"}
    assert replies[-2:] == ["? cannot undo", "= W+0.5"]


@pytest.mark.parametrize(("komi", "score"), [("0", "0"), ("6.25", "W+6.25"), ("-1000", "B+1000")])
def test_any_komi_is_accepted_and_outlasts_the_board(talk, komi, score):
    assert talk(f"komi {komi}", "clear_board", "final_score") == ["=", "=", f"= {score}"]


def test_handicaps(talk):
    replies = talk("fixed_handicap 1", "fixed_handicap 10", "fixed_handicap 3", "fixed_handicap 2", "undo")
    assert replies == ["? invalid number of stones"] * 2 + [
        "= C3 G7 C7",
        "? board not empty",
        "? cannot undo",
    ]
    lists = ["a1", "a1 a1", "a1 pass", "a1 t19", "a1 B2", "c3 d4"]
    *replies, board = talk(*(f"set_free_handicap {each}" for each in lists), "showboard")
    assert replies == ["? bad vertex list"] * 4 + ["=", "? board not empty"]
    assert stones(board) == {"A1": "X", "B2": "X"}


@pytest.mark.parametrize(("size", "count"), [(9, 2), (9, 12), (5, 24)])
def test_free_handicap(talk, size, count):
    lines = [f"place_free_handicap {n}" for n in (1, size * size, count)]
    *refused, placed, board, move = talk(*lines, "showboard", "genmove w", size=size)
    assert refused == ["? invalid number of stones"] * 2
    assert stones(board) == dict.fromkeys(placed.split()[1:], "X")
    assert len(stones(board)) == count and move.startswith("= ")


def test_loadsgf(talk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.sgf").write_text("(;SZ[9]KM[2.5];B[ee];W[cc];B[gg])")
    (tmp_path / "big.sgf").write_text("(;SZ[19];B[ee])")
    (tmp_path / "bad.sgf").write_text("(;SZ[9];B[ee];W[ee])")
    for before, count in (("", 3), ("1", 0), ("3", 2), ("99", 3)):
        assert len(stones(talk(f"loadsgf a.sgf {before}", "showboard")[1])) == count
    assert talk("loadsgf a.sgf 2", "undo", "final_score") == ["=", "=", "= W+2.5"]
    *replies, board = talk("play b a1", *(f"loadsgf {f}" for f in ("bad.sgf", "no", ".")), "showboard")
    assert replies[1:] == ["? cannot load file"] * 3
    assert talk("loadsgf big.sgf", "play w t19") == ["="] * 2
    assert stones(board) == {"A1": "X"}


def test_reg_genmove_plays_nothing(talk):
    move, board = talk("reg_genmove b", "showboard")
    assert re.fullmatch("= [A-J][1-9]", move) and stones(board) == {}


def test_dead_stones_are_reported_and_not_counted(talk):
    lists = [f"final_status_list {status}" for status in ("dead", "alive", "seki")]
    replies = talk("komi 0", *WALLS, "play w A3", "play b pass", "play w pass", "final_score", *lists, size=5)
    assert replies[-4:] == ["= B+5", "= A3", "= C5 C4 C3 C2 C1\nD5 D4 D3 D2 D1", "="]


def test_it_does_not_pass_into_a_loss_as_the_board_stands(talk):
    assert re.fullmatch(
        "= [A-E][1-5]", talk("komi 0", *WALLS, "play w A3", "play w pass", "genmove b", size=5)[-1]
    )


@pytest.mark.parametrize(
    ("moves", "settings", "answer"),
    [(WALLS, {}, "= resign"), (WALLS, {"resign": 0}, "= A1"), (WALLS[:2], {}, "= A1")],
)
def test_it_resigns_lost_games_but_not_early(talk, agents, monkeypatch, moves, settings, answer):
    lost = Analysis("A1", -0.99, {"A1": 1.0}, simulations=30)
    monkeypatch.setattr(agents(5), "think", lambda *_: iter([lost]))
    assert talk("komi 20", *moves, "play w b3", "play b e3", "genmove b", size=5, **settings)[-1] == answer


def visits(line):
    return {move: int(count) for move, count in re.findall(r"info move (\w+) visits (\d+)", line)}


def test_the_tree_is_kept_between_moves(talk):
    first, second = (
        reply.splitlines() for reply in talk("lz-genmove_analyze b 900", "lz-genmove_analyze w 900")
    )
    assert first[0] == "=" and first[2] == f"play {next(iter(visits(first[1])))}"
    assert sum(visits(second[1]).values()) > sum(visits(first[1]).values())


def test_analysis_streams_until_the_next_line(agents):
    commands, sender, replies, receiver = (
        os.fdopen(end, mode, buffering=0)
        for end, mode in zip(os.pipe() + os.pipe(), ["rb", "wb"] * 2, strict=True)
    )
    with commands, replies, receiver, sender:
        connection = Connection(commands, receiver)
        engine = gtp.Engine(agents(9), EngineSettings(), connection)
        thread = threading.Thread(target=connection.serve, args=[engine.commands], daemon=True)
        thread.start()
        sender.write(b"7 lz-analyze w interval 1 maxmoves 3\n")
        opening, *lines = (replies.readline().decode() for _ in range(4))
        sender.write(b"8 quit\n")
        while replies.readline() != b"\n":
            pass
        assert (opening, replies.readline()) == ("=7\n", b"=8\n")
        thread.join()
    info = r"info move (\w+) visits \d+ winrate \d+ prior \d+ lcb \d+ order \d pv \1( \w+)*?"
    assert all(re.fullmatch(f"(?:{info}[ \n]){{1,3}}", line) for line in lines)
    assert sum(visits(lines[0]).values()) < sum(visits(lines[-1]).values())


def test_analysis_can_list_unsearched_moves(talk):
    assert len(visits(talk("lz-analyze 100 minmoves 99")[0].splitlines()[-1])) == 82


@pytest.fixture
def budgets(agents, monkeypatch):
    """What each search was given. On a pretended clock it uses all its time, and 2 ms besides."""
    agent, given = agents(9), []

    def think(position, budget, every):
        given.append(budget)
        yield agent.evaluate([position])[0]

    monkeypatch.setattr(agent, "think", think)
    monkeypatch.setattr(gtp, "time", SimpleNamespace(monotonic=lambda: spent(given)))
    return given


def spent(budgets):
    return sum((budget.seconds or 0) + 0.002 for budget in budgets)


def test_no_time_limit(talk, budgets):
    talk("time_settings 0 1 0", "time_left b 1 0", "genmove b")
    assert budgets == [Budget(30)]


def test_two_seconds_a_move(talk, budgets):
    talk("time_settings 0 2 1", *["genmove b"] * 3)
    assert len(budgets) == 3
    assert all(1 < budget.seconds < 1.9 and budget.simulations is None for budget in budgets)


def test_a_whole_game_inside_ten_seconds(talk, budgets):
    talk("time_settings 10 0 0", *["genmove b", "undo"] * 150)
    assert 8 < spent(budgets) < 9.5
    assert budgets[-1] == Budget(0)


def test_each_player_has_a_clock_that_the_controller_can_set(talk, budgets):
    talk("time_settings 10 0 0", "time_left b 0 0", "genmove b", "genmove w", "clear_board", "genmove b")
    assert budgets[0] == Budget(0)
    assert budgets[1].seconds == pytest.approx(budgets[2].seconds, rel=0.05)


@given(st.integers(0, 600), st.integers(1, 60), st.integers(1, 25), st.integers(5, 60))
def test_byo_yomi_is_never_overstepped(main, period, count, moves_to_go):
    clock, left, due = Clock(main, period, count), main, 0  # beside it, a referee's own reckoning
    for _ in range(400):
        used = clock.allowance(moves_to_go, lag=0.1) + 0.002
        clock.charge(used)
        left -= used
        if not due and left <= 0:
            left, due = left + period, count
        assert left > 0
        left, due = (period, count) if due == 1 else (left, max(0, due - 1))
    assert due


@given(
    st.lists(
        st.tuples(
            st.integers(0, 23),
            st.lists(st.sampled_from(["b", "w", "a1", "b2", "pass", "2", "5", "dead"]), max_size=3),
        ),
        max_size=25,
    )
)
def test_every_command_gets_one_reply(talk, script):
    names = [name for name in talk("list_commands")[0].split()[1:] if name != "quit" and "time" not in name]
    lines = [f"{n} {names[pick % len(names)]} {' '.join(words)}" for n, (pick, words) in enumerate(script)]
    assert [re.match(r"[=?](\d+)", reply)[1] for reply in talk(*lines, size=5)] == [
        str(n) for n in range(len(lines))
    ]


def test_only_go(untrained):
    with pytest.raises(UserError, match="GTP is for Go"):
        gtp.Engine(azero.load(untrained(games.make("tictactoe")), device="cpu"), EngineSettings(), None)


def test_standard_output_holds_replies_only(agents, tmp_path):
    noisy = "import azero.cli as c, azero.frontends.gtp.engine as g\n"
    noisy += "g.Engine.undo = lambda *_: print('stray'); c.main()"
    command = [
        sys.executable,
        "-c",
        noisy,
        "gtp",
        f"checkpoint={agents(9).name}",
        "verbose=true",
        "device=cpu",
    ]
    script = b"1 genmove b\r\n2 undo\n3 showboard\n4 loadsgf \xff\n"
    run = subprocess.run([*command, "search.simulations=8"], input=script, capture_output=True, cwd=tmp_path)
    assert re.fullmatch(rb"=1 \w+\n\n=2\n\n=3 \n(.+\n){10}\n\?4 cannot load file\n\n", run.stdout)
    assert run.returncode == 0 and b"stray" in run.stderr and b"simulations" in run.stderr
    assert list(tmp_path.iterdir()) == []


WATCHING_IMPORTS = """
import sys, azero.cli
from azero.frontends.gtp.protocol import Connection

def libraries():
    files = (str(getattr(module, "__dict__", {}).get("__file__")) for module in list(sys.modules.values()))
    return {file for file in files if file.endswith((".so", ".pyd"))}

def read(*arguments, read=Connection._read):
    before.update(libraries())
    read(*arguments)

before, Connection._read = set(), read
azero.cli.main()
print("late:", libraries() - before)
"""


def test_every_library_is_loaded_before_the_input_is_read(agents, tmp_path):
    """On Windows, loading one hangs while a read of standard input is pending."""
    (tmp_path / "game.sgf").write_bytes("(;SZ[9]PB[本因坊秀策];B[aa])".encode("cp932"))
    script = "version\nloadsgf game.sgf\ntime_settings 0 1 1\ngenmove w\nfinal_score\nlz-analyze\n"
    command = ["gtp", f"checkpoint={agents(9).name}", "device=cpu", "search.simulations=8"]
    run = subprocess.run(
        [sys.executable, "-c", WATCHING_IMPORTS, *command],
        input=script.encode(),
        capture_output=True,
        cwd=tmp_path,
    )
    assert b"?" not in run.stdout and b"late: set()" in run.stderr, run.stderr


@pytest.mark.parametrize("handicap", [["set_free_handicap B2 B4"], ["play b B2", "play w pass", "play b B4"]])
def test_rules_decide_what_a_handicap_costs(talk, handicap):
    walls = [f"play {colour} {col}{row}" for row in range(1, 6) for colour, col in ("wD", "bC")]
    rules = [
        line
        for name in ("chinese", "aga", "tromp-taylor", "japanese")
        for line in (f"kata-set-rules {name}", "final_score")
    ]
    replies = talk("komi 0.5", *handicap, *walls, *rules, "kgs-rules ing", size=5)
    assert replies[-8:-1:2] == ["= B+2.5", "= B+3.5", "= B+4.5", "= B+2.5"]
    assert replies[-1].startswith("? the rules must be")


def fields(line):
    """Each part of a line of analysis: its first word, and the words that follow."""
    return [part.split() for part in re.split(r" (?=info|rootInfo|ownership)", line)]


def test_katago_analysis_has_scores_and_the_movers_ownership(talk):
    stones = [f"play b {point}" for point in "C3 C7 G3 G7 E5".split()]
    asked = "kata-genmove_analyze w 900 ownership true rootInfo true pvVisits true"
    *_, line, played = talk(*stones, asked, trained=True, resign=0)[-1].splitlines()
    best, *_, root, owners = fields(line)
    figures = dict(zip(best[1::2], best[2::2], strict=False))
    assert played == f"play {figures['move']}" and float(figures["winrate"]) < 0.1
    assert float(figures["scoreLead"]) < -10 and float(root[root.index("scoreLead") + 1]) < -10
    assert len(owners) == 82 and sum(map(float, owners[1:])) < -20


def test_avoid_and_allow_bind_a_player_to_a_depth(talk):
    asked = "lz-genmove_analyze b 900 allow b A1,B1 1 allow w J9,H9 2"
    *_, line, played = talk(asked)[0].splitlines()
    lines = [part[part.index("pv") + 1 :] for part in fields(line)]
    assert played in ("play A1", "play B1") and {each[0] for each in lines} <= {"A1", "B1"}
    assert {each[1] for each in lines if each[1:]} <= {"J9", "H9"} and any(each[2:] for each in lines)
    replies = talk("lz-genmove_analyze b 900 allow b A1 9", "undo", "lz-genmove_analyze b 900 avoid b A1 1")
    assert replies[0].endswith("play A1") and "move A1" not in replies[2]
    assert talk("lz-analyze avoid b Z9 1", "lz-analyze ownership true") == ["? syntax error"] * 2


@pytest.mark.parametrize("name", ["chinese", "japanese", "aga", "nz"])
def test_rules_survive_the_trip_through_json(talk, name):
    described = talk(f"kata-set-rules {name}", "kata-get-rules")[1][2:]
    spaced = described.replace(",", ", ")
    assert talk("kgs-rules new_zealand", f"kata-set-rules {spaced}", "kata-get-rules")[2][2:] == described


def test_cleanup_captures_the_dead_stones_that_japanese_rules_would_leave(talk):
    setup = ["kgs-rules japanese", "komi 0.5", *WALLS, "play b B2", "play b B3", "play b B4", "play w A3"]
    setup += ["play w pass"]
    assert talk(*setup, "genmove b", size=5, trained=True)[-1] == "= pass"
    replies = talk(*setup, *["kgs-genmove_cleanup b", "play w pass"] * 9, "showboard", size=5, trained=True)
    assert replies[len(setup)] != "= pass" and stones(replies[-1]).get("A3") != "O"


@given(st.floats(1, 600), st.floats(0, 30), st.floats(5, 100))
def test_a_fischer_clock_never_runs_out_and_its_increment_is_used(main, increment, moves_to_go):
    clock, spent = clock_of(["fischer", str(main), str(increment)]), 0
    for _ in range(300):
        seconds = clock.allowance(moves_to_go, 0.0)
        assert seconds < clock.left
        clock.charge(seconds)
        spent += seconds
    assert spent >= 0.8 * (main + 290 * increment)


def test_named_clocks(talk, budgets):
    byoyomi = "kgs-time_settings byoyomi 0 10 5", "time_left b 10 5", "genmove b"
    talk(*byoyomi, "kata-time_settings fischer-capped 100 5 -1 2", "genmove b", lag=0)
    assert [each.seconds for each in budgets] == pytest.approx([9, 1.8])
    assert talk("kgs-time_settings sundial", "kgs-time_settings absolute")[1] == "? syntax error"


def test_a_low_level_varies_its_moves_and_a_seed_repeats_them(talk):
    first, again = (talk(*["reg_genmove b"] * 200, trained=True, level=1) for _ in range(2))
    assert len(set(first)) > 3 and again == first
