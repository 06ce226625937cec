"""The racetrack of Barto, Bradtke and Singh (1995)."""

import itertools
import re
from pathlib import Path

import numpy as np

from azero.planning.grids import numbered_lines, parse_grid, read_file
from azero.planning.models import MAX_OUTCOMES, Model
from azero.planning.tables import END
from azero.validation import check_counts, check_fractions
from games.errors import UserError

ACCELERATIONS = np.array(list(itertools.product((-1, 0, 1), repeat=2)))  # by action: (rows, columns)
COAST = 4  # the action that leaves the velocity alone
CRASH = -2  # beside END, as the result of a move
SLIP = 0.1
MAX_STATES = 500_000


class Racetrack(Model):
    """A car changes each part of its velocity by -1, 0 or 1, and then moves. Every step costs 1.

    With chance `slip` the change fails. A crash puts the car back on a random start, at rest. The states are
    those that can be reached; `cars` (states, 4) gives each one's row, column and two velocities.
    """

    def __init__(self, grid: np.ndarray, slip: float = SLIP, gamma: float = 1.0) -> None:
        check_fractions(slip=slip)
        self.grid, self.slip = grid, slip
        self.cars, moves = _explore(grid)
        starts = np.arange((grid == "s").sum())
        if not (moves == END).any() or slip == 1:
            raise UserError("no car can reach the finish")
        successor = np.concatenate([moves, moves[:, [COAST] * len(ACCELERATIONS)]]).ravel()
        pair, chance = np.tile(np.arange(moves.size), 2), np.repeat([1 - slip, slip], moves.size)
        crashed = successor == CRASH
        copies = np.where(crashed, len(starts), 1)
        check_counts(1, MAX_OUTCOMES, **{"the number of outcomes": copies.sum()})
        pair, chance, successor = (np.repeat(array, copies) for array in (pair, chance / copies, successor))
        successor[successor == CRASH] = np.tile(starts, crashed.sum())
        state, action = np.divmod(pair, len(ACCELERATIONS))
        names: tuple[list, list] = (
            list(map(tuple, self.cars.tolist())),
            [f"{down:+},{right:+}" for down, right in ACCELERATIONS],
        )
        states, actions = moves.shape
        super().__init__(states, actions, state, action, chance, successor, -1.0, starts, gamma, *names)

    @staticmethod
    def parse(text: str, slip: float = SLIP, gamma: float = 1.0) -> "Racetrack":
        """An optional line `dim: ROWS COLUMNS`, then rows of . (track), x (wall), s (start), g (finish)."""
        lines = numbered_lines(text)
        header = re.fullmatch(r"dim:\s*(\d{1,9})\s+(\d{1,9})", lines[0][1]) if lines else None
        grid = parse_grid(lines[1:] if header else lines)
        if header and grid.shape != (int(header[1]), int(header[2])):
            raise UserError(f"{header[0]!r} does not fit the {grid.shape[0]} rows of {grid.shape[1]} cells")
        return Racetrack(grid, slip, gamma)

    @staticmethod
    def read(path: str | Path, slip: float = SLIP, gamma: float = 1.0) -> "Racetrack":
        return read_file(path, lambda text: Racetrack.parse(text, slip, gamma))


def _drive(grid: np.ndarray, cars: np.ndarray) -> np.ndarray:
    """For each car (n, 4), what its straight move meets first: the finish (END), a wall (CRASH) or 0.

    `grid` has a border of walls.
    """
    place, velocity = cars[:, :2] + 1, cars[:, 2:]
    speed = np.maximum(abs(velocity).max(axis=1, keepdims=True), 1)
    result, corner = np.zeros(len(cars), np.int64), np.array(grid.shape) - 1
    for step in range(1, speed.max() + 1):
        cell = place + (2 * velocity * np.minimum(step, speed) + speed) // (2 * speed)  # the nearest
        result = np.where(result == 0, grid[tuple(cell.clip(0, corner).T)], result)
    return result


def _explore(grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The reachable cars (states, 4), starts first, and each action's result: a state, END or CRASH."""
    walled = np.pad(np.select([grid == "g", grid == "#"], [END, CRASH]), 1, constant_values=CRASH)
    frontier = np.pad(np.argwhere(grid == "s"), ((0, 0), (0, 2)))
    key = np.cumprod([1, grid.shape[0], grid.shape[1], 2 * walled.shape[0]])  # `car @ key` is unique
    number = {name: i for i, name in enumerate((frontier @ key).tolist())}
    cars, moves = [], []
    while len(frontier):
        velocity = (frontier[:, None, 2:] + ACCELERATIONS).reshape(-1, 2)
        place = frontier[:, :2].repeat(len(ACCELERATIONS), axis=0)
        result = _drive(walled, np.hstack([place, velocity]))
        moved = np.hstack([place + velocity, velocity])[result == 0]
        names, first, inverse = np.unique(moved @ key, return_index=True, return_inverse=True)
        known = len(number)
        states = np.array([number.setdefault(name, len(number)) for name in names.tolist()], np.int64)
        if len(number) > MAX_STATES:
            raise UserError(f"the track has more than {MAX_STATES:,} states")
        result[result == 0] = states[inverse]
        cars.append(frontier)
        moves.append(result.reshape(len(frontier), -1))
        frontier = moved[first[states >= known]]
    return np.concatenate(cars), np.concatenate(moves)
