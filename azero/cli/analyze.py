"""`azero analyze`: review a game move by move."""

import json
import sys
from dataclasses import dataclass, field

from azero.cli.network import NetworkSettings
from azero.cli.settings import parse
from azero.search.settings import SearchSettings
from azero.validation import check_choice, check_ranges
from games.errors import UserError

ABOUT = """
Print each move's win rate, the best move and the loss. The game is an SGF file, a text file of moves,
or the moves themselves.

  azero analyze game.sgf
  azero analyze E5 C3 G7 C7 format=json
  azero analyze game=connect4 4453 search.simulations=2000

The review also goes to a new folder under results/, or to out=FOLDER, as JSON, as a picture and, for
Go, as annotated SGF. save=false writes nothing. number=N picks a game from a collection.
"""
JSON, PICTURE, SGF = "review.json", "review.svg", "review.sgf"


@dataclass
class AnalyzeSettings(NetworkSettings):
    search: SearchSettings = field(default_factory=lambda: SearchSettings(simulations=200))
    moves: list[str] = field(default_factory=list)  # or one file
    number: int = 1
    format: str = "table"
    out: str | None = None
    save: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("format", self.format, ("table", "json"))
        check_ranges(self, "", number=(1, 1_000_000_000))
        if not self.moves:
            raise UserError("name an SGF file, or give the moves; see azero analyze --help")


def main(arguments: list[str]) -> None:
    settings = parse("analyze", AnalyzeSettings, arguments, ABOUT, positional="moves")
    from azero.arena.report import new_folder, refuse_to_replace
    from azero.files import write_atomic
    from azero.frontends import analysis
    from azero.frontends.review import review
    from games import sgf

    if settings.save:
        refuse_to_replace(settings.out, JSON, PICTURE, SGF)
    given = settings.game.komi, settings.game.rules
    played = analysis.open_game(settings.moves, settings.make_game(), settings.number, *given)
    if all(position.awaits_roll for position in played.line[:-1]):
        raise UserError("the game has no moves to review")
    if played.games > 1:
        print(
            f"This is game {settings.number:,} of {played.games:,}; number=N picks another.", file=sys.stderr
        )
    reviews = review(agent := settings.make_agent(), played.line)
    about = {"network": agent.name, "simulations": settings.search.simulations}
    summary = json.dumps(about | analysis.as_json(played, reviews), indent=2)
    if settings.save:
        folder = new_folder("analyze", settings.out)
        write_atomic(folder / JSON, f"{summary}\n".encode())
        write_atomic(folder / PICTURE, analysis.picture(played, reviews).encode())
        if played.record:
            write_atomic(folder / SGF, sgf.dumps(analysis.annotated(played.record, reviews)))
    print(summary if settings.format == "json" else analysis.as_table(played, reviews), flush=True)
    if settings.save:
        print(f"Saved in {folder}", file=sys.stderr)
