"""Matplotlib figures in one style. Matplotlib loads on first use, and no window opens."""

import io
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def blank_figure(width: float, height: float) -> "Figure":
    """Sizes are in inches."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=120, layout="constrained")


def new_figure(
    columns: int = 1, width: float = 6.4, height: float = 4.0, **options: Any
) -> tuple["Figure", Any]:
    """A figure and its row of axes: one, or an array."""
    figure = blank_figure(width, height)
    return figure, figure.subplots(ncols=columns, **options)


def finish(axes: "Axes", **labels: Any) -> None:
    """Give a chart its labels, as `Axes.set` takes them, a light grid and an open frame."""
    axes.set(**labels)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def plain(text: str) -> str:
    """`text`, safe from being read as a formula."""
    return text.replace("$", r"\$")


def png(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
