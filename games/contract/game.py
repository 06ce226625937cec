"""The game contract, and a position in such a game. docs/own-game.md walks through it with an example."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from numba.extending import is_jitted

from games.contract import rules
from games.contract.recompile import Kernel, compiled, explain_call
from games.contract.rules import DRAW, FIRST_WINS, ONGOING
from games.contract.symmetry import Symmetry
from games.errors import UserError
from games.jit import notice  # noqa: F401  (importing `notice` switches it on)

NAMES = ("go", "connect4", "othello", "gomoku", "hex", "breakthrough", "tictactoe")  # the built-in games
UNWRITTEN = -(2**31)  # in a list of moves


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
    fair_moves: frozenset[int] = frozenset()  # the actions that a match's random openings prefer
    any_size: bool = (
        False  # one network plays every size, which is the first of `params`; built-in games only
    )
    vary: Callable[[np.ndarray, np.random.Generator], None] | None = None  # alters a training game's params

    move_name: Callable[[int], str] | None = None  # default: the cell's name, or the action's number
    move_cells: Callable[[int], tuple[int, ...]] | None = None  # what a person clicks, in order
    row_names: tuple[str, ...] = ()  # from the top; default 1, 2, 3...
    col_names: tuple[str, ...] = ()  # default a, b, c...
    player_names: tuple[str, str] = ("Black", "White")
    board: str = "squares"  # how front ends draw it: squares, intersections or hexagons
    draw: Callable[[np.ndarray, np.ndarray], str] | None = None  # (state, params) -> a text diagram
    position_class: type[Position] | None = None

    label: str = ""  # the game and its size, such as go9; default the name
    file: str | None = None  # where a user's game was loaded from
    source: str | None = None  # that file's text
    debugging: bool = False  # it was loaded with compiled=False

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

    @property
    def area(self) -> int:
        return self.rows * self.cols

    @property
    def actions(self) -> int:
        return self.action_planes * self.area + self.extra_actions

    @property
    def given(self) -> dict[str, Kernel]:
        """The kernels that the game gives, by their names in the contract."""
        return {name: getattr(self, name) for name in rules.SIGNATURES if getattr(self, name) is not None}

    @cached_property
    def kernels(self) -> SimpleNamespace:
        """Every kernel, or None, under the contract's signatures: compiled, unless it is a plain function."""
        return SimpleNamespace(**dict.fromkeys(rules.SIGNATURES) | compiled(self.given))

    @cached_property
    def rules(self) -> Any:
        """The record through which compiled code calls this game: see games.contract.rules."""
        record = np.zeros(1, rules.RULES)[0]
        for name, function in self.given.items():
            if not is_jitted(function):
                raise UserError(f"{self.name}: search needs compiled rules, and {name} is not a @kernel")
            record[name] = rules.address_of(getattr(self.kernels, name))
        for name in rules.SIZES:
            record[name] = getattr(self, name)
        return record

    def start(self) -> Position:
        """The first position."""
        return (self.position_class or Position).first(self)

    def fault(self, what: str) -> UserError:
        """The error for a fault in the rules. It names their file."""
        named = self.file and self.file in what
        return UserError(what if named else f"{self.file or self.label}: {what}")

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


class IllegalMove(UserError):
    """The move cannot be played in this position."""


