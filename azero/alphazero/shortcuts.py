"""Ways to spend self-play's time where it teaches most. AlphaZero needs none of them.

A game may open with random moves. Few of its lopsided positions are searched in full, and once it is
decided it is hurried to its end. AlphaGo Zero's resignation is here too.
"""

from collections import deque
from math import ceil, log
from typing import Any

import numpy as np

from azero.alphazero.settings import PlaySettings
from azero.search.boards import Boards, list_sensible, make_move, roll, start
from azero.search.mcts.tree import NONE, Forest, mean_value, sign_of
from games import Game
from games.contract.fingerprint import first_decision
from games.contract.rules import ONGOING
from games.jit.compiler import inline_kernel, lean_kernel
from games.rng import random_below, random_unit

OPENINGS = 1e6  # random moves are drawn until there are about so many ways to open
LOPSIDED_SHARE = 0.3  # of lopsided positions, which are searched in full and trained on
HURRY_SHARE = 0.8  # of games that stay lopsided, which are finished with almost no search
HURRY_AFTER = 4  # lopsided moves in a row
HURRIED_SIMULATIONS = 2
CROWD, LEAST_EFFORT = 64, 0.1
DOUBT = 0.5  # a hurried game whose value falls back under this is searched in full again
NEVER = -np.inf  # as a threshold for resigning; rounding can take a value just under -1
NEVER_RESIGN_SHARE, WRONG_RESIGNATIONS, CALIBRATION_GAMES = 0.1, 0.05, 40

LIMITS = np.dtype(
    [
        *((name, np.float64) for name in ("lopsided", "random_share", "resign_below")),
        ("random_moves", np.int64),
    ]
)
PACE = np.dtype(  # of one game
    [
        ("streak", np.int64),  # lopsided moves in a row; negative when they favour player 1
        ("effort", np.float64),  # the share of the simulations that its searches get
        ("lowest", np.float64, 2),  # each player's gloomiest outlook so far
        *((name, np.bool_) for name in ("may_hurry", "hurried", "may_resign", "resigned")),
    ],
    align=True,
)


def new_limits(game: Game, play: PlaySettings) -> Any:
    branching = max(2, len(first_decision(game).legal_actions()))
    random_moves = max(1, min(ceil(log(OPENINGS, branching)), game.max_length // 2))
    lopsided = (
        play.lopsided if game.players == 2 else 1.0
    )  # a puzzle that is lost still has a score to play for
    return np.array([(lopsided, play.random_share, NEVER, random_moves)], LIMITS)[0]


def new_paces(games: int) -> np.ndarray:
    """A crowd of first games would all end late, and together. So they get from little effort up to all."""
    paces = np.zeros(games, PACE)
    paces["effort"] = np.linspace(LEAST_EFFORT, 1, games) if games > CROWD else 1
    return paces


@lean_kernel
def open_game(boards: Boards, g: int, pace: Any, limits: Any, rng: np.ndarray) -> None:
    """Start a game, perhaps with random moves, but never so many that it is over."""
    length = 1 + random_below(rng, limits.random_moves) if random_unit(rng) < limits.random_share else 0
    while True:
        start(boards, g)
        roll(boards, g, rng)
        for _ in range(length):
            if boards.outcomes[g] == ONGOING:
                make_move(boards, g, boards.moves[random_below(rng, list_sensible(boards, g))])
                roll(boards, g, rng)
        if boards.outcomes[g] == ONGOING:
            break
        length = max(0, length - 1)
    pace.streak, pace.hurried, pace.resigned = 0, False, False
    pace.lowest[0] = pace.lowest[1] = 1.0
    pace.may_hurry = random_unit(rng) < HURRY_SHARE
    pace.may_resign = random_unit(rng) >= NEVER_RESIGN_SHARE


@inline_kernel
def next_search(pace: Any, simulations: int, rng: np.ndarray) -> tuple[int, bool]:
    """The next move's simulations, and whether it is trained on. Only then does it get them all."""
    if pace.hurried:
        return HURRIED_SIMULATIONS, False
    simulations = max(HURRIED_SIMULATIONS, int(pace.effort * simulations))
    if pace.streak and random_unit(rng) >= LOPSIDED_SHARE:
        return max(HURRIED_SIMULATIONS, simulations // 4), False
    return simulations, True


@inline_kernel
def note_value(pace: Any, limits: Any, value: float) -> None:
    """Start or stop hurrying, after a search that ended with `value`."""
    side = int(value > limits.lopsided) - int(value < -limits.lopsided)
    pace.streak = pace.streak + side if pace.streak * side > 0 else side
    pace.hurried = abs(value) > DOUBT if pace.hurried else pace.may_hurry and abs(pace.streak) >= HURRY_AFTER


@inline_kernel
def consider_resigning(
    forest: Forest, boards: Boards, g: int, pace: Any, limits: Any, edge: Any, value: float
) -> None:
    """A player resigns only when the root and the chosen `edge` both look lost."""
    root = forest.nodes[g, 0]
    outlook = sign_of(root) * value
    if edge.child != NONE:
        outlook = max(outlook, sign_of(root) * mean_value(forest.nodes[g, edge.child]))
    pace.lowest[root.mover] = min(pace.lowest[root.mover], outlook)
    if boards.outcomes[g] == ONGOING and pace.may_resign and outlook < limits.resign_below:
        boards.outcomes[g], pace.resigned = -sign_of(root), True


def resign_threshold(outlooks: np.ndarray) -> float:
    """The highest threshold at which under a twentieth of resignations would have been wrong.

    `outlooks` is (games, 2), from games that were played out: the lowest outlook of either player, and
    the lowest of a player who did not lose.
    """
    if len(outlooks) < CALIBRATION_GAMES:
        return NEVER
    thresholds = np.linspace(-0.5, -1.0, 101)
    resigned, wrong = (outlooks[:, :, None] < thresholds).sum(0)
    safe = wrong < WRONG_RESIGNATIONS * resigned
    return float(thresholds[safe.argmax()]) if safe.any() else NEVER


class Calibration:
    """Sets the threshold for resigning, from the recent games in which nobody was allowed to."""

    def __init__(self, limits: Any) -> None:
        self._limits = limits
        self._outlooks: deque[tuple[float, float]] = deque(maxlen=10 * CALIBRATION_GAMES)

    def note(self, pace: Any, outcome: int) -> None:
        if not pace["may_resign"]:
            survivors = [low for low, loss in zip(pace["lowest"], (-1, 1), strict=True) if outcome != loss]
            self._outlooks.append((pace["lowest"].min(), min(survivors)))
            self._limits["resign_below"] = resign_threshold(np.array(self._outlooks))
