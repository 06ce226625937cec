"""Mazes drawn in text, whose walls may move."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from azero.planning.dynamic import reachable
from azero.planning.grids import MAX_CELLS, Line, numbered_lines, parse_grid, read_file
from azero.planning.models import Model
from azero.planning.tables import END, NONE, Table
from azero.validation import check_counts
from games.errors import UserError
from games.jit.compiler import lean_kernel

MOVES = {"↑": (-1, 0), "↓": (1, 0), "←": (0, -1), "→": (0, 1)}  # by action: (rows, columns)
GAMMA = 0.95
MAX_DRAWINGS = 1000
MAX_DRAWN_CELLS = 2 * MAX_CELLS  # over all the drawings of a maze


class Maze(Model):
    """Four moves; one into a wall or off the edge stays put. Entering a goal earns 1 and ends the episode.

    `drawings` gives the grid from each real step on, starting with step 0. As a model, this is the first.
    """

    def __init__(self, drawings: Mapping[int, np.ndarray], gamma: float = GAMMA) -> None:
        self.drawings = dict(sorted(drawings.items()))
        if len({grid.shape for grid in drawings.values()}) > 1:
            raise UserError("all the drawings of a maze must be the same size")
        check_counts(
            1, MAX_DRAWN_CELLS, **{"the number of cells": sum(grid.size for grid in drawings.values())}
        )
        check_counts(1, MAX_DRAWINGS, **{"the number of drawings": len(drawings)})
        self.grid = self.drawings[0]
        # A cell that is ever free is a state, so an agent under a new wall can walk out.
        self.cells = np.argwhere(np.any([grid != "#" for grid in drawings.values()], axis=0))  # (states, 2)
        super().__init__(*self._arguments(self.grid, gamma))
        self._phases: dict[int, Model] = {
            step: Model(*self._arguments(grid, gamma)) if step else self
            for step, grid in self.drawings.items()
        }
        for step in self._phases:
            if self.steps_to_goal(step=step) == math.inf:
                raise UserError(
                    "no path leads from the start to a goal" + (f" after step {step}" if step else "")
                )

    def _arguments(self, grid: np.ndarray, gamma: float) -> tuple:
        """`Model`'s arguments for one drawing."""
        states, kind = np.arange(len(self.cells)), grid[tuple(self.cells.T)]
        number = np.full(np.add(grid.shape, 2), NONE)  # each open cell's state, inside a border
        number[tuple(self.cells.T + 1)] = np.where(kind == "#", NONE, states)
        target = np.stack([number[tuple((self.cells + 1 + move).T)] for move in MOVES.values()], axis=1)
        target = np.where(target == NONE, states[:, None], target)
        won = kind[target] == "g"
        successor, reward = np.where(won | (kind == "g")[:, None], END, target), won & (kind != "g")[:, None]
        pairs = states[:, None], np.arange(len(MOVES))
        starts, names = states[kind == "s"], (self.cells, list(MOVES))
        return len(states), len(MOVES), *pairs, 1.0, successor, reward, starts, gamma, *names

    @staticmethod
    def parse(text: str, gamma: float = GAMMA) -> "Maze":
        """Rows of . # S G. A line `step N` begins the drawing that holds from real step N on."""
        blocks: dict[int, list[Line]] = {0: []}
        step = 0
        for number, line in numbered_lines(text):
            if match := re.fullmatch(r"step\s+(\d{1,12}):?", line):
                if int(match[1]) <= step and (step or blocks[0]):
                    raise UserError(f"line {number}: the steps must increase")
                step = int(match[1])
                blocks[step] = []
            else:
                blocks[step].append((number, line))
        return Maze({step: parse_grid(lines) for step, lines in blocks.items()}, gamma)

    @staticmethod
    def read(path: str | Path, gamma: float = GAMMA) -> "Maze":
        return read_file(path, lambda text: Maze.parse(text, gamma))

    def scaled(self, rows: int, columns: int) -> "Maze":
        """The same maze with each cell cut into `rows` × `columns`. Each start stays a single cell."""
        check_counts(1, MAX_CELLS, **{"the number of cells": rows * columns * self.grid.size})
        drawings = {}
        for step, grid in self.drawings.items():
            drawings[step] = np.where(grid == "s", ".", grid).repeat(rows, axis=0).repeat(columns, axis=1)
            drawings[step][::rows, ::columns][grid == "s"] = "s"
        maze = Maze(drawings, self.gamma)
        maze.step_limit = self.step_limit
        return maze

    def at(self, step: int) -> tuple[Model, float]:
        current = self._phases[max(begins for begins in self._phases if begins <= step)]
        current.gamma = self.gamma
        return current, min((begins for begins in self._phases if begins > step), default=math.inf)

    def steps_to_goal(self, step: int = 0) -> float:
        """The length of the shortest path from any start, in the drawing of `step`; infinity if none."""
        phase = self.at(step)[0]
        rewards = phase.table.outcomes["reward"][: self.allowed.size].reshape(self.allowed.shape)
        found, distance = reachable(phase, phase.random_policy())
        winning = found[rewards[found].any(axis=1)]
        return float(distance[winning[0]] + 1) if len(winning) else math.inf

    def greedy_steps(self, q: np.ndarray, step: int = 0) -> float:
        """The same for paths that take the first best action of `q` (states, 4) in each state."""
        if q.shape != self.allowed.shape:
            raise UserError(f"the action values must have the shape {self.allowed.shape}")
        phase = self.at(step)[0]
        return min(_follow(phase.table, q, start) for start in phase.starts.tolist())


@lean_kernel
def _follow(table: Table, q: np.ndarray, state: int) -> float:
    for steps in range(1, len(q) + 1):  # a longer path has met itself
        state = table.outcomes[state * table.actions + q[state].argmax()].next
        if state == END:
            return steps
    return math.inf
