"""What the nodes of an SGF file mean: each game's main line as a Record, or all of it as a GameTree."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from string import ascii_lowercase

from games.errors import UserError
from games.go.board import MAX_SIZE
from games.go.game import make
from games.go.game_tree import GameTree, Node, folded
from games.go.record import SHAPES, Record, handicap_points
from games.go.sgf_syntax import Properties, RawGame, RawNode, decode, raw_games

__all__ = ["decode", "games_in", "points", "record_of", "tree_of"]

MAX_TREE_NODES = 100_000
INFO = ("BR", "WR", "BT", "WT", "DT", "EV", "RO", "PC", "GN", "GC", "RU", "OT", "SO", "US", "AN", "CP")
IN_A_NODE = frozenset({"B", "W", "AB", "AW", "AE", "PL", "C", "LB", *SHAPES.values()})  # fields of a Node
REWRITTEN = frozenset({"GM", "FF", "CA", "AP", "SZ", "KM", "KO", "PB", "PW", "RE"})  # a writer states its own
MAX_KOMI = 150
# Fox writes komi in hundredths: of a stone under Chinese rules, of a point under Japanese.
FOX_KOMI = {275: 5.5, 325: 6.5, 350: 7.0, 375: 7.5, 550: 5.5, 650: 6.5, 700: 7.0, 750: 7.5}


def games_in(data: bytes) -> Iterator[Record | UserError]:
    """Each game's main line in turn, or what is wrong with it."""
    for game in raw_games(data):
        try:
            yield game if isinstance(game, UserError) else record_of(game)
        except UserError as error:
            yield error


def record_of(game: RawGame) -> Record:
    """The main line. Raises UserError."""
    main = game.nodes[: game.main]
    # Facts about the game belong in the root, but may stand in any node.
    root = {name: raw for node in reversed(main) if isinstance(node, dict) for name, raw in node.items()}
    if _text(root, "GM") not in ("", "1"):
        raise UserError(f"GM[{_text(root, 'GM')[:20]}] is not Go")
    size, handicap = _size(root), _text(root, "HA")
    fields = folded(_line(main, size))
    stones = int(handicap) if re.fullmatch(r"\d{1,3}", handicap) else 0
    if stones >= 2 and not fields["moves"] and fields["next_player"] is None:
        fields["next_player"] = 1
    if not fields["setup"] and fields["moves"] and fields["moves"][0][0] == 1:  # HA alone implies its stones
        fields["setup"] = tuple((0, name) for name in handicap_points(size, stones))
    return Record(
        size=size,
        komi=_komi(root, size),
        handicap=stones,
        result=_text(root, "RE"),
        names=(_text(root, "PB"), _text(root, "PW")),
        info={name: text for name in INFO if (text := _text(root, name))},
        **fields,
    )


def tree_of(game: RawGame) -> GameTree:
    """Every variation and property. Raises UserError only where `record_of` would, or over the limit."""
    if len(game.nodes) > MAX_TREE_NODES:
        raise UserError(f"it is over the limit of {MAX_TREE_NODES:,} moves, variations included")
    record = record_of(game)
    tree = GameTree(record)
    places: dict[int, int] = {}  # of each raw node in the tree
    for index, raw in enumerate(game.nodes):
        if raw == {} and index == game.main - 1:  # it only marks the main line's end
            places[index] = tree.tip
            continue
        parts = _with_the_rest(raw, record.size, REWRITTEN if index < game.main else ())
        if index == 0 and not parts[0].move:
            tree.nodes[0] = parts.pop(0)
        last = places.get(game.forks.get(index, index - 1), 0)
        for part in parts:
            last = tree.add(last, part)
        places[index] = last
        if index < game.main:
            tree.tip = last
    root = tree.nodes[0]
    if record.setup and not tree.record(tree.tip).setup:
        root = replace(root, edits=record.setup)
    if not record.moves and not tree.tip:
        root = replace(root, turn=record.next_player)
    tree.nodes[0] = root
    return tree


def _with_the_rest(raw: RawNode, size: int, dropped: Collection[str]) -> list[Node]:
    """`_parts`, with the properties that they do not hold. A node that makes no sense is kept whole."""
    try:
        parts, understood = _parts(raw, size), IN_A_NODE
    except UserError:
        parts, understood = [Node()], frozenset()
        raw = {raw[0]: [raw[1:]]} if isinstance(raw, str) else raw
    if isinstance(raw, str):
        return parts
    kept = {
        name: [value[1:-1] for value in values]
        for name, values in raw.items()
        if name not in understood and name not in dropped and re.fullmatch("[A-Z]+", name)
    }
    if parts[0].move and not kept.keys().isdisjoint({"HA", *INFO}):  # facts go before the move, as in a root
        parts.insert(0, Node())
    return [replace(parts[0], kept=kept), *parts[1:]]


def _line(nodes: list[RawNode], size: int) -> list[Node]:
    line: list[Node] = []
    try:
        for raw in nodes:
            line += _parts(raw, size)
    except _BadMove as error:
        raise UserError(f"move {1 + sum(bool(node.move) for node in line)}: {error}") from None
    return line


class _BadMove(UserError):
    """Its message lacks the move's number."""


