"""The part of the checker that plays no move: a game's sizes, names, decorators and symmetries."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numba.extending import is_jitted

from games.contract.game import Game
from games.contract.rules import MAX_CELLS
from games.contract.symmetry import Symmetry

MAX_ACTIONS, MAX_LENGTH, MAX_STATE, MAX_PLANES = 32_767, 10_000, 100_000, 256
MAX_INPUTS = 65_536  # up to so many in all, a small board may have more planes than that
_REQUIRED = ("init", "legal", "play", "to_play", "outcome")
_BOARDS = ("squares", "intersections", "hexagons")


def check_description(game: Game) -> None:
    def expect(holds: object, fault: str) -> None:
        if not holds:
            raise game.fault(fault)

    def within(name: str, value: Any, least: int, most: int) -> None:
        holds = isinstance(value, Integral) and least <= int(value) <= most
        expect(holds, f"{name} must be a whole number from {least} to {most:,}, not {value!r}")

    for name, least, most in (
        ("rows", 1, MAX_CELLS),
        ("cols", 1, MAX_CELLS),
        ("area", 1, MAX_CELLS),
        ("action_planes", 0, MAX_ACTIONS),
        ("extra_actions", 0, MAX_ACTIONS),
        ("actions", 1, MAX_ACTIONS),
        ("state_size", 1, MAX_STATE),
        ("max_length", 1, MAX_LENGTH),
    ):
        within(name, getattr(game, name), least, most)
    for name in ("params", "plane_max"):
        values = getattr(game, name)
        whole = isinstance(values, Iterable) and all(isinstance(value, Integral) for value in values)
        expect(whole, f"{name} must be a tuple of whole numbers, not {values!r}")
    within("players", game.players, 1, 2)
    expect(game.players == 2 or game.score, "a puzzle needs a `score`")
    expect(0 < game.score_unit < np.inf, f"score_unit must be above 0, not {game.score_unit}")
    within("the length of plane_max", len(game.plane_max), 1, max(MAX_PLANES, MAX_INPUTS // game.area))
    for value in game.plane_max:
        within("each of plane_max", value, 1, 255)
    for name in ("plain_planes", "static_planes"):
        if getattr(game, name) is not None:
            within(name, getattr(game, name), 1, len(game.plane_max))
    expect(game.planes or len(game.plane_max) == 4, "plane_max is given, but `planes` is not")
    expect(game.board in _BOARDS, f"board must be one of {', '.join(_BOARDS)}, not {game.board!r}")
    for name, count in (("row_names", game.rows), ("col_names", game.cols), ("player_names", 2)):
        expect(len(getattr(game, name)) == count, f"{name} must hold {count} names")
    expect(bool(game.repeat_key) == bool(game.drop_repeats), "`repeat_key` and `drop_repeats` go together")

    for name, function in (dict.fromkeys(_REQUIRED) | game.given).items():
        expect(callable(function), f"`{name}` must be a function")
        expect(is_jitted(function) or game.debugging, f"`{name}` needs @games.kernel above its definition")

    expect(not isinstance(game.symmetries, Symmetry), "symmetries must be a tuple, such as (symmetry,)")
    turns = {f"symmetries[{number}]": turn for number, turn in enumerate(game.symmetries)}
    for name, turn in (turns | ({"second_view": game.second_view} if game.second_view else {})).items():
        expect(isinstance(turn, Symmetry), f"{name} must be a games.Symmetry")
        for part, count in (("cells", game.area), ("actions", game.actions)):
            holds = np.array_equal(np.sort(getattr(turn, part)), np.arange(count))
            expect(holds, f"{name} must rearrange all {count} {part}, each exactly once")
