"""Heuristic search: iterative-deepening alpha-beta with a transposition table.

The search keeps its own stack, so it can pause and resume: to look at the clock, and to ask Python for a
leaf's value. A frame's values are for the player to move there, so a double move changes no sign.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from azero.search.player import MAX_SIMULATIONS, Analysis, Budget, Candidate, Player
from games import Game, Position
from games.contract import rules
from games.errors import UserError
from games.jit.compiler import copy_into, inline_kernel, lean_kernel
from games.rng import mix, new_rng, random_below

# A win is worth WIN less the game's length, so the shortest is preferred. Guesses lie in [-1, 1].
WIN, DECIDED = 1.0e9, 2.0
MAX_DEPTH = 200
SOLVED = 255  # the depth of a table entry that rests on no guess
EXACT, AT_LEAST, AT_MOST = 0, 1, 2
FINISHED, PAUSED, NEEDS_VALUE = 0, 1, 2
NODES_A_SLICE = 2048

FRAME = np.dtype(
    [
        *((name, np.float64) for name in ("alpha", "beta", "first_alpha", "best")),
        *((name, np.int64) for name in ("key", "sign", "count", "next", "best_action")),
        ("guessed", np.bool_),  # whether any value below is a guess
    ],
    align=True,
)
ENTRY = np.dtype(
    [
        ("key", np.int64),
        ("value", np.float64),
        ("action", np.int32),
        ("depth", np.uint8),
        ("bound", np.uint8),
    ],
    align=True,
)


class Stack(NamedTuple):
    frames: np.ndarray  # FRAME (depth + 1,)
    states: np.ndarray  # int64 (depth + 1, state_size)
    moves: np.ndarray  # int32 (depth + 1, actions)
    seen: np.ndarray  # int64: the game's repeat keys before the root, then the path's
    cutoffs: np.ndarray  # int64 (2, actions): the history heuristic, by player
    table: np.ndarray  # ENTRY, a power of two long
    salt: int  # part of every key, so that earlier searches' entries never match


@inline_kernel
def _open(
    game: Any,
    stack: Stack,
    params: np.ndarray,
    ply: int,
    history: int,
    level: int,
    left: int,
    rng: np.ndarray,
) -> None:
    """Begin the frame at `level`, with `left` moves to look ahead. It gets no moves if its value is known.

    `best` is then that value, or NaN for a leaf that needs a guess.
    """
    frame, state, moves = stack.frames[level], stack.states[level], stack.moves[level]
    frame.count, frame.next, frame.best_action, frame.first_alpha = 0, 0, -1, frame.alpha
    result = rules.outcome(game, state, params, ply + level)
    frame.guessed = result == rules.ONGOING and left == 0
    if result != rules.ONGOING or left == 0:
        frame.best = np.nan if frame.guessed else frame.sign * result * (WIN - ply - level)
        return
    # The ply is in the key because the distance to the longest length, and a win's worth, depend on it.
    frame.key = rules.key(game, state, params) ^ np.int64(mix(stack.salt + level))
    entry, hint = stack.table[frame.key & (len(stack.table) - 1)], -1
    if entry.key == frame.key:
        hint = entry.action
        beyond = entry.value >= frame.beta if entry.bound == AT_LEAST else entry.value <= frame.alpha
        if level > 0 and entry.depth >= left and (entry.bound == EXACT or beyond):
            # Under superko, the entry may have had other moves forbidden, so it proves nothing.
            frame.best, frame.guessed = entry.value, entry.depth != SOLVED or game.drop_repeats != 0
            return
    stack.seen[history + level] = rules.repeat_key(game, state, params)
    frame.count = rules.allowed(game, state, params, stack.seen[: history + level + 1], moves)
    frame.best, frame.best_action = -np.inf, hint
    if level == 0:  # ties are broken at random
        for i in range(frame.count):
            other = random_below(rng, i + 1)
            moves[i], moves[other] = moves[other], moves[i]


@inline_kernel
def _next_move(stack: Stack, level: int) -> int:
    """The table's move first, and then the one that has caused the most cutoffs."""
    frame, moves = stack.frames[level], stack.moves[level]
    cutoffs, pick = stack.cutoffs[int(frame.sign < 0)], frame.next
    for i in range(frame.next, frame.count):
        if moves[i] == frame.best_action:
            pick = i
            break
        if cutoffs[moves[i]] > cutoffs[moves[pick]]:
            pick = i
    moves[frame.next], moves[pick] = moves[pick], moves[frame.next]
    frame.next += 1
    return moves[frame.next - 1]


@inline_kernel
def _remember(stack: Stack, frame: Any, left: int) -> None:
    entry = stack.table[frame.key & (len(stack.table) - 1)]
    entry.key, entry.value, entry.action = frame.key, frame.best, frame.best_action
    entry.depth = left if frame.guessed else SOLVED
    entry.bound = (
        AT_LEAST if frame.best >= frame.beta else AT_MOST if frame.best <= frame.first_alpha else EXACT
    )


