"""Go records in SGF: `read` or `parse` a file, `collect` many, and `write` or `dumps` a Record."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sgfmill import sgf

from games.errors import UserError
from games.go.record import SHAPES, Edit, Move, Record, result_of
from games.go.sgf_reader import games_in, points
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
    return b"".join(_tree(record).serialise() for record in records)


def write(path: str | Path, *records: Record) -> None:
    """Write the games to `path`, replacing any file there."""
    user_path(path).write_bytes(dumps(*records))


def _tree(record: Record) -> sgf.Sgf_game:
    size, game = record.size, sgf.Sgf_game(record.size)
    # sgfmill counts rows from the bottom.
    places = {name: (size - 1 - cell // size, cell % size) for cell, name in enumerate(points(size).values())}

    def play(parent: sgf.Tree_node, move: Move) -> sgf.Tree_node:
        node = parent.new_child()
        node.set_move("bw"[move[0]], None if move[1] == "pass" else places[move[1]])
        return node

    def set_stones(node: sgf.Tree_node, edits: tuple[Edit, ...]) -> None:
        node.set_setup_stones(
            *([places[name] for who, name in edits if who == each] for each in (0, 1, None))
        )

    def annotate(node: sgf.Tree_node, number: int) -> None:
        if record.comments.get(number):
            node.set("C", record.comments[number])
        marks = {places[name]: mark for name, mark in record.marks.get(number, {}).items() if name != "pass"}
        for shape, name in SHAPES.items():
            if marked := {place for place, mark in marks.items() if mark == shape}:
                node.set(name, marked)
        if labels := [(place, mark) for place, mark in marks.items() if mark not in SHAPES]:
            node.set("LB", labels)

    node = game.get_root()
    node.set("KM", record.komi)
    facts = {"PB": record.names[0], "PW": record.names[1], "RE": record.result, "HA": record.handicap}
    for name, value in (facts | dict(record.info)).items():
        if value:
            node.set(name, value)
    set_stones(node, record.setup)
    annotate(node, 0)
    for number, move in enumerate(record.moves, 1):
        branch, node = node, play(node, move)
        annotate(node, number)
        for other in record.variations.get(number, ()):
            branch = play(branch, other)
        if number in record.edits:  # SGF keeps moves and set-up in separate nodes
            node = node.new_child()
            set_stones(node, record.edits[number])
    if record.next_player is not None:
        (node.new_child() if record.moves else node).set("PL", "bw"[record.next_player])
    return game
