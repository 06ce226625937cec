"""Self-play's games, and the replay that turns them into training batches."""

import dataclasses

import numpy as np
import pytest
import torch
from alphazero.recorded import episode
from hypothesis import given
from hypothesis import strategies as st

import games
from azero.alphazero.episodes import concatenate
from azero.alphazero.loss import losses
from azero.alphazero.replay import Replay
from azero.alphazero.selfplay import SelfPlay
from azero.alphazero.settings import PlaySettings, ReplaySettings, Settings
from azero.alphazero.shortcuts import resign_threshold
from azero.network.encoding import Outputs, draw_planes, new_encoder, row_of
from azero.runs.health import diagnose
from azero.runs.sizing import resolved
from azero.search.mcts.search import MCTS
from azero.search.settings import SearchSettings
from games.go import planes


def batch_of(game, episodes, count=200, history=0, **settings):
    replay = Replay(new_encoder(game, history, history == 0), ReplaySettings(**settings))
    replay.add(episodes)
    return replay.sample(count, np.random.default_rng(0))


def played(game, count, seed=(0,), root="gumbel", value=0.0, **play):
    def network(planes):
        zeros = np.zeros(len(planes), np.float32)
        values = value(planes).astype(np.float32) if callable(value) else zeros
        return Outputs(np.zeros((len(planes), game.actions), np.float32), values, zeros, zeros)

    search = SearchSettings(root, 8, score_weight=0)
    settings = resolved(Settings(search=search, play=PlaySettings(parallel=4, **play)), game, 1, "cpu")
    selfplay, ended = (
        SelfPlay(MCTS(game, new_encoder(game, 0, True), network, search), settings.play, list(seed)),
        [],
    )
    while len(ended) < count:
        ended += [game for game, _ in selfplay.step()]
    return concatenate(ended[:count])


def test_a_symmetry_turns_the_whole_sample():
    game = games.make("go", size=5, komi=0.5)
    batch = batch_of(game, episode(game, "A2 D4 B1 pass pass", {2: {"B1": 0.7, "pass": 0.3}}))
    assert batch.policy[:, 25] == pytest.approx(0.3, abs=1e-4)
    assert len(set(batch.policy.argmax(1))) == 8
    for inputs, policy, owners in zip(
        batch.planes.reshape(-1, 25, len(planes.PLANE_MAX)), batch.policy, batch.ownership, strict=True
    ):
        assert set(np.flatnonzero(owners < 0)) == set(np.flatnonzero(inputs[:, planes.LAST_MOVE]))
        assert owners[policy.argmax()] == owners[inputs[:, planes.OWN].argmax()] == 1


def test_a_draw_is_a_target_of_zero_for_both():
    game = games.make("go", size=5, komi=0)
    assert not batch_of(game, episode(game, "pass pass", {0: {"pass": 1}, 1: {"pass": 1}})).value.any()


def test_targets_follow_the_mover_across_a_pass():
    game = games.make("othello")
    moves = "d3 c3 b3 b2 f5 a3 a1 c1 pass e3"
    for ply, move, sign in ((7, "c1", -1), (8, "pass", 1), (9, "e3", -1)):
        batch = batch_of(game, episode(game, moves, {ply: {move: 1}}, outcome=1), 4, outcome_weight=1)
        assert batch.value.tolist() == [sign] * 4


def test_the_value_target_mixes_the_result_with_a_lambda_return():
    game = games.make("tictactoe")
    one = episode(game, "a1 a2 b1 b2 c1", {3: {"c1": 1}}, values=[0, 0, 0, 0.2, 0.6])
    lam_return = 0.5 * 0.2 + 0.5 * (0.5 * 0.6 + 0.5 * 1)
    batch = batch_of(game, one, 1, lam=0.5, outcome_weight=0.25)
    assert batch.value[0] == pytest.approx(-(0.25 + 0.75 * lam_return))


