"""The folder in which an evaluation leaves its results."""

import csv
import io
import itertools
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from azero.arena.match import GameRecord, MatchResult
from azero.arena.rating import Rating, score_interval
from azero.arena.runs import PROGRESS, Run
from azero.arena.tournament import Entrant, Tournament
from azero.files import write_atomic
from games import Game
from games.errors import UserError

SUMMARY, GAMES, SGF, PLOT, CURVES = "results.json", "games.jsonl", "games.sgf", "ratings.png", "ratings.csv"


def new_folder(command: str, out: str | None) -> Path:
    """`out`, or else a new folder under results/. Earlier results are never replaced."""
    if out is not None:
        folder = Path(out).expanduser()
        for name in (SUMMARY, GAMES, SGF, PLOT, CURVES):
            if (folder / name).exists():
                raise UserError(f"out={out} already holds {name}; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        return folder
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
    players = (second, first) if record.colour else (first, second)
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
    if game.name == "go":
        from games import sgf

        tree = sgf.Record.from_position(record.final_position(game), names=players)
        if record.resigned:
            tree = replace(tree, result="W+R" if record.winner else "B+R")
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
                "score": result.score,
                "score_interval": score_interval(result.score, result.games),
                "by_colour": {name: _counts(result.as_colour(i)) for i, name in enumerate(game.player_names)},
                "sprt": tournament.verdicts.get((result.first, result.second)),
            }
            for result in results
        ],
        "failures": tournament.failures,
        **extra,
    }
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
