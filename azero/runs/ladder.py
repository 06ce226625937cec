"""Rating each new checkpoint against older ones and against players of known strength, and the gate."""

import json
import logging
import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from azero.alphazero.settings import EvalSettings
from azero.arena.rating import Rating, Row, expected_score, fit_ratings
from azero.runs.folder import RunFolder
from azero.runs.worker import ANCHOR, Matches, Opponent
from azero.runs.yardsticks import is_shipped_network, yardsticks
from games import Game

log = logging.getLogger(__name__)

RESULTS_FILE, CURVE_FILE = "ladder.json", "elo.csv"
SHARE = 0.06  # a checkpoint's matches have at most this share of the self-play games since the last one
GATE = 0.55
STEPS_BACK = (1, 3)  # a longer link as well as the shortest, so that errors add up more slowly
LOPSIDED = 0.9  # past this expected score, either way, games tell little

FIRST_GAMES = 100  # the curve is smooth in the logarithm of these and the games played


@dataclass
class Ladder:
    """Plain data, stored with the run."""

    results: list[Row] = field(default_factory=list)
    places: dict[str, dict[str, float]] = field(default_factory=dict)  # each checkpoint's progress
    best: str | None = None  # the last to pass the gate
    finals: list[str] = field(default_factory=list)  # each ended a budget, and is never thinned away
    known: dict[str, float] = field(default_factory=dict)  # the Elo of each yardstick that has been played

    @classmethod
    def of(cls, folder: RunFolder, state: dict[str, Any]) -> "Ladder":
        """The fuller of the two stored copies: that in the resume point `state`, and the file."""
        copies = [cls(**state.get("ladder", {}))]
        with suppress(FileNotFoundError, TypeError, ValueError):
            copies.append(cls(**json.loads((folder.path / RESULTS_FILE).read_bytes())))
        return max(copies, key=lambda ladder: len(ladder.results))

    def ratings(self) -> dict[str, Rating]:
        """Of the rated checkpoints, oldest first."""
        efforts = {at["games"] + at["steps"] / 1000: name for name, at in self.places.items() if at["steps"]}
        curve = {efforts[effort]: math.log(FIRST_GAMES + effort) for effort in sorted(efforts)}
        fitted = fit_ratings(self.results, ANCHOR, self.known, curve)
        return {name: fitted[name] for name in self.places if name in fitted}

    def plan(
        self, name: str, folder: RunFolder, game: Game, settings: EvalSettings, played: int, seed: int
    ) -> Matches:
        """The matches for checkpoint `name`, which `played` games of self-play have led up to."""
        ratings, known = self.ratings(), yardsticks(game)
        older = [each for each in folder.checkpoint_names() if each < name and each in ratings]
        guess = ratings[older[-1]].elo if older else math.inf if self.places[name].get("samples") else 0.0
        nearest = min(known, key=lambda each: abs(each.elo - min(guess, known[-1].elo)))
        shares = dict.fromkeys((older[-back] for back in STEPS_BACK if back <= len(older)), 1)
        if not older or expected_score(abs(nearest.elo - guess)) < LOPSIDED:
            shares = dict.fromkeys(older[-STEPS_BACK[-1] :][:1], 1) | {
                nearest.name: 3
            }  # its errors do not add up
        elif nearest.elo > guess:
            shares[nearest.name] = 1
        pairs = min(settings.games, SHARE * played) / sum(shares.values()) / 2
        games = {rival: 2 * max(1, round(share * pairs)) for rival, share in shares.items()}
        if settings.gate and self.best and self.best != name:
            games[self.best] = settings.games

        def opponent(rival: str, count: int) -> Opponent:
            if rival == nearest.name:
                return nearest.opponent(count)
            return Opponent(rival, folder.checkpoint_path(rival).read_bytes(), count)

        self.known |= {each.name: each.elo for each in (nearest, known[-1]) if each.name != ANCHOR}
        opponents = [opponent(rival, count) for rival, count in games.items()]
        return Matches(name, folder.checkpoint_path(name).read_bytes(), opponents, seed + int(name))

    def against_shipped(self, name: str) -> tuple[float, float] | None:
        """Checkpoint `name`'s score against the shipped network, and in how many distinct games."""
        rows = [row[2:] for row in self.results if row[0] == name and is_shipped_network(row[1])]
        if not rows:
            return None
        wins, draws, losses = np.sum(rows, 0).tolist()
        return (wins + draws / 2) / (wins + draws + losses), wins + draws + losses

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


def last_rival(game: Game, settings: EvalSettings, played: float) -> list[Opponent]:
    """The last opponent of a budget of `played` games: the game's shipped network, if it has one."""
    best, pairs = yardsticks(game)[-1], max(1, int(min(settings.games, SHARE * played / 2)))
    return [best.opponent(2 * pairs)] if is_shipped_network(best.name) else []


def spare_curve(folder: RunFolder) -> None:
    """Keep an Elo curve whose matches are lost, since it cannot be drawn again."""
    if (path := folder.path / CURVE_FILE).exists():
        kept = path.replace(path.with_stem(f"elo-up-to-{max(folder.checkpoint_names(), default=0)}"))
        log.warning("The results of earlier matches are lost, so their ratings are kept as %s.", kept)
