"""Runs that really learn."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

import azero
import games
from azero.arena.match import play_match
from azero.network import checkpoint as checkpoints
from azero.search.player import Budget
from azero.search.settings import SearchSettings

ROOT = Path(__file__).parents[2]
load = partial(azero.load, inference="float")  # `auto` would choose by the clock


def lost_lines(source, simulations=8):
    """Every line of play that beats the network, in either colour, with proofs off."""
    agent = load(source, search=SearchSettings(simulations=simulations, proofs=False), seed=0)
    lost = []
    for colour in (0, 1):
        positions = [agent.game.start()]
        while positions:
            lost += [each.moves for each in positions if each.winner == 1 - colour]
            live = {each.state.tobytes(): each for each in positions if not each.over}.values()
            own = [each for each in live if each.to_play == colour]
            positions = [
                each.play(answer.move) for each, answer in zip(own, agent.analyze_many(own), strict=True)
            ]
            positions += [
                each.play(move) for each in live if each.to_play != colour for move in each.legal_moves()
            ]
    return lost


@pytest.mark.parametrize("recipe", ["fast", pytest.param("alphazero", marks=pytest.mark.slow)])
def test_tic_tac_toe_is_learned_perfectly(selfplay, recipe):
    folder = selfplay(
        f"recipe={recipe}", "run.games=5000", "net.blocks=2", "net.channels=32", "train.batch=128"
    )
    assert lost_lines(checkpoints.in_run(folder)[0])
    assert lost_lines(folder) == []


@pytest.mark.slow
def test_muzero_learns_the_rules_of_tic_tac_toe_well_enough_to_search(selfplay):
    folder = selfplay("run.games=3000", "net.channels=32", "eval.games=0", command="muzero")
    raw, searching = (load(folder, search=SearchSettings(simulations=n), seed=0) for n in (0, 100))
    assert play_match(searching, azero.Random(seed=0), raw.game, 200, seed=0).score > 0.8
    rng, imagined = np.random.default_rng(0), []
    for _ in range(200):  # at depth 1, a move's value is the model's alone
        position = raw.game.start()
        while not position.over:
            position = position.play(rng.choice(position.legal_actions()))
        if position.winner is not None:
            candidates = searching.search(position.previous, Budget(30, depth=1)).candidates
            imagined += [each.value for each in candidates if position.previous.play(each.move).over]
    assert len(imagined) > 100
    assert np.mean(imagined) > 0.6  # every one of those moves wins


@pytest.mark.slow
def test_muzero_loses_to_no_line_of_tic_tac_toe_after_five_minutes(selfplay):
    chosen = ("net.blocks=null", "net.channels=null", "train.batch=null", "workers=null")
    assert lost_lines(selfplay("run.minutes=5", *chosen, command="muzero"), 200) == []


@pytest.mark.parametrize("root", ["gumbel", pytest.param("puct", marks=pytest.mark.slow)])
def test_both_roots_learn_connect_four(selfplay, root):
    folder = selfplay("game=connect4", f"search={root}", "run.games=600", "train.batch=128", "eval.games=0")
    first, last = (
        load(path, search=SearchSettings(simulations=0)) for path in (checkpoints.in_run(folder)[0], folder)
    )
    assert play_match(last, first, last.game, 100, seed=0).score > 0.8


@pytest.mark.slow
def test_the_guides_game_with_double_moves_is_learned(selfplay):
    path = ROOT / "examples" / "dots_and_boxes.py"
    folder = selfplay("game=file", f"game.path={path}", "run.games=600", "train.batch=128", "eval.games=0")
    agent = load(folder, game=games.load(path), search=SearchSettings(simulations=0))
    assert play_match(agent, azero.Random(seed=0), agent.game, 100, seed=0).score > 0.85
