"""Another library's observations, whose range nobody states, as bytes that a network learns well from.

Each number gets a plane for each step between the values that it takes in a fixed sample of random games. So
a count of seeds or checkers reads like a thermometer, and no value in between is lost.
"""

import random
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from games.contract.rules import ONGOING
from games.jit.compiler import kernel
from games.plain.classes import random_action
from games.rng import CHANCE

MOST_STEPS = 12  # for one number
SAMPLED_GAMES, SAMPLED_MOVES = 200, 3000  # until either is reached


def sampled_moves(first: Any) -> Iterator[tuple[Any, int, Any]]:
    """The moves and rolls of those games, each as (the position before, its action, the position after)."""
    rng, made = random.Random(0), 0
    for _ in range(SAMPLED_GAMES):
        position = first
        for _ in range(first.max_length):
            if position.outcome() != ONGOING:
                break
            before, position, made = position, position.copy(), made + 1
            position.play(action := random_action(before, rng))
            yield before, action, position
        if made >= SAMPLED_MOVES:
            return


def decisions(moves: list[tuple[Any, int, Any]]) -> list[Any]:
    return [before for before, _, _ in moves if before.to_play() != CHANCE]


@kernel
def _ramps(numbers: np.ndarray, sources: np.ndarray, lows: np.ndarray, gains: np.ndarray) -> np.ndarray:
    out = np.empty((len(numbers), len(sources)), np.uint8)
    for cell in range(len(numbers)):
        for i in range(len(sources)):
            out[cell, i] = min(255.0, max(0.0, (numbers[cell, sources[i]] - lows[i]) * gains[i] + 0.5))
    return out


class Coding:
    def __init__(self, samples: list[np.ndarray]) -> None:
        """Each observation is float32 (rows, cols, channels), with one cell if it is not a board."""
        stacked, ramps = np.array(samples), list[tuple[int, float, float]]()
        for channel in range(stacked.shape[3]):
            values = np.unique(stacked[..., channel]).astype(float)
            if len(values) > MOST_STEPS + 1:  # the steps are finest where the numbers mostly are
                values = values[
                    np.rint((len(values) - 1) * np.linspace(0, 1, MOST_STEPS + 1) ** 1.5).astype(int)
                ]
            marks = sorted(set(values.tolist()))
            if len(marks) != 2:  # real games may reach further than random ones
                marks.append(marks[-1] + (marks[-1] - marks[0] or 1))
            ramps += [(channel, low, 255 / (high - low)) for low, high in pairwise(marks)]
        self._ramps = [np.array(column) for column in zip(*ramps, strict=True)]
        self.plane_max = (255,) * len(ramps)

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        rows, cols, channels = observation.shape
        return _ramps(observation.reshape(-1, channels), *self._ramps).reshape(rows, cols, -1)
