"""Rating each new checkpoint against older ones, and the gate."""

from dataclasses import dataclass, field

from azero.alphazero.settings import EvalSettings
from azero.arena.rating import Rating, expected_score, fit_ratings
from azero.runs.folder import RunFolder
from azero.runs.worker import ANCHOR, Matches

GATE = 0.55
STEPS_BACK = (1, 3)  # a longer link as well as the shortest, so that errors add up more slowly
LOPSIDED = 0.9  # past this expected score, games against the anchor tell little

Row = tuple[str, str, int, int, int]


@dataclass
class Ladder:
    """Plain data, stored with the run."""

    results: list[Row] = field(default_factory=list)
    places: dict[str, dict[str, float]] = field(default_factory=dict)  # each checkpoint's progress
    best: str | None = None  # the last to pass the gate

    def ratings(self) -> dict[str, Rating]:
        """Of the rated checkpoints, oldest first."""
        fitted = fit_ratings(self.results, ANCHOR)
        return {name: fitted[name] for name in self.places if name in fitted}

    def plan(
        self, name: str, folder: RunFolder, settings: EvalSettings, played: int, seed: int
    ) -> Matches | None:
        """The matches for checkpoint `name`, which `played` games of self-play have led up to."""
        ratings = self.ratings()
        older = [each for each in folder.checkpoint_names() if each < name and each in ratings]
        rivals = [older[-back] for back in STEPS_BACK if back <= len(older)]
        if not older or expected_score(ratings[older[-1]].elo) < LOPSIDED:
            rivals.append(ANCHOR)
        pairs = max(1, int(min(settings.games, settings.share * played) / len(rivals) / 2))
        games = dict.fromkeys(rivals, 2 * pairs)
        if settings.gate and self.best is not None:
            games[self.best] = settings.games

        def stored(player: str) -> bytes:
            return folder.checkpoint_path(player).read_bytes()

        opponents = [
            (rival, None if rival == ANCHOR else stored(rival), count) for rival, count in games.items()
        ]
        return Matches(name, stored(name), opponents, seed + int(name)) if settings.games else None

    def record(self, rows: list[Row]) -> bool:
        """Add match results. Returns whether they bring a new best."""
        self.results += rows
        for name, rival, wins, draws, losses in rows:
            if rival == self.best and wins + draws / 2 > GATE * (wins + draws + losses):
                self.best = name
                return True
        return False

    def table(self) -> str:
        """The Elo curve, as CSV."""
        lines = ["checkpoint,minutes,games,elo,margin"]
        for name, rating in self.ratings().items():
            place = self.places[name]
            lines.append(
                f"{name},{place['minutes']:.2f},{place['games']},{rating.elo:.0f},{rating.margin:.0f}"
            )
        return "\n".join(lines) + "\n"
