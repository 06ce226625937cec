"""MuZero: its search, its targets and its runs. test_learning.py has what it learns."""

import dataclasses
import io
from pathlib import Path

import numpy as np
import pytest
import torch
from alphazero.recorded import episode
from hypothesis import given
from hypothesis import strategies as st

import azero
import games
from azero.alphazero.settings import ReplaySettings
from azero.arena.agent import Agent
from azero.cli import main
from azero.frontends.gtp import engine as gtp
from azero.frontends.gtp.protocol import Connection
from azero.frontends.gtp.settings import EngineSettings
from azero.muzero.inference import LatentInference
from azero.muzero.networks import Networks
from azero.muzero.search import Imagined, LatentMCTS, action_codes, mark
from azero.muzero.targets import UnrolledReplay
from azero.network import checkpoint as checkpoints
from azero.network.backends import pytorch as torch_inference
from azero.network.backends.models import as_input, weights_of
from azero.network.encoding import Outputs, draw_planes, new_encoder, row_of
from azero.network.layers import tower
from azero.network.settings import NetSettings, Shape
from azero.search.mcts.searcher import Searcher
from azero.search.player import Budget
from azero.search.settings import SearchSettings
from games import tictactoe
from games.jit.compiler import lean_kernel

ROOT = Path(__file__).parents[2]
GAMES = ["go9", "connect4", "othello", "gomoku", "hex", "breakthrough", "tictactoe"]


@lean_kernel
def counted_play(state, params, action):
    params[0] += 1
    tictactoe.play(state, params, action)


@lean_kernel
def counted_legal(state, params, moves):
    params[1] += 1
    return tictactoe.legal(state, params, moves)


@lean_kernel
def counted_outcome(state, params):
    params[2] += 1
    return tictactoe.outcome(state, params)


@lean_kernel
def counted_to_play(state, params):
    params[3] += 1
    return tictactoe.to_play(state, params)


@pytest.mark.parametrize("root", [pytest.param("puct", marks=pytest.mark.slow), "gumbel"])
def test_search_calls_no_rule_below_the_root(untrained, root):
    plain = games.make("tictactoe")
    counting = {"play": counted_play, "legal": counted_legal, "outcome": counted_outcome}
    game = dataclasses.replace(plain, params=(0, 0, 0, 0), to_play=counted_to_play, **counting)

    def calls(method, simulations):
        stored = checkpoints.read(untrained(plain, method))
        searcher, position = Agent(stored, game, search=SearchSettings(root))._searcher, game.start()
        list(searcher.run([position], Budget(simulations)))
        return (
            searcher.mcts.leaves.boards.params[0] - position.params
        ).tolist(), searcher.mcts.forest.statuses["nodes"][0]

    (few, _), (many, nodes) = calls("muzero", 2), calls("muzero", 300)
    assert nodes == 301
    assert few == many
    assert many[:3] == [0, 1, 1]
    assert min(calls("alphazero", 300)[0]) > 100


class Oracle:
    """A perfect model, whose latent is the number of a position."""

    channels = 16

    def __init__(self, game, root):
        self.game, self.known = game, [root]
        self.encoder = new_encoder(game, 0, True)

    def answer(self, positions, again):
        latent = np.zeros((len(positions), self.game.rows, self.game.cols, self.channels), np.uint8)
        policy = np.full((len(positions), self.game.actions), -30, np.float32)
        for i, position in enumerate(positions):
            latent[i, 0, 0, -2:] = divmod(len(self.known), 256)
            self.known.append(position)
            policy[i, self.places[list(position.legal_actions()) or [0]]] = 0
        value = np.array([each.over and each.outcome * (1 - 2 * each.to_play) for each in positions], "f")
        return Imagined(Outputs(policy, value, 0 * value, 0 * value), latent, np.array(again, "f") - 0.5)

    def represent(self, planes):
        (root,), encoder = self.known, self.encoder
        draw_planes(encoder, row_of(encoder, root), root.params, root.to_play)
        shown, full = planes.reshape(self.game.area, -1), encoder.full.reshape(self.game.area, -1)
        (turn,) = [i for i, cells in enumerate(encoder.cells[root.to_play]) if (shown[cells] == full).all()]
        self.places = encoder.actions[root.to_play, turn]
        return self.answer([root], [False])

    def imagine(self, marked):
        game, positions, again = self.game, [], []
        codes = action_codes(game.action_planes, game.extra_actions)
        for latent in marked:
            before = after = self.known[256 * int(latent[0, 0, -2]) + int(latent[0, 0, -1])]
            for action in before.legal_actions():
                mark(trial := latent.copy(), codes, game.action_planes * game.area, self.places[action])
                after = before.play(action) if (trial == latent).all() else after
            assert before.winner is None  # nothing is imagined below a decided game
            assert before.over or after is not before
            positions.append(after)
            again.append(after.to_play == before.to_play)
        return self.answer(positions, again)