@dataclass(frozen=True, eq=False, repr=False)
class Position:
    """A position, with the game that led to it. Treat the arrays as read-only."""

    game: Game
    state: np.ndarray
    params: np.ndarray
    previous: Self | None = None  # the position before the last move
    action: int | None = None  # the last move
    ply: int = 0  # how many moves count towards the game's longest length

    @classmethod
    def first(cls, game: Game, params: np.ndarray | None = None) -> Self:
        params = np.array(game.params if params is None else params, np.int64)
        position = cls(game, np.zeros(game.state_size, np.int64), params)
        position.call("init")
        return position

    def call(self, kernel: str, *arguments: Any) -> Any:
        """Run a kernel on the state. If a user's compiled kernel fails, raises UserError with its line."""
        if self.game.file and not self.game.debugging:
            return self._call_explained(kernel, *arguments)
        return getattr(self.game.kernels, kernel)(self.state, self.params, *arguments)

    def _call_explained(self, kernel: str, *arguments: Any) -> Any:
        function, before = getattr(self.game.kernels, kernel), self.state.copy()
        try:
            return function(self.state, self.params, *arguments)
        except Exception as error:
            cause = explain_call(error, function, before, self.params, *arguments)
            raise self.fault(f"`{kernel}` fails: {cause}") from error

    def fault(self, what: str) -> UserError:
        """The error for a fault in the rules that shows here. It names the game's file and the moves."""
        return self.game.fault(f"{what} ({self.where()})")

    def where(self) -> str:
        return f"after {' '.join(self.moves)}" if self.previous else "in the first position"

    def play(self, move: str | int) -> Self:
        """The position after `move`: a name in either case, or an action. Raises IllegalMove."""
        return self._after(self.action_of(move))

    def action_of(self, move: str | int) -> int:
        """The legal action that `move` stands for. Raises IllegalMove."""
        if isinstance(move, str):
            name, names = move.strip().lower(), self.game.names
            action = next((a for a in self.legal_actions() if names[a].lower() == name), -1)
        else:
            action = int(move)
        if action not in self.legal_actions():
            why = "the game is over" if self.over else "it is not a legal move here"
            raise IllegalMove(f"cannot play {move!r}: {why}")
        return action

    def _after(self, action: int) -> Self:
        after = replace(self, state=self.state.copy(), previous=self, action=action, ply=self.ply + 1)
        after.call("play", action)
        return after

    def legal_moves(self) -> list[str]:
        return [self.game.names[action] for action in self.legal_actions()]

    def legal_actions(self) -> tuple[int, ...]:
        return self._legal_actions

    @cached_property
    def _legal_actions(self) -> tuple[int, ...]:
        if self.over:
            return ()
        actions = self.listed("legal")
        if self.game.drop_repeats:
            actions = self.listed("drop_repeats", self.seen, among=actions)
        if not actions:
            raise self.fault(
                "there is no legal move, but `outcome` says ONGOING: end the game, or offer a pass"
            )
        return actions

    def listed(self, kernel: str, *first: Any, among: tuple[int, ...] | None = None) -> tuple[int, ...]:
        """The actions that `legal` lists, or that `drop_repeats` or `sensible` keeps of those in `among`."""
        moves = np.full(self.game.actions, UNWRITTEN, np.int32)
        if among is None:
            count = self.call(kernel, moves)
        else:
            moves[: len(among)] = among
            count = self.call(kernel, *first, moves, len(among))
        if not (isinstance(count, Integral) and 0 <= int(count) <= len(moves)):
            raise self.fault(
                f"`{kernel}` must return how many moves it wrote, from 0 to {len(moves)}, not {count}"
            )
        actions = tuple(moves[:count].tolist())
        for action in (min(actions, default=0), max(actions, default=0)):
            if action == UNWRITTEN:
                raise self.fault(f"`{kernel}` returns {count}, but wrote fewer moves than that")
            if not 0 <= action < len(moves):
                raise self.fault(
                    f"`{kernel}` lists {action}, which is not an action from 0 to {len(moves) - 1}"
                )
        return actions

    def line(self) -> list[Self]:
        """Every position from the first to this one."""
        positions = [self]
        while (previous := positions[-1].previous) is not None:
            positions.append(previous)
        return positions[::-1]

    @property
    def actions(self) -> tuple[int, ...]:
        """The moves that led here."""
        return tuple(each.action for each in self.line() if each.action is not None)

    @property
    def moves(self) -> list[str]:
        """Their names."""
        return [self.game.names[action] for action in self.actions]

    @cached_property
    def seen(self) -> np.ndarray:
        """The `repeat_key` of every position so far, this one included; empty if repeats are allowed."""
        if self.game.repeat_key is None:
            return np.empty(0, np.int64)
        if self.previous is not None and "seen" in vars(self.previous):
            return np.append(self.previous.seen, self.call("repeat_key"))
        return np.array([each.call("repeat_key") for each in self.line()], np.int64)

    @property
    def to_play(self) -> int:
        return int(self.call("to_play"))

    @cached_property
    def outcome(self) -> int:
        """ONGOING, or the result for player 0: 1, 0 or -1."""
        result = int(self.call("outcome"))
        if result == ONGOING and self.ply >= self.game.max_length:
            return int(np.sign(self.score or 0))
        return result

    @property
    def over(self) -> bool:
        return self.outcome != ONGOING

    @property
    def winner(self) -> int | None:
        """0 or 1; None in a draw or an unfinished game."""
        return None if self.outcome in (ONGOING, DRAW) else int(self.outcome != FIRST_WINS)

    @property
    def score(self) -> float | None:
        """Player 0's margin as the position stands, if the game has a score."""
        return float(self.call("score")) if self.game.score else None

    def cells(self) -> np.ndarray:
        """The board as int8 (rows, cols): 0 empty, 1 player 0's piece, 2 player 1's."""
        out = np.zeros(self.game.area, np.int8)
        if self.game.cells:
            self.call("cells", out)
        else:
            out[: len(self.state)] = self.state[: len(out)]
        return out.reshape(self.game.rows, self.game.cols)

    def owners(self) -> np.ndarray:
        """Who owns each cell, as int8 (rows, cols): +1 player 0, -1 player 1, 0 neither."""
        out = np.zeros((self.game.rows, self.game.cols), np.int8)
        if self.game.ownership:
            self.call("ownership", out.ravel())
        return out

    def __repr__(self) -> str:
        game = self.game
        if game.draw:
            return game.draw(self.state, self.params)
        margin = max(map(len, game.row_names))
        lines = [" " * margin + " " + " ".join(game.col_names)]
        for row, contents in enumerate(self.cells()):
            shift = " " * row if game.board == "hexagons" else ""
            marks = " ".join({0: ".", 1: "X", 2: "O"}.get(int(content), "#") for content in contents)
            lines.append(f"{shift}{game.row_names[row]:>{margin}} {marks}")
        return "\n".join(lines)
