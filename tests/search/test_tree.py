"""The PUCT tree, on fake networks."""

import functools
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from azero.network.encoding import Outputs, new_encoder
from azero.search.mcts import puct, tree
from azero.search.mcts.outlook import ownership_of
from azero.search.mcts.overlap import OverlappedMCTS
from azero.search.mcts.search import MCTS
from azero.search.mcts.searcher import Searcher
from azero.search.player import Budget
from azero.search.settings import SearchSettings, untuned
from games.rng import new_rng

ROOTS = pytest.mark.parametrize("root", ["puct", "gumbel"])


def searcher(game, logits=0.0, value=0.0, seed=0, **settings):
    def network(planes):
        count = len(planes)
        values = value(planes) if callable(value) else np.full(count, value)
        policy = np.zeros((count, game.actions), np.float32) + np.float32(logits)
        return Outputs(policy, values.astype(np.float32), np.zeros(count, np.float32), np.zeros((count, 0)))

    settings = untuned(settings.pop("name", "puct"), score_weight=0, **settings)
    return Searcher(MCTS(game, new_encoder(game, 0, True), network, settings), seed)


def search(searcher, position, simulations=None, **limits):
    for _ in searcher.run([position], Budget(simulations, **limits)):
        pass
    return searcher.analysis(0)


def after(name, moves, **options):
    return functools.reduce(games.Position.play, moves.split(), games.make(name, **options).start())


def minimax(position, known={}):  # noqa: B006
    """Tic-tac-toe's exact value for player 0."""
    key = position.state.tobytes()
    if key not in known:
        values = [minimax(position.play(move)) for move in position.legal_moves()]
        known[key] = (max, min)[position.to_play](values) if values else position.outcome
    return known[key]


@ROOTS
def test_search_stops_at_the_end_of_the_game(root):
    position = after("tictactoe", "a1 b1 c1 b2 a2 a3 c2 c3")
    for proofs in (True, False):
        assert search(searcher(position.game, name=root, proofs=proofs), position, 1000).move == "b3"


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_proofs_agree_with_minimax(seed, length):
    rng, position = random.Random(seed), after("tictactoe", "")
    for _ in range(length):
        following = position.play(rng.choice(position.legal_moves()))
        position = position if following.over else following
    analysis = search(searcher(position.game), position, 200_000)
    assert analysis.proven or minimax(position) == 0  # a proven draw soaks up the visits of the other moves
    assert analysis.value == pytest.approx(minimax(position) * (1 - 2 * position.to_play), abs=0.05)
    assert minimax(position.play(analysis.move)) == minimax(position)


@ROOTS
def test_a_move_proven_to_lose_is_never_played_however_the_network_loves_it(root):
    position = after("tictactoe", "a1 b2 b1")  # only c1 stops the top row
    logits = np.where(np.arange(9) == 2, -2.0, 0.0)
    analysis = search(searcher(position.game, logits, name=root, candidates=2), position, 300)
    assert analysis.move == "c1"
    assert analysis.policy["c1"] == pytest.approx(1)


@ROOTS
def test_a_huge_logit_on_an_illegal_move_leaves_the_priors_finite(root):
    position = after("connect4", "4 4 4 4 4 4")
    logits = np.where(np.array(position.game.names) == "4", 1000.0, 0.0)
    analysis = search(searcher(position.game, logits, name=root), position, 50)
    assert [each.prior for each in analysis.candidates] == pytest.approx([1 / 6] * 6)
    assert analysis.move in position.legal_moves()


def test_an_immediate_win_is_seen_however_blind_the_network_is_to_it():
    position = after("othello", "e6 f4 e3 f6 g5 d6 e7 f5")  # c5 takes every white disc
    logits = np.where(np.array(position.game.names) == "c5", -30.0, 0.0)
    analysis = search(searcher(position.game, logits), position, 10)
    assert (analysis.move, analysis.value, analysis.proven) == ("c5", 1, True)
    assert list(analysis.policy) == position.legal_moves()
    assert search(searcher(position.game, logits), position.previous, 200).policy["f5"] == 0


def test_a_tiny_temperature_does_not_overflow():
    rng, visits = new_rng(0), np.array([800.0, 799.0, 1.0])
    counts = np.bincount([puct.sample(visits, 0.001, rng) for _ in range(4000)], minlength=3)
    assert counts / 4000 == pytest.approx([0.777, 0.223, 0], abs=0.02)


def test_the_value_favours_one_side_across_a_forced_pass():
    position = after("othello", "d3 c3 b3 b2 f5 a3 a1 c1")
    assert position.legal_moves() == ["pass"]

    def likes_corners(planes):
        corners = planes[:, ::7, ::7].astype(float) / 255
        return 0.5 * np.sign((corners[..., 0] - corners[..., 1]).sum((1, 2)))

    assert search(searcher(position.game, value=likes_corners), position, 30).value > 0.4
    assert search(searcher(position.game, value=likes_corners), position.play("pass"), 30).value < -0.4


def test_root_noise_is_normalised_and_varies_with_the_seed_even_on_a_kept_root():
    position, found = after("connect4", ""), []
    logits = np.where(np.arange(42) < 35, 3.0, 0.0)  # 1% of the prior is on legal moves
    for seed in (1, 2):
        one = searcher(position.game, logits, seed=seed)
        move = search(one, position, 100).move
        tree.keep_subtree(one.mcts.forest, 0, position.action_of(move), 1000)
        before = one.mcts.forest.edges[0, :7]["P"].copy()
        tree.begin(one.mcts.forest, 0, 10, True, tree.NO_LIMIT)
        one.mcts.step(1, tree.NO_LIMIT)
        found.append(one.mcts.forest.edges[0, :7]["P"] - 0.75 * before)
        assert (before.sum(), found[-1].sum()) == pytest.approx((1, 0.25), abs=1e-5)
    assert not np.allclose(*found, atol=0.005)