def won(position, player):
    if position.over:
        return position.winner == player
    results = (won(position.play(action), player) for action in position.legal_actions())
    return any(results) if position.to_play == player else all(results)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["hex", "boxes"])
def test_with_a_perfect_model_search_finds_the_win(name, seed):
    """Hex turns the board for the second player, and Dots and Boxes has double moves."""
    game = games.make("hex", size=4) if name == "hex" else games.load(ROOT / "examples" / "dots_and_boxes.py")
    rng, wins = np.random.default_rng(seed), {}
    while not 0 < sum(wins.values()) < len(wins):
        position = game.start()
        while len(position.legal_actions()) > 4 + seed % 2:
            position = position.play(rng.choice(position.legal_actions()))
        wins = {move: won(position.play(move), position.to_play) for move in position.legal_moves()}
    oracle = Oracle(game, position)
    searcher = Searcher(
        LatentMCTS(game, new_encoder(game, 0, True), oracle, SearchSettings(score_weight=0)), seed
    )
    list(searcher.run([position], Budget(400)))
    analysis = searcher.analysis(0)
    assert wins[analysis.move]
    assert analysis.candidates[0].value > 0.5


@given(st.integers(0, 20), st.integers(0, 40))
def test_every_action_has_its_own_marks(planes, extras):
    codes, seen = action_codes(planes, extras + 1), set()
    for action in range(6 * planes + extras + 1):
        latent = np.full((2, 3, 16), 7, np.uint8)
        mark(latent, codes, 6 * planes, action)
        assert (latent[..., codes.shape[1] :] == 7).all()
        seen.add(latent.tobytes())
    assert len(seen) == 6 * planes + extras + 1


