"""The server behind `azero serve`, asked as the page asks it."""

import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core import event

import games
from azero.arena.levels import LEVELS
from azero.cli import main
from azero.cli.serve import ServeSettings
from azero.frontends import playing
from azero.frontends.move_lists import play_moves
from azero.frontends.web import api as web_api
from azero.frontends.web.server import MAX_UPLOAD, address_of, listen, make_server
from azero.network import checkpoint, inference
from azero.network.inference import Inference
from azero.search.settings import SearchSettings
from games import sgf
from games.errors import UserError

VALUE, PASS_LOGIT = 0, -1  # among a network's outputs for the whole board
SETUP = {"size": 5, "komi": 0.5, "rules": "chinese"}
RECORD = b"(;SZ[5]KM[0.5]PB[<b>B</b>]PW[W]RE[B+R]C[before]AB[aa]AW[ee];W[cc]C[<img src=x>];W[bb];B[dd])"


@contextmanager
def serving(*sources, port=0, **settings):
    """The address of a server for these checkpoints, on a thread of this process."""
    search = SearchSettings(simulations=16)
    server = make_server(
        ServeSettings(checkpoints=list(map(str, sources)), search=search, **settings).make_api()
    )
    with listen(port) as listener:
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


def add_to_output(source, output, amount, path):
    """Write a network that differs from `source` in one of its outputs for the whole board."""
    stored = checkpoint.read(source)
    stored.weights["whole.bias"] = bias = stored.weights["whole.bias"].copy()
    bias[output] += amount
    stored.write(path)
    return path


class Client(httpx.Client):
    def __init__(self, address, source):
        super().__init__(base_url=address, timeout=300, trust_env=False)
        self.source = str(source)

    def body(self, moves="", **fields):
        """`moves` are names, played in turn, or else nodes."""
        if isinstance(moves, str):
            moves = [{"move": move, "player": number % 2} for number, move in enumerate(moves.split())]
        return {"source": self.source, "path": moves} | fields

    def ask(self, what, moves="", **fields):
        """Every line of the answer, or the one answer. Raises UserError with the server's message."""
        response = self.post(f"api/{what}", json=self.body(moves, **fields))
        if response.status_code == 400:
            raise UserError(response.text)
        lines = [json.loads(line) for line in response.raise_for_status().text.splitlines()]
        if lines and "error" in lines[-1]:
            raise UserError(lines[-1]["error"])
        return lines[:-1] if lines[-1] == {"done": True} else lines[0]

    def review(self, moves, **fields):
        """The search's verdicts."""
        return [each for each in self.ask("review", moves, **fields) if each and not each.get("rough")]

    def save(self, moves, last=(), **fields):
        """The text of a game of these moves, whose last node also has the fields in `last`."""
        nodes = [{}, *(node | {"parent": parent} for parent, node in enumerate(self.body(moves)["path"]))]
        nodes[-1].update(last)
        return self.ask("save", nodes=nodes, tip=len(nodes) - 1, **fields)["text"]

    def record(self, data, **query):
        response = self.upload(data, **query)
        assert response.status_code == 200, response.text
        return response.json()["record"]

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
    assert go.upload(b" " * (MAX_UPLOAD + 1)).status_code == 413
    with pytest.raises(UserError, match="100,000"):
        go.ask("think", simulations=100_001)
    with pytest.raises(UserError, match="at most 5,000 moves"):
        go.ask("position", "pass " * 5001)
    assert go.post("api/position", content=b"[" * 100_000).status_code == 400


