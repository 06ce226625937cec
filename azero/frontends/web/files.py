"""Games in files: SGF for Go, and for any game a list of moves, with facts in lines that begin with #."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from azero.frontends.move_lists import MAX_LIST_BYTES, facts_in, play_moves
from azero.frontends.web.fields import Json
from azero.frontends.web.records import as_json, facts_of, is_go
from games import Game, Position, go
from games.errors import UserError
from games.go.game_tree import GameTree, Node
from games.go.sgf_reader import MAX_TREE_NODES, record_of, tree_of
from games.go.sgf_syntax import RawGame, decode, raw_games
from games.go.sgf_writer import serialise

MAX_GAMES = 50_000  # in one file
MAX_TRIED = 100  # games of a file, in the search for one that opens
SEATS = ("first", "second")


def read(data: bytes, name: str, number: int | None, offered: Sequence[Game]) -> Json:
    """The `record` in a file, which must be of one of the games `offered`; the first of them is preferred.

    Without a `number`, it is the first game that opens, and `games` lists a collection. Raises UserError.
    """
    if b"[" not in data or re.search(rb"\A\W{0,9}#\s*game\s*:", data):
        return {"record": _read_list(data, name, offered), "number": 1}
    found = list(islice(raw_games(data), MAX_GAMES + 1))
    if len(found) > MAX_GAMES:
        raise UserError(f"it is over the limit of {MAX_GAMES:,} games")
    if not found:
        raise UserError("it holds no SGF game")
    if number is not None:
        if not 1 <= number <= len(found):
            raise UserError(f"it has no game {number}")
        return {"record": _read_sgf(found[number - 1], offered), "number": number}
    faults = []
    for number, game in enumerate(found[:MAX_TRIED], 1):
        try:
            record = _read_sgf(game, offered)
        except UserError as error:
            faults.append(f"game {number}: {error}" if len(found) > 1 else str(error))
        else:
            titles = list(map(_title, found)) if len(found) > 1 else None
            return {"record": record, "number": number, "games": titles, "skipped": faults}
    raise UserError(faults[0])


def _sound(game: RawGame | UserError) -> RawGame:
    if isinstance(game, UserError):
        raise game
    return game


def _title(game: RawGame | UserError) -> str:
    try:
        record = record_of(_sound(game))
    except UserError as error:
        return f"unreadable: {error}"
    players = " – ".join(name or "?" for name in record.names) if any(record.names) else ""
    length = "1 move" if len(record.moves) == 1 else f"{len(record.moves)} moves"
    parts = (
        record.info.get("GN"),
        players,
        record.info.get("DT"),
        length,
        record.result,
    )
    return " · ".join(part[:60] for part in parts if part)


def _read_sgf(raw: RawGame | UserError, offered: Sequence[Game]) -> Json:
    tree = tree_of(_sound(raw))
    label = go.make(tree.facts.size).label
    if (game := next((each for each in offered if each.label == label), None)) is None:
        raise UserError(f"it is a game of {label}, which no network here plays")
    if tree.facts.rules is None:
        tree.facts = tree.facts.under(game.options.get("rules"))
    tree.facts.check()
    return as_json(tree, game)


def _read_list(data: bytes, name: str, offered: Sequence[Game]) -> Json:
    if len(data) > MAX_LIST_BYTES:
        raise UserError(f"the limit on a list of moves is {MAX_LIST_BYTES >> 20} MB")
    text = decode(data)
    facts = facts_in(text)
    known = dict(facts)
    main = _first_that_plays(_candidates(known.get("game"), name, offered), text)
    game = main.game
    first, second = (known.get(seat, "") for seat in SEATS)
    tree = GameTree(replace(facts_of(game), names=(first, second), result=known.get("result", "")))
    grow = _grower(tree)
    tree.tip = grow(main)
    for fact, moves in facts:
        if fact == "variation":
            grow(play_moves(game, moves))
    if len(tree.nodes) == 1:
        raise UserError("it holds no moves")
    return as_json(tree, game)


def _candidates(label: str | None, name: str, offered: Sequence[Game]) -> list[Game]:
    """The games that a list may be of: the one that it names, or else first those in the file's name."""
    if label is not None:
        if named := [game for game in offered if game.label.lower() == label.lower()]:
            return named[:1]
        raise UserError(f"it is a game of {label[:40]}, which no network here plays")
    words = re.findall(r"[^\W_]+", name.lower())
    named = [game for game in offered if game.label.lower() in words]
    usual = {game.name: game for game in reversed(offered)}  # not Go of every size
    return named or [game for game in offered if usual[game.name] is game]


def _first_that_plays(games: Sequence[Game], text: str) -> Position:
    complaints = []
    for game in games:
        try:
            return play_moves(game, text)
        except UserError as error:
            complaints.append(error)
    raise complaints[0]


def _grower(tree: GameTree) -> Callable[[Position], int]:
    """A function that adds a position's moves to `tree`, and returns the node that they lead to."""
    children: dict[tuple[int, str], int] = {}

    def grow(position: Position) -> int:
        node = 0
        for before, move in zip(position.line(), position.moves, strict=False):
            if (node, move) not in children:
                children[node, move] = tree.add(node, Node((before.to_play, move)))
            node = children[node, move]
        if len(tree.nodes) > MAX_TREE_NODES:
            raise UserError(f"it is over the limit of {MAX_TREE_NODES:,} moves, variations included")
        return node

    return grow


def write(tree: GameTree, game: Game) -> Json:
    """A file's `suffix` and `text`."""
    if is_go(game):
        return {"suffix": ".sgf", "text": serialise(tree).decode()}
    return {"suffix": ".txt", "text": "".join(f"{' '.join(line.split())}\n" for line in _list(tree, game))}


def _list(tree: GameTree, game: Game) -> Iterator[str]:
    def moves(last: int) -> list[str]:
        return [name for _, name in tree.record(last).moves]

    facts = {
        "game": game.label,
        **dict(zip(SEATS, tree.facts.names, strict=True)),
        "result": tree.facts.result,
    }
    yield from (f"# {name}: {value}" for name, value in facts.items() if value)
    yield from moves(tree.tip)
    for leaf in sorted(set(range(len(tree.nodes))).difference(tree.parents, [tree.tip])):
        yield f"# variation: {' '.join(moves(leaf))}"
