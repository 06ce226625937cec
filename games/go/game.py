"""Go as a Game, and its positions, which have what GTP and game records need beyond the rules."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Self

import numpy as np

from games.contract.game import Game, IllegalMove, Position
from games.contract.symmetry import all_symmetries
from games.errors import UserError
from games.go import board, planes, rules, scoring

COLUMNS = "ABCDEFGHJKLMNOPQRST"


def vary_komi(params: np.ndarray, rng: np.random.Generator) -> None:
    """Half of the training games keep the komi. Most others move it by a point or two, a few by many."""
    spread = rng.choice([0.0, 1.5, 6.0], p=[0.5, 0.42, 0.08])
    limit = 2 * params[board.SIZE] ** 2
    params[board.HALF_KOMI] = np.clip(
        params[board.HALF_KOMI] + round(rng.normal(0, 2 * spread)), -limit, limit
    )


def make(size: int = 9, komi: float = 7.5) -> Game:
    return _make(size, komi)


@cache
def _make(size: int, komi: float) -> Game:
    if size not in range(3, board.MAX_SIZE + 1):
        raise UserError(f"game.size must be from 3 to {board.MAX_SIZE} for Go, not {size}")
    area = size * size
    if not abs(komi) <= area or 2 * komi != round(2 * komi):
        raise UserError(f"game.komi must be a multiple of 0.5 from -{area} to {area}, not {komi}")
    rows = tuple(str(size - row) for row in range(size))
    return Game(
        name="go",
        label=f"go{size}",
        options={"size": size, "komi": float(komi)},
        rows=size,
        cols=size,
        extra_actions=1,
        state_size=board.state_size(size),
        params=(size, round(2 * komi)),
        max_length=3 * area + 20,
        init=rules.init,
        legal=rules.legal,
        play=rules.play,
        to_play=rules.to_play,
        outcome=rules.outcome,
        cells=rules.cells,
        planes=planes.planes,
        key=rules.key,
        score=scoring.score,
        ownership=scoring.ownership,
        playout=rules.playout,
        repeat_key=rules.repeat_key,
        drop_repeats=rules.drop_repeats,
        sensible=rules.sensible,
        plane_max=planes.PLANE_MAX,
        plain_planes=planes.PLAIN_PLANES,
        static_planes=planes.STATIC_PLANES,
        symmetries=all_symmetries(size, size, extras=1),
        vary=vary_komi,
        move_name=lambda action: "pass" if action == area else COLUMNS[action % size] + rows[action // size],
        row_names=rows,
        col_names=tuple(COLUMNS[:size]),
        board="intersections",
        position_class=GoPosition,
    )


class GoPosition(Position):
    @property
    def komi(self) -> float:
        return float(self.params[board.HALF_KOMI] / 2)

    def with_komi(self, komi: float) -> Self:
        game = make(self.game.rows, komi)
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
        if action not in position.listed("legal"):
            why = "the point is taken" if self.cells().flat[action] else "it is suicide or retakes a ko"
            raise IllegalMove(f"cannot play {move!r}: {why}")
        return position._after(action)

    def _action_named(self, name: str) -> int:
        wanted = name.strip().upper().replace("PASS", "pass")
        if wanted not in self.game.names:
            raise IllegalMove(f"{name!r} is not a point on a {self.game.rows}x{self.game.cols} board")
        return self.game.names.index(wanted)
