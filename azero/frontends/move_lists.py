"""A game from a list of moves, as people type one and as spreadsheets save one."""

import re
from itertools import dropwhile

from games import Game, IllegalMove, Position
from games.errors import UserError

MAX_LIST_BYTES = 1 << 20
_MARKED_NUMBER = re.compile(r'(?<![^\s,;"])(\d{1,5})[.)](?=[\s,;"A-Za-z])')  # as in "1. e5"
_CELL = re.compile(r'[^\s,;"]+')
_FACT = re.compile(r'^[ \t"]*# *(\w+) *:(.*)', re.MULTILINE)  # as in "# game: othello"


def facts_in(text: str) -> list[tuple[str, str]]:
    """What a list says about its game, by name."""
    return [(name.lower(), value.strip(' \t\r,;"')) for name, value in _FACT.findall(text)]


def play_moves(game: Game, text: str) -> Position:
    """Play a list such as "E5 C3", "1. e5, 2. c3", a numbered table, or "f5d6c3". Raises UserError."""
    if (label := dict(facts_in(text)).get("game", game.label)).lower() != game.label.lower():
        raise UserError(f"the list is a game of {label[:40]}, not {game.label}")
    text = _FACT.sub("", text)
    longest_first = sorted(set(game.names), key=len, reverse=True)
    move = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)
    position = game.start()
    for word in _without_marked_numbers(_without_row_numbers(game, text)).split():
        if move.sub("", word).strip(',;"'):
            raise IllegalMove(f"move {position.ply + 1}: cannot play {word[:20]!r}: no move has that name")
        for name in move.findall(word):
            if position.legal_moves() == ["pass"] and name.lower() != "pass":
                position = position.play("pass")  # records leave out a forced one
            position = play_numbered(position, name)
    return position


def play_numbered(position: Position, name: str) -> Position:
    """`position.play`, with the move's number in any complaint."""
    try:
        return position.play(name)
    except IllegalMove as error:
        raise IllegalMove(f"move {position.ply + 1}: {str(error)[:200]}") from None


def _count_up(numbers: list[str]) -> bool:
    """Whether these number the moves, or every other move, from the start."""
    starts_and_steps = ((0, 1), (1, 1), (1, 2))
    return any(numbers == [str(a + b * i) for i in range(len(numbers))] for a, b in starts_and_steps)


def _without_marked_numbers(text: str) -> str:
    """Where moves are digits, a full stop after the last one must not turn it into a move's number."""
    return _MARKED_NUMBER.sub(" ", text) if _count_up(_MARKED_NUMBER.findall(text)) else text


def _without_row_numbers(game: Game, text: str) -> str:
    """A table whose first or last column numbers its rows loses that column, and any heading."""
    names = {name.lower() for name in game.names}
    rows = [cells for line in text.lower().splitlines() if (cells := _CELL.findall(line))]
    rows = list(dropwhile(lambda row: not any(cell in names or cell.isdecimal() for cell in row), rows))
    if len(rows) < 2 or max(map(len, rows)) < 2 or not all(map(_CELL.fullmatch, names)):
        return text
    for column in (0, -1):
        if _count_up(numbers := [row[column] for row in rows]):
            if names.issuperset(numbers):
                raise UserError(
                    f"the list is ambiguous: the {numbers[0]}, {numbers[1]}... in its lines may be moves or "
                    f"their numbers. Write a number as '{numbers[0]}.', or put all the moves on one line"
                )
            for row in rows:
                if len(row) < 2:
                    raise UserError(f"the line numbered {row[0]} has no move")
                del row[column]
            return _without_row_numbers(game, "\n".join(map(" ".join, rows)))  # there may be an index too
    return text
