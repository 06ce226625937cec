"""Finding two positions that look alike to the network, and are not."""

import random
from collections.abc import Iterable

import numpy as np

from games.contract.fingerprint import input_planes
from games.contract.game import Position
from games.contract.rules import ONGOING

SAMPLED_MOVES = 3  # of each pair of lookalikes


def _view(position: Position) -> int:
    """A hash of the network's input."""
    game, planes, mover = position.game, input_planes(position), position.to_play
    if game.planes is None:
        planes = np.dstack([planes == 1 + mover, planes == 2 - mover, np.full(planes.shape, mover, bool)])
    return hash((game.second_view.turned(planes) if mover and game.second_view else planes).tobytes())


def _moves(position: Position) -> dict[int, int]:
    """The legal actions, by the numbers under which the network knows them. History bars none."""
    turn = position.game.second_view if position.to_play else None
    return {int(turn.actions[action]) if turn else action: action for action in position.listed("legal")}


def _sequel(position: Position, action: int) -> object:
    """What follows a move, for the player who makes it. A cut at `max_length` is no part of it."""
    after = position._after(action)
    if (outcome := after.call("outcome")) != ONGOING:
        return outcome * (1 - 2 * position.to_play)
    if after.awaits_roll:
        return sorted(after.chances().values())
    return after.to_play == position.to_play, _view(after)


def _difference(one: Position, other: Position, rng: random.Random) -> str | None:
    ours, theirs = _moves(one), _moves(other)
    if ours.keys() != theirs.keys():
        return "their legal moves differ"
    for move in rng.sample(list(ours), min(SAMPLED_MOVES, len(ours))):
        if _sequel(one, ours[move]) != _sequel(other, theirs[move]):
            return f"what follows {one.game.names[ours[move]]} differs"
    return None


def check_planes(positions: Iterable[Position], rng: random.Random) -> None:
    """Raise UserError if two of these unfinished positions have the same planes and different futures."""
    earliest: dict[int, Position] = {}  # by view
    for position in sorted(positions, key=lambda each: each.ply):
        game, twin = position.game, earliest.setdefault(_view(position), position)
        if twin is not position and (difference := _difference(twin, position, rng)):
            fix = (
                "Make `planes` show all that play depends on, and leave any limit on moves to max_length"
                if game.planes
                else "The default planes show only the cells that hold 1 or 2, so give a `planes` kernel, "
                "with `plane_max`, that shows all that play depends on"
            )
            raise game.fault(
                f"the network would see the same input {twin.where()} and {position.where()}, "
                f"but {difference}. {fix}"
            )
