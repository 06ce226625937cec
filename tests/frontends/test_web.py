"""The server behind `azero serve`, asked as the page asks it."""

import json
import shutil
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from azero.cli import main
from azero.cli.serve import ServeSettings
from azero.frontends import playing
from azero.frontends.web import api as web_api
from azero.frontends.web.server import MAX_BODY, address_of, listen, make_server
from azero.network import checkpoint
from azero.search.settings import SearchSettings
from games import sgf
from games.errors import UserError

RECORD = b"(;SZ[5]KM[0.5]PB[<b>B</b>]PW[W]RE[B+R]C[before]AB[aa]AW[ee];W[cc]C[<img src=x>];W[bb];B[dd])"


@contextmanager
def serving(*sources, **settings):
    """The address of a server for these checkpoints, on a thread of this process."""
    search = SearchSettings(simulations=16)
    server = make_server(
        ServeSettings(checkpoints=list(map(str, sources)), search=search, **settings).make_api()
    )
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        address = address_of(listener)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def add_checkpoint(run, source, games_played):
    stored = checkpoint.read(source)
    stored.progress = {"minutes": games_played / 100, "games": games_played}
    stored.write(path := run / "checkpoints" / f"{games_played:06}.safetensors")
    return path


class Client(httpx.Client):
    def __init__(self, address, source):
        super().__init__(base_url=address, timeout=300, trust_env=False)
        self.source = str(source)

    def body(self, moves="", **fields):
        listed = [{"move": move} for move in moves.split()] if isinstance(moves, str) else moves
        return {"source": self.source, "moves": listed} | fields

    def ask(self, what, moves="", **fields):
        """Every line of the answer, or the one answer. Raises UserError with the server's message."""
        response = self.post(f"api/{what}", json=self.body(moves, **fields))
        if response.status_code == 400:
            raise UserError(response.text)
        lines = [json.loads(line) for line in response.raise_for_status().text.splitlines()]
        if lines and "error" in lines[-1]:
            raise UserError(lines[-1]["error"])
        return lines if what in ("think", "review") else lines[0]

    def upload(self, data, **query):
        return self.post("api/open", params={"source": self.source} | query, content=data)


@pytest.fixture(scope="module")
def go5(untrained):
    return untrained(games.make("go", size=5), extra_heads=False)


@pytest.fixture(scope="module")
def address(go5, untrained):
    with serving(go5, untrained(games.make("tictactoe"))) as address:
        yield address


@pytest.fixture(scope="module")
def go(address, go5):
    with Client(address, go5) as client:
        yield client


@pytest.fixture(scope="module")
def noughts(address, go):
    with Client(address, go.get("api/sources").json()["sources"][1]["name"]) as client:
        yield client


def test_the_page_is_whole_and_loads_nothing_from_elsewhere(go):
    assert "default-src 'self'" in go.get("").headers["content-security-policy"]
    for path in (Path(web_api.__file__).parent / "static").iterdir():
        text = go.get(path.name.removesuffix("index.html")).raise_for_status().text
        assert "://" not in text.replace("http://www.w3.org/2000/svg", "")
        assert "innerHTML" not in text
    assert go.get("controls.js").headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_may_ask(go, headers, status):
    assert go.get("api/sources", headers=headers).status_code == status
    assert go.post("api/position", json=go.body(), headers=headers).status_code == status


def test_it_listens_on_loopback_and_names_a_busy_port():
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(OSError, match="port=0"):
            listen(port)


def test_a_request_cannot_name_a_file(go, go5, tmp_path):
    other = add_checkpoint(tmp_path, go5, 7)
    with pytest.raises(UserError, match="not started with"):
        go.ask("think", simulations=0, source=str(other))
    assert go.ask("think", simulations=0, checkpoint=str(other))[0]["progress"] == {}


def test_requests_are_bounded(go):
    assert go.upload(b" " * (MAX_BODY + 1)).status_code == 413
    with pytest.raises(UserError, match="100,000"):
        go.ask("think", simulations=100_001)
    with pytest.raises(UserError, match="at most 5,000 moves"):
        go.ask("position", "pass " * 5001)
    assert go.post("api/position", content=b"[" * 100_000).status_code == 400


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([0.5, 1e300, "C3", "pass", "", "é"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["move", "player", "edits", "point", "komi", "stones"]), inner)
    ),
    max_leaves=6,
)
FIELDS = ["moves", "setup", "next", "line", "checkpoint", "search", "lam", "resigned", "comments", "players"]


@given(st.dictionaries(st.sampled_from(FIELDS), JUNK, max_size=3))
def test_a_malformed_request_gets_a_message_and_never_a_crash(go, fields):
    for what in ("position", "save", "think", "review"):
        body = go.body("C3", simulations=2, setup={"komi": 0.5}) | fields
        assert go.post(f"api/{what}", json=body).status_code in (200, 400)


