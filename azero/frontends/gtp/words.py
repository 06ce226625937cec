"""The kinds of argument that GTP commands take. Each reads one word, or raises ValueError or KeyError."""

import math
import re
from collections.abc import Callable
from typing import Any

from azero.frontends.gtp.protocol import Failure
from games.go.counting import PASS

COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}


def switch(word: str) -> bool:
    return bool(("false", "true").index(word.lower()))


def colour(word: str) -> int:
    return COLOURS[word.lower()]


def count(word: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", word):
        raise ValueError(word)
    return int(word)


def number(word: str) -> float:
    if not math.isfinite(float(word)):
        raise ValueError(word)
    return float(word)


def seconds(word: str) -> float:
    """The protocol says whole seconds, but some controllers send fractions, and overruns below zero."""
    return min(max(0.0, number(word)), 2.0**31)


def vertex(word: str) -> str:
    if not re.fullmatch("pass|[a-hj-z][1-9][0-9]?", word.lower()):
        raise ValueError(word)
    return PASS if word.lower() == PASS else word.upper()


def vertices(word: str) -> set[str]:
    return {vertex(each) for each in word.split(",") if each}


def parse(words: list[str], *kinds: Callable[[str], Any]) -> list[Any]:
    try:
        return [kind(word) for kind, word in zip(kinds, words, strict=True)]
    except (KeyError, ValueError):
        raise Failure("syntax error") from None