@lean_kernel
def _advance(
    game: Any,
    stack: Stack,
    params: np.ndarray,
    ply: int,
    history: int,
    rng: np.ndarray,
    asks: bool,
    depth: int,
    level: int,
    nodes: int,
) -> tuple[int, int, int]:
    """Search on from the frame at `level`, or from the start if that is -1, for at most `nodes` nodes.

    Returns why it stopped, the level to resume from, and the nodes visited. If `asks`, it stops at each
    leaf, for the caller to set that frame's `best`.
    """
    frames, visited = stack.frames, 0
    if level < 0:
        level = 0
        frames[0].alpha, frames[0].beta = -np.inf, np.inf
        frames[0].sign = 1 - 2 * rules.to_play(game, stack.states[0], params)
        _open(game, stack, params, ply, history, 0, depth, rng)
    while True:
        frame = frames[level]
        if frame.next < frame.count and frame.alpha < frame.beta:
            if visited == nodes:
                return PAUSED, level, visited
            visited += 1
            child, state = frames[level + 1], stack.states[level + 1]
            copy_into(state, stack.states[level])
            rules.play(game, state, params, _next_move(stack, level))
            level += 1
            child.sign = 1 - 2 * rules.to_play(game, state, params)
            same = child.sign == frame.sign
            child.alpha, child.beta = (frame.alpha, frame.beta) if same else (-frame.beta, -frame.alpha)
            _open(game, stack, params, ply, history, level, depth - level, rng)
            if math.isnan(child.best):
                if asks:
                    return NEEDS_VALUE, level, visited
                child.best = child.sign * rules.heuristic(game, state, params)
            continue

        if frame.count:
            _remember(stack, frame, depth - level)
        if level == 0:
            return FINISHED, level, visited
        level -= 1
        parent = frames[level]
        value, action = frame.best * frame.sign * parent.sign, stack.moves[level, parent.next - 1]
        parent.guessed |= frame.guessed
        if value > parent.best:
            parent.best, parent.best_action, parent.alpha = value, action, max(parent.alpha, value)
            if value >= parent.beta:
                stack.cutoffs[int(parent.sign < 0), action] += (depth - level) ** 2


def check_suits(game: Game) -> None:
    if game.chances or game.players == 1:
        raise UserError(f"alpha-beta is for two players and no chance, so it cannot play {game.label}")


class AlphaBeta(Player):
    """Looks one move deeper at a time. A budget's simulations count the positions visited.

    The leaves get the game's heuristic, or else `evaluate(positions)`: a value in [-1, 1] for the player to
    move in each. One move ahead is always searched in full. Use one instance a thread.
    """

    def __init__(
        self,
        depth: int | None = None,
        seed: int | None = None,
        evaluate: Callable[[Sequence[Position]], Sequence[float]] | None = None,
        *,
        simulations: int | None = None,
        seconds: float | None = None,
        table_bits: int = 20,
    ) -> None:
        if not 0 <= table_bits <= 30:
            raise UserError(f"table_bits must be from 0 to 30, not {table_bits}")
        given = Budget(simulations, depth, seconds)
        self.budget = Budget(depth=4) if given == Budget() else given
        self.name = "alphabeta" if depth is None else f"alphabeta:{depth}"
        self.evaluate = evaluate
        self._table = np.zeros(1 << table_bits, ENTRY)
        self._salts, self._rng = np.random.default_rng(seed), new_rng(seed)

    def search(self, position: Position, budget: Budget) -> Analysis:
        check_suits(game := position.game)
        deepest = min(budget.depth or MAX_DEPTH, MAX_DEPTH, game.max_length - position.ply)
        stack = Stack(
            frames=np.zeros(deepest + 1, FRAME),
            states=np.tile(position.state, (deepest + 1, 1)),
            moves=np.empty((deepest + 1, game.actions), np.int32),
            seen=np.concatenate([position.seen, np.zeros(deepest + 1, np.int64)]),
            cutoffs=np.zeros((2, game.actions), np.int64),
            table=self._table,
            salt=int(self._salts.integers(2**62)),
        )
        history, asks = max(len(position.seen) - 1, 0), self.evaluate is not None
        fixed = (game.rules, stack, position.params, position.ply, history, self._rng, asks)
        _advance(*fixed, 1, -1, 0)  # compiles, or loads, before the clock starts
        deadline = time.perf_counter() + (math.inf if budget.seconds is None else budget.seconds)
        limit = MAX_SIMULATIONS**2 if budget.simulations is None else budget.simulations
        root, line = stack.frames[0], [position]
        depth, level, nodes, proven = 1, -1, 0, False
        while depth <= deepest and not proven:
            if depth > 1 and (nodes >= limit or time.perf_counter() >= deadline):
                break
            allowance = NODES_A_SLICE if depth == 1 else min(NODES_A_SLICE, limit - nodes)
            status, level, visited = _advance(*fixed, depth, level, allowance)
            nodes += visited
            if status == NEEDS_VALUE:
                stack.frames["best"][level] = self._guess(stack, level, line)
            elif status == FINISHED:
                action, value = int(root["best_action"]), float(root["best"])
                proven = abs(value) > DECIDED or not root["guessed"]
                depth, level = depth + 1, -1
        move, value = game.names[action], min(max(value, -1.0), 1.0) + 0.0
        policy = {name: float(name == move) for name in position.legal_moves()}
        return Analysis(move, value, policy, (Candidate(move, nodes, value, 1.0, (move,)),), nodes, proven)

    def _guess(self, stack: Stack, level: int, line: list[Position]) -> float:
        """The value of the leaf at `level`. `line` holds the last leaf's path, most of which still stands."""
        assert self.evaluate is not None
        for step in range(level):
            action = stack.moves[step, stack.frames["next"][step] - 1]
            if step + 1 >= len(line) or line[step + 1].action != action:
                line[step + 1 :] = [line[step].play(action)]
        value = float(self.evaluate([line[level]])[0])
        if not abs(value) <= 1.001:
            raise UserError(f"a leaf's value must be from -1 to 1, not {value}")
        return value
