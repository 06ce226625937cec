"""The random player, and the rollout algorithm (Sutton and Barto, section 8.10): flat Monte Carlo."""

import random
from typing import Any

import numpy as np

from azero.search.pacing import slices
from azero.search.player import Analysis, Budget, Candidate, Player
from games import Position
from games.contract import rules
from games.errors import UserError
from games.jit.compiler import copy_into, kernel
from games.rng import new_rng

POLICIES = ("playout", "uniform")
BATCH = 256  # how many rollouts of a base player advance together


class Random(Player):
    """Plays every legal move with the same chance, whatever the budget."""

    name = "random"

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)

    def search(self, position: Position, budget: Budget) -> Analysis:
        moves = position.legal_moves()
        return Analysis(moves[self._rng.integers(len(moves))], 0.0, dict.fromkeys(moves, 1 / len(moves)))


@kernel
def _value(game: Any, state: np.ndarray, params: np.ndarray, result: int) -> float:
    """For player 0, where a rollout stops."""
    if result == rules.ONGOING:
        return rules.heuristic(game, state, params)
    return rules.worth(game, state, params, result)


@kernel
def _roll_out(
    game: Any,
    root: np.ndarray,
    params: np.ndarray,
    ply: int,
    actions: np.ndarray,
    uniform: bool,
    weights: np.ndarray,
    rng: np.ndarray,
    depth: int,
) -> np.ndarray:
    """Player 0's value after each of `actions` and a rollout, `depth` moves at most in all."""
    state, moves = np.empty_like(root), np.empty(game.actions, np.int32)
    values = np.empty(len(actions))
    for i in range(len(actions)):
        copy_into(state, root)
        rules.play(game, state, params, actions[i])
        if uniform:
            length = rules.uniform_playout(game, state, params, rng, depth - 1, moves)
        else:
            length = rules.playout(game, state, params, weights, rng, depth - 1, moves)
        # A playout that stops short of its limit has played the game out.
        result = rules.outcome(game, state, params, ply + depth if length == depth - 1 else game.max_length)
        values[i] = _value(game, state, params, result)
    return values


class Rollout(Player):
    """Shares its simulations evenly among the legal moves, and plays the one with the best mean result.

    After the first move both sides follow `policy`: `"playout"` (the game's own, given `weights`),
    `"uniform"`, or any Player. A rollout that reaches the budget's depth ends in the game's heuristic.
    """

    def __init__(
        self,
        simulations: int | None = None,
        seed: int | None = None,
        policy: str | Player = "playout",
        *,
        depth: int | None = None,
        seconds: float | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        if not isinstance(policy, Player) and policy not in POLICIES:
            raise UserError(f"a rollout's policy is {', '.join(POLICIES)} or a player, not {policy!r}")
        self.budget = Budget(simulations, depth, seconds)
        self.name = "rollout" if simulations is None else f"rollout:{simulations}"
        self.policy = policy
        self.weights = np.array(() if weights is None else weights, np.float32).ravel()
        self._order, self._rng = np.random.default_rng(seed), new_rng(seed)
        self._dice = random.Random(seed)

    def _values(self, root: Position, actions: np.ndarray, depth: int) -> np.ndarray:
        """Player 0's value from one rollout after each of `actions`."""
        game = root.game.rules
        if isinstance(self.policy, str):
            how = (self.policy == "uniform", self.weights, self._rng, depth)
            return _roll_out(game, root.state, root.params, root.ply, actions, *how)
        values = []
        for start in range(0, len(actions), BATCH):
            ends = [root.play(action).rolled(self._dice) for action in actions[start : start + BATCH]]
            for _ in range(depth - 1):
                if not (live := [i for i, end in enumerate(ends) if not end.over]):
                    break
                for i, analysis in zip(live, self.policy.analyze_many([ends[i] for i in live]), strict=True):
                    ends[i] = ends[i].play(analysis.move).rolled(self._dice)
            values += [_value(game, end.state, end.params, end.outcome) for end in ends]
        return np.array(values, float)

    def search(self, position: Position, budget: Budget) -> Analysis:
        names, longest = position.game.names, position.game.max_length - position.ply
        depth = min(budget.depth or longest, longest)
        actions = self._order.permutation(np.array(position.legal_actions(), np.int64))
        visits, totals = np.zeros(len(actions), np.int64), np.zeros(len(actions))
        self._values(position, actions[:0], depth)  # compiles, or loads, before the clock starts
        for size in slices(budget, self.budget.simulations or 1000):
            turns = (visits.sum() + np.arange(size)) % len(actions)
            visits += np.bincount(turns, minlength=len(actions))
            totals += np.bincount(turns, self._values(position, actions[turns], depth), len(actions))
        sign = 1 - 2 * position.to_play
        candidates = [
            Candidate(names[action], count, sign * total / count, 1 / len(actions), (names[action],))
            for action, count, total in zip(actions, visits.tolist(), totals.tolist(), strict=True)
            if count
        ]
        candidates.sort(key=lambda candidate: -candidate.value)
        best = candidates[0]
        policy = {move: float(move == best.move) for move in position.legal_moves()}
        return Analysis(best.move, best.value, policy, tuple(candidates), int(visits.sum()))

    def close(self) -> None:
        if isinstance(self.policy, Player):
            self.policy.close()
