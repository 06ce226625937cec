"""The folder in which an evaluation leaves its results."""

import csv
import io
import itertools
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from azero.arena.match import Attempts, GameRecord, MatchResult
from azero.arena.rating import Rating
from azero.arena.runs import PROGRESS, Run
from azero.arena.tournament import Entrant, Tournament
from azero.files import write_atomic
from games import Game, customs, sgf
from games.errors import UserError
from games.paths import user_path

SUMMARY, GAMES, SGF, PLOT, CURVES = "results.json", "games.jsonl", "games.sgf", "ratings.png", "ratings.csv"
FILES = (SUMMARY, GAMES, SGF, PLOT, CURVES)


def refuse_to_replace(out: str | None, *names: str) -> None:
    for name in names:
        if out is not None and (user_path(out) / name).exists():
            raise UserError(f"out={out} already holds {name}; choose another folder")


def new_folder(command: str, out: str | None) -> Path:
    """`out`, or else a new folder under results/."""
    if out is not None:
        user_path(out).mkdir(parents=True, exist_ok=True)
        return user_path(out)
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    Path("results", command).mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = Path("results", command, stamp if number == 1 else f"{stamp}_{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def append_game(folder: Path, game: Game, first: str, second: str, record: GameRecord) -> None:
    """Add a game to the records as it ends, so that even a killed process keeps it."""
    players = ((second, first) if record.colour else (first, second))[: game.players]
    line = {
        "number": record.number,
        "players": players,
        "winner": record.winner,
        "margin": record.margin,
        "resigned": record.resigned,
        "opening": record.opening,
        "moves": [game.names[action] for action in record.actions],
    }
    with (folder / GAMES).open("a", encoding="utf-8") as file:
        file.write(json.dumps(line) + "\n")
    result = {"result": customs.resignation(int(record.winner == 0)).result} if record.resigned else {}
    if tree := customs.record_of(record.final_position(game), names=players, **result):
        with (folder / SGF).open("ab") as collection:
            collection.write(sgf.dumps(tree))


def _counts(result: MatchResult) -> dict[str, int]:
    return {"games": result.games, "wins": result.wins, "draws": result.draws, "losses": result.losses}


def write_summary(
    folder: Path, tournament: Tournament, entrants: Sequence[Entrant], anchor: str, **extra: Any
) -> None:
    """Write the results as JSON, with `extra` among them."""
    game, results = tournament.game, tournament.results()
    summary = {
        "game": {"name": game.name, **game.options},
        "players": {entrant.name: entrant.spec for entrant in entrants},
        "anchor": anchor,
        "ratings": {name: asdict(rating) for name, rating in tournament.ratings(anchor).items()},
        "matches": [
            {
                "first": result.first,
                "second": result.second,
                **_counts(result),
                "distinct": result.distinct,
                "score": result.score,
                "score_interval": result.interval,
                "by_colour": {name: _counts(result.as_colour(i)) for i, name in enumerate(game.player_names)},
                "sprt": tournament.verdicts.get((result.first, result.second)),
            }
            for result in results
        ],
        "failures": tournament.failures,
        **extra,
    }
    write_atomic(folder / SUMMARY, json.dumps(summary, indent=2, default=str).encode() + b"\n")


def write_attempts(folder: Path, game: Game, attempts: Mapping[str, Attempts], **extra: Any) -> None:
    """The results of a puzzle, in place of `write_summary`."""
    players = {name: each._asdict() for name, each in attempts.items()}
    summary = {"game": {"name": game.name, **game.options}, "attempts": players, **extra}
    write_atomic(folder / SUMMARY, json.dumps(summary, indent=2, default=str).encode() + b"\n")


def _cell(text: str) -> str:
    """A folder's name, written so that a spreadsheet does not take it for a formula."""
    return "./" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def write_curves(folder: Path, groups: Mapping[str, Sequence[Run]], ratings: Mapping[str, Rating]) -> None:
    """Write a CSV row for each rated checkpoint."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["group", "run", "seed", "checkpoint", *PROGRESS, "elo", "margin"])
    for label, runs in groups.items():
        for run in runs:
            for stage in run.stages:
                if rating := ratings.get(stage.name):
                    names = [_cell(label), _cell(run.name), run.settings.get("seed"), _cell(stage.path.name)]
                    figures = [*stage.progress.values(), round(rating.elo, 1), round(rating.margin, 1)]
                    table.writerow(names + figures)
    write_atomic(folder / CURVES, text.getvalue().encode())
