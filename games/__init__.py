"""Compiled rules for board games and puzzles, and the contract for writing another."""

from importlib import import_module
from types import ModuleType

from games import drawing
from games.catalog import AUTO, GameSettings, make
from games.contract.checker import check
from games.contract.fingerprint import fingerprint
from games.contract.game import Game, IllegalMove, Position
from games.contract.loader import load
from games.contract.perft import perft
from games.contract.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS, SOLVED, UNSOLVED
from games.contract.symmetry import Symmetry, all_symmetries, symmetry
from games.errors import UserError
from games.jit.compiler import kernel
from games.plain.azg import from_azg
from games.plain.classes import from_class
from games.plain.openspiel import from_openspiel
from games.rng import CHANCE

__all__ = [
    "AUTO",
    "CHANCE",
    "DRAW",
    "FIRST_WINS",
    "ONGOING",
    "SECOND_WINS",
    "SOLVED",
    "UNSOLVED",
    "Game",
    "GameSettings",
    "IllegalMove",
    "Position",
    "Symmetry",
    "UserError",
    "all_symmetries",
    "check",
    "fingerprint",
    "from_azg",
    "from_class",
    "from_openspiel",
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
