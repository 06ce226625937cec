"""Go on boards from 3x3 to 19x19: area scoring, positional superko, no suicide."""

import numpy as np

from games.contract.game import Game
from games.contract.symmetry import all_symmetries
from games.errors import UserError
from games.go import board, planes, rules, scoring
from games.go.position import GoPosition

__all__ = ["GoPosition", "make"]

COLUMNS = "ABCDEFGHJKLMNOPQRST"


def vary_komi(params: np.ndarray, rng: np.random.Generator) -> None:
    """Half of the training games keep the komi. Most others move it by a point or two, a few by many."""
    spread = rng.choice([0.0, 1.5, 6.0], p=[0.5, 0.42, 0.08])
    limit = 2 * params[board.SIZE] ** 2
    params[board.HALF_KOMI] = np.clip(
        params[board.HALF_KOMI] + round(rng.normal(0, 2 * spread)), -limit, limit
    )


def make(size: int = 9, komi: float = 7.5) -> Game:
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
