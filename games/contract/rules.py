"""How compiled code calls any game's kernels.

A game's `rules` is one record that holds its sizes and the addresses of its compiled kernels. Search
is therefore compiled once for all games, caches on disk, and can never hold a stale copy of a game.
The functions here make those calls, and supply the default for each optional kernel.
"""

import math
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from games.jit.compiler import dispatcher, flat_view, inline_kernel, lean_kernel, scratch
from games.rng import CHANCE, hash_words, random_below, random_unit

# What `outcome` returns. A finished game's outcome is its value for player 0.
FIRST_WINS, DRAW, SECOND_WINS, ONGOING = 1, 0, -1, 2
SOLVED, UNSOLVED = FIRST_WINS, SECOND_WINS  # how a puzzle ends

MAX_CELLS = 4096
MAX_OUTCOMES = 8192  # of one roll, which is enough for five dice

_STATE, _MOVES, _CELLS, _INT = types.int64[::1], types.int32[::1], types.int8[::1], types.int64
SIGNATURES = {
    "init": types.none(_STATE, _STATE),
    "legal": _INT(_STATE, _STATE, _MOVES),
    "play": types.none(_STATE, _STATE, _INT),
    "to_play": _INT(_STATE, _STATE),
    "outcome": _INT(_STATE, _STATE),
    "chances": types.none(_STATE, _STATE, _MOVES, types.float64[::1]),
    "cells": types.none(_STATE, _STATE, _CELLS),
    "planes": types.none(_STATE, _STATE, types.uint8[:, :, ::1]),
    "key": _INT(_STATE, _STATE),
    "score": types.float64(_STATE, _STATE),
    "ownership": types.none(_STATE, _STATE, _CELLS),
    "heuristic": types.float64(_STATE, _STATE),
    "playout": _INT(_STATE, _STATE, types.float32[::1], types.uint64[::1], _INT),
    "repeat_key": _INT(_STATE, _STATE),
    "drop_repeats": _INT(_STATE, _STATE, _STATE, _MOVES, _INT),
    "sensible": _INT(_STATE, _STATE, _MOVES, _INT),
}
SIZES = ("rows", "cols", "actions", "state_size", "max_length", "players", "handle")
# An absent kernel's address is 0. `failed` is set once a kernel has raised or has listed a bad action.
RULES = np.dtype(
    [(name, np.int64) for name in (*SIGNATURES, *SIZES, "failed")] + [("score_unit", np.float64)]
)


def compile_kernel(name: str, function: Any) -> Any:
    """`function`, a kernel, compiled under the contract's signature for `name`."""
    cached = function.stats.cache_path is not None
    return dispatcher(function.py_func, cached, SIGNATURES[name], **function.targetoptions)


def address_of(compiled: Any) -> int:
    (result,) = compiled.overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic(prefer_literal=True)
def _call(typing_context: Any, rules: Any, name: Any, arguments: Any) -> Any:
    """Call the game's kernel `name` with a tuple of arguments. Its exceptions reach the caller."""
    if not isinstance(name, types.Literal):
        return None
    wanted = SIGNATURES[name.literal_value]
    if not all(map(typing_context.can_convert, arguments, wanted.args)):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def field(key: str) -> Any:
            return cgutils.get_record_member(
                builder, values[0], rules.offset(key), context.get_data_type(_INT)
            )

        convention = context.call_conv
        kind = convention.get_function_type(wanted.return_type, wanted.args)
        given = cgutils.unpack_tuple(builder, values[2])
        cast = [context.cast(builder, *each) for each in zip(given, arguments, wanted.args, strict=True)]
        function = builder.inttoptr(builder.load(field(name.literal_value)), kind.as_pointer())
        status, result = convention.call_function(builder, function, wanted.return_type, wanted.args, cast)
        with cgutils.if_unlikely(builder, status.is_error):
            builder.store(context.get_constant(_INT, 1), field("failed"))
            convention.return_status_propagate(builder, status)
        return result

    return wanted.return_type(rules, name, arguments), generate


