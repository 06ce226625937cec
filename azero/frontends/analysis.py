"""A review's input and output: a game from a file or a move list; a table, JSON, SGF and a picture."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from azero.frontends.move_lists import MAX_LIST_BYTES, play_moves
from azero.frontends.review import MISTAKE, MoveReview, worst
from games import Game, IllegalMove, Position, customs, drawing, sgf
from games.drawing import element, text
from games.errors import UserError
from games.go.sgf_reader import decode
from games.paths import user_path

PLAYED, BEST = "#d8352a", "#14884a"
BOARDS = 3  # mistakes that the picture shows
GAP, GRAPH_HEIGHT = 20, 180  # in pixels


@dataclass(frozen=True)
class Played:
    """A game to review."""

    line: Sequence[Position]
    record: sgf.Record | None  # for Go
    games: int = 1  # how many its file holds

    @property
    def names(self) -> list[str]:
        sides, known = self.line[0].game.player_names, self.record.names if self.record else ("", "")
        names = ("".join(filter(str.isprintable, name))[:40] for name in known)
        return [f"{side} ({name})" if name else side for side, name in zip(sides, names, strict=True)]


def open_game(
    words: list[str], game: Game, number: int = 1, komi: float | None = None, rules: str | None = None
) -> Played:
    """The game in `words`: moves, or the name of a file of SGF or of moves. Raises UserError or OSError."""
    first = words[0]
    if len(words) == 1 and (re.search(r"[/\\]|\.[A-Za-z]{3,}$", first) or Path(first[:200]).is_file()):
        path = user_path(first)
        if not path.is_file():
            raise UserError(f"there is no file {path}")
        with path.open("rb") as file:
            data = file.read(MAX_LIST_BYTES + 1)
        if path.suffix.lower() == ".sgf" or b"[" in data:
            return _from_sgf(path, game, number, komi, rules)
        if len(data) > MAX_LIST_BYTES:
            raise UserError(f"{path} is over the limit of {MAX_LIST_BYTES >> 20} MB for a list of moves")
        words = [decode(data)]
    position = play_moves(game, " ".join(words))
    return Played(position.line(), customs.record_of(position, result=""))


def _from_sgf(path: Path, game: Game, number: int, komi: float | None, rules: str | None) -> Played:
    record, games = sgf.read_one(path, number)
    if game.name != record.start().game.name:
        raise UserError(f"{path} is a game of Go, and the network plays {game.label}")
    record = record.under(rules) if komi is None else replace(record.under(rules), komi=komi)
    try:
        return Played(record.positions(), record, games)
    except IllegalMove as error:
        raise UserError(f"{path}: {error}") from None


def _totals(reviews: Sequence[MoveReview], player: int) -> dict[str, Any]:
    own = [each for each in reviews if each.player == player]
    return {
        "moves": len(own),
        "best_moves": sum(each.move == each.best for each in own),
        "mistakes": sum(each.loss >= MISTAKE for each in own),
        "mean_loss": sum(each.loss for each in own) / max(1, len(own)),
    }


def as_json(played: Played, reviews: Sequence[MoveReview]) -> dict[str, Any]:
    game, names = played.line[-1].game, played.record.names if played.record else ("", "")
    return {
        "game": {"name": game.name, **game.options},
        "players": [
            {"side": side, "name": name, **_totals(reviews, player)}
            for player, (side, name) in enumerate(zip(game.player_names, names, strict=True))
        ],
        "moves": [asdict(each) for each in reviews],
        "worst": [each.number for each in worst(reviews)],
    }


def as_table(played: Played, reviews: Sequence[MoveReview]) -> str:
    sides = played.line[0].game.player_names
    rows = [("move", "player", "played", "win rate", "best", "loss", "")]
    for each in reviews:
        sign = "?" * ((each.loss >= MISTAKE) + (each.loss >= 3 * MISTAKE))
        rates = f"{each.win_rate:.1%}", f"{each.loss:.1%}"
        rows.append((str(each.number), sides[each.player], each.move, rates[0], each.best, rates[1], sign))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "><<><><", widths, strict=True))
        for row in rows
    ]
    lines.append("")
    for player, name in enumerate(played.names[: played.line[0].game.players]):
        summary = "best move {best_moves} of {moves}, mean loss {mean_loss:.1%}, mistakes {mistakes}"
        lines.append(f"{name}: {summary.format(**_totals(reviews, player))}")
    return "\n".join(line.rstrip() for line in lines)


def annotated(record: sgf.Record, reviews: Sequence[MoveReview]) -> sgf.Record:
    """`record` with a comment added to each move. A mistake gets the best move as a mark and a variation."""
    comments, marks, variations = dict(record.comments), dict(record.marks), {}
    for each in reviews:
        note = f"Black's win rate: {each.first_player_win_rate:.1%}."
        if each.move != each.best:
            note += f" The best move was {each.best}; this one loses {each.loss:.1%}."
        comments[each.number] = f"{comments.get(each.number, '')}\n\n{note}".strip()
        if each.loss >= MISTAKE:
            marks[each.number] = {**marks.get(each.number, {}), each.best: "triangle"}
            variations[each.number] = ((each.player, each.best),)
    return replace(record, comments=comments, marks=marks, variations=variations)


def picture(played: Played, reviews: Sequence[MoveReview]) -> str:
    """SVG: the win rate over the game, above the worst mistakes and the last position."""
    mistakes = sorted(worst(reviews, BOARDS), key=lambda each: each.number)
    boards = []
    for each in mistakes:
        before = played.line[each.number - 1]
        actions = {BEST: before.action_of(each.best), PLAYED: played.line[each.number].action or 0}
        rings = {
            cell: colour for colour, action in actions.items() for cell in drawing.touched(before, action)
        }
        side = before.game.player_names[each.player]
        caption = f"{each.number}. {side} {each.move} loses {each.loss:.0%}; best {each.best}"
        boards.append((caption, drawing.svg(before, rings)))
    boards.append((f"After move {len(played.line) - 1}", drawing.svg(played.line[-1])))
    board_width, board_height = drawing.extent(played.line[0].game)
    step, top = max(board_width, 240) + GAP, GRAPH_HEIGHT + 5 * GAP
    width, height = max(GAP + step * len(boards), 640), top + board_height + GAP
    parts = [
        element("rect", width=width, height=height, fill="white"),
        _graph(played, reviews, mistakes, width),
    ]
    for index, (caption, board) in enumerate(boards):
        x = GAP + index * step
        parts.append(text(caption, x, top - GAP / 2, text_anchor="start", font_size=13))
        parts.append(element("g", board, transform=f"translate({x} {top})"))
    return drawing.canvas("".join(parts), width, height)


def _graph(played: Played, reviews: Sequence[MoveReview], marked: Sequence[MoveReview], width: float) -> str:
    left, right, opening, length = 3 * GAP, width - GAP, reviews[0], reviews[-1].number

    def at(number: int, rate: float) -> tuple[float, float]:
        return left + (right - left) * number / length, 2 * GAP + GRAPH_HEIGHT * (1 - rate)

    title = "Win rate of {} against {}, by move".format(*played.names)
    parts = [text(title, GAP, GAP, text_anchor="start", font_size=14)]
    for rate in (0.0, 0.5, 1.0):
        y = at(0, rate)[1]
        parts.append(element("path", d=f"M{left},{y}H{right}", stroke="#ccc"))
        parts.append(text(f"{rate:.0%}", left - 6, y, text_anchor="end"))
    for number in range(0, length + 1, 1 if length < 15 else 10 * (1 + length // 200)):
        x, y = at(number, 0)
        parts.append(text(str(number), x, y + 12))
    rates = {0: abs(opening.player - opening.best_win_rate)} | {
        each.number: each.first_player_win_rate for each in reviews
    }
    points = " ".join("{:.1f},{:.1f}".format(*at(number, rate)) for number, rate in rates.items())
    parts.append(element("polyline", points=points, fill="none", stroke="#1f5fa8", stroke_width=2))
    for each in marked:
        x, y = at(each.number, each.first_player_win_rate)
        parts.append(element("circle", cx=x, cy=y, r=5, fill=PLAYED))
    return "".join(parts)
