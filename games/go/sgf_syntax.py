"""From the bytes of an SGF file to each game's nodes, as servers and editors really write them."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import charset_normalizer

from games.errors import UserError

MAX_NODES = 5_000  # on one game's main line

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

_VALUE = r"\[(?:[^\\\]]++|\\.)*+\]"
_VALUES = re.compile(_VALUE, re.DOTALL)
_TOKEN = re.compile(
    rf"\s*+(?:;([BW]\[[a-t]{{0,2}}\])(?=\s*+[;()])|([A-Za-z]\w{{0,30}}+)\s*+((?:{_VALUE}\s*+)++)|(.))",
    re.DOTALL,
)
_START = re.compile(r"\(\s*+(?:;|[A-Z]{1,2}\[)")
_ROOT = re.compile(r"\(\s*+;(?:\s*+[A-Z]{0,2}+\[[^\]]{0,200}+\]){0,30}?\s*+(?:GM|FF|SZ)\[\d+\]")

Properties = dict[str, list[str]]  # by name; the values are still bracketed and escaped
RawNode = Properties | str  # just "B[dd]", where that is all there is


class RawGame(NamedTuple):
    nodes: list[RawNode]  # in the file's order, so the main line comes first
    forks: dict[int, int]  # a node's parent, where that may not be the node before it
    main: int  # how many nodes the main line has


def decode(data: bytes) -> str:
    """In the encoding that CA names. Without one, in UTF-8, or else in the one that the library finds."""
    named = re.search(rb"CA\s*\[\s*([\w-]{1,30})\s*\]", data)
    with suppress(LookupError, UnicodeError):
        encoding = codecs.lookup(named[1].decode() if named else "utf-8").name
        return data.decode(SUPERSETS.get(encoding, encoding), "replace" if named else "strict")
    if (found := charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=100).best()) is None:
        raise UserError("it is not text")
    return str(found)


def raw_games(data: bytes) -> Iterator[RawGame | UserError]:
    """Each game in turn, or what is wrong with it. Text between the games is ignored."""
    text, at = decode(data).rstrip(), 0
    while start := _START.search(text, at):
        try:
            game, at = _game_at(text, start.start())
            yield game
        except UserError as error:
            yield error
            root = _ROOT.search(text, start.end())
            at = root.start() if root else len(text)


def _game_at(text: str, start: int) -> tuple[RawGame, int]:
    """The game tree that opens at `start`, and where it ends."""
    nodes: list[RawNode] = []
    node: Properties | None = None
    forks: dict[int, int] = {}
    opened: list[int] = []  # for each open bracket, the node that it follows
    main: int | None = None
    for token in _TOKEN.finditer(text, start):
        move, name, values, sign = token.groups()
        if name:
            if name in ("B", "W") and "(;" in values:
                break
            if node is None:  # some writers leave out the first semicolon
                nodes.append(node := {})
            # FF[1] to FF[3] allow lower-case letters, which mean nothing: SiZe is SZ.
            name = name if name.isupper() else re.sub("[a-z]", "", name) or name.upper()
            node.setdefault(name, []).extend(_VALUES.findall(values))
        elif move or sign == ";":
            node = None if move else {}
            nodes.append(move if node is None else node)
            if main is None and len(nodes) > MAX_NODES:
                raise UserError(f"it is over the limit of {MAX_NODES:,} moves")
        elif sign == "(":
            if (len(nodes) > 1 or main is not None) and _ROOT.match(text, token.end() - 1):
                break
            opened.append(forks.get(len(nodes), len(nodes) - 1))
            node = None
        elif sign == ")":
            main = len(nodes) if main is None else main
            forks[len(nodes)], node = opened.pop(), None
            if not opened:
                return RawGame(nodes, forks, main), token.end()
        else:
            rest = text[token.end() - 1 : token.end() + 20]
            if re.match(r"\w*(\[[^\]]*)?\s*(\(;|$)", rest):
                break
            raise UserError(f"cannot read {rest!r}, near move {(main or len(nodes)) - 1}")
    raise UserError("it is cut short")
