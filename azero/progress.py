"""The progress of long work: a live panel on a terminal, and a plain line now and then anywhere else."""

import time
from collections.abc import Mapping
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

LINE_SECONDS, PANEL_SECONDS = 10.0, 0.1


class Display:
    def __init__(self, stderr: bool = False, delay: float = 0.0) -> None:
        """No plain line is printed in the first `delay` seconds."""
        self._console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._due = 0.0 if self._console.is_interactive else time.monotonic() + delay

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def show(self, title: str, share: float, facts: Mapping[str, str]) -> None:
        """`share` is how much of the work is done, from 0 to 1. Call it as often as you like."""
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (PANEL_SECONDS if self._console.is_interactive else LINE_SECONDS)
        if not self._console.is_interactive:
            words = [f"{title} {share:.0%}", *(f"{name} {value}" for name, value in facts.items())]
            print(" | ".join(words), file=self._console.file, flush=True)
            return
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", justify="right")
        for row in facts.items():
            table.add_row(*row)
        self._live.start()
        self._live.update(Panel(Group(ProgressBar(1, share), table), title=Text(title)), refresh=True)
