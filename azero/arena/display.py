"""What an evaluation shows in the terminal: a progress bar, then tables."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import mean
from typing import Any, Self

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from azero.arena.match import GameRecord, MatchResult
from azero.arena.rating import Rating, score_interval
from azero.arena.runs import Run, differences
from games import Game

PLAIN_LINE_SECONDS = 15


def say(message: Any, stderr: bool = False) -> None:
    """Print text or a table. Names are never read as markup, nor cut short in a pipe."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(message, soft_wrap=isinstance(message, str))


class GameCounter:
    """A progress bar on stderr, or a plain line now and then when that is not a terminal."""

    def __init__(self, total: int, tally: bool) -> None:
        console = Console(stderr=True)
        columns = BarColumn(), MofNCompleteColumn(), TextColumn("games {task.description}", markup=False)
        self._bar = Progress(
            *columns, TimeRemainingColumn(), console=console, transient=True, disable=not console.is_terminal
        )
        self._task = self._bar.add_task("", total=total)
        self._tally, self._points, self._shown = tally, Counter[float](), time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def count(self, record: GameRecord) -> None:
        points = self._points
        points[record.points] += 1
        tally = f"(won {points[1]}, drawn {points[0.5]}, lost {points[0]})" if self._tally else ""
        self._bar.update(self._task, advance=1, description=tally)
        if self._bar.disable and time.monotonic() - self._shown > PLAIN_LINE_SECONDS:
            self._shown = time.monotonic()
            say(f"{points.total()} of {self._bar.tasks[0].total} games {tally}".strip(), stderr=True)


def _table(names: Sequence[str], figures: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in names:
        table.add_column(heading, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    return table


def _record(result: MatchResult) -> str:
    return f"{result.wins}-{result.draws}-{result.losses}"


def _elo(rating: Rating | None) -> str:
    if rating is None:
        return "unrated"
    return f"{round(rating.elo):+} ± {rating.margin:.0f}" if rating.margin else "0"


def match_table(game: Game, results: Sequence[MatchResult]) -> Table:
    """Wins, draws and losses, for the player in the first column."""
    figures = ["W-D-L", *(f"as {colour}" for colour in game.player_names), "score", "95%"]
    rows = [
        [
            *(result.first, result.second),
            *map(_record, (result, result.as_colour(0), result.as_colour(1))),
            f"{result.score:.1%}",
            "{:.0%}-{:.0%}".format(*score_interval(result.score, result.games)),
        ]
        for result in results
    ]
    return _table(["player", "opponent"], figures, rows)


def rating_table(ratings: Mapping[str, Rating]) -> Table:
    ranked = sorted(ratings, key=lambda name: -ratings[name].elo)
    return _table(["player"], ["Elo"], ([name, _elo(ratings[name])] for name in ranked))


def stage_table(run: Run, ratings: Mapping[str, Rating]) -> Table:
    rows = [
        [
            s.path.name,
            f"{s.progress['minutes']:.1f}",
            f"{s.progress['games']:,.0f}",
            _elo(ratings.get(s.name)),
        ]
        for s in run.stages
    ]
    return _table(["checkpoint"], ["minutes", "games", "Elo"], rows)


def run_table(
    groups: Mapping[str, Sequence[Run]], ratings: Mapping[str, Rating], from_best: Mapping[str, Rating]
) -> Table:
    """Each run's last checkpoint, and each group's mean."""
    rows = []
    for label, runs in groups.items():
        for run in runs:
            last = run.stages[-1]
            work = [f"{last.progress['minutes']:.1f}", f"{last.progress['evaluations']:,.0f}"]
            elos = [_elo(ratings.get(last.name)), _elo(from_best.get(last.name))]
            rows.append(
                [label if run is runs[0] else "", run.name, str(run.settings.get("seed")), *work, *elos]
            )
        finals = [ratings[run.stages[-1].name].elo for run in runs if run.stages[-1].name in ratings]
        if len(finals) > 1:
            rows.append(["", f"mean of {len(finals)}", "", "", "", f"{round(mean(finals)):+}", ""])
    return _table(["group", "run"], ["seed", "minutes", "evaluations", "Elo", "from best"], rows)


def difference_table(groups: Mapping[str, Sequence[Run]]) -> Table:
    samples = [runs[0] for runs in groups.values()]
    rows = ([key, *(str(run.settings.get(key)) for run in samples)] for key in differences(samples))
    return _table(["setting", *groups], [], rows)
