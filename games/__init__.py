"""Compiled rules for two-player board games, and the contract for writing another."""

from importlib import import_module
from types import ModuleType

from games.catalog import GameSettings, make
from games.contract.checker import check, perft
from games.contract.fingerprint import fingerprint
from games.contract.game import Game
from games.contract.loader import load
from games.contract.position import IllegalMove, Position
from games.contract.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS
from games.contract.symmetry import Symmetry, all_symmetries, symmetry
from games.errors import UserError
from games.jit.compiler import kernel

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
    "UserError",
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
