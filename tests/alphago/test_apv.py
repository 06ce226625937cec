import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from azero.alphago import apv
from azero.alphago.tallies import TALLY, WORDS
from azero.alphazero.selfplay import SelfPlay
from azero.alphazero.settings import PlaySettings, Settings
from azero.network.encoding import Outputs, new_encoder
from azero.runs.sizing import resolved
from azero.search.mcts.searcher import Searcher
from azero.search.player import Budget
from azero.search.settings import SearchSettings

GO = games.make("go", size=5, komi=0.5)


def stub(game, value=0.0):
    def evaluate(planes):
        zeros = np.zeros(len(planes), np.float32)
        policy = np.zeros((len(planes), game.actions), np.float32)
        return Outputs(policy, zeros + value, zeros, policy[:, :0])

    return evaluate


def searcher(game=GO, value=0.0, seed=0, evaluator=None, **changes):
    settings = SearchSettings("apv", score_weight=0, **changes)
    return Searcher(apv.APV(game, new_encoder(game, 0, True), evaluator or stub(game, value), settings), seed)


def search(searcher, position, simulations=300):
    for _ in searcher.run([position], Budget(simulations)):
        pass
    return searcher.analysis(0)


def live(searcher):
    forest = searcher.mcts.forest
    used = forest.statuses["nodes"][0]
    return forest.nodes[0, :used], forest.states[0, :used, -WORDS:].copy().view(TALLY)[:, 0]


@given(st.floats(0, 1), st.integers(1, 20), st.integers(1, 3), st.integers(0, 2))
def test_every_value_is_the_mix_of_two_separate_means(lam, expand_after, virtual_loss, threads):
    each = searcher(
        value=0.25, lam=lam, expand_after=expand_after, virtual_loss=virtual_loss, rollout_threads=threads
    )
    position = GO.start()
    for _ in range(2):  # the second search starts from the kept subtree
        analysis = search(each, position)
        nodes, tallies = live(each)
        assert analysis.simulations == 300 and not nodes["pending"].any()
        network, rollouts = (
            tallies["Z_v"] / tallies["N_v"],
            tallies["Z_r"] / nodes["N"],
        )
        assert nodes["Z"] / nodes["N"] == pytest.approx((1 - lam) * network + lam * rollouts)
        below = np.bincount(nodes["parent"][1:], nodes["N"][1:], len(nodes))
        inner = (below > 0) & (nodes["depth"] > 0)
        assert ((nodes["N"] - below)[inner] >= expand_after).all()
        position = position.play(analysis.move)


def test_a_leaf_asks_the_network_once_however_often_it_is_rolled_out():
    each = searcher(expand_after=1000)
    search(each, GO.start())
    nodes, tallies = live(each)
    assert nodes["depth"].max() == 1 and (tallies["N_v"][1:] == 1).all()
    assert each.mcts.rollouts == nodes["N"][0] == 301


def test_no_rollout_runs_at_lambda_0(monkeypatch):
    monkeypatch.setattr(apv, "roll_out", None)
    each = searcher(lam=0, value=0.5)
    assert sum(candidate.visits for candidate in search(each, GO.start()).candidates) == 300
    assert each.mcts.rollouts == 0


def test_the_value_head_is_unused_at_lambda_1():
    first, second = (search(searcher(lam=1, value=value), GO.start()) for value in (0.9, np.nan))
    assert first == second


def test_one_thread_repeats_from_its_seed():
    first, again, other = (search(searcher(seed=seed), GO.start()) for seed in (1, 1, 2))
    assert first == again != other


def test_rollouts_run_on_another_thread_while_the_network_is_busy(monkeypatch):
    busy, rolled, threads = threading.Event(), threading.Event(), set()

    def roll_out(*arguments, real=apv.roll_out):
        assert busy.wait(60)
        real(*arguments)
        threads.add(threading.current_thread())
        rolled.set()

    def evaluator(planes):
        busy.set()
        assert rolled.wait(60)
        return stub(GO)(planes)

    monkeypatch.setattr(apv, "roll_out", roll_out)
    search(searcher(evaluator=evaluator, rollout_threads=2), GO.start())
    assert threads - {threading.current_thread()}


def test_a_search_that_is_left_half_way_does_not_spoil_the_next():
    each, position = searcher(rollout_threads=2), GO.start()
    for _ in range(5):
        for _ in zip(range(20), each.run([position], Budget(10_000)), strict=False):
            assert np.isfinite([candidate.value for candidate in each.analysis(0).candidates]).all()
        position = position.play(each.analysis(0).move)
    search(each, position)
    assert not live(each)[0]["pending"].any()


def test_rollouts_alone_find_the_capture():
    position = GO.start().with_stones(
        ["B1", "B2", "B3", "C4", "D1", "D2", "B5"], ["C1", "C2", "C3", "D4", "E4"]
    )
    assert search(searcher(lam=1), position, 1500).move == "D3"


def test_proofs_hold_in_a_game_without_a_playout_policy():
    game = games.make("tictactoe")
    analysis = search(searcher(game), game.start().play("a1").play("b1"), 20_000)
    assert analysis.proven and analysis.value == 1


@pytest.mark.parametrize("threads", [0, 2])
def test_self_play(threads):
    settings = resolved(Settings(play=PlaySettings(parallel=4)), GO, 1, "cpu")
    search = replace(settings.search, name="apv", rollout_threads=threads, expand_after=2)
    selfplay, ended = (
        SelfPlay(apv.APV(GO, new_encoder(GO, 0, True), stub(GO), search), settings.play, [0]),
        [],
    )
    while len(ended) < 6:
        ended += [game for game, _ in selfplay.step()]
    assert all(each.consistent and each.rows and (np.abs(each.values) <= 1).all() for each in ended)
    assert any(each.values[:3].any() for each in ended)  # the stub says 0, so this is the rollouts' doing
