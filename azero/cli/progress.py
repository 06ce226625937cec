"""A training run's progress: a live panel on a terminal, and plain lines anywhere else."""

from __future__ import annotations

import time
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table

if TYPE_CHECKING:
    from azero.runs.scheduler import Status

LINE_SECONDS = 10.0


def facts(status: Status) -> dict[str, str]:
    figures, rating = status.figures, status.rating
    losses = (f"{name[5:]} {value:.3f}" for name, value in figures.items() if name.startswith("loss/"))
    return {
        "time left": "-"
        if status.seconds_left is None
        else str(timedelta(seconds=round(status.seconds_left))),
        "games": f"{status.counters.games:,}",
        "simulations/s": f"{figures.get('per_second/simulations', 0):,.0f}",
        "steps": f"{status.steps:,}",
        "loss": ", ".join(losses) or "-",
        "Elo": "-" if rating is None else f"{rating.elo:+.0f} ± {rating.margin:.0f}",
    }


class Display:
    def __init__(self) -> None:
        self._console = Console(markup=False, highlight=False)
        self._live = Live(console=self._console, auto_refresh=False)
        self._due = 0.0

    def __enter__(self) -> Display:
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def show(self, status: Status) -> None:
        if not status.counters.simulations:
            return
        if self._console.is_interactive:
            table = Table.grid(padding=(0, 2))
            table.add_column(style="dim", justify="right")
            for row in (facts(status) | {"workers": f"{status.workers}, {status.back_end}"}).items():
                table.add_row(*row)
            self._live.start()
            panel = Panel(
                Group(ProgressBar(1, status.progress), table), title="azero", subtitle="Ctrl-C saves"
            )
            self._live.update(panel, refresh=True)
        elif time.monotonic() >= self._due and status.figures:
            self._due = time.monotonic() + LINE_SECONDS
            print(" | ".join(f"{name} {value}" for name, value in facts(status).items()), flush=True)