def lesson_of(game, episodes, steps):
    replay = UnrolledReplay(game, new_encoder(game, 0, True), ReplaySettings(), steps)
    replay.add(episodes)
    batch, moves = replay.lesson(64, np.random.default_rng(0))
    return (
        type(part)(*(each.reshape(len(each) // 64, 64, *each.shape[1:]) for each in part))
        for part in (batch, moves)
    )


def test_unrolled_targets_follow_the_game_and_its_end_absorbs():
    game = games.make("tictactoe")
    moves = "a1 b1 a2 b2 a3"
    batch, steps = lesson_of(game, episode(game, moves, {3: {"b2": 1.0}, 4: {"a3": 1.0}}), 5)
    stones = batch.planes[0, ..., :2].sum((1, 2, 3)) // 255
    assert set(stones) == {2, 3, 4}
    for i, first in enumerate(stones.astype(int)):
        plies = np.arange(first, first + 6)
        assert batch.weight[:, i].tolist() == [first > 2] + [1] * 5  # the opening's last move was random
        assert steps.played[:, i].tolist() == (plies[1:] <= 5).tolist()
        assert batch.policy[:, i].sum(1).tolist() == np.isin(plies, (3, 4)).tolist()
        assert batch.value[plies >= 5, i].tolist() == (1 - 2 * (plies[plies >= 5] % 2)).tolist()
        assert not steps.again[:, i].any()
        for step in range(5 - first):  # the marked cell is the policy's target, and gets the new stone
            before, after = batch.planes[step : step + 2, i, ..., :2].sum(3)
            assert np.array_equal(after - before, steps.marks[step, i, ..., 0])
            if plies[step] > 2:
                assert np.array_equal(255 * batch.policy[step, i], steps.marks[step, i].ravel())


@pytest.mark.parametrize(
    ("back_end", "channels", "tolerance"),
    [("float", 16, 0.01), ("float", 12, 0.01), ("int8", 32, 0.05), ("torch", 16, 0.01)],
)
def test_inference_follows_the_unrolled_model(back_end, channels, tolerance):
    torch.manual_seed(0)
    dynamics = [layer._replace(name=f"dynamics.{layer.name}") for layer in tower(1, channels)]
    shape, rng = Shape(4, 5, 8, 2, 1, True, True, (*tower(2, channels), *dynamics)), np.random.default_rng(0)
    planes, marks = 255 * rng.integers(2, size=(64, 4, 5, 8), dtype="u1"), np.zeros((3, 64, 4, 5, 3), "u1")
    for each in marks.reshape(-1, 4, 5, 3):
        mark(each, action_codes(2, 1), 40, rng.integers(41))
    model, inputs = (
        Networks(shape).train(),
        [as_input(torch.tensor(planes)), as_input(torch.tensor(marks).flatten(0, 1))],
    )
    with torch.no_grad():
        for _ in range(20):
            model.unroll(*inputs)
        model.per_cell.weight *= 10
        model.again.weight.normal_()
        expected = {
            head: each.numpy().reshape(4, 64, -1)
            for head, each in model.eval().unroll(*inputs).items()
            if head != "board"
        }
    inference = LatentInference(shape, precision=back_end)
    inference.load(
        checkpoints.Checkpoint("alphazero", {}, NetSettings(), shape.layers, weights_of(model), planes)
    )
    assert inference.name == inference.dynamics.name == back_end
    assert isinstance(inference._evaluator, torch_inference.TorchEvaluator) == (back_end == "torch")
    answer = inference.represent(planes)
    for step in range(4):
        for head, found in (answer.outputs._asdict() | {"again": answer.again}).items():
            assert np.abs(found.reshape(64, -1) - expected[head][step]).mean() < tolerance
        answer = inference.imagine(np.concatenate([marks[step % 3], answer.latent[..., 3:]], 3))
    assert expected["policy"][3].std() > 3 * tolerance


@pytest.mark.parametrize(
    "name", [*GAMES, "examples/dots_and_boxes.py", pytest.param("tests/wide_game.py", marks=pytest.mark.slow)]
)
def test_every_game_trains_and_plays(selfplay, name):
    game = games.make(name) if name in GAMES else games.load(ROOT / name)
    chosen = (
        [f"game={name}"] if name in GAMES else ["game=file", f"game.path={ROOT / name}", "net.channels=32"]
    )
    folder = selfplay(
        *chosen, "run.games=4", "search.simulations=4", "train.batch=8", "eval.games=0", command="muzero"
    )
    agent = azero.load(folder, game=game)
    assert agent.checkpoint.method == "muzero"
    assert agent.checkpoint.progress["steps"] > 0
    for search in ("puct", "gumbel", "apv"):
        agent.configure(SearchSettings(search))
        analysis = agent.analyze(game.start(), 60)
        assert analysis.move in game.start().legal_moves()
        for candidate in analysis.candidates:  # an imagined line stops before an illegal move
            position = game.start()
            for move in candidate.line:
                position = position.play(move)


def test_a_run_repeats_resumes_and_is_kept_apart_from_alphazeros(selfplay, refused, capsys):
    first, again = (selfplay("replay.priority=1", command="muzero", folder=name) for name in ("run", "again"))
    assert Path(checkpoints.find(first)).name == Path(checkpoints.find(again)).name
    ours, theirs = (checkpoints.read(checkpoints.find(each)) for each in (first, again))
    assert all(np.array_equal(ours.weights[name], theirs.weights[name]) for name in ours.weights)
    assert "is a run of azero muzero" in refused()
    longer = checkpoints.read(checkpoints.find(selfplay("run.games=48", command="muzero")))
    assert longer.progress["games"] == 48
    assert longer.progress["steps"] > ours.progress["steps"]
    selfplay(folder="plain")
    assert "is a run of azero selfplay" in refused(command="muzero", folder="plain")
    assert "net.path" in refused(f"net.path={ROOT}/examples/own_network.py", command="muzero", folder="new")
    assert "at least 12" in refused("game=breakthrough", "net.channels=4", command="muzero", folder="new")


def test_a_checkpoint_plays_in_matches_analysis_and_gtp(untrained, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    path = untrained(games.make("go", size=5), "muzero")
    main(["evaluate", f"{path}@8", "random", "games=2"])
    main(["analyze", f"checkpoint={path}", "C3 B2", "search.simulations=8"])
    assert "B2" in capsys.readouterr().out
    output = io.BytesIO()
    connection = Connection(io.BytesIO(b"genmove b\ngenmove w\nfinal_score\n"), output)
    agent = azero.load(path, search=SearchSettings(simulations=20))
    connection.serve(gtp.Engine(agent, EngineSettings(), connection).commands)
    assert [reply[0] for reply in output.getvalue().decode().strip().split("\n\n")] == ["="] * 3


def test_the_command_trains_muzero_whatever_the_recipe(selfplay, tmp_path):
    selfplay("recipe=fast", "run.dir=null", command="muzero")
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["tictactoe-muzero"]
    assert azero.load("checkpoints/tictactoe-muzero").checkpoint.method == "muzero"
