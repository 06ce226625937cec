"""Elo ratings from match results, and the statistics of a single match."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from games.errors import UserError

ELO_PER_LOGIT = 400 / math.log(10)
Z95 = 1.959964
BEND = 2.0  # how far a learning curve's slope, in logits for each unit of x, may drift over one such unit

Row = tuple[str, str, float, float, float]  # two players, and the first one's wins, draws and losses


@dataclass(frozen=True)
class Rating:
    """Relative to the anchor, whose own rating is 0 ± 0."""

    elo: float
    margin: float  # half the width of the 95% interval


def expected_score(elo: float) -> float:
    """The score, as a fraction, of a player who is `elo` stronger than the opponent."""
    return (1 + math.tanh(elo / ELO_PER_LOGIT / 2)) / 2


def _stiffness(curve: Sequence[tuple[int, float]], players: int) -> np.ndarray:
    """The prior's precision matrix: along a `curve` of (player, x), the slope changes as a random walk."""
    matrix = np.zeros((players, players))
    for (a, x), (b, y), (c, z) in zip(curve, curve[1:], curve[2:], strict=False):
        bend = np.array([1 / (y - x), -1 / (y - x) - 1 / (z - y), 1 / (z - y)])
        matrix[np.ix_([a, b, c], [a, b, c])] += np.outer(bend, bend) / (BEND**2 * (z - x) / 2)
    return matrix


def fit_ratings(
    results: Iterable[Row], anchor: str, known: Mapping[str, float] = {}, curve: Mapping[str, float] = {}
) -> dict[str, Rating]:
    """Bradley-Terry ratings from rows of (first, second, wins, draws, losses). A draw is half a win.

    Each player gets about one extra drawn game, shared among its opponents, so a perfect score has a finite
    rating. A player whom no chain of games links to `anchor`, or to one whose Elo is `known`, is left out.
    The players of a `curve` are stages of one learner, each at a rising x, and are rated along a smooth line.
    """
    points: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for first, second, wins, draws, losses in results:
        if min(wins, draws, losses) < 0:
            raise ValueError(f"{first} against {second}: a count of games is negative")
        if first != second and wins + draws + losses:
            points[first][second] += wins + draws / 2
            points[second][first] += losses + draws / 2
    given = {anchor: 0.0, **known}
    names, index = list(given), {name: number for number, name in enumerate(given)}
    for name in names:  # grows as the search reaches new players
        for opponent in points[name]:
            if opponent not in index:
                index[opponent] = len(names)
                names.append(opponent)
    if len(names) == len(given):
        return {name: Rating(elo, 0.0) for name, elo in given.items()}

    # One entry for each ordered pair that met.
    player, other = np.array([(index[name], index[each]) for name in names for each in points[name]]).T
    opponents = np.bincount(player)
    prior = (1 / opponents[player] + 1 / opponents[other]) / 4
    won = np.array([each for name in names for each in points[name].values()]) + prior
    lost = np.array([points[each][name] for name in names for each in points[name]]) + prior

    stiffness = _stiffness([(index[name], x) for name, x in curve.items() if name in index], len(names))
    free, fixed = slice(len(given), None), np.zeros(len(given))

    def loss(logits: np.ndarray) -> float:
        return float(won @ np.logaddexp(0, logits[other] - logits[player]) + logits @ stiffness @ logits / 2)

    strength = np.zeros(len(names))
    strength[: len(given)] = np.array(list(given.values())) / ELO_PER_LOGIT
    for _ in range(200):  # Newton's method, which takes about ten steps
        chance = (1 + np.tanh((strength[player] - strength[other]) / 2)) / 2
        gradient = np.bincount(player, won - (won + lost) * chance) - stiffness @ strength
        information = np.zeros((len(names), len(names)))
        information[player, other] = -(won + lost) * np.maximum(chance * (1 - chance), 1e-12)
        information += stiffness - np.diag(information.sum(axis=1))
        step = np.append(fixed, np.linalg.solve(information[free, free], gradient[free]))
        step /= max(1, np.abs(step[player] - step[other]).max() / 4)
        while loss(strength + step) > loss(strength):
            step /= 2
        strength += step
        if np.abs(step).max() < 1e-6:
            break
    margins = Z95 * ELO_PER_LOGIT * np.sqrt(np.append(fixed, np.diag(np.linalg.inv(information[free, free]))))
    return {name: Rating(float(ELO_PER_LOGIT * strength[i]), float(margins[i])) for name, i in index.items()}


def score_interval(score: float, games: float) -> tuple[float, float]:
    """Wilson's 95% interval for a score, as a fraction, over `games` games."""
    extra = Z95**2 / games
    middle = (score + extra / 2) / (1 + extra)
    half = math.sqrt(extra * score * (1 - score) + extra**2 / 4) / (1 + extra)
    return max(0.0, middle - half), min(1.0, middle + half)


@dataclass(frozen=True)
class SequentialTest:
    """Wald's test of "the first player is `low` Elo stronger" against "it is `high` Elo stronger".

    It works on pairs of games with one opening, since those two results are not independent.
    `error` is the chance of each kind of wrong verdict.
    """

    low: float
    high: float
    error: float = 0.05

    def __post_init__(self) -> None:
        if not -2000 <= self.low < self.high <= 2000:
            raise UserError(f"sprt needs LOW below HIGH, within ±2000 Elo, not [{self.low:g},{self.high:g}]")
        if not 0 < self.error < 0.5:
            raise UserError(f"sprt_error must be between 0 and 0.5, not {self.error}")

    @property
    def bound(self) -> float:
        return math.log((1 - self.error) / self.error)

    def evidence(self, pair_scores: Sequence[float], weight: float = 1) -> float:
        """The log likelihood ratio for `high`, by the normal approximation.

        A pair's score is in [0, 1], and each counts for `weight` of an independent pair.
        """
        if not pair_scores:
            return 0.0
        # A won pair and a lost pair keep the variance honest while the results are few or all alike.
        variance = float(np.cov([*pair_scores, 0, 1], aweights=[weight] * len(pair_scores) + [1, 1], ddof=0))
        low, high = expected_score(self.low), expected_score(self.high)
        return weight * (high - low) * (sum(pair_scores) - len(pair_scores) * (low + high) / 2) / variance

    def verdict(self, pair_scores: Sequence[float], weight: float = 1) -> str | None:
        """The hypothesis that is accepted, `high` or `low`; None while more games are needed."""
        evidence = self.evidence(pair_scores, weight)
        return None if abs(evidence) < self.bound else "high" if evidence > 0 else "low"
