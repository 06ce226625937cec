"""One network for several boards, and a start from people's games."""

import numpy as np
import pytest

import azero
import games
from azero.alphazero.episodes import concatenate
from azero.alphazero.settings import Settings
from azero.network import checkpoint
from azero.runs.folder import RunFolder
from azero.runs.sizing import with_small_boards
from azero.runs.state import stored_games

SMALL = "game=go", "game.komi=0.5", "search.simulations=4", "eval.games=0"


def test_a_run_on_two_boards_keeps_each_ones_statistics_and_resumes(selfplay):
    folder = selfplay(*SMALL, "game.sizes=[7,5]", "run.games=40")
    played = concatenate(stored_games(RunFolder(folder), games.make("go", size=7), [5]))
    assert played.params[0, 0] == 5 and played.params[:, 0].max() == 7  # the small board comes first
    assert not played.owners[played.params[:, 0] == 5, 25:].any()

    selfplay(*SMALL, "game.size=7", "run.games=60")
    newest = checkpoint.read(checkpoint.find(folder))
    assert (newest.sizes, newest.progress["games"]) == ([5, 7], 60)
    small, large, larger = (newest.fitted(games.make("go", size=size)) for size in (5, 7, 9))
    name = "stem.norm.running_mean"
    assert not np.allclose(small.weights[name], large.weights[name])
    assert np.array_equal(large.weights[name], larger.weights[name]) and larger.probe.shape[1:3] == (9, 9)

    agent = azero.load(folder, game=games.make("go", size=5), device="cpu")
    assert agent.analyze(agent.game.start(), 8).ownership.shape == (5, 5)
    assert azero.open_run(folder).samples(8).ownership.shape == (8, 49)


@pytest.mark.parametrize(("size", "sizes"), [(9, []), (11, []), (13, [9, 13]), (19, [9, 13, 19])])
def test_a_large_board_starts_on_small_ones(size, sizes):
    assert with_small_boards(Settings(), games.make("go", size=size)).game.sizes == sizes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("game=hex game.sizes=[5,7]", "does not apply to hex"),
        ("game=go game.komi=0.5 game.sizes=[2,5]", "from 3 to 19"),
        ("game=go game.size=5 game.sizes=[5,7]", "game.size has no effect"),
        ("run.records=games.sgf", "SGF games of Go, not tictactoe"),
        ("game=go run.records=nowhere", "no file or folder"),
    ],
)
def test_refusals(refused, settings, message):
    assert message in refused(*settings.split())


def test_a_run_learns_from_records_first(selfplay, tmp_path):
    (tmp_path / "mine").mkdir()
    replies = [col + row for col in "bcde" for row in "bcde"]
    text = "".join(f"(;SZ[5]KM[0.5]RE[B+R];B[aa];W[{reply}])" for reply in replies)
    (tmp_path / "mine" / "all.sgf").write_text(text + "(;SZ[9];B[aa])")
    folder = selfplay(
        *SMALL, "game.size=5", "run.records=mine", "run.games=1", "train.reuse=40", "train.average=1"
    )
    agent = azero.load(folder, device="cpu")
    assert agent.analyze(agent.game.start(), 0).move in ("A1", "A5", "E1", "E5")
    assert agent.checkpoint.notes["settings"]["run"]["records"] == "FILE"
