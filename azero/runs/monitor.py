"""What people see of a self-play run: its progress, its curves, its sample games and its pictures."""

import logging
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from functools import reduce

from azero.alphazero.episodes import Episodes, concatenate
from azero.arena.agent import Agent
from azero.arena.rating import Rating
from azero.network.checkpoint import Checkpoint
from azero.runs import health
from azero.runs.metrics import Metrics
from azero.runs.pool import Pool
from azero.runs.state import Counters
from azero.runs.training import Training
from games import Position

log = logging.getLogger(__name__)

RECENT_GAMES = 400
RESTING = 0.2  # workers that rest for more of their time are waiting for the trainer
MEMORY = 0.8  # how much of those times is kept at each look
RATES = ("games", "positions", "samples", "simulations", "evaluations")


class Monitor:
    def __init__(self, state: Training, pool: Pool) -> None:
        self._state, self._pool = state, pool
        self._recent: deque[Episodes] = deque()
        self._logged, self._said = replace(state.counters), set[str]()
        self.ratings: dict[str, Rating] = {}
        self.back_end = ""
        self.seconds = {"learner": 0.0, "intake": 0.0}  # the trainer's, lately
        self._shares = dict.fromkeys(("search", "inference", "rest"), 0.0)  # of the workers' time, likewise

    def limit(self) -> str:
        """What holds the run back now: search, inference, learner or intake."""
        if self._shares["rest"] > RESTING * sum(self._shares.values()):
            return max(self.seconds, key=self.seconds.__getitem__)
        return max(("search", "inference"), key=self._shares.__getitem__)

    def _note_time(self, now: Counters, then: Counters) -> None:
        playing, asking = (
            now.worker_seconds - then.worker_seconds,
            now.inference_seconds - then.inference_seconds,
        )
        rest = (
            len(self._pool) * (now.seconds - then.seconds) - playing - now.match_seconds + then.match_seconds
        )
        for name, seconds in (("search", playing - asking), ("inference", asking), ("rest", rest)):
            self._shares[name] = MEMORY * self._shares[name] + seconds
        self.seconds = {name: MEMORY * seconds for name, seconds in self.seconds.items()}

    def note_games(self, episodes: Episodes) -> None:
        self._recent.append(episodes)
        while sum(part.games for part in self._recent) - self._recent[0].games >= RECENT_GAMES:
            self._recent.popleft()

    def facts(self, progress: float, figures: Mapping[str, float]) -> dict[str, str]:
        counters, rating = self._state.counters, next(reversed(self.ratings.values()), None)
        ladder = self._state.ladder
        left = timedelta(seconds=round(counters.seconds * (1 - progress) / progress)) if progress else "-"
        losses = (f"{name[5:]} {value:.3f}" for name, value in figures.items() if name.startswith("loss/"))
        return {
            "time left": str(left),
            "games": f"{counters.games:,}",
            "simulations/s": f"{figures.get('per_second/simulations', 0):,.0f}",
            "steps": f"{counters.steps:,}",
            "loss": ", ".join(losses) or "-",
            ladder.MEASURE: "-" if rating is None else ladder.figure(rating),
            "workers": f"{len(self._pool)}, {self.back_end}",
            "limited by": self.limit(),
        }

    def figures(self) -> dict[str, float]:
        """Of the work since the last call."""
        now, then, replay = self._state.counters, self._logged, self._state.replay
        figures, self._logged = self._state.learner.take_figures(), replace(now)
        if (seconds := now.seconds - then.seconds) > 0:
            self._note_time(now, then)
            figures |= {
                f"per_second/{name}": (getattr(now, name) - getattr(then, name)) / seconds for name in RATES
            }
        if self._recent and len(replay):
            figures |= health.game_figures(concatenate(self._recent)) | {
                "replay/positions": len(replay),
                "replay/age_in_games": replay.mean_age(),
                "replay/reuse": now.samples / max(1, now.positions - now.unused),
                "progress/minutes": now.seconds / 60,
                "progress/games": now.games,
                "workers/count": len(self._pool),
                "workers/dropped_games": now.dropped,
                "workers/network_share": now.inference_seconds / now.worker_seconds,
                "workers/match_share": now.match_seconds / (now.worker_seconds + now.match_seconds),
            }
        return figures

    def look_at(self, name: str, checkpoint: Checkpoint, metrics: Metrics) -> None:
        """Write some games and pictures from the time of a checkpoint, and say what looks wrong."""
        if not self._recent:
            return
        state = self._state
        game, recent = state.on_one_board(concatenate(self._recent))
        state.folder.write_text(f"games/{name}.txt", health.sample_games(game, recent))
        for kind, advice in health.diagnose(game, recent, list(self.ratings.values())).items():
            if kind not in self._said:
                self._said.add(kind)
                log.warning(advice)
        line = reduce(Position._after, recent.actions[: recent.lengths[0]].tolist(), game.start()).line()
        turns = [each for each in line[:-1] if not (each.over or each.awaits_roll)]
        agent = Agent(checkpoint, game, network_source=state.sources.network, inference="float")
        for title, position in (("opening", turns[0]), ("middle_game", turns[len(turns) // 2])):
            metrics.pictures(title, position, agent.evaluate([position])[0], state.counters.steps)
