"""What lets a run fill a large machine, as far as a small one can show it."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
from alphazero.recorded import episode
from torch._subclasses import FakeTensorMode

import games
from azero.alphazero.learner import Learner
from azero.alphazero.replay import Batch, Replay
from azero.alphazero.settings import ReplaySettings, Settings
from azero.muzero.targets import UnrolledReplay
from azero.network.backends.models import as_input
from azero.network.encoding import new_encoder
from azero.plugins import Sources
from azero.runs import worker
from azero.runs.learners import Hiring
from azero.runs.lessons import Lessons
from azero.runs.monitor import Monitor
from azero.runs.scheduler import Scheduler
from azero.runs.sharing import Sharing
from azero.runs.sizing import resolved
from azero.runs.state import Counters
from azero.runs.team import Team, share_of
from azero.runs.training import Training

GAME = games.make("tictactoe")


def played(first):
    moves = [move for move in GAME.names if move != first]
    return episode(GAME, f"{first} {moves[0]} {moves[1]}", {0: {first: 1.0}, 1: {moves[0]: 1.0}}, outcome=1)


@pytest.mark.parametrize(
    ("step_seconds", "workers", "chosen"),
    [
        ({1: 8, 2: 4, 4: 2, 8: 1}, 100, 8),  # a share of 32 rows is the least
        ({1: 8, 2: 4, 4: 3.9}, 100, 2),
        ({1: 8, 2: 4}, 7, 2),
        ({1: 8}, 2, 1),
    ],
)
def test_learners_double_while_that_pays(step_seconds, workers, chosen):
    hiring, learners, sizes = Hiring(256), 1, []
    for _ in range(8):
        sizes.append(learners := hiring.choose(learners, step_seconds[learners], workers, held_back=True))
    assert sizes[-4:] == [chosen] * 4
    assert Hiring(256).choose(1, 8, workers, held_back=False) == 1


def test_learners_need_ray_and_an_even_share(refused):
    assert "needs runtime=ray" in refused("train.learners=2")
    assert "cannot share train.batch=32" in refused("train.learners=3", "runtime=ray")


def test_a_share_of_an_unrolled_lesson_keeps_each_samples_steps():
    replay = UnrolledReplay(GAME, new_encoder(GAME, 0, True), ReplaySettings(), 2)
    replay.add(played(GAME.names[4]))
    whole = replay.lesson(8, np.random.default_rng(0))
    share = share_of(whole, 1, 2)
    assert np.array_equal(share.batch.policy.reshape(3, 4, 9), whole.batch.policy.reshape(3, 8, 9)[:, 1::2])
    assert np.array_equal(share.steps.marks.reshape(2, 4, -1), whole.steps.marks.reshape(2, 8, -1)[:, 1::2])


def test_lessons_drawn_ahead_are_those_of_the_window_as_it_was():
    replay = Replay(new_encoder(GAME, 0, True), ReplaySettings(window=4, growth=0))
    replay.add(played(GAME.names[0]))
    lessons, rng = Lessons(replay, 64, np.random.default_rng(0), ahead=True), np.random.default_rng(0)
    for step in range(40):
        lesson, window = lessons.next()
        assert window.total == 2 * max(1, step - 2)
        again = window.lesson(64, *rng.spawn(1))
        assert all(map(np.array_equal, lesson, again))
        replay.add(played(GAME.names[step % 9]))
    lessons.close()


@pytest.mark.parametrize("search", ["gumbel", "puct"])
def test_a_crowd_of_games_with_several_leaves_each_end_one_after_another(monkeypatch, search):
    monkeypatch.setitem(worker.LEAVES, "cpu", 4)
    game, settings = games.make("connect4"), Settings()
    settings.play.parallel, settings.search.name, settings.net.inference = 100, search, "float"
    settings = resolved(settings, game, 1, "cpu")
    network = Training(settings, game, Sources(), "cpu").checkpoint()
    selfplay = worker.Worker(worker.Spec(game, settings, Sources(), "cpu"), [0], network).selfplay
    ended = [selfplay.step() for _ in range(150)]
    assert any(ended[:40]) and max(map(len, ended)) < 12 and selfplay.mcts.evaluations > 150 * 150
    for episodes, _ in (each for step in ended for each in step):
        position = game.start()
        for action in episodes.actions.tolist():
            position = position.play(action)
        assert position.outcome == episodes.outcomes[0]


@pytest.mark.parametrize(
    ("playing", "asking", "trainer", "limit"),
    [
        (39, 10, "learner", "search"),
        (39, 30, "learner", "inference"),
        (20, 15, "learner", "learner"),
        (20, 1, "intake", "intake"),
    ],
)
def test_a_run_says_what_limits_it(playing, asking, trainer, limit):
    state = SimpleNamespace(counters=Counters(), learner=SimpleNamespace(take_figures=dict), replay=[])
    monitor = Monitor(state, pool=[None] * 4)
    state.counters, monitor.seconds[trainer] = (
        Counters(10, worker_seconds=playing, inference_seconds=asking),
        9,
    )
    monitor.figures()
    assert monitor.limit() == limit


def test_the_loss_mixes_no_devices():
    game = games.make("go")
    state = Training(resolved(Settings(), game, 1, "cpu"), game, Sources(), "cpu")
    learner = Learner(state.shape, state.settings.train, Sources(), "cpu", 0, timed=False)
    widths = {"planes": (9, 9, state.shape.planes), "policy": (82,), "ownership": (81,)}
    with FakeTensorMode(), torch.device("cuda"), torch.no_grad():
        learner.model, learner._notes = learner.make_model(state.shape, None), {}
        batch = {name: torch.zeros(4, *widths.get(name, ())) for name in Batch._fields}
        with torch.device("cpu"):
            learner.precision = "float32"
            loss = learner.loss(batch | {"planes": as_input(batch["planes"])})
    assert {each.device.type for each in (loss, *learner._notes.values())} == {"cuda"}


def test_workers_never_wait_for_a_learner_that_has_less_than_a_batch_to_do():
    state = SimpleNamespace(settings=Settings(), counters=Counters(positions=30), replay=[0] * 30)
    state.settings.train.batch, pool = 128, MagicMock()
    sharing = Sharing(state, pool)
    sharing.note_step(100)  # such as one that had to compile
    sharing.give_out_games()
    assert pool.dispatch.call_args.args[0] == 1


@pytest.mark.parametrize(
    ("match_seconds", "waited", "due"), [(20, 31, True), (90, 31, False), (90, 150, True)]
)
def test_checkpoints_come_further_apart_while_their_matches_are_slow(match_seconds, waited, due):
    counters, scheduler = Counters(300, steps=1, match_seconds=match_seconds), MagicMock(settings=Settings())
    scheduler.configure_mock(counters=counters, loop=SimpleNamespace(seconds=600, progress=lambda: 0.5))
    scheduler.pool.rating, scheduler.pool.__len__.return_value = False, 2
    scheduler._newest.return_value = {"minutes": (300 - waited) / 60, "games": 0, "steps": 0}
    assert Scheduler._checkpoint_is_due(scheduler) == due


def test_a_lone_learner_leaves_the_callers_process_group_alone(monkeypatch):
    monkeypatch.setattr("azero.runs.gradients.distributed", distributed := MagicMock())
    team = Team(MagicMock(), MagicMock(), MagicMock(), 60)
    team.resize(1)
    team.close()
    distributed.destroy_process_group.assert_not_called()
