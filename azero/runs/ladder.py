"""Rating each new checkpoint against older ones, and the gate."""

import json
import logging
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from azero.alphazero.settings import EvalSettings
from azero.arena.rating import Rating, Row, expected_score, fit_ratings
from azero.network import checkpoint as checkpoints
from azero.runs.folder import RunFolder
from azero.runs.worker import ANCHOR, Matches
from games import Game

log = logging.getLogger(__name__)

RESULTS_FILE, CURVE_FILE = "ladder.json", "elo.csv"
SHARE = 0.06  # a checkpoint's matches have at most this share of the self-play games since the last one
GATE = 0.55
SHIPPED = "shipped "  # begins that opponent's name
STEPS_BACK = (1, 3)  # a longer link as well as the shortest, so that errors add up more slowly
LOPSIDED = 0.9  # past this expected score, games against the anchor tell little


@dataclass
class Ladder:
    """Plain data, stored with the run."""

    results: list[Row] = field(default_factory=list)
    places: dict[str, dict[str, float]] = field(default_factory=dict)  # each checkpoint's progress
    best: str | None = None  # the last to pass the gate
    finals: list[str] = field(default_factory=list)  # each ended a budget, and is never thinned away

    @classmethod
    def of(cls, folder: RunFolder, state: dict[str, Any]) -> "Ladder":
        """The fuller of the two stored copies: that in the resume point `state`, and the file."""
        copies = [cls(**state.get("ladder", {}))]
        with suppress(FileNotFoundError, TypeError, ValueError):
            copies.append(cls(**json.loads((folder.path / RESULTS_FILE).read_bytes())))
        return max(copies, key=lambda ladder: len(ladder.results))

    def ratings(self) -> dict[str, Rating]:
        """Of the rated checkpoints, oldest first."""
        fitted = fit_ratings(self.results, ANCHOR)
        return {name: fitted[name] for name in self.places if name in fitted}

    def plan(self, name: str, folder: RunFolder, settings: EvalSettings, played: int, seed: int) -> Matches:
        """The matches for checkpoint `name`, which `played` games of self-play have led up to."""
        ratings = self.ratings()
        older = [each for each in folder.checkpoint_names() if each < name and each in ratings]
        rivals = [older[-back] for back in STEPS_BACK if back <= len(older)]
        if not older or expected_score(ratings[older[-1]].elo) < LOPSIDED:
            rivals.append(ANCHOR)
        pairs = max(1, int(min(settings.games, SHARE * played) / len(rivals) / 2))
        games = dict.fromkeys(rivals, 2 * pairs)
        if settings.gate and self.best and self.best != name:
            games[self.best] = settings.games

        def stored(player: str) -> bytes:
            return folder.checkpoint_path(player).read_bytes()

        opponents = [
            (rival, None if rival == ANCHOR else stored(rival), count) for rival, count in games.items()
        ]
        return Matches(name, stored(name), opponents, seed + int(name))

    def against_shipped(self, name: str) -> tuple[float, float] | None:
        """Checkpoint `name`'s score against the shipped network, and in how many distinct games."""
        for first, second, wins, draws, losses in self.results:
            if first == name and second.startswith(SHIPPED):
                return (wins + draws / 2) / (wins + draws + losses), wins + draws + losses
        return None

    def record(self, rows: list[Row]) -> bool:
        """Add match results. Returns whether they bring a new best."""
        self.results += rows
        for name, rival, wins, draws, losses in rows:
            if rival == self.best and wins + draws / 2 > GATE * (wins + draws + losses):
                self.best = name
                return True
        return False

    def curve(self) -> list[tuple[str, float, int, float, float]]:
        """Each rated checkpoint, with its minutes, its games, its Elo and the margin of that."""
        rated = ((name, self.places[name], rating) for name, rating in self.ratings().items())
        return [
            (name, at["minutes"], int(at["games"]), rating.elo, rating.margin) for name, at, rating in rated
        ]

    def write(self, folder: RunFolder) -> dict[str, Rating]:
        """Store the results and the Elo curve, once there are any. Returns the ratings."""
        if self.results:
            rows = ("{},{:.2f},{},{:.0f},{:.0f}\n".format(*row) for row in self.curve())
            folder.write_text(RESULTS_FILE, json.dumps(vars(self)))
            folder.write_text(CURVE_FILE, "checkpoint,minutes,games,elo,margin\n" + "".join(rows))
        return self.ratings()


def shipped_rival(game: Game, settings: EvalSettings, played: int) -> list[tuple[str, bytes | None, int]]:
    """The last opponent of a budget of `played` games: the game's shipped network, if it has one."""
    if (path := checkpoints.shipped().get(game.label)) is None:
        return []
    data, pairs = path.read_bytes(), max(1, int(min(settings.games, SHARE * played / 2)))
    return [(f"{SHIPPED}{zlib.crc32(data):08x}", data, 2 * pairs)]  # a later release may ship another


def spare_curve(folder: RunFolder) -> None:
    """Keep an Elo curve whose matches are lost, since it cannot be drawn again."""
    if (path := folder.path / CURVE_FILE).exists():
        kept = path.replace(path.with_stem(f"elo-up-to-{max(folder.checkpoint_names(), default=0)}"))
        log.warning("The results of earlier matches are lost, so their ratings are kept as %s.", kept)