def test_half_a_character_is_refused(go):
    response = go.post("api/save", content=json.dumps(go.body("C3", players=["\ud800"])))
    assert (response.status_code, response.text) == (400, "the request is not JSON")


def test_a_position_lists_its_moves_and_clicks(go):
    position = go.ask("position", "C3")
    assert (position["cells"][12], position["toPlay"], position["trail"]) == (1, 1, [[12]])
    assert position["legal"][0] == {"move": "A5", "clicks": [0]}
    assert position["legal"][-1] == {"move": "pass", "clicks": []}
    with pytest.raises(UserError, match="move 2: cannot play 'C3'"):
        go.ask("position", "C3 C3")


def test_a_line_is_shown_as_far_as_it_can_be_played(go):
    ahead = go.ask("position", "C3", line=["A5", "B5", "C3", "D5"])
    assert (ahead["ahead"], ahead["cells"][:4]) == (2, [2, 1, 0, 0])


def test_a_finished_game_is_scored(go, noughts):
    end = go.ask("position", "C3 pass pass")
    assert (end["result"], end["value"], end["ownership"]) == (
        "Black wins by 17.5 under Chinese rules",
        1,
        [1] * 25,
    )
    assert noughts.ask("position", "a1 b1 a2 b2 c3 b3")["result"] == "O wins"
    assert noughts.ask("position", "a1 b2 c1 b1 b3 a2 c2 c3 a3")["result"] == "A draw"


def test_values_are_the_first_players_but_a_candidates_is_the_movers(noughts):
    raw, *_, searched, chosen = noughts.ask("think", "a1 b1 a2 b2 c3", simulations=200, moving=True)
    assert sum(share for _, share in raw["priors"]) == pytest.approx(1)
    assert (chosen["move"], searched["value"], searched["candidates"][0]["value"]) == ("b3", -1, 1)


def test_lambda_is_the_rollouts_share_of_the_value(go):
    """With this komi Black can at best draw, which rollouts show and an untrained network does not know."""

    def value(**search):
        return go.ask("think", [], setup={"komi": 25}, simulations=300, **search)[-1]["value"]

    assert value(search="apv", lam=1) < value(search="apv", lam=0.3) < value(search="apv", lam=0) - 0.03
    assert abs(value(search="puct", lam=1)) < 0.1
    with pytest.raises(UserError, match=r"search\.lam must be from 0 to 1"):
        value(search="apv", lam=2)


def test_openings_vary(go):
    assert len({go.ask("think", simulations=0, moving=True)[-1]["move"] for _ in range(12)}) > 1


@pytest.mark.parametrize(("moves", "passes"), [("C3 pass B2 pass", True), ("A1 C3 E5 pass", False)])
def test_a_pass_is_answered_by_a_pass_only_if_that_wins(go, moves, passes):
    assert (go.ask("think", moves, simulations=0, moving=True)[-1]["move"] == "pass") == passes


def test_a_review_marks_the_move_that_lost(noughts, monkeypatch):
    monkeypatch.setattr(web_api, "REVIEW_STRIDE", 2)
    moves = noughts.ask("review", "a1 b1 a2 b2 c3 b3")
    assert [move["index"] for move in moves] == list(range(6))
    assert (moves[4]["grade"], moves[4]["best"], moves[4]["before"], moves[4]["after"]) == (
        "blunder",
        "a3",
        1,
        -1,
    )
    assert moves[5]["grade"] is None


def test_a_long_search_streams_blocks_nothing_and_stops_when_abandoned(go5, monkeypatch):
    monkeypatch.setattr(web_api, "MAX_SEARCHES", 1)
    steps = []

    def endless(agent, position, budget):
        while budget.simulations:
            steps.append(time.sleep(0.01))
            yield agent.analyze(position, 0)
        yield agent.analyze(position, 0)

    monkeypatch.setattr(playing, "think", endless)
    with serving(go5) as address, Client(address, go5) as client:
        with client.stream("POST", "api/think", json=client.body(simulations=1)) as response:
            lines = response.iter_lines()
            assert "priors" in next(lines) and "candidates" in next(lines)
            assert client.ask("position", "C3")["toPlay"] == 1
            with pytest.raises(UserError, match="running already"):
                client.ask("think", simulations=0)
        assert client.ask("think", simulations=0)


