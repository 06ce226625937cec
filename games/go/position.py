"""What GTP and game records need beyond the rules."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np

from games.catalog import make
from games.contract.position import IllegalMove, Position
from games.go import board, rules


class GoPosition(Position):
    @property
    def komi(self) -> float:
        return float(self.params[board.HALF_KOMI] / 2)

    def with_komi(self, komi: float) -> Self:
        game = make("go", size=self.game.rows, komi=komi)
        return replace(self, game=game, params=np.array(game.params, np.int64))

    def with_mover(self, player: int) -> Self:
        """The same stones and history with `player` to move, in a game that goes on even after two passes."""
        state = self.state.copy()
        if player != state[board.MOVER]:
            state[board.MOVER], state[board.KO], state[board.PASSES] = player, board.NOWHERE, 0
        elif state[board.PASSES] >= 2:
            state[board.PASSES] = 1
        return replace(self, state=state, ply=min(self.ply, self.game.max_length - self.game.area))

    def with_stones(
        self, black: Iterable[str] = (), white: Iterable[str] = (), empty: Iterable[str] = ()
    ) -> Self:
        """A new first position: this one with the named points set. Raises IllegalMove."""
        contents = self.cells().ravel()
        for colour, names in ((board.EMPTY, empty), (board.BLACK, black), (board.WHITE, white)):
            for name in names:
                if (cell := self._action_named(name)) == self.game.area:
                    raise IllegalMove("a stone cannot be set on a pass")
                contents[cell] = colour
        state = self.game.start().state
        rules.set_stones(state, self.params, contents)
        state[board.MOVER] = self.to_play
        return type(self)(self.game, state, self.params)

    def replay(self, player: int, move: str) -> Self:
        """Play a recorded move, even out of turn, against superko or after two passes.

        Raises IllegalMove if the point is taken or off the board, or the move is suicide or retakes a ko.
        """
        position, action = self.with_mover(player), self._action_named(move)
        moves = np.empty(self.game.actions, np.int32)
        if action not in moves[: self.game.kernels.legal(position.state, self.params, moves)]:
            why = "the point is taken" if self.cells().flat[action] else "it is suicide or retakes a ko"
            raise IllegalMove(f"cannot play {move!r}: {why}")
        return position._after(action)

    def _action_named(self, name: str) -> int:
        wanted = name.strip().upper().replace("PASS", "pass")
        if wanted not in self.game.names:
            raise IllegalMove(f"{name!r} is not a point on a {self.game.rows}x{self.game.cols} board")
        return self.game.names.index(wanted)
