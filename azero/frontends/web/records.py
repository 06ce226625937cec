"""Games as the page holds them: JSON with `moves`, and for a game from an SGF file its `setup`."""

from functools import reduce
from itertools import islice
from typing import Any

from azero.frontends.move_lists import MAX_LIST_BYTES, play_moves, play_numbered
from games import Game, Position
from games.errors import UserError
from games.go import GoPosition
from games.go.record import Record
from games.go.sgf_reader import decode, games_in
from games.go.sgf_syntax import MAX_NODES

Json = dict[str, Any]
MAX_MOVES = MAX_NODES
NOTHING = type(None)


def take(body: Any, name: str, *kinds: type) -> Any:
    """A field of a request. Raises UserError unless it is of one of these kinds."""
    if not isinstance(body, dict) or type(body.get(name)) not in kinds:
        raise UserError(f"the request's {name!r} is missing or of the wrong kind")
    return body.get(name)


def take_texts(body: Json, name: str) -> list[str]:
    texts: list[str] = take(body, name, list, NOTHING) or []
    if len(texts) > MAX_MOVES + 1 or not all(isinstance(text, str) for text in texts):
        raise UserError(f"the request's {name!r} is not a short list of texts")
    return texts


def take_player(body: Any, name: str) -> int | None:
    player: int | None = take(body, name, int, NOTHING)
    if player not in (0, 1, None):
        raise UserError(f"the request's {name!r} is not a player")
    return player


def _stones(body: Json, name: str) -> tuple[Any, ...]:
    stones = take(body, name, list, NOTHING) or []
    return tuple((take_player(stone, "player"), take(stone, "point", str)) for stone in stones)


def _stones_json(stones: tuple[tuple[int | None, str], ...]) -> list[Json]:
    return [{"player": player, "point": point} for player, point in stones]


def line_of(game: Game, body: Json) -> list[Position]:
    """Every position of the request's game. Its `next` says who moves after them, where a record does."""
    moves = take(body, "moves", list)
    if len(moves) > max(MAX_MOVES, game.max_length):
        raise UserError(f"a game may have at most {MAX_MOVES:,} moves")
    names = [take(move, "move", str) for move in moves]
    if (setup := take(body, "setup", dict, NOTHING)) is None:
        return reduce(play_numbered, names, game.start()).line()
    if not isinstance(game.start(), GoPosition):
        raise UserError(f"SGF records are for Go, not {game.label}")
    mover = take_player(body, "next")
    line = Record(
        size=game.rows,
        komi=take(setup, "komi", int, float),
        setup=_stones(setup, "stones"),
        moves=tuple(
            (take_player(move, "player") or 0, name) for move, name in zip(moves, names, strict=True)
        ),
        edits={number: edits for number, move in enumerate(moves, 1) if (edits := _stones(move, "edits"))},
        next_player=take_player(setup, "first") if mover is None and not moves else mover,
        info={"RU": take(setup, "rules", str, NOTHING) or str(game.options.get("rules", ""))},
    ).positions()
    # A record may go on after two passes.
    return [*line[:-1], line[-1] if mover is None else line[-1].with_mover(mover)]


def read_upload(data: bytes, number: int, game: Game) -> tuple[str, Json]:
    """Game `number` of an SGF file, or a list of moves in `game`, with the label of the game that it is."""
    if b"[" not in data:
        if len(data) > MAX_LIST_BYTES:
            raise UserError(f"the limit on a list of moves is {MAX_LIST_BYTES >> 20} MB")
        line = play_moves(game, decode(data)).line()
        if len(line) < 2:
            raise UserError("the file holds no moves")
        moves = [{"move": name, "player": at.to_play} for at, name in zip(line, line[-1].moves, strict=False)]
        return game.label, {"games": 1, "moves": moves}
    found = games_in(data)
    record = next(islice(found, max(0, number - 1), None), None)
    if record is None or number < 1:
        raise UserError(f"the file has no game {number}")
    if isinstance(record, UserError):
        raise record
    first = record.positions()[0]
    return first.game.label, {
        "games": number + sum(1 for _ in found),
        "setup": {
            "komi": first.komi,
            "rules": record.rules,
            "stones": _stones_json(record.setup),
            "first": first.to_play,
        },
        "moves": [
            {
                "move": name,
                "player": player,
                "comment": record.comments.get(count),
                "edits": _stones_json(record.edits.get(count, ())),
            }
            for count, (player, name) in enumerate(record.moves, 1)
        ],
        "players": record.names,
        "comment": record.comments.get(0, ""),
        "result": record.result,
    }
