"""Compiled rules for two-player board games, and the contract for writing another."""

from games.catalog import GameSettings, make
from games.compiler import kernel
from games.game import Game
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
    "kernel",
    "make",
    "symmetry",
]
