"""Pictures of curves, mazes and racetracks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from azero.figures import finish, new_figure, plain
from azero.planning.maze import MOVES, Maze
from azero.planning.tables import greedy_policy

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WALL = "0.35"


@dataclass
class Curves:
    """Named curves over one x axis, each the mean of several runs."""

    x_label: str
    y_label: str
    x: np.ndarray  # (points,)
    runs: dict[str, np.ndarray] = field(default_factory=dict)  # each (runs, points)

    @property
    def means(self) -> dict[str, np.ndarray]:
        return {name: runs.mean(axis=0) for name, runs in self.runs.items()}

    def draw(self, axes: "Axes", first: int = 0, levels: Mapping[str, float] = {}, **style: Any) -> None:
        """Draw each mean from point `first` on, in a band of one standard error, and `levels` as dashes."""
        x, lines = self.x[first:], []
        for runs in self.runs.values():
            mean, error = runs[:, first:].mean(axis=0), runs[:, first:].std(axis=0) / np.sqrt(len(runs))
            lines += axes.plot(x, mean, **style)
            axes.fill_between(x, mean - error, mean + error, color=lines[-1].get_color(), alpha=0.2, lw=0)
        for level, dashes in zip(levels.values(), ("--", ":", "-.") * len(levels), strict=False):
            lines.append(axes.axhline(level, color=WALL, linestyle=dashes, linewidth=1))
        axes.legend(lines, [plain(name) for name in (*self.runs, *levels)], frameon=False)
        finish(axes, xlabel=self.x_label, ylabel=self.y_label)

    def draw_points(self, axes: "Axes", scale: str = "log", levels: Mapping[str, float] = {}) -> None:
        """`draw`, for a few points that each get a marker and a tick."""
        self.draw(axes, levels=levels, marker="o")
        axes.set_xscale(scale)
        axes.set_xticks(self.x, [f"{each:,}" for each in self.x])
        axes.minorticks_off()

    def plot(self, path: str | Path | None = None) -> "Figure":
        """The curves as a figure, saved at `path` if one is given."""
        figure, axes = new_figure()
        self.draw(axes)
        if path is not None:
            figure.savefig(path)
        return figure


def draw_grid(axes: "Axes", grid: np.ndarray, shades: np.ndarray | None = None, **style: Any) -> Any:
    """Draw a maze's or track's cells, coloured by `shades` (rows, columns). Returns that image."""
    from matplotlib.colors import ListedColormap

    image = axes.imshow(np.zeros(grid.shape) if shades is None else shades, **{"cmap": "Greys", **style})
    axes.imshow(np.where(grid == "#", 1, np.nan), cmap=ListedColormap([WALL]))
    size = min(10, 150 / max(grid.shape))
    for row, column in np.argwhere((grid == "s") | (grid == "g"))[:200]:
        corner: dict[str, Any] = {"ha": "left", "va": "top", "size": size, "weight": "bold"}
        axes.text(column - 0.45, row - 0.42, grid[row, column].upper(), **corner)
    axes.set(xticks=[], yticks=[])
    return image


def draw_maze(axes: "Axes", maze: Maze, q: np.ndarray, step: int = 0) -> Any:
    """Colour each cell by its value under `q` (states, 4), with arrows for the best actions unless all tie.

    The walls are those of real step `step`. Returns the image, for a colour bar.
    """
    grid = maze.drawings[max(begins for begins in maze.drawings if begins <= step)]
    values = np.full(grid.shape, np.nan)
    values[tuple(maze.cells.T)] = q.max(axis=1)
    image = draw_grid(axes, grid, values, cmap="YlGn", vmin=0, vmax=1.2)
    best = greedy_policy(q) > 0
    state, action = np.nonzero(
        best & ~best.all(axis=1, keepdims=True) & (grid[tuple(maze.cells.T)] != "#")[:, None]
    )
    if len(state):
        (row, column), (down, right) = maze.cells[state].T, np.array(list(MOVES.values()))[action].T
        axes.quiver(
            column, row, right, down, angles="xy", scale_units="xy", scale=2.4, units="xy", width=0.045
        )
    return image