def test_history_planes_show_earlier_boards_alike_in_training_and_in_play():
    game = games.make("connect4")
    batch = batch_of(game, episode(game, "4 4 4 4", {3: {"4": 1}}, outcome=0), 1, history=4)
    encoder, position = new_encoder(game, 4, False), game.start().play("4").play("4").play("4")
    draw_planes(encoder, row_of(encoder, position), position.params, 1)
    assert (batch.planes[0] == encoder.full).all()
    assert (encoder.full.sum((0, 1)) // 255)[encoder.used :][:8].tolist() == [1, 1, 0, 1, 0, 0, 0, 0]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=30), st.integers(5, 60))
def test_the_window_holds_the_newest_positions_in_bounded_memory(sizes, capacity):
    game = games.make("tictactoe")
    replay = Replay(
        new_encoder(game, 0, True), ReplaySettings(capacity, window=10, growth=0.5, outcome_weight=0, lam=0)
    )
    for size in sizes:
        serials = range(replay.total, replay.total + size)
        replay.add(concatenate([episode(game, "b2", {0: {"b2": 1}}, [serial], 0) for serial in serials]))
        assert len(replay) == min(capacity, replay.total, 10 + replay.total // 2)
        assert replay.episodes.games <= 1.25 * capacity
    drawn = set(replay.sample(1000, np.random.default_rng(0)).value.astype(int))
    assert drawn == set(range(replay.total - len(replay), replay.total))


@pytest.mark.parametrize("root", ["gumbel", "puct"])
@pytest.mark.parametrize("game", [games.make("go", size=4), games.make("othello", size=6)], ids=repr)
def test_self_play_records_legal_games_with_their_true_results(game, root):
    episodes = played(game, 12, root=root)
    assert episodes.consistent
    for one in (episodes.between(index, index + 1) for index in range(12)):
        position = games.Position(game, game.start().state, one.params[0])
        for action, targets in zip(one.actions, np.split(one.targets, one.counts.cumsum()), strict=False):
            assert set(targets) <= set(position.legal_actions())
            position = position.play(int(action))
        assert (position.outcome, position.score) == (one.outcomes[0], one.scores[0])


def test_komi_is_spread_round_its_setting():
    komis = played(games.make("go", size=3, komi=4.5), 300).params[:, 1] / 2
    assert 0.45 < (komis == 4.5).mean() < 0.7
    assert {3.5, 4.0, 5.0, 5.5} <= set(komis)


def test_seeds_repeat_and_workers_differ():
    game = games.make("connect4")
    first, again, other = (played(game, 4, seed).actions.tolist() for seed in ((0, 1), (0, 1), (0, 2)))
    assert first == again != other


def test_resignation_calibrates_itself():
    rng = np.random.default_rng(0)
    lowest = rng.uniform(-1, -0.95, 400)
    survivors = np.minimum(0, rng.normal(-0.5, 0.15, 400))
    threshold = resign_threshold(np.stack([lowest, survivors], 1))
    assert 0.03 < (survivors < threshold).mean() < 0.05
    assert resign_threshold(np.stack([lowest, lowest], 1)) < -1  # every resignation would be wrong
    assert resign_threshold(np.stack([lowest, survivors], 1)[:5]) < -1  # too few games to tell


def test_hopeless_games_are_resigned_but_a_tenth_play_on():
    game = dataclasses.replace(games.make("go", size=3), params=(3, 19), vary=None)  # komi 9.5: White wins

    def counts_komi(inputs):
        return np.where(inputs[:, 0, 0, planes.KOMI_FINE] > 125, 0.9, -0.9)

    episodes = played(game, 1500, value=counts_komi, resign=True, lopsided=1).between(1000, 1500)
    assert 0.05 < episodes.finished.mean() < 0.2
    assert (episodes.outcomes[~episodes.finished] == -1).all()


def test_nobody_resigns_unless_it_is_switched_on():
    def despair(inputs):
        return np.where(inputs[:, 0, 0, planes.KOMI_FINE] > 125, 1.0000001, -1.0000001)

    assert played(games.make("go", size=4), 20, value=despair).finished.all()


def test_collapsed_games_are_named():
    game = games.make("go9")
    passes = concatenate([episode(game, "pass pass", {})] * 200)
    assert set(diagnose(game, passes, [])) == {"short", "opening", "colour"}
    assert diagnose(games.make("connect4"), played(games.make("connect4"), 200), []) == {}


def prioritized(games_played, **settings):
    """A replay in which every game has the same three positions."""
    game = games.make("tictactoe")
    one = episode(game, "a1 b1 a2 b2 a3", {ply: {"c3": 1.0} for ply in range(3)})
    replay = Replay(new_encoder(game, 0, True), ReplaySettings(**settings))
    replay.add(concatenate([one] * games_played))
    return replay, one


@given(st.floats(0.1, 1), st.floats(0, 1), st.lists(st.floats(-2, 2), min_size=3, max_size=3))
def test_priorities_set_the_odds_and_weights_undo_them(alpha, beta, errors):
    (replay, _), rng = prioritized(5, priority=alpha, correction=beta), np.random.default_rng(0)
    replay.reprioritize(np.take(errors, replay.draw(2000, rng)[0]["ply"]))
    rows, weights = replay.draw(20_000, rng)
    odds = (np.abs(errors) + 0.05) ** alpha
    assert np.bincount(rows["ply"]) / 20_000 == pytest.approx(odds / odds.sum(), abs=0.015)
    corrected = odds ** (1 - beta)
    assert np.bincount(rows["ply"], weights) / 20_000 == pytest.approx(corrected / corrected.sum(), abs=0.03)


def test_priorities_stay_with_their_positions_as_the_window_slides():
    (replay, one), rng = prioritized(4, priority=1, capacity=12), np.random.default_rng(0)
    replay.reprioritize(np.where(replay.draw(2000, rng)[0]["ply"] == 1, np.nan, 0))
    for _ in range(2):
        replay.add(one)
    assert replay.episodes.games == 4
    rows = replay.draw(5000, rng)[0]
    assert (rows["ply"][rows["game"] < 2] == 1).mean() == pytest.approx(2.05 / 2.15, abs=0.02)


def test_importance_weights_scale_each_rows_loss():
    batch = {"policy": torch.eye(2), "value": torch.tensor([1.0, 0.5]), "weight": torch.tensor([0.0, 2.0])}
    terms = losses({"policy": torch.tensor([[0.0, 9.0], [0.0, 0.0]]), "value": torch.zeros(2)}, batch)
    assert (terms["policy"], terms["value"]) == pytest.approx((np.log(2), 0.25))