INNER_FIELDS = (
    "move player parent edits point marks mark kept turn resigned size komi rules handicap N".split()
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([0.5, 1e300, "C3", "pass", "", "é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(INNER_FIELDS), inner),
    max_leaves=6,
)
FIELDS = "path nodes tip setup next line checkpoint search lam dead info reviewed glanced rolling".split()


@given(st.dictionaries(st.sampled_from(FIELDS), JUNK, max_size=2), JUNK, st.sampled_from(INNER_FIELDS))
def test_a_malformed_request_gets_a_message_and_never_a_crash(go, fields, junk, name):
    node = {"parent": 0, "move": "C3", name: junk}
    body = go.body([node], nodes=[{}, node], tip=1, simulations=2, setup=SETUP | {name: junk}) | fields
    for what in ("new", "position", "preview", "save", "think", "review"):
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
    ahead = go.ask("preview", "C3", line=["A5", "B5", "C3", "D5"])
    assert (ahead["ahead"], ahead["cells"][:4]) == (2, [2, 1, 0, 0])


def test_a_finished_game_is_scored(go, noughts):
    end = go.ask("position", "C3 pass pass")["ending"]
    assert end["text"] == "Black wins by 17.5 under Chinese rules"
    assert (end["value"], end["ownership"]) == (1, [1] * 25)
    assert noughts.ask("position", "a1 b1 a2 b2 c3 b3")["ending"]["text"] == "O wins"
    assert noughts.ask("position", "a1 b2 c1 b1 b3 a2 c2 c3 a3")["ending"]["text"] == "A draw"


def test_the_person_may_say_which_stones_are_dead(go):
    moves, dead = "C3 A5 pass pass", {"dead": [12]}
    assert go.ask("position", moves, setup=SETUP, dead=[])["ending"]["text"].startswith("White wins by 0.5")
    assert go.ask("position", moves, setup=SETUP, **dead)["ending"]["text"].startswith("White wins by 25.5")
    assert "RE[W+25.5]" in go.save(moves, dead, setup=SETUP)
    with pytest.raises(UserError, match="out of range"):
        go.ask("position", moves, dead=[25])


def test_a_new_game_has_its_size_handicap_komi_and_rules(go):
    setup = {"size": 13, "komi": -3, "rules": "japanese", "handicap": 2}
    record = go.ask("new", setup=setup)["record"]
    assert (record["game"], record["setup"]) == ("go13", setup)
    assert go.ask("position", record["nodes"], setup=setup)["toPlay"] == 1
    (saved,) = sgf.parse(go.ask("save", **record)["text"].encode())
    assert (saved.handicap, saved.komi, saved.rules) == (2, -3, "japanese")
    assert saved.setup == ((0, "D4"), (0, "K10"))
    with pytest.raises(UserError, match="handicap must be from 0 to 4 on this board, not 5"):
        go.ask("new", setup=setup | {"size": 7, "handicap": 5})


def test_values_are_the_first_players_but_a_candidates_is_the_movers(noughts):
    raw, *_, searched, chosen = noughts.ask("think", "a1 b1 a2 b2 c3", simulations=200, moving=True)
    assert sum(share for _, share in raw["priors"]) == pytest.approx(1)
    assert (chosen["move"], searched["value"], searched["candidates"][0]["value"]) == ("b3", -1, 1)


def test_lambda_is_the_rollouts_share_of_the_value(go):
    """With this komi Black can at best draw, which rollouts show and an untrained network does not know."""

    def value(**search):
        return go.ask("think", [], setup=SETUP | {"komi": 25}, simulations=300, **search)[-1]["value"]

    assert value(search="apv", lam=1) < value(search="apv", lam=0.3) < value(search="apv", lam=0) - 0.03
    assert abs(value(search="puct", lam=1)) < 0.1
    with pytest.raises(UserError, match=r"search\.lam must be from 0 to 1"):
        value(search="apv", lam=2)


def test_a_level_sets_the_search_and_a_low_one_draws_its_moves(go, noughts):
    assert go.ask("think", level=7)[-1]["simulations"] == LEVELS[6].simulations
    moves = "a1 b2 c1 b1"
    assert len({noughts.ask("think", moves, level=1, moving=True)[-1]["move"] for _ in range(12)}) > 1
    with pytest.raises(UserError, match="level must be from 1 to 10"):
        go.ask("think", level=0)


def test_openings_vary(go):
    assert len({go.ask("think", simulations=0, moving=True)[-1]["move"] for _ in range(12)}) > 1


@pytest.mark.parametrize(("moves", "passes"), [("C3 pass B2 pass", True), ("A1 C3 E5 pass", False)])
def test_a_pass_is_answered_by_a_pass_only_if_that_wins(go, moves, passes):
    assert (go.ask("think", moves, simulations=0, moving=True)[-1]["move"] == "pass") == passes


def test_a_review_marks_the_move_that_lost(noughts):
    moves = noughts.review("a1 b1 a2 b2 c3 b3")
    assert [move["index"] for move in moves] == list(range(6))
    assert [move["grade"] for move in moves[4:]] == ["blunder", None]
    assert (moves[4]["best"], moves[4]["before"]["value"], moves[4]["after"]["value"]) == ("a3", 1, -1)


def test_a_review_is_the_same_each_time_even_if_it_is_resumed(untrained):
    network = untrained(games.make("go", size=5))
    moves = "C3 B2 D4 B4 C2 A3 D2 B3 C4 B5 C1 E5"
    reviews = []
    for _ in range(2):
        with serving(network) as address, Client(address, network) as client:
            reviews += [client.review(moves), client.review(moves)]
            rest = client.review(moves, glanced=12, reviewed=9)
    assert reviews == [reviews[0]] * 4
    assert rest == reviews[0][web_api.REVIEW_STRIDE :]


def test_a_review_loads_one_network_and_judges_every_move_for_an_evaluation_each(go5, monkeypatch):
    api = ServeSettings(checkpoint=str(go5)).make_api()
    loaded, load = [], Inference.load
    monkeypatch.setattr(Inference, "load", lambda *given: loaded.append(given[0]) or load(*given))
    path = [{"move": move, "player": number % 2} for number, move in enumerate("D4 Q16 D16 Q4".split())]
    body = {"source": str(go5), "setup": SETUP | {"size": 19}, "path": path}
    with closing(api.review(body)) as updates:
        first = list(islice(updates, len(path)))
    assert [(each["index"], each["rough"]) for each in first] == [(index, True) for index in range(4)]
    assert [network.shape.rows for network in loaded] == [19]
    source, game = api.networks.source(str(go5)), games.make("go", size=19)
    with api.networks.borrow(source, None, game, api.networks.search, repeatable=True) as agent:
        assert agent.evaluations == len(path) + 1


def test_searches_at_once_share_one_loading_of_their_network(go5, monkeypatch):
    api = ServeSettings(checkpoint=str(go5), seed=0).make_api()
    loaded, load = [], Inference.load
    monkeypatch.setattr(Inference, "load", lambda *given: loaded.append(given[0]) or load(*given))
    body = {"source": str(go5), "setup": SETUP | {"size": 7}, "simulations": 50}
    with ThreadPoolExecutor(4) as pool:
        searches = [api.think(body) for _ in range(4)]
        assert all("priors" in update for update in pool.map(next, searches))
        results = [updates[-1] for updates in pool.map(list, searches)]
    assert (len(loaded), results[0]["simulations"]) == (1, 50)
    assert all(each["candidates"] == results[0]["candidates"] for each in results)


def test_the_back_end_of_a_review_is_not_chosen_by_the_clock(go5, monkeypatch):
    api = ServeSettings(checkpoint=str(go5)).make_api()
    monkeypatch.delattr(inference, "_seconds")
    assert next(api.review({"source": str(go5), "path": [{"move": "C3", "player": 0}]}))["index"] == 0


def test_a_review_can_be_abandoned_within_a_search(go5, monkeypatch):
    monkeypatch.setattr(web_api, "SLOWEST_UPDATE", 0)
    api = ServeSettings(checkpoint=str(go5)).make_api()
    body = {"source": str(go5), "path": [{"move": "C3", "player": 0}], "glanced": 1}
    with closing(api.review(body)) as updates:
        assert next(updates) == {}


def test_a_long_search_streams_blocks_nothing_and_stops_when_abandoned(go5, monkeypatch):
    monkeypatch.setattr(web_api, "MAX_SEARCHES", 1)
    steps = []

    def endless(agent, position, budget, every):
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
    record = go.record(RECORD)
    root, first, *_ = record["nodes"]
    assert (record["players"], first["comment"]) == (["<b>B</b>", "W"], "<img src=x>")
    assert go.ask("position", [root, first], setup=record["setup"], next=1)["toPlay"] == 1
    saved = go.ask("save", **record)
    assert saved["suffix"] == ".sgf"
    assert sgf.parse(saved["text"].encode()) == sgf.parse(RECORD)


def test_real_files_survive_opening_and_saving(go, outside_data):
    for path in sorted((outside_data / "sgf").glob("*.sgf")):
        record = go.record(path.read_bytes())
        saved = go.ask("save", **record)["text"].encode()
        assert sgf.parse(saved) == sgf.read(path), path.name
        assert len(go.record(saved)["nodes"]) == len(record["nodes"]), path.name


def test_a_record_may_go_on_after_two_passes_and_set_stones_midway(go):
    record = go.record(b"(;SZ[5];B[];W[];B[cc];AW[aa];W[bb])")
    nodes, setup = record["nodes"], record["setup"]
    assert "ending" not in go.ask("position", nodes[:3], setup=setup, next=0)
    assert go.ask("position", nodes, setup=setup)["cells"][0] == 2
    assert len(go.review(nodes, setup=setup)) == 4


def test_a_file_finds_the_network_that_plays_it(go, noughts):
    opened = noughts.upload(b"(;SZ[19];B[aa])").json()
    assert (opened["source"], opened["record"]["game"]) == (go.source, "go19")
    assert go.upload(b"b2 a1", name="tictactoe-1.txt").json()["source"] == noughts.source
    assert go.upload(noughts.save("b2 a1").encode(), name="x.txt").json()["source"] == noughts.source
    assert go.upload(b"b2 a1", name="x.txt").json()["source"] == go.source


def test_a_collection_is_listed_and_opens_at_its_first_good_game(go):
    data = b"(;SZ[5];B[zz])(;SZ[5];B[aa];W[aa])" + RECORD
    opened = go.upload(data).json()
    assert (opened["number"], len(opened["skipped"])) == (3, 2)
    assert opened["games"] == [
        "unreadable: move 1: 'B[zz]' is not on a 5x5 board",
        "2 moves",
        "<b>B</b> – W · 3 moves · B+R",
    ]
    assert go.record(data, number=3) == opened["record"]


@pytest.mark.parametrize(
    ("data", "query", "message"),
    [
        (b"(;SZ[5];B[aa];W[aa])", {}, "move 2"),
        (b"[hello]", {}, "no SGF game"),
        (b"(;)" * 50_001 + b"[", {}, "limit of 50,000 games"),
        (RECORD, {"number": 2}, "no game 2"),
        (RECORD, {"number": 0}, "no game 0"),
        (RECORD, {"number": "x"}, "whole number"),
        (b"", {}, "no moves"),
        (b"C3 hello", {}, "hello"),
        (b"# game: othello\nd3", {}, "othello, which no network here plays"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_explained(go, data, query, message):
    response = go.upload(data, **query)
    assert response.status_code == 400 and message in response.text


def test_other_games_are_saved_and_opened_as_lists_of_moves(noughts):
    record = noughts.record(b"\xef\xbb\xbfB2\r\nA1 \r\n")
    assert record["nodes"][1:] == [
        {"parent": 0, "move": "b2", "player": 0},
        {"parent": 1, "move": "a1", "player": 1},
    ]
    record["nodes"][2]["resigned"] = 0
    record["nodes"].append({"parent": 1, "move": "c3", "player": 1})
    text = noughts.ask("save", **record | {"players": ["[me]\nc1", ""]})["text"]
    facts = "# game: tictactoe\n# first: [me] c1\n# result: O wins by resignation\n"
    assert text == facts + "b2\na1\n# variation: b2 c3\n"
    again = noughts.record(text.encode())
    assert (again["tip"], again["nodes"][3], again["players"][0]) == (2, record["nodes"][3], "[me] c1")
    assert play_moves(games.make("tictactoe"), text).moves == ["b2", "a1"]  # as `azero analyze` reads it
    with pytest.raises(UserError, match="a game of tictactoe, not go9"):
        play_moves(games.make("go"), text)


def test_an_uploaded_table_loses_its_numbers(noughts):
    record = noughts.record(b"number;move\r\n1;b2\r\n2;a1\r\n")
    assert [each["move"] for each in record["nodes"][1:]] == ["b2", "a1"]


def test_a_saved_game_has_its_result(go):
    assert "RE[W+R]" in go.save("C3 D4", {"resigned": 0})
    assert "RE[B+17.5]" in go.save("C3 pass pass")
    record = go.record(RECORD)
    (shortened,) = sgf.parse((text := go.ask("save", **record | {"tip": 1})["text"]).encode())
    assert (len(shortened.moves), shortened.result) == (1, "")
    assert "C[Result: B+R]" in text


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
    body = {"source": str(tmp_path), "checkpoint": doomed.stem, "simulations": 0}
    assert next(api.think(body))["progress"]["games"] == 200


def test_with_no_arguments_it_offers_every_shipped_network_and_go_first(go5, untrained, monkeypatch):
    shipped = {"a": untrained(games.make("tictactoe")), "go9": go5}
    monkeypatch.setattr(checkpoint, "shipped", lambda: shipped)
    assert [each["name"] for each in ServeSettings().make_api().sources()["sources"]] == ["go9", "a"]


def test_a_shipped_network_hands_a_board_to_the_one_that_learned_a_nearer_size(go5, untrained, monkeypatch):
    shipped = {"go": untrained(games.make("go", size=13)), "go9": go5}
    monkeypatch.setattr(checkpoint, "shipped", lambda: shipped)
    api = ServeSettings(checkpoints=["go9", "go", str(go5)]).make_api()

    def chosen(source, size):
        return api.new({"source": source, "setup": SETUP | {"size": size}})["source"]

    assert [chosen("go9", size) for size in (7, 9, 19)] == ["go9", "go9", "go"]
    assert [chosen("go", size) for size in (7, 9, 19)] == ["go9", "go", "go"]
    assert chosen(str(go5), 19) == str(go5)
    assert api.open(b"(;SZ[19];B[aa])", {"source": "go9"})["source"] == "go"


def test_a_bad_name_stops_the_command_with_one_line(go5, capsys):
    with pytest.raises(SystemExit):
        main(["serve", str(go5), "nothing-here"])
    assert capsys.readouterr().err.startswith("azero: nothing-here is not a checkpoint")


def test_game_options_and_a_handicap_are_for_the_first_shipped_network(go5, untrained, monkeypatch):
    monkeypatch.setattr(checkpoint, "shipped", lambda: {"a": untrained(games.make("tictactoe")), "go9": go5})
    settings = ServeSettings(handicap=3, level=4, game=games.GameSettings("auto", size=9, rules="japanese"))
    offered = settings.make_api().sources()
    first, other = (each["start"] for each in offered["sources"])
    assert offered["strengthsAtStart"]["play"] == "level 4"
    assert first["setup"] == {"size": 9, "komi": 0.5, "rules": "japanese", "handicap": 3}
    assert (other["game"], other["setup"]) == ("tictactoe", None)


@pytest.mark.parametrize(
    ("game", "words", "message"),
    [
        ("connect4", "game.rows=5", "the network is for connect4, not connect4-5x7"),
        ("tictactoe", "handicap=2", "handicap is for Go"),
        ("go", "handicap=10", "handicap must be from 0 to 9"),
        ("go", "level=11", "level must be from 1 to 10"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_at_the_start(untrained, capsys, game, words, message):
    with pytest.raises(SystemExit):
        main(["serve", str(untrained(games.make(game))), words, "port=0"])
    assert message in capsys.readouterr().err


def test_weights_that_do_not_fit_their_layers_are_refused_at_the_start(go5, tmp_path):
    stored = checkpoint.read(go5)
    stored.weights = {name: array[:1] for name, array in stored.weights.items() if array.ndim}
    stored.write(path := tmp_path / "odd.safetensors")
    with pytest.raises(UserError):
        ServeSettings(checkpoint=str(path)).make_api()


def test_the_server_says_when_it_is_compiling(go):
    with event.trigger_event("numba:compile"):
        assert go.get("api/sources").json()["compiled"] >= 0
    assert go.get("api/sources").json()["compiled"] is None
