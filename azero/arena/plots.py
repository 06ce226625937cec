"""Pictures of ratings, as PNG bytes."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from azero.arena.rating import Rating
from azero.arena.runs import Run

_STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.alpha": 0.3,
}
_AXES = {"minutes": "minutes of training", "evaluations": "network evaluations in training"}
LONGEST_LABEL = 60


def _label(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else "…" + name[-LONGEST_LABEL:]


def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=120)
    return file.getvalue()


@matplotlib.rc_context(_STYLE)
def rating_chart(ratings: Mapping[str, Rating], anchor: str) -> bytes:
    """Each player's Elo with its interval, the strongest on top."""
    names = sorted(ratings, key=lambda name: ratings[name].elo)
    figure = Figure(figsize=(9, 1.2 + 0.3 * len(names)), layout="constrained")
    axes, rows = figure.subplots(), range(len(names))
    elos, margins = [ratings[name].elo for name in names], [ratings[name].margin for name in names]
    axes.errorbar(elos, rows, xerr=margins, fmt="o", capsize=3)
    axes.set_yticks(rows, map(_label, names))
    axes.set(xlabel=f"Elo above {_label(anchor)}, with 95% intervals", ylim=(-0.6, len(names) - 0.4))
    axes.grid(axis="x")
    return _png(figure)


@matplotlib.rc_context(_STYLE)
def learning_curves(groups: Mapping[str, Sequence[Run]], ratings: Mapping[str, Rating], anchor: str) -> bytes:
    """Elo against time and against evaluations. Seeds are thin lines, and their mean a thick one."""
    figure = Figure(figsize=(11, 4.5 + 0.2 * len(groups)), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 2, sharey=True), _AXES.items(), strict=True):
        for number, (label, runs) in enumerate(groups.items()):
            colour, curves = f"C{number}", []
            for run in runs:
                rated = [(stage, ratings[stage.name]) for stage in run.stages if stage.name in ratings]
                if rated:
                    x, elo, margin = np.array([(s.progress[key], r.elo, r.margin) for s, r in rated]).T
                    axes.plot(x, elo, ".-", color=colour, linewidth=0.7)
                    axes.fill_between(
                        x, elo - margin, elo + margin, color=colour, alpha=0.15 / len(runs), lw=0
                    )
                    curves.append((x, elo))
            if curves:
                low, high = max(x[0] for x, _ in curves), min(x[-1] for x, _ in curves)
                shared = np.unique([each for x, _ in curves for each in x if low <= each <= high])
                mean = np.mean([np.interp(shared, *curve) for curve in curves], axis=0)
                axes.plot(shared, mean, color=colour, linewidth=2.2, label=_label(label))
        axes.set_xlabel(title)
        axes.grid()
    figure.axes[0].set_ylabel(f"Elo above {_label(anchor)}, with 95% intervals")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", frameon=False)
    return _png(figure)
