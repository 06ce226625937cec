"""What an evaluation shows in the terminal: its tables."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import mean
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from azero.arena.match import Attempts, MatchResult
from azero.arena.rating import Rating
from azero.arena.runs import Run, differences
from games import Game


def say(message: Any, stderr: bool = False) -> None:
    """Print text or a table. Names are never read as markup, nor cut short in a pipe."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(message, soft_wrap=isinstance(message, str))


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
    figures = ["W-D-L", *(f"as {colour}" for colour in game.player_names), "distinct", "score", "95%"]
    rows = [
        [
            *(result.first, result.second),
            *map(_record, (result, result.as_colour(0), result.as_colour(1))),
            str(result.distinct),
            f"{result.score:.1%}",
            "{:.0%}-{:.0%}".format(*result.interval),
        ]
        for result in results
    ]
    return _table(["player", "opponent"], figures, rows)


def puzzle_table(attempts: Mapping[str, Attempts]) -> Table:
    rows = (
        [name, f"{each.games:,}", f"{each.score:.2f}", f"{each.solved / each.games:.0%}"]
        for name, each in attempts.items()
    )
    return _table(["player"], ["games", "mean score", "solved"], rows)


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
