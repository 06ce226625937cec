"""Position: the friendly, immutable wrapper over a game's kernels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from games.contract.rules import DRAW, FIRST_WINS, ONGOING
from games.drawing import svg
from games.errors import UserError

if TYPE_CHECKING:
    from games.contract.game import Game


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
    def first(cls, game: Game) -> Self:
        state, params = np.zeros(game.state_size, np.int64), np.array(game.params, np.int64)
        game.kernels.init(state, params)
        return cls(game, state, params)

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
        state = self.state.copy()
        self.game.kernels.play(state, self.params, action)
        return replace(self, state=state, previous=self, action=action, ply=self.ply + 1)

    def legal_moves(self) -> list[str]:
        return [self.game.names[action] for action in self.legal_actions()]

    def legal_actions(self) -> tuple[int, ...]:
        return self._legal_actions

    @cached_property
    def _legal_actions(self) -> tuple[int, ...]:
        if self.over:
            return ()
        kernels, moves = self.game.kernels, np.empty(self.game.actions, np.int32)
        count = kernels.legal(self.state, self.params, moves)
        if kernels.drop_repeats:
            count = kernels.drop_repeats(self.state, self.params, self.seen, moves, count)
        return tuple(moves[:count].tolist())

    def line(self) -> list[Self]:
        """Every position from the first to this one."""
        positions = [self]
        while (previous := positions[-1].previous) is not None:
            positions.append(previous)
        return positions[::-1]

    @property
    def moves(self) -> list[str]:
        """The names of the moves that led here."""
        return [self.game.names[each.action] for each in self.line() if each.action is not None]

    @cached_property
    def seen(self) -> np.ndarray:
        """The `repeat_key` of every position so far, this one included; empty if repeats are allowed."""
        repeat_key = self.game.kernels.repeat_key
        if repeat_key is None:
            return np.empty(0, np.int64)
        if self.previous is not None and "seen" in vars(self.previous):
            return np.append(self.previous.seen, repeat_key(self.state, self.params))
        return np.array([repeat_key(each.state, each.params) for each in self.line()], np.int64)

    @property
    def to_play(self) -> int:
        return int(self.game.kernels.to_play(self.state, self.params))

    @cached_property
    def outcome(self) -> int:
        """ONGOING, or the result for player 0: 1, 0 or -1."""
        result = int(self.game.kernels.outcome(self.state, self.params))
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
        score = self.game.kernels.score
        return float(score(self.state, self.params)) if score else None

    def cells(self) -> np.ndarray:
        """The board as int8 (rows, cols): 0 empty, 1 player 0's piece, 2 player 1's."""
        out = np.zeros(self.game.area, np.int8)
        if self.game.kernels.cells:
            self.game.kernels.cells(self.state, self.params, out)
        else:
            out[: len(self.state)] = self.state[: len(out)]
        return out.reshape(self.game.rows, self.game.cols)

    def _repr_svg_(self) -> str:
        """A notebook draws the board."""
        return svg(self)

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
