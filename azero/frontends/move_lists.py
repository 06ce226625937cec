"""A game from a list of moves, as people type one and as spreadsheets save one."""

import re
from collections.abc import Sequence

from games import Game, IllegalMove, Position
from games.errors import UserError

MAX_LIST_BYTES = 1 << 20
SEPARATORS = ',;"'  # besides white space
_MARKED_NUMBER = re.compile(r'(?<![^\s,;"])(\d{1,5})[.)](?=[\s,;"A-Za-z])')  # as in "1. e5"
_NUMBERED_ROW = re.compile(r'[\s,;"]*(\d{1,5})[\s,;"]+([^\s,;"].*)')  # as in "1,e5"


def play_moves(game: Game, text: str) -> Position:
    """Play a list such as "E5 C3", "1. e5, 2. c3", a numbered table, or "f5d6c3". Raises UserError."""
    longest_first = sorted(set(game.names), key=len, reverse=True)
    move = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)
    position = game.start()
    for word in _without_marked_numbers(_without_row_numbers(game, text)).split():
        known = not move.sub("", word).strip(SEPARATORS)
        for name in move.findall(word) if known else [word[:20]]:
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


def _count_up(numbers: Sequence[int]) -> bool:
    """Whether these number the moves, or every other move, from the start."""
    starts_and_steps = ((0, 1), (1, 1), (1, 2))
    return any(numbers == [start + step * i for i in range(len(numbers))] for start, step in starts_and_steps)


def _without_marked_numbers(text: str) -> str:
    """Where moves are digits, a full stop after the last one must not turn it into a move's number."""
    numbers = [int(number) for number in _MARKED_NUMBER.findall(text)]
    return _MARKED_NUMBER.sub(" ", text) if _count_up(numbers) else text


def _without_row_numbers(game: Game, text: str) -> str:
    """A table whose rows are numbered loses those numbers, and any heading."""
    lines = [line.strip() for line in text.splitlines() if line.strip(SEPARATORS + " \t")]
    rows = [None if line in game.names else _NUMBERED_ROW.fullmatch(line) for line in lines]
    heading = next((index for index, row in enumerate(rows) if row), 0)
    numbers = [int(row[1]) if row else -1 for row in rows[heading:]]
    names, words = (
        {name.lower() for name in game.names},
        re.split(r'[\s,;"]+', " ".join(lines[:heading]).lower()),
    )
    if len(numbers) < 2 or not _count_up(numbers) or names.intersection(words):
        return text
    if names.issuperset(map(str, numbers)):
        raise UserError(
            f"the list is ambiguous: from {lines[heading][:20]!r} on, a line's first figure may be "
            f"a move or its number. Write a number as '{numbers[0]}.', or put all the moves on one line"
        )
    return _without_row_numbers(game, "\n".join(row[2] for row in rows if row))  # an index may come first
