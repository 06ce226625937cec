"""Pictures of ratings, as PNG bytes."""

from collections.abc import Mapping, Sequence

import numpy as np

from azero.arena.rating import Rating
from azero.arena.runs import Run
from azero.figures import finish, new_figure, plain, png

_AXES = {"minutes": "minutes of training", "evaluations": "network evaluations in training"}
LONGEST_LABEL = 60


def _label(name: str) -> str:
    return plain(name if len(name) <= LONGEST_LABEL else "…" + name[-LONGEST_LABEL:])


def rating_chart(ratings: Mapping[str, Rating], anchor: str) -> bytes:
    """Each player's Elo with its interval, the strongest on top."""
    names = sorted(ratings, key=lambda name: ratings[name].elo)
    figure, axes = new_figure(width=9, height=1.2 + 0.3 * len(names))
    rows = range(len(names))
    elos, margins = [ratings[name].elo for name in names], [ratings[name].margin for name in names]
    axes.errorbar(elos, rows, xerr=margins, fmt="o", capsize=3)
    axes.set_yticks(rows, map(_label, names))
    finish(axes, xlabel=f"Elo above {_label(anchor)}, with 95% intervals", ylim=(-0.6, len(names) - 0.4))
    return png(figure)


def learning_curves(groups: Mapping[str, Sequence[Run]], ratings: Mapping[str, Rating], anchor: str) -> bytes:
    """Elo against time and against evaluations. Seeds are thin lines, and their mean a thick one."""
    figure, both = new_figure(2, 11, 4.5 + 0.2 * len(groups), sharey=True)
    for axes, (key, title) in zip(both, _AXES.items(), strict=True):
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
        finish(axes, xlabel=title)
    both[0].set_ylabel(f"Elo above {_label(anchor)}, with 95% intervals")
    figure.legend(*both[0].get_legend_handles_labels(), loc="outside lower center", frameon=False)
    return png(figure)
