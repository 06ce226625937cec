"""The game contract. docs/own-game.md walks through it with an example."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from games.contract import rules
from games.contract.position import Position
from games.contract.symmetry import Symmetry
from games.errors import UserError
from games.jit import notice  # noqa: F401  (importing `notice` switches it on)

Kernel = Callable[..., Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Game:
    """A game for two players, 0 and 1, with no chance and nothing hidden.

    Every kernel takes `state` and `params` first. Both are flat int64 arrays: the state is the whole
    position, and the parameters (size, komi) never change during a game. Cells are numbered row by row
    from the top left. Actions are `action_planes` blocks of one action a cell, then `extra_actions`.
    """

    name: str
    rows: int
    cols: int
    state_size: int
    max_length: int  # a game that lasts this many moves is scored, or drawn if it has no score
    action_planes: int = 1
    extra_actions: int = 0
    params: tuple[int, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # games.make(name, **options) is this game

    init: Kernel  # (state, params): fill a zeroed state with the first position
    legal: Kernel  # (state, params, moves) -> count: write the legal actions to the start of `moves`
    play: Kernel  # (state, params, action): make a legal move, in place
    to_play: Kernel  # (state, params) -> 0 or 1
    outcome: Kernel  # (state, params) -> ONGOING, FIRST_WINS, SECOND_WINS or DRAW

    # Optional kernels. games.contract.rules has their defaults. Every `out` arrives zeroed.
    cells: Kernel | None = None  # (state, params, out): 0 empty, 1 or 2 a player's; else the state's start
    planes: Kernel | None = None  # (state, params, out[row, col, plane]): the mover's view, as bytes
    key: Kernel | None = None  # (state, params) -> int: equal for transpositions
    score: Kernel | None = None  # (state, params) -> float: player 0's margin
    ownership: Kernel | None = None  # (state, params, out): +1 for player 0's cells, -1 for player 1's
    heuristic: Kernel | None = None  # (state, params) -> float in (-1, 1), for player 0
    playout: Kernel | None = None  # (state, params, weights, rng, limit) -> moves made: play on, in place
    repeat_key: Kernel | None = None  # (state, params) -> int: names a position that may not recur
    drop_repeats: Kernel | None = None  # (state, params, seen, moves, count) -> count
    sensible: Kernel | None = None  # (state, params, moves, count) -> count: self-play's shortlist

    plane_max: tuple[int, ...] = (1, 1, 1, 1)  # each plane's largest value, which the network sees as 1
    plain_planes: int | None = None  # how many leading planes are bare facts, not hints; default all
    static_planes: int | None = None  # how many leading planes need no reading ahead; default all
    symmetries: tuple[Symmetry, ...] = ()  # besides the identity
    second_view: Symmetry | None = None  # turns the board so that player 1 faces the way player 0 does
    vary: Callable[[np.ndarray, np.random.Generator], None] | None = None  # alters a training game's params

    move_name: Callable[[int], str] | None = None  # default: the cell's name, or the action's number
    move_cells: Callable[[int], tuple[int, ...]] | None = None  # what a person clicks, in order
    row_names: tuple[str, ...] = ()  # from the top; default 1, 2, 3...
    col_names: tuple[str, ...] = ()  # default a, b, c...
    player_names: tuple[str, str] = ("Black", "White")
    board: str = "squares"  # how front ends draw it: squares, intersections or hexagons
    draw: Callable[[np.ndarray, np.ndarray], str] | None = None  # (state, params) -> a text diagram
    position_class: type[Position] = Position

    label: str = ""  # the game and its size, such as go9; default the name
    source: str | None = None  # the text of a game loaded from a file

    def __post_init__(self) -> None:
        letters = "abcdefghijklmnopqrstuvwxyz"
        defaults = {
            "label": self.name,
            "row_names": tuple(str(row + 1) for row in range(self.rows)),
            "col_names": tuple(letters[col % 26] * (col // 26 + 1) for col in range(self.cols)),
        }
        for name, default in defaults.items():
            object.__setattr__(self, name, getattr(self, name) or default)

    def __repr__(self) -> str:
        return f"<Game {self.label}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A game reaches another process as its name or its source, and is compiled there."""
        from games.catalog import rebuild

        return rebuild, (self.name, dict(self.options), self.source)

    @property
    def area(self) -> int:
        return self.rows * self.cols

    @property
    def actions(self) -> int:
        return self.action_planes * self.area + self.extra_actions

    @cached_property
    def kernels(self) -> SimpleNamespace:
        """The kernels under the contract's signatures: compiled, unless they are plain functions."""
        given = {name: getattr(self, name) for name in rules.SIGNATURES}
        return SimpleNamespace(
            **{
                name: rules.compile_kernel(name, function) if hasattr(function, "py_func") else function
                for name, function in given.items()
            }
        )

    @cached_property
    def rules(self) -> Any:
        """The record through which compiled code calls this game: see games.contract.rules."""
        record = np.zeros(1, rules.RULES)[0]
        for name, function in vars(self.kernels).items():
            if function is not None:
                if not hasattr(function, "py_func"):
                    raise UserError(f"{self.name}: search needs compiled rules, and {name} is not a @kernel")
                record[name] = rules.address_of(function)
        for name in rules.SIZES:
            record[name] = getattr(self, name)
        return record

    def start(self) -> Position:
        """The first position."""
        return self.position_class.first(self)

    def cell_name(self, cell: int) -> str:
        return self.col_names[cell % self.cols] + self.row_names[cell // self.cols]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each action's name. Two actions may share one if they are never legal together."""
        if self.move_name:
            return tuple(map(self.move_name, range(self.actions)))
        named = self.area if self.action_planes == 1 else 0
        return tuple(self.cell_name(a) if a < named else str(a) for a in range(self.actions))

    def clicks(self, action: int) -> tuple[int, ...]:
        """The cells that a person picks to make this move; none for a move off the board, such as a pass."""
        if self.move_cells:
            return self.move_cells(action)
        return (action % self.area,) if action < self.action_planes * self.area else ()
