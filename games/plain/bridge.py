"""Kernels that stand in for the rules of a Python object, so that compiled search can play it.

A state is the list of its moves, which copies and replays as any other does. To play a move is only to note
it. The other kernels call back into Python, which finds the position's object by a hash of the moves, or
else makes it from its parent's.
"""

import ctypes
import itertools
import threading
import weakref
from typing import Any

import llvmlite.binding
import numpy as np
from numba import types

from games.jit.compiler import flat_view, inline_kernel, kernel
from games.rng import mix, random_bits

# The state: a zero for each cell, then the moves as uint16, then these.
LENGTH, PARENT_KEY, KEY, HANDLE = range(-4, 0)
AREA = 0  # the one parameter
TO_PLAY, OUTCOME, LEGAL, PLANES, CHANCES, CELLS, SCORE, PLAYOUT, ADOPT = range(9)  # what a kernel can ask
FAILED = -(2**62)

# By handle: whatever has `answer(query, key, the state's address, out's address, size)`.
_games: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_handles, _raised = itertools.count(1), threading.local()


def state_size(area: int, max_length: int) -> int:
    return area + max_length // 4 + 1 - LENGTH


def register(rules: Any) -> int:
    """The handle by which states name `rules`, for as long as anything else holds on to it."""
    _games[handle := next(_handles)] = rules
    return handle


@ctypes.CFUNCTYPE(*[ctypes.c_int64] * 7)
def _answer(query: int, handle: int, key: int, state: int, out: int, size: int) -> int:
    try:
        return _games[handle].answer(query, key, state, out, size)
    except BaseException as error:  # it cannot pass through compiled code, so that raises it again
        _raised.error, vars(error)["first_traceback"] = (
            error,
            error.__traceback__,
        )  # Numba drops the usual one
        return FAILED


class _Raised(Exception):
    """Raising this class raises the error that Python's rules have just had."""

    def __new__(cls) -> Any:
        return _raised.error


llvmlite.binding.add_symbol("azero_plain_rules", ctypes.cast(_answer, ctypes.c_void_p).value)
_call = types.ExternalFunction("azero_plain_rules", types.int64(*[types.int64] * 6))


@kernel
def _ask(query: int, state: np.ndarray, out: np.ndarray, size: int) -> int:
    result: int = _call(
        query, state[HANDLE], state[KEY], np.int64(state.ctypes.data), np.int64(out.ctypes.data), size
    )
    if result == FAILED:
        raise _Raised
    return result


@kernel
def init(state: np.ndarray, params: np.ndarray) -> None:
    """No moves yet."""


@inline_kernel
def play(state: np.ndarray, params: np.ndarray, action: int) -> None:
    moves = flat_view(state[params[AREA] : LENGTH], np.uint16)
    if state[LENGTH] == len(moves):
        raise IndexError("a move is played past max_length")
    moves[state[LENGTH]] = action
    state[LENGTH] += 1
    state[PARENT_KEY], state[KEY] = state[KEY], np.int64(mix(state[KEY] + action + 1))


@kernel
def key(state: np.ndarray, params: np.ndarray) -> int:
    return state[KEY]


@kernel
def legal(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> int:
    return _ask(LEGAL, state, moves, len(moves))


@kernel
def to_play(state: np.ndarray, params: np.ndarray) -> int:
    return _ask(TO_PLAY, state, state, 0)


@kernel
def outcome(state: np.ndarray, params: np.ndarray) -> int:
    return _ask(OUTCOME, state, state, 0)


@kernel
def chances(state: np.ndarray, params: np.ndarray, rolls: np.ndarray, out: np.ndarray) -> None:
    _ask(CHANCES, state, out, len(out))


@kernel
def cells(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    _ask(CELLS, state, out, len(out))


@kernel
def planes(state: np.ndarray, params: np.ndarray, out: np.ndarray) -> None:
    _ask(PLANES, state, out, out.size)


@kernel
def score(state: np.ndarray, params: np.ndarray) -> float:
    out = np.empty(1)
    _ask(SCORE, state, out, 1)
    return out[0]


@kernel
def playout(state: np.ndarray, params: np.ndarray, weights: np.ndarray, rng: np.ndarray, limit: int) -> int:
    """Python plays one object on in place, which spares it a copy a move. The seed goes in with the moves."""
    moves = np.empty(limit + 1, np.int64)
    moves[0] = np.int64(random_bits(rng))
    length = _ask(PLAYOUT, state, moves, limit)
    for action in moves[:length]:
        play(state, params, action)
    _ask(ADOPT, state, state, 0)
    return length