def _parts(raw: RawNode, size: int) -> list[Node]:
    """One Node, or several where a node mixes set-up and moves. Raises UserError."""
    if isinstance(raw, str):
        return [_plain_move(raw, size)]
    owners = (("AE", None), ("AB", 0), ("AW", 1))
    stones = {point: who for name, who in owners if name in raw for point in _point_list(raw, name, size)}
    turn = {"B": 0, "1": 0, "W": 1, "2": 1}.get(_text(raw, "PL").upper()[:1])
    parts = [_spelled_move(raw, name, size) for name in raw if name in ("B", "W")]
    if stones or turn is not None or not parts:
        parts.insert(0, Node(edits=tuple((who, point) for point, who in stones.items()), turn=turn))
    comment = "\n".join(line.rstrip() for text in _values(raw, "C") for line in text.split("\n"))
    return [*parts[:-1], replace(parts[-1], comment=comment, marks=_marks(raw, size))]


def _plain_move(text: str, size: int) -> Node:
    if (node := _plain_moves(size).get(text)) is None:
        raise _BadMove(f"{text[:20]!r} is not on a {size}x{size} board")
    return node


def _spelled_move(node: Properties, colour: str, size: int) -> Node:
    value, *others = _values(node, colour)
    if others:
        raise _BadMove("one node holds several moves")
    code = _codes(size).get(value.upper(), value.lower().replace("pass", ""))  # people type B[E5]
    return _plain_move(f"{colour}[{code}]", size)


def _values(node: Properties, name: str) -> list[str]:
    values = (re.sub(r"\r\n?|\n\r", "\n", value[1:-1]) for value in node.get(name, ()))
    return [re.sub(r"\\(?:\n|(.))", r"\1", value).strip() for value in values]


def _text(node: Properties, name: str) -> str:
    return " ".join(_values(node, name)[0].split()) if name in node else ""


@cache
def points(size: int) -> dict[str, str]:
    """Move names by SGF coordinate. Both spellings of a pass come last."""
    letters = ascii_lowercase[:size]
    codes = [col + row for row in letters for col in letters]
    return dict(zip([*codes, ""], make(size).names, strict=True)) | {"tt": "pass"}


@cache
def _plain_moves(size: int) -> dict[str, Node]:
    """Every move by its SGF text. All records share these, which keeps a large import small."""
    return {
        f"{colour}[{code}]": Node((player, name))
        for player, colour in enumerate("BW")
        for code, name in points(size).items()
    }


@cache
def _codes(size: int) -> dict[str, str]:
    return {name: code for code, name in points(size).items()}


def _point_list(node: Properties, name: str, size: int) -> list[str]:
    """The points of a list in which `aa:cc` is a rectangle."""
    names, found = points(size), []
    for value in dict.fromkeys(each.strip() for text in _values(node, name) for each in text.split(",")):
        first, _, last = value.lower().partition(":")
        if names.get(first) == "pass":
            continue
        if first not in names or names.get(last or first, "pass") == "pass":
            raise UserError(f"{name}[{value[:20]}] is not on a {size}x{size} board")
        cols, rows = (sorted(map(ord, pair)) for pair in zip(first, last or first, strict=True))
        for row in range(rows[0], rows[1] + 1):
            found += [names[chr(col) + chr(row)] for col in range(cols[0], cols[1] + 1)]
    return found


def _size(root: Properties) -> int:
    text = _text(root, "SZ") or "19"
    match = re.fullmatch(r"(\d{1,2})(?:\s*[:x]\s*\1)?", text)
    if not match or not 3 <= int(match[1]) <= MAX_SIZE:
        raise UserError(f"SZ[{text[:20]}] is not a square board from 3x3 to {MAX_SIZE}x{MAX_SIZE}")
    return int(match[1])


def _komi(root: Properties, size: int) -> float:
    text = unicodedata.normalize("NFKC", _text(root, "KM") or _text(root, "KO"))[:40]
    if prose := re.search(r"(\d+)目(半)?", text):  # the Nihon Ki-in writes KO[黒6目半]
        text = prose[1] + (".5" if prose[2] else "")
    elif not (_text(root, "KM") or re.search(r"\d", text)):
        return 0.0
    komi = float(text.replace(",", ".")) if re.fullmatch(r"[-+]?(\d+[.,]?|[.,]\d)\d*", text) else float("inf")
    if komi in FOX_KOMI:
        komi = FOX_KOMI[int(komi)]
    elif komi % 0.5 == 0.25:  # Chinese records count stones, of two points each
        komi *= 2
    if abs(komi) > min(size * size, MAX_KOMI) or komi % 0.5:
        raise UserError(f"KM[{text[:20]}] is no possible komi on a {size}x{size} board")
    return komi


def _marks(node: Properties, size: int) -> tuple[tuple[str, str], ...]:
    """A mark that is off the board is dropped, since the game does not depend on it."""
    marks: list[tuple[str, str]] = []
    for shape, name in SHAPES.items():
        if name in node:
            with suppress(UserError):
                marks += [(point, shape) for point in _point_list(node, name, size)]
    for value in _values(node, "LB"):
        code, _, label = value.partition(":")
        if points(size).get(code, "pass") != "pass":
            marks.append((points(size)[code], label))
    return tuple(marks)