def test_an_sgf_file_survives_opening_and_saving(go):
    opened = go.upload(RECORD).json()
    assert (opened["players"], opened["moves"][0]["comment"]) == (["<b>B</b>", "W"], "<img src=x>")
    assert go.ask("position", [], setup=opened["setup"])["toPlay"] == 1
    assert go.ask("position", opened["moves"][:1], setup=opened["setup"], next=1)["toPlay"] == 1
    comments = [opened["comment"], *(move["comment"] or "" for move in opened["moves"])]
    saved = go.ask("save", **opened | {"comments": comments})
    assert saved["name"] == "go5.sgf"
    assert sgf.parse(saved["text"].encode()) == sgf.parse(RECORD)


def test_a_record_may_go_on_after_two_passes_and_set_stones_midway(go):
    opened = go.upload(b"(;SZ[5];B[];W[];B[cc];AW[aa];W[bb])").json()
    assert "result" not in go.ask("position", opened["moves"][:2], setup=opened["setup"], next=0)
    assert go.ask("position", opened["moves"], setup=opened["setup"])["cells"][0] == 2
    assert len(go.ask("review", opened["moves"], setup=opened["setup"])) == 4


def test_a_file_finds_the_network_that_plays_it(go, noughts):
    second = noughts.upload(b"(;SZ[9];B[aa])" + RECORD + b"(;SZ[5])", number=2).json()
    assert (second["source"], second["games"], len(second["moves"])) == (go.source, 3, 3)


@pytest.mark.parametrize(
    ("data", "number", "message"),
    [
        (b"(;SZ[9];B[aa])", 1, "a game of go9"),
        (b"(;SZ[5];B[aa];W[aa])", 1, "move 2"),
        (RECORD, 2, "no game 2"),
        (RECORD, 0, "no game 0"),
        (RECORD, "x", "whole number"),
        (b"", 1, "no moves"),
        (b"C3 hello", 1, "hello"),
    ],
)
def test_a_bad_file_is_explained(go, data, number, message):
    response = go.upload(data, number=number)
    assert response.status_code == 400 and message in response.text


def test_other_games_are_saved_and_opened_as_lists_of_moves(noughts):
    saved = noughts.ask("save", "b2 a1")
    assert saved == {"name": "tictactoe.txt", "text": "b2\na1\n"}
    moves = noughts.upload(b"\xef\xbb\xbfB2\r\nA1 \r\n").json()["moves"]
    assert moves == [{"move": "b2", "player": 0}, {"move": "a1", "player": 1}]


def test_an_uploaded_table_loses_its_numbers(noughts):
    opened = noughts.upload(b"number;move\r\n1;b2\r\n2;a1\r\n").json()
    assert [each["move"] for each in opened["moves"]] == ["b2", "a1"]


def test_a_saved_game_has_its_result(go):
    assert "RE[W+R]" in go.ask("save", "C3 D4", resigned=0)["text"]
    assert "RE[B+17.5]" in go.ask("save", "C3 pass pass")["text"]


def test_a_run_that_is_still_training(go5, tmp_path):
    first, second = (add_checkpoint(tmp_path, go5, count) for count in (100, 200))
    with serving(tmp_path) as address, Client(address, tmp_path) as client:

        def games_of(name):
            return client.ask("think", simulations=0, checkpoint=name)[0]["progress"]["games"]

        assert (games_of(None), games_of(first.stem)) == (200, 100)
        add_checkpoint(tmp_path, go5, 300)
        first.unlink()
        assert client.get("api/sources").json()["sources"][0]["checkpoints"] == [second.stem, "000300"]
        assert (games_of(None), games_of(first.stem)) == (300, 200)
        shutil.rmtree(tmp_path / "checkpoints")
        with pytest.raises(UserError, match="no longer holds"):
            games_of(None)


def test_a_checkpoint_may_vanish_as_it_is_opened(go5, tmp_path, monkeypatch):
    doomed, _ = (add_checkpoint(tmp_path, go5, count) for count in (100, 200))
    api, find = ServeSettings(checkpoints=[str(tmp_path)]).make_api(), checkpoint.find
    monkeypatch.setattr(checkpoint, "find", lambda source: doomed.unlink(missing_ok=True) or find(source))
    body = {"source": str(tmp_path), "checkpoint": doomed.stem, "moves": [], "simulations": 0}
    assert next(api.think(body))["progress"]["games"] == 200


def test_with_no_arguments_it_offers_every_shipped_network_and_go_first(go5, untrained, monkeypatch):
    shipped = {"a": untrained(games.make("tictactoe")), "go9": go5}
    monkeypatch.setattr(checkpoint, "shipped", lambda: shipped)
    assert [each["name"] for each in ServeSettings().make_api().sources()["sources"]] == ["go9", "a"]


def test_a_bad_name_stops_the_command_with_one_line(go5, capsys):
    with pytest.raises(SystemExit):
        main(["serve", str(go5), "nothing-here"])
    assert capsys.readouterr().err.startswith("azero: nothing-here is not a checkpoint")
