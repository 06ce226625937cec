"""Levels of play, and the ratings that rest on them."""

import json
import math
from importlib.resources import files

import numpy as np
import pytest

import azero
import games
from azero.arena.levels import LEVELS, NATURAL_MOVES, at_level
from azero.arena.match import play_match
from azero.arena.rating import expected_score, fit_ratings
from azero.network import checkpoint
from azero.runs.yardsticks import RATINGS_FILE, digest, yardsticks


def test_the_lowest_level_draws_among_the_networks_favourites():
    agent = azero.load("go9", device="cpu")
    position = agent.game.start().play("E5").play("C4")
    policy = agent.analyze(position, 0).policy
    moves = {each.move for each in at_level(agent, 1, seed=0).analyze_many([position] * 60)}
    assert len(moves) > 4 and moves <= set(sorted(policy, key=policy.get)[-NATURAL_MOVES:])


def test_a_higher_level_wins():
    high, low = (at_level(azero.load("connect4", device="cpu", seed=0), level, 0) for level in (6, 1))
    assert play_match(high, low, games.make("connect4"), 20, 0).score > 0.8


@pytest.mark.parametrize("level", [0, len(LEVELS) + 1])
def test_there_are_ten(level):
    with pytest.raises(games.UserError, match="from 1 to 10"):
        at_level(azero.load("connect4", device="cpu"), level)


def test_the_stored_ratings_are_of_the_networks_that_are_shipped():
    stored = json.loads((files("azero.pretrained") / RATINGS_FILE).read_bytes())
    assert {entry["network"] for entry in stored.values()} == set(checkpoint.shipped())
    for entry in stored.values():
        assert entry["digest"] == digest(checkpoint.shipped()[entry["network"]].read_bytes())
    elos = [each.elo for each in yardsticks(games.make("go"))]
    assert elos == sorted(elos) and len(elos) == 7


def test_a_known_player_fixes_a_rating():
    rating = fit_ratings([("a", "known", 75, 0, 25)], "anchor", {"known": 1000})["a"]
    assert rating.elo == pytest.approx(1190, abs=8) and rating.margin < 80


def test_a_smooth_curve_is_nearer_the_truth_than_each_point_alone():
    rng, curve = np.random.default_rng(0), {str(n): math.log(n) for n in range(4, 24)}
    truth = {name: 200 * (x - 2.5) for name, x in curve.items()}
    wins = {name: rng.binomial(24, expected_score(elo)) for name, elo in truth.items()}
    rows = [(name, "anchor", won, 0, 24 - won) for name, won in wins.items()]
    fits = fit_ratings(rows, "anchor"), fit_ratings(rows, "anchor", curve=curve)
    alone, smooth = (np.std([fit[name].elo - truth[name] for name in truth]) for fit in fits)
    assert smooth < alone / 2
