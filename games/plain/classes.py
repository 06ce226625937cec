"""A game as a plain Python class. docs/own-game.md has the protocol."""

import copy
import ctypes
import random
import threading
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from games.contract.game import Game
from games.contract.rules import ONGOING
from games.errors import UserError
from games.plain import bridge
from games.plain.bridge import (
    ADOPT,
    CELLS,
    CHANCES,
    LEGAL,
    LENGTH,
    OUTCOME,
    PARENT_KEY,
    PLANES,
    PLAYOUT,
    TO_PLAY,
)
from games.rng import CHANCE

REQUIRED = ("actions", "max_length", "legal", "play", "to_play", "outcome", "planes")
FIELDS = (  # of a Game, which the class may have as attributes
    *("players", "plane_max", "score_unit", "symmetries", "move_name", "move_cells"),
    *("row_names", "col_names", "player_names", "board", "adapted"),
)
GENERATION = 16_384  # the objects of the last one or two times so many positions are kept


class _Rules:
    """Answers the kernels of games.plain.bridge. An object that is kept here is never changed again."""

    def __init__(self, first: Any, area: int) -> None:
        self.first, self.area, self.handle = first, area, bridge.register(self)
        self.copy = type(first).copy if hasattr(first, "copy") else copy.deepcopy
        self.words = ctypes.c_int64 * bridge.state_size(self.area, first.max_length)
        self.new, self.old, self.played_out = dict[int, Any](), dict[int, Any](), threading.local()

    def keep(self, key: int, position: Any) -> Any:
        if len(self.new) >= GENERATION:
            self.new, self.old = {}, self.new
        self.new[key] = position
        return position

    def find(self, key: int, address: int) -> Any:
        """The object for the state at `address`."""
        if (position := self.new.get(key)) is not None:
            return position
        if (position := self.old.get(key)) is None:
            words = self.words.from_address(address)
            moves = (ctypes.c_uint16 * self.first.max_length).from_address(address + 8 * self.area)
            length, parent = words[LENGTH], self.new.get(words[PARENT_KEY]) if key else None
            position = self.copy(self.first if parent is None else parent)
            for action in moves[0 if parent is None else length - 1 : length]:
                position.play(action)
        return self.keep(key, position)

    def answer(self, query: int, key: int, address: int, out: int, size: int) -> int:
        if query == ADOPT:
            self.keep(key, self.played_out.position)
            return 0
        position, content = self.find(key, address), b""
        if query == TO_PLAY:
            return int(position.to_play())
        if query == OUTCOME:
            return int(position.outcome())
        if query == LEGAL:
            moves = array("i", _legal(position))
            if len(moves) <= size:  # otherwise the kernel's caller complains
                ctypes.memmove(out, moves.tobytes(), 4 * len(moves))
            return len(moves)
        if query == PLAYOUT:
            return self.play_out(self.copy(position), (ctypes.c_int64 * (size + 1)).from_address(out), size)
        if query == PLANES:
            content = _as_bytes("planes", position.planes(), np.uint8, size)
        elif query == CELLS:
            content = _as_bytes("cells", position.cells(), np.int8, size)
        else:
            numbers = list(position.chances().values())[:size] if query == CHANCES else [position.score()]
            content = array("d", numbers).tobytes()
        ctypes.memmove(out, content, len(content))
        return 0

    def play_out(self, position: Any, moves: Any, limit: int) -> int:
        rng, length = random.Random(moves[0]), 0
        while length < limit and position.outcome() == ONGOING:
            moves[length] = action = random_action(position, rng)
            position.play(action)
            length += 1
        self.played_out.position = position
        return length

    def draw(self, state: np.ndarray, params: np.ndarray) -> str:
        return str(self.find(int(state[bridge.KEY]), state.ctypes.data))


def _legal(position: Any) -> Any:
    return position.chances() if position.to_play() == CHANCE else position.legal()


def random_action(position: Any, rng: random.Random) -> int:
    """A roll by its probability, or any legal move alike. Every version of Python draws the same."""
    if position.to_play() == CHANCE:
        chances = position.chances()
        return int(rng.choices(list(chances), list(chances.values()))[0])
    moves = position.legal()
    return int(moves[int(rng.random() * len(moves))])


def _as_bytes(method: str, numbers: Any, kind: type[np.integer], size: int) -> bytes:
    given = np.asarray(numbers)
    if given.size != size:
        raise ValueError(f"`{method}` gives {given.size} numbers, and gave {size} in the first position")
    if given.dtype != kind and not np.array_equal(given, given := given.astype(kind)):
        raise ValueError(
            f"`{method}` must give whole numbers from {np.iinfo(kind).min} to {np.iinfo(kind).max}"
        )
    return given.tobytes()


def _shape_of(first: Any, name: str) -> tuple[int, ...]:
    """Of the planes, where a player first has to move."""
    position, rng = first.copy() if hasattr(first, "copy") else copy.deepcopy(first), random.Random(0)
    for _ in range(first.max_length):
        if position.to_play() == CHANCE:
            position.play(random_action(position, rng))
    shape = np.shape(position.planes())
    if len(shape) not in (1, 3) or not all(shape):
        raise UserError(f"{name}.planes() must be a flat list, or an array (rows, cols, planes), not {shape}")
    return (1, 1, *shape)[-3:]


def from_class(start: Callable[[], Any]) -> Game:
    """The game whose first position is `start()`: a class, or any other function that makes an instance."""
    first = start()
    name = getattr(first, "name", type(first).__name__.lower())
    if missing := [each for each in REQUIRED if not hasattr(first, each)]:
        raise UserError(f"{type(first).__name__} needs {', '.join(missing)}")
    rows, cols, depth = _shape_of(first, type(first).__name__)
    rules, area = _Rules(first, rows * cols), rows * cols
    action_planes = getattr(first, "action_planes", int(area > 1 and first.actions - area in (0, 1)))
    kernels = [*REQUIRED[2:], "init", "key", "playout"]
    kernels += [each for each in ("chances", "cells", "score") if hasattr(first, each)]
    fields: dict[str, Any] = {"plane_max": (1,) * depth}
    if not hasattr(first, "cells"):
        fields |= {"draw": rules.draw, "move_cells": lambda action: ()}
    fields |= {each: getattr(first, each) for each in FIELDS if hasattr(first, each)}
    if len(fields["plane_max"]) != depth:
        raise UserError(f"{name}: plane_max has {len(fields['plane_max'])} numbers, for {depth} planes")
    return Game(
        name=name,
        rows=rows,
        cols=cols,
        state_size=bridge.state_size(area, first.max_length),
        max_length=first.max_length,
        action_planes=action_planes,
        extra_actions=first.actions - action_planes * area,
        params=(area,),
        plain=rules,
        **{each: getattr(bridge, each) for each in kernels},
        **fields,
    )
