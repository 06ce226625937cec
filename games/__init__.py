"""Compiled rules for two-player board games, and the contract for writing another."""

from importlib import import_module
from types import ModuleType

from games import drawing
from games.catalog import GameSettings, make
from games.contract.checker import check
from games.contract.fingerprint import fingerprint
from games.contract.game import Game, IllegalMove, Position
from games.contract.loader import load
from games.contract.perft import perft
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

Position._repr_svg_ = drawing.svg  # type: ignore[attr-defined]  # a notebook draws the board


def __getattr__(name: str) -> ModuleType:
    """`games.sgf` loads on first use."""
    if name == "sgf":
        return import_module("games.sgf")
    raise AttributeError(f"module 'games' has no attribute {name!r}")
