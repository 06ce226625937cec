"""Compiled rules for two-player board games, and the contract for writing another."""

from importlib import import_module
from types import ModuleType

from games.catalog import GameSettings, make
from games.check import check, perft
from games.compiler import kernel
from games.fingerprint import fingerprint
from games.game import Game
from games.loader import load
from games.position import IllegalMove, Position
from games.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS
from games.symmetry import Symmetry, all_symmetries, symmetry

__all__ = [
    "DRAW",
    "FIRST_WINS",
    "ONGOING",
    "SECOND_WINS",
    "Game",
    "GameSettings",
    "IllegalMove",
    "Position",
    "Symmetry",
    "all_symmetries",
    "check",
    "fingerprint",
    "kernel",
    "load",
    "make",
    "perft",
    "symmetry",
]


def __getattr__(name: str) -> ModuleType:
    """`games.sgf` loads on first use."""
    if name == "sgf":
        return import_module("games.sgf")
    raise AttributeError(f"module 'games' has no attribute {name!r}")
