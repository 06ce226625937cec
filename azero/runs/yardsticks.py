"""Players whose Elo is known: the anchor, and a game's shipped network at its cheaper levels.

A rating that rests on them does not add up the errors of a long chain of matches. benchmarks/levels.py
measures them, and writes RATINGS_FILE.
"""

import json
import re
import zlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from azero.arena.levels import LEVELS, Level
from azero.network import checkpoint as checkpoints
from azero.runs.worker import ANCHOR, MATCH_LEVEL, Opponent
from games import Game

RATINGS_FILE = "ratings.json"  # by game: the shipped network's name and digest, and the Elo of its levels
CHEAP_LEVELS = LEVELS[: LEVELS.index(MATCH_LEVEL) + 1]


class Yardstick(NamedTuple):
    name: str
    elo: float
    checkpoint: bytes | None = None
    level: Level = MATCH_LEVEL

    def opponent(self, games: int) -> Opponent:
        return Opponent(self.name, self.checkpoint, games, self.level)


def digest(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"


@cache
def yardsticks(game: Game) -> list[Yardstick]:
    """From the anchor up. Their names hold a digest, since a later release may ship another network."""
    found = [Yardstick(ANCHOR, 0.0)]
    entry = json.loads((files("azero.pretrained") / RATINGS_FILE).read_bytes()).get(game.label)
    if entry is not None and game.source is None:
        data = checkpoints.shipped()[entry["network"]].read_bytes()
        for number, (level, elo) in enumerate(zip(CHEAP_LEVELS, entry["elo"], strict=True), 1):
            name = f"shipped {digest(data)}" + f" at level {number}" * (level != MATCH_LEVEL)
            found.append(Yardstick(name, elo, data, level))
    return found


def is_shipped_network(name: str) -> bool:
    """Whether the yardstick is that network, searching as a run's checkpoints do."""
    return bool(re.fullmatch("shipped [0-9a-f]+", name))
