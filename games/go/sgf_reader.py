"""From the bytes of an SGF file to the main line of each game, as servers and editors really write them."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from string import ascii_lowercase
from typing import Any

import charset_normalizer

from games.errors import UserError
from games.go.board import MAX_SIZE
from games.go.game import make
from games.go.record import SHAPES, Edit, Move, Record, handicap_points

MAX_NODES = 5_000  # on one game's main line
INFO = ("BR", "WR", "BT", "WT", "DT", "EV", "RO", "PC", "GN", "GC", "RU", "OT", "SO", "US", "AN", "CP")

ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "cp932", "cp949", "cp950"]  # that Go files come in
# Writers that name one of these use its superset.
SUPERSETS = {
    "utf-8": "utf-8-sig",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
}
MAX_KOMI = 150
# Fox writes komi in hundredths: of a stone under Chinese rules, of a point under Japanese.
FOX_KOMI = {275: 5.5, 325: 6.5, 350: 7.0, 375: 7.5, 550: 5.5, 650: 6.5, 700: 7.0, 750: 7.5}

_VALUE = r"\[(?:[^\\\]]++|\\.)*+\]"
_VALUES = re.compile(_VALUE, re.DOTALL)
_TOKEN = re.compile(
    rf"\s*+(?:;([BW]\[[a-t]{{0,2}}\])(?=\s*+[;()])|([A-Za-z]\w{{0,30}}+)\s*+((?:{_VALUE}\s*+)++)|(.))",
    re.DOTALL,
)
_START = re.compile(r"\(\s*+(?:;|[A-Z]{1,2}\[)")
_ROOT = re.compile(r"\(\s*+;(?:\s*+[A-Z]{0,2}+\[[^\]]{0,200}+\]){0,30}?\s*+(?:GM|FF|SZ)\[\d+\]")

Properties = dict[str, list[str]]  # by name; the values are still bracketed and escaped
Node = Properties | str  # just "B[dd]", where that is all there is


def decode(data: bytes) -> str:
    """In the encoding that CA names. Without one, in UTF-8, or else in the one that the library finds."""
    named = re.search(rb"CA\s*\[\s*([\w-]{1,30})\s*\]", data)
    with suppress(LookupError, UnicodeError):
        encoding = codecs.lookup(named[1].decode() if named else "utf-8").name
        return data.decode(SUPERSETS.get(encoding, encoding), "replace" if named else "strict")
    if (found := charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=100).best()) is None:
        raise UserError("it is not text")
    return str(found)


def games_in(data: bytes) -> Iterator[Record | UserError]:
    """Each game in turn, or what is wrong with it. Text between the games is ignored."""
    text, at = decode(data).rstrip(), 0
    while start := _START.search(text, at):
        try:
            nodes, at = _main_line(text, start.start())
        except UserError as error:
            yield error
            root = _ROOT.search(text, start.end())
            at = root.start() if root else len(text)
            continue
        try:
            yield _record(nodes)
        except UserError as error:
            yield error


def _main_line(text: str, start: int) -> tuple[list[Node], int]:
    """The main line of the game tree that opens at `start`, and where that tree ends."""
    nodes: list[Node] = []
    node: Properties | None = None
    depth, main = 0, True
    for token in _TOKEN.finditer(text, start):
        move, name, values, sign = token.groups()
        if name:
            if name in ("B", "W") and "(;" in values:
                break
            if main:
                if node is None:  # some writers leave out the first semicolon
                    nodes.append(node := {})
                # FF[1] to FF[3] allow lower-case letters, which mean nothing: SiZe is SZ.
                name = name if name.isupper() else re.sub("[a-z]", "", name) or name.upper()
                node.setdefault(name, []).extend(_VALUES.findall(values))
        elif move or sign == ";":
            node = None if move else {}
            if main:
                nodes.append(move if node is None else node)
                if len(nodes) > MAX_NODES:
                    raise UserError(f"it is over the limit of {MAX_NODES:,} moves")
        elif sign == "(":
            if (len(nodes) > 1 or not main) and _ROOT.match(text, token.end() - 1):
                break
            depth, node = depth + 1, None
        elif sign == ")":
            depth, main = depth - 1, False
            if depth == 0:
                return nodes, token.end()
        else:
            rest = text[token.end() - 1 : token.end() + 20]
            if re.match(r"\w*(\[[^\]]*)?\s*(\(;|$)", rest):
                break
            raise UserError(f"cannot read {rest!r}, near move {len(nodes) - 1}")
    raise UserError("it is cut short")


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
def _moves(size: int) -> dict[str, Move]:
    """Every move by its SGF text. All records share these tuples, which keeps a large import small."""
    return {
        f"{c}[{code}]": (player, name) for player, c in enumerate("BW") for code, name in points(size).items()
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


def _marks(node: Properties, size: int) -> dict[str, str]:
    """A mark that is off the board is dropped, since the game does not depend on it."""
    marks: dict[str, str] = {}
    for shape, name in SHAPES.items():
        try:
            marks |= dict.fromkeys(_point_list(node, name, size), shape) if name in node else {}
        except UserError:
            continue
    for value in _values(node, "LB"):
        code, _, label = value.partition(":")
        if points(size).get(code, "pass") != "pass":
            marks[points(size)[code]] = label
    return marks


def _record(nodes: list[Node]) -> Record:
    # Facts about the game belong in the root, but may stand in any node.
    root = {name: raw for node in reversed(nodes) if isinstance(node, dict) for name, raw in node.items()}
    if _text(root, "GM") not in ("", "1"):
        raise UserError(f"GM[{_text(root, 'GM')[:20]}] is not Go")
    size, handicap = _size(root), _text(root, "HA")
    fields = _play_through(nodes, size)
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


def _play_through(nodes: list[Node], size: int) -> dict[str, Any]:
    """The fields of a Record that come from the nodes in order."""
    known, codes = _moves(size), _codes(size)
    moves: list[Move] = []
    placed: dict[int, dict[str, int | None]] = {}
    comments: dict[int, str] = {}
    marks: dict[int, dict[str, str]] = {}
    turns: dict[int, int | None] = {}

    def add(move: str) -> None:
        if move not in known:
            raise UserError(f"move {len(moves) + 1}: {move[:20]!r} is not on a {size}x{size} board")
        moves.append(known[move])

    for node in nodes:
        if isinstance(node, str):
            add(node)
            continue
        for name, owner in (("AE", None), ("AB", 0), ("AW", 1)):
            if name in node:
                placed.setdefault(len(moves), {}).update(dict.fromkeys(_point_list(node, name, size), owner))
        if "PL" in node:
            turns[len(moves)] = {"B": 0, "1": 0, "W": 1, "2": 1}.get(_text(node, "PL").upper()[:1])
        for name in node:
            if name in ("B", "W"):
                value, *others = _values(node, name)
                if others:
                    raise UserError(f"move {len(moves) + 1}: one node holds several moves")
                code = codes.get(value.upper(), value.lower().replace("pass", ""))  # people type B[E5]
                add(f"{name}[{code}]")
        if comment := "\n".join(line.rstrip() for text in _values(node, "C") for line in text.split("\n")):
            comments[len(moves)] = f"{comments.get(len(moves), '')}\n{comment}".strip()
        if found := _marks(node, size):
            marks[len(moves)] = found
    edits: dict[int, tuple[Edit, ...]] = {
        number: tuple((stones[name], name) for name in sorted(stones)) for number, stones in placed.items()
    }
    return {
        "setup": tuple(stone for stone in edits.pop(0, ()) if stone[0] is not None),
        "moves": tuple(moves),
        "edits": edits,
        "comments": comments,
        "marks": marks,
        "next_player": turns.get(len(moves)),
    }