@inline_kernel
def _require(rules: Any, in_range: bool) -> None:
    if not in_range:
        rules.failed = 1
        raise IndexError("the rules list no move, or an action that is out of range")


@inline_kernel
def _checked(rules: Any, moves: np.ndarray, count: int) -> int:
    """`count`, once it is certain that the first so many of `moves` are safe to use as indices."""
    _require(rules, 0 < count <= rules.actions)
    highest = np.uint32(0)  # unsigned, so a negative action is the highest
    for i in range(count):
        highest = max(highest, np.uint32(moves[i]))
    _require(rules, highest < rules.actions)
    return count


@inline_kernel
def init(rules: Any, state: np.ndarray, params: np.ndarray) -> None:
    state[:] = 0
    state[-1] = rules.handle
    _call(rules, "init", (state, params))


@inline_kernel
def legal(rules: Any, state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    """Write an unfinished game's legal actions, ignoring history, to `moves` (int32). Returns how many."""
    return _checked(rules, moves, _call(rules, "legal", (state, params, moves)))


@inline_kernel
def play(rules: Any, state: np.ndarray, params: np.ndarray, action: int) -> None:
    _call(rules, "play", (state, params, action))


@inline_kernel
def to_play(rules: Any, state: np.ndarray, params: np.ndarray) -> int:
    return _call(rules, "to_play", (state, params))


@inline_kernel
def score(rules: Any, state: np.ndarray, params: np.ndarray) -> float:
    """Player 0's margin as the position stands; 0 in a game without a score."""
    return _call(rules, "score", (state, params)) if rules.score else 0.0


@inline_kernel
def outcome(rules: Any, state: np.ndarray, params: np.ndarray, ply: int) -> int:
    """The outcome after `ply` moves. At the longest length the game is scored, or else drawn."""
    result = _call(rules, "outcome", (state, params))
    if result == ONGOING and ply >= rules.max_length:
        return int(np.sign(score(rules, state, params))) if rules.players == 2 else UNSOLVED
    return result


@inline_kernel
def worth(rules: Any, state: np.ndarray, params: np.ndarray, result: int) -> float:
    """Of a finished game, in [-1, 1] for player 0: its `result` or, in a puzzle, its squashed score."""
    return float(result) if rules.players == 2 else math.tanh(score(rules, state, params) / rules.score_unit)


@inline_kernel
def awaits_roll(rules: Any, state: np.ndarray, params: np.ndarray) -> bool:
    return rules.chances != 0 and to_play(rules, state, params) == CHANCE


@inline_kernel
def chances(rules: Any, state: np.ndarray, params: np.ndarray, rolls: np.ndarray, out: np.ndarray) -> None:
    """Write the probability of each of `rolls`, as `legal` listed them, to the start of `out` (float64)."""
    _require(rules, rules.chances != 0 and len(rolls) <= len(out))
    out[: len(rolls)] = 0.0
    _call(rules, "chances", (state, params, rolls, out[: len(rolls)]))


@lean_kernel
def random_roll(rules: Any, state: np.ndarray, params: np.ndarray, rng: np.ndarray, moves: np.ndarray) -> int:
    """An outcome of the roll that is due, drawn by its probability."""
    count, shares = legal(rules, state, params, moves), scratch(MAX_OUTCOMES, np.float64)
    chances(rules, state, params, moves[:count], shares)
    left = random_unit(rng)
    for i in range(count - 1):
        left -= shares[i]
        if left < 0:
            return moves[i]
    return moves[count - 1]


@inline_kernel
def cells(rules: Any, state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Write each cell's content to `out` (int8): 0 empty, 1 player 0's, 2 player 1's."""
    out[:] = 0
    if rules.cells:
        _call(rules, "cells", (state, params, out))
    else:
        for cell in range(min(len(out), len(state))):
            out[cell] = state[cell]


@lean_kernel
def planes(rules: Any, state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Write the input planes to `out` (uint8; rows, cols, planes).

    By default there are four: the mover's pieces, the opponent's, ones, and whether player 1 moves.
    """
    flat_view(out, np.uint8)[:] = 0
    if rules.planes:
        _call(rules, "planes", (state, params, out))
        return
    board = scratch(MAX_CELLS, np.int8)[: rules.rows * rules.cols]
    cells(rules, state, params, board)
    mover = to_play(rules, state, params)
    for row in range(rules.rows):
        for col in range(rules.cols):
            content = board[row * rules.cols + col]
            out[row, col, 0] = content == 1 + mover
            out[row, col, 1] = content == 2 - mover
            out[row, col, 2] = 1
            out[row, col, 3] = mover


@inline_kernel
def key(rules: Any, state: np.ndarray, params: np.ndarray) -> Any:
    """An int64 that is equal for transpositions. By default, a hash of the whole state."""
    return _call(rules, "key", (state, params)) if rules.key else np.int64(hash_words(state, 0))


@inline_kernel
def ownership(rules: Any, state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    """Write who owns each cell to `out` (int8): +1 player 0, -1 player 1, 0 neither."""
    out[:] = 0
    if rules.ownership:
        _call(rules, "ownership", (state, params, out))


@inline_kernel
def heuristic(rules: Any, state: np.ndarray, params: np.ndarray) -> float:
    """A guess in (-1, 1) at the value for player 0. By default, the squashed score."""
    if rules.heuristic:
        return _call(rules, "heuristic", (state, params))
    margin = score(rules, state, params)
    return margin / (abs(margin) + np.sqrt(rules.rows * rules.cols))


@lean_kernel
def uniform_playout(
    rules: Any, state: np.ndarray, params: np.ndarray, rng: np.ndarray, limit: int, moves: np.ndarray
) -> int:
    """Play uniformly random moves until the end, or `limit` of them. Returns how many were played."""
    length = 0
    while length < limit and _call(rules, "outcome", (state, params)) == ONGOING:
        if awaits_roll(rules, state, params):
            play(rules, state, params, random_roll(rules, state, params, rng, moves))
        else:
            play(rules, state, params, moves[random_below(rng, legal(rules, state, params, moves))])
        length += 1
    return length


@inline_kernel
def playout(
    rules: Any,
    state: np.ndarray,
    params: np.ndarray,
    weights: np.ndarray,
    rng: np.ndarray,
    limit: int,
    moves: np.ndarray,
) -> int:
    """Like `uniform_playout`, by the game's own playout policy where it has one."""
    if rules.playout:
        return _call(rules, "playout", (state, params, weights, rng, limit))
    return uniform_playout(rules, state, params, rng, limit, moves)


@inline_kernel
def repeat_key(rules: Any, state: np.ndarray, params: np.ndarray) -> int:
    """What this position adds to `seen`; 0 in a game that allows repeats."""
    return _call(rules, "repeat_key", (state, params)) if rules.repeat_key else 0


@inline_kernel
def allowed(rules: Any, state: np.ndarray, params: np.ndarray, seen: np.ndarray, moves: np.ndarray) -> int:
    """Like `legal`, less the moves that would bring back a position whose `repeat_key` is in `seen`."""
    count = legal(rules, state, params, moves)
    if rules.drop_repeats:
        return _checked(rules, moves, _call(rules, "drop_repeats", (state, params, seen, moves, count)))
    return count


@inline_kernel
def sensible(rules: Any, state: np.ndarray, params: np.ndarray, moves: np.ndarray, count: int) -> int:
    """Narrow the first `count` of `moves` to those worth a self-play game's time. Returns how many."""
    if rules.sensible:
        return _checked(rules, moves, _call(rules, "sensible", (state, params, moves, count)))
    return count
