"""A `Game` of alpha-zero-general, unchanged. As in that program's search, it sees only canonical boards."""

import copy
from typing import Any, Self

import numpy as np

from games.contract.game import Game
from games.contract.rules import DRAW, ONGOING
from games.contract.symmetry import Symmetry
from games.plain.classes import from_class
from games.plain.coding import Coding, decisions, sampled_moves


def _numbers(board: Any) -> np.ndarray:
    """As (rows, cols, channels). Some boards are objects that have only `astype`."""
    array = np.asarray(board.astype(np.float32), np.float32)
    if array.ndim == 3 and array.shape[0] != array.shape[1] == array.shape[2]:
        array = array.transpose(1, 2, 0)
    return np.ascontiguousarray(array.reshape(1, 1, -1) if array.ndim not in (2, 3) else np.atleast_3d(array))


def _symmetries(game: Any, first: Any) -> tuple[Symmetry, ...]:
    """Those of `getSymmetries` that only rearrange cells and actions, and keep the first position."""
    if not isinstance(first, np.ndarray) or first.ndim != 2:
        return ()
    cells, actions = np.arange(first.size), np.arange(game.getActionSize())
    found = {}
    for board, policy in game.getSymmetries(cells.reshape(first.shape).copy(), actions.tolist()):
        sources, moves = np.ravel(board), np.ravel(policy)
        rearranges = np.array_equal(np.sort(sources), cells) and np.array_equal(np.sort(moves), actions)
        if (
            rearranges
            and np.array_equal(first.flat[sources], first.flat)
            and not np.array_equal(sources, cells)
        ):
            found[sources.tobytes()] = Symmetry(np.argsort(sources), np.argsort(moves))
    return tuple(found.values())


def from_azg(game: Any, max_length: int = 1000) -> Game:
    """`game` is an instance, such as `OthelloGame(6)`. A game of `max_length` moves is drawn."""
    first, longest = game.getCanonicalForm(game.getInitBoard(), 1), max_length

    class State:
        name, adapted = type(game).__name__.removesuffix("Game").lower(), True
        actions, max_length, symmetries = game.getActionSize(), longest, _symmetries(game, first)
        coding: Coding
        plane_max: tuple[int, ...]

        def __init__(self) -> None:
            self.canonical, self.mover, self.result = first, 0, None

        def copy(self) -> Self:
            return copy.copy(self)  # a move makes a new board

        def to_play(self) -> int:
            return self.mover

        def legal(self) -> list[int]:
            return np.flatnonzero(game.getValidMoves(self.canonical, 1)).tolist()

        def play(self, action: int) -> None:
            board, player = game.getNextState(copy.copy(self.canonical), 1, action)
            self.canonical, self.result = game.getCanonicalForm(board, player), None
            self.mover ^= int(player != 1)

        def outcome(self) -> int:
            """It gives 0 while the game goes on, and a small number for a draw."""
            if self.result is None:  # it is slow, and is asked for more than once
                self.result = game.getGameEnded(self.canonical, 1)
            if not self.result:
                return ONGOING
            return DRAW if abs(self.result) < 0.5 else int(np.sign(self.result)) * (1 - 2 * self.mover)

        def planes(self) -> np.ndarray:
            return self.coding(_numbers(self.canonical))

        def __str__(self) -> str:
            return f"The board, as the player to move sees it:\n{self.canonical}"

    sample = [_numbers(position.canonical) for position in decisions(list(sampled_moves(State())))]
    State.coding = Coding(sample)
    State.plane_max = State.coding.plane_max
    if sample[0].shape[2] == 1 and np.isin(sample, (-1, 0, 1)).all():  # stones, which a front end can draw

        def cells(self: State) -> np.ndarray:
            return (_numbers(self.canonical) * (1 - 2 * self.mover) % 3).astype(np.int8)

        State.cells = cells  # type: ignore[attr-defined]
    return from_class(State)