def test_sequential_halving_shares_out_the_simulations():
    analysis = search(searcher(games.make("go9"), name="gumbel"), after("go9", ""), 24)
    assert [each.visits for each in analysis.candidates] == [7, 7, 3, 3, 1, 1, 1, 1]


@given(st.integers(0, 10**6))
def test_a_kept_subtree_is_whole(seed):
    rng, position = np.random.default_rng(seed), after("go", "", size=4)
    one = searcher(position.game, rng.normal(size=17), lambda planes: np.sin(planes.sum((1, 2, 3))), seed)
    while not position.over and position.ply < 8:
        best = search(one, position, 150).candidates[0]
        position = position.play(best.move)
        if not position.over and not one.analysis(0).proven:
            kept = search(one, position, 0)
            assert kept.proven or sum(each.visits for each in kept.candidates) == best.visits - 1
            assert not one.mcts.forest.nodes[0, : one.mcts.forest.statuses[0]["nodes"]]["pending"].any()
            for candidate in kept.candidates:  # every line is legal, superko included
                functools.reduce(games.Position.play, candidate.line, position)


def test_the_cache_tells_komis_apart():
    def likes_komi(planes):
        return (planes[:, 0, 0, 4] - 125.0) / 125

    one = searcher(games.make("go9"), value=likes_komi)
    assert search(one, after("go9", "", komi=7.5), 20).value == pytest.approx(-0.6, abs=0.01)
    assert search(one, after("go9", "", komi=-2.5), 20).value == pytest.approx(0.2, abs=0.01)


def test_depth_and_clock_end_a_search():
    position = after("connect4", "")
    shallow = search(searcher(position.game), position, 500, depth=2)
    assert max(len(each.line) for each in shallow.candidates) == 2
    assert 0 < search(searcher(position.game), position, seconds=0.05, depth=1).simulations < 10**8


@pytest.mark.parametrize(
    ("root", "visits"), [("puct", [45, 97, 115, 63, 195, 39, 46]), ("gumbel", [28, 170, 88, 61, 197, 28, 28])]
)
def test_signature(root, visits):
    """A refactoring keeps these counts; a change to them is a change to the search."""
    position = after("connect4", "4 4 3")

    def uneven(planes):
        return 0.5 * np.sin((planes[..., 0].sum(2) * np.arange(6)).sum(1) + planes[:, :, 3, 1].sum(1))

    analysis = search(searcher(position.game, value=uneven, name=root), position, 600)
    assert [each.visits for each in sorted(analysis.candidates, key=lambda each: each.move)] == visits


def test_rules_search_and_help_leave_torch_unloaded():
    code = (
        "import sys, games, azero.planning, azero.cli.selfplay, azero.arena.agent\n"
        "assert not {'torch', 'ray'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@ROOTS
def test_a_search_on_two_threads_spends_its_budget_and_repeats(root):
    position, plain = after("connect4", "4 4 3"), searcher(games.make("connect4"), name=root).mcts
    parts = plain.game, plain.encoder, plain.network, plain.settings
    first, second = (Searcher(OverlappedMCTS(*parts, threads=2), 0) for _ in range(2))
    analysis = search(first, position, 500)
    assert analysis == search(second, position, 500) and analysis.simulations == 500
    assert sum(each.visits for each in analysis.candidates) == 500
    assert search(first, position.play(analysis.move), 100).simulations == 100


def test_the_lead_and_the_ownership_follow_the_search_where_the_raw_network_is_wrong():
    """The network sees only the stones on the board, and Black is about to capture six."""
    game = games.make("go", size=5, komi=0.5)
    white, black = "A1 A2 A3 B1 B2 B3".split(), "A4 B4 C3 C2".split()
    position = game.start().with_stones(black, white)

    def network(planes):
        owners = (planes[..., 0].astype("f") - planes[..., 1]).reshape(-1, 25) / 255
        lead = owners.sum(1)
        return Outputs(np.zeros((len(planes), 26), "f"), np.tanh(lead / 4), lead / np.float32(25 / 3), owners)

    found = Searcher(MCTS(game, new_encoder(game, 0, True), network, SearchSettings()), 0)
    analysis = search(found, position, 2000)
    assert analysis.move == "C1" and analysis.value > 0.5
    assert [analysis.score, analysis.candidates[0].score] == pytest.approx([4.5, 4.5], abs=1)
    assert ownership_of(found.mcts, 0)[2:, :2].mean() > -0.4


def test_a_better_move_is_played_before_its_visits_catch_up_and_priors_are_the_networks():
    position, logits = after("connect4", ""), np.log([0.45, 1e-6, 1e-6, 0.1, 1e-6, 1e-6, 0.45] * 6)

    def likes_the_centre(planes):
        """For the player to move, whose discs are the first plane."""
        return 0.1 * (planes[:, -1, 3, 0].astype(float) - planes[:, -1, 3, 1]) / 255

    def found(**settings):
        player = searcher(position.game, logits, likes_the_centre, prior_temperature=1.5, **settings)
        return search(player, position, 30, depth=1)

    plain, tuned = found(), found(value_bonus=12)
    assert (
        plain.move in "17" and tuned.move == "4" and tuned.candidates[0].visits < tuned.candidates[1].visits
    )
    assert tuned.candidates[1].prior == pytest.approx(0.45, abs=1e-3)
