"""Go records in SGF: `read` or `parse` a file, `collect` many, and `write` or `dumps` a Record."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from games.errors import UserError
from games.go.game_tree import GameTree
from games.go.record import Record, result_of
from games.go.sgf_reader import games_in
from games.go.sgf_writer import serialise
from games.paths import user_path

__all__ = [
    "MAX_BYTES",
    "Collection",
    "Record",
    "collect",
    "dumps",
    "parse",
    "read",
    "read_one",
    "result_of",
    "write",
]

MAX_BYTES = 256 << 20  # in one file


def parse(data: bytes, name: str = "the file") -> list[Record]:
    """Every game in `data`. Raises UserError, which begins with `name`, if any is bad or there is none."""
    return [_sound(where, game) for where, game in _games(data, name)]


def read(path: str | Path) -> list[Record]:
    """Every game in a file. Raises UserError as `parse` does, or OSError."""
    return parse(_bytes_of(Path(path)), str(path))


def read_one(path: str | Path, number: int = 1) -> tuple[Record, int]:
    """One game of a file, even if others are bad, and how many games there are. Raises as `read` does."""
    wanted, total = None, 0
    for total, found in enumerate(_games(_bytes_of(Path(path)), str(path)), 1):
        wanted = found if total == number else wanted
    if wanted is None:
        raise UserError(f"{path} has no game {number:,}: its last is game {total:,}")
    return _sound(*wanted), total


def _sound(where: str, game: Record | UserError) -> Record:
    if isinstance(game, UserError):
        raise UserError(f"{where}: {game}")
    return game


@dataclass
class Collection:
    records: list[Record] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # of each record: its file, and its number there
    skipped: list[str] = field(default_factory=list)  # each names a file, a game in it and the reason
    duplicates: int = 0


def collect(paths: Iterable[str | Path], size: int | None = None) -> Collection:
    """The distinct, playable games of some files and folders, on the board `size` if one is given.

    A bad game or file is skipped and named. Only a path that does not exist raises UserError.
    """
    files: list[Path] = []
    for path in (user_path(path) for path in paths):
        if not path.exists():
            raise UserError(f"there is no file or folder {path}")
        files += sorted(path.rglob("*.[sS][gG][fF]")) if path.is_dir() else [path]
    result, seen = Collection(), set()
    for file in files:
        try:
            data = _bytes_of(file)
        except OSError as error:
            result.skipped.append(f"{file}: {error.strerror}")
            continue
        for where, game in _games(data, str(file)):
            try:
                if isinstance(game, UserError):
                    raise game
                if size not in (None, game.size):
                    raise UserError(f"its board is {game.size}x{game.size}, not {size}x{size}")
                game.check()
            except UserError as error:
                result.skipped.append(f"{where}: {error}")
                continue
            if (key := (game.size, frozenset(game.setup), game.moves)) in seen:
                result.duplicates += 1
            else:
                seen.add(key)
                result.records.append(game)
                result.places.append(where)
    return result


def _bytes_of(path: Path) -> bytes:
    """No more of the file than shows that it is over the limit."""
    with user_path(path).open("rb") as file:
        return file.read(MAX_BYTES + 1)


def _games(data: bytes, name: str) -> Iterator[tuple[str, Record | UserError]]:
    number = 0
    try:
        if len(data) > MAX_BYTES:
            raise UserError(f"it is over the limit of {MAX_BYTES >> 20} MB")
        for number, game in enumerate(games_in(data), 1):
            yield f"{name}, game {number}", game
        if number == 0:
            raise UserError("it holds no SGF game")
    except UserError as error:
        yield name, error


def dumps(*records: Record) -> bytes:
    """The games as SGF FF[4] in UTF-8."""
    return b"".join(serialise(GameTree.from_record(record)) for record in records)


def write(path: str | Path, *records: Record) -> None:
    """Write the games to `path`, replacing any file there."""
    user_path(path).write_bytes(dumps(*records))
