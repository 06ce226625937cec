"""One simulation of Monte Carlo tree search, drawn in its four phases."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from azero.figures import plain
from azero.planning.mcts import ROOT, Tree
from azero.planning.tables import END

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PHASES = ("1. Selection", "2. Expansion", "3. Simulation", "4. Backup")
SELECTION, EXPANSION, SIMULATION, BACKUP = range(4)
ACTIVE, IDLE = "tab:red", "0.6"


def _layout(tree: Tree) -> np.ndarray:
    """Each node's (x, y): leaves one apart, a parent over its children, and y minus the depth."""
    places, leaves = np.zeros((len(tree.nodes), 2)), 0

    def place(node: int, depth: int) -> None:
        nonlocal leaves
        children = sorted(np.flatnonzero(tree.nodes["parent"] == node), key=lambda i: tree.nodes["action"][i])
        for child in children:
            place(int(child), depth + 1)
        leaves += not children
        places[node] = places[children, 0].mean() if children else leaves, -depth

    place(ROOT, 0)
    return places


def _write(axes: "Axes", x: float, y: float, text: str, **style: Any) -> None:
    axes.text(x, y, text, {"ha": "center", "va": "center", "size": 7} | style)


def draw_phases(panels: Sequence["Axes"], before: Tree, after: Tree, action_names: Sequence[Any]) -> None:
    """Draw on four axes how the simulation that turned `before` into `after` went.

    A node shows how often it was reached and the mean return of the action that leads to it.
    """
    places, parents, actions = _layout(after), after.nodes["parent"], after.nodes["action"]
    old = len(before.nodes)
    path = np.flatnonzero(
        after.nodes["visits"] > np.pad(before.nodes["visits"], (0, len(after.nodes) - old))
    ).tolist()
    leaf = path[-1]
    for phase, axes in enumerate(panels):
        shown = after if phase == BACKUP else before
        active = {SELECTION: [i for i in path if i < old], BACKUP: path}.get(phase, [leaf])
        for node in range(old if phase == SELECTION else len(after.nodes)):
            colour, label = ACTIVE if node in active else IDLE, "root"
            if node != ROOT:
                edge = shown.edges[parents[node], actions[node]]
                label = (
                    f"{shown.nodes['visits'][node]}\n{edge['mean']:.2f}" if node < len(shown.nodes) else "new"
                )
                lit = node in active and phase != SIMULATION
                arrow = "-" if not lit else "<|-" if phase == BACKUP else "-|>"
                line = {"arrowstyle": arrow, "color": ACTIVE if lit else IDLE, "shrinkA": 12, "shrinkB": 12}
                axes.annotate("", places[node], places[parents[node]], arrowprops=line)
                x, y = (places[node] + places[parents[node]]) / 2
                patch = {"color": "white", "pad": 0.5}
                _write(axes, x, y, plain(str(action_names[actions[node]])), bbox=patch)
            shape = "square" if after.nodes["state"][node] == END else "round"
            _write(
                axes,
                places[node, 0],
                places[node, 1],
                label,
                bbox={"boxstyle": shape, "fc": "white", "ec": colour},
            )
        if phase == SIMULATION and after.nodes["state"][leaf] != END:
            (x, y), down = places[leaf], np.linspace(0.2, 0.9, 60)
            axes.plot(x + 0.1 * np.sin(27 * down), y - down, color=ACTIVE, linewidth=1)
            _write(axes, x, y - 1, f"return {after.nodes['estimate'][leaf]:.2f}", va="top", color=ACTIVE)
        axes.set(
            title=PHASES[phase], xlim=(0.3, places[:, 0].max() + 0.7), ylim=(places[:, 1].min() - 1.2, 0.3)
        )
        axes.set_axis_off()
