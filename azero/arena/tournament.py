"""Many matches on every core. Threads suffice, since kernels, inference and engines run without the GIL."""

import itertools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from azero.arena.gtp import GtpEngine
from azero.arena.match import GameRecord, MatchResult, PlayerFailure, Start, paired_starts, play_games
from azero.arena.rating import Rating, SequentialTest, fit_ratings
from azero.search.player import Player
from games import Game

LARGEST_BATCH, LARGEST_TESTED_BATCH = 32, 8  # games that one thread plays side by side
KEPT_PLAYERS = 8  # loaded networks that one thread holds on to


@dataclass(frozen=True, eq=False)
class Entrant:
    """A player as a recipe, since each thread needs its own."""

    name: str
    make: Callable[[int], Player]  # from a seed
    spec: str = ""  # how the command line names it
    batches: bool = False  # it is quicker in many games at once, and slow to make: a network
    outside: bool = False  # it is another process, which plays one game at a time


class _Job(NamedTuple):
    pair: tuple[Entrant, Entrant]
    starts: list[Start]
    seed: int


class Tournament:
    """Plays matches of `games` games on `workers` threads, and gathers the results.

    A player that fails is named in `failures` and plays no more. Finished games are kept, whatever happens.
    `on_game(first, second, record)` is called after each, by one thread at a time.
    """

    def __init__(
        self,
        game: Game,
        games: int,
        seed: int,
        workers: int,
        opening: int | None = None,
        test: SequentialTest | None = None,
        on_game: Callable[[str, str, GameRecord], None] = lambda first, second, record: None,
    ) -> None:
        self.game, self.games, self.workers, self.opening = game, games, workers, opening
        self.test, self.on_game = test, on_game
        self.failures: dict[str, str] = {}  # by player
        self.verdicts: dict[tuple[str, str], str] = {}  # of the sequential test, by match
        self._records: dict[tuple[str, str], list[GameRecord]] = {}
        self._seeds = np.random.default_rng(seed)
        self._lock, self._halt = threading.Lock(), threading.Event()
        self._errors: list[BaseException] = []
        self._kept: list[dict[Entrant, Player]] = [{} for _ in range(workers)]

    def results(self) -> list[MatchResult]:
        """Each match that has a finished game."""
        with self._lock:
            return [self._result(names) for names, records in self._records.items() if records]

    def _result(self, names: tuple[str, str]) -> MatchResult:
        return MatchResult(*names, tuple(sorted(self._records[names], key=lambda record: record.number)))

    def ratings(self, anchor: str) -> dict[str, Rating]:
        return fit_ratings([result.row for result in self.results()], anchor)

    def play(self, pairs: Sequence[tuple[Entrant, Entrant]]) -> None:
        """Play one match for each pair. No pair may have met before."""
        self._records |= {(first.name, second.name): [] for first, second in pairs}
        jobs = (job for pair in pairs for job in self._jobs(pair, len(pairs)))
        finished = [threading.Event() for _ in self._kept]
        try:
            for kept, done in zip(self._kept, finished, strict=True):
                threading.Thread(target=self._work, args=(jobs, kept, done), daemon=True).start()
            for done in finished:
                while not done.wait(0.2):  # an endless wait would hide Ctrl-C on Windows
                    pass
        except KeyboardInterrupt:
            self._stop()
            for done in finished:
                done.wait(3 / len(finished))
            raise
        finally:
            for kept, done in zip(self._kept, finished, strict=True):
                for entrant in [entrant for entrant in kept if entrant.outside and done.is_set()]:
                    kept.pop(entrant).close()
        if self._errors:
            raise self._errors[0]

    def _stop(self) -> None:
        self._halt.set()
        for kept in self._kept:
            for player in list(kept.values()):
                if isinstance(player, GtpEngine):
                    player.kill()

    def _jobs(self, pair: tuple[Entrant, Entrant], matches: int) -> Iterator[_Job]:
        starts = paired_starts(self.game, self.games, int(self._seeds.integers(2**62)), self.opening)
        if any(entrant.outside for entrant in pair):
            size = 1
        elif any(entrant.batches for entrant in pair):
            count = math.ceil(self.games / (LARGEST_TESTED_BATCH if self.test else LARGEST_BATCH))
            if matches < 4 * self.workers:  # too few to even out, so every thread gets an equal share
                count = self.workers * math.ceil(count / self.workers)
            size = math.ceil(self.games / count)
        else:
            size = 2
        while batch := list(itertools.islice(starts, size)):
            yield _Job(pair, batch, int(self._seeds.integers(2**62)))

    def _work(self, jobs: Iterator[_Job], kept: dict[Entrant, Player], done: threading.Event) -> None:
        try:
            while not self._halt.is_set():
                with self._lock:
                    job = next(jobs, None)
                if job is None:
                    break
                self._run(job, kept)
        except BaseException as error:
            if not self._halt.is_set():
                self._errors.append(error)
                self._stop()
        finally:
            done.set()

    def _player(self, entrant: Entrant, seed: int, kept: dict[Entrant, Player]) -> Player:
        """This thread's player. One that is cheap to make is made afresh, so that a seed repeats."""
        player = kept.pop(entrant, None) or entrant.make(seed)
        player.name = entrant.name
        if entrant.batches or entrant.outside:
            kept[entrant] = player
            if len(kept) > KEPT_PLAYERS:
                kept.pop(next(iter(kept))).close()
        return player

    def _run(self, job: _Job, kept: dict[Entrant, Player]) -> None:
        names = (job.pair[0].name, job.pair[1].name)

        def stop() -> bool:
            return self._halt.is_set() or names in self.verdicts

        if stop() or any(name in self.failures for name in names):
            return
        players = []
        try:
            for side, entrant in enumerate(job.pair):
                players.append(self._player(entrant, job.seed + side, kept))
            for record in play_games(players[0], players[1], job.starts, stop):
                with self._lock:
                    if stop():
                        return
                    self._records[names].append(record)
                    self.on_game(*names, record)
                    self._consult_test(names)
        except PlayerFailure as failure:
            if not self._halt.is_set():
                self.failures.setdefault(
                    names[len(players)] if len(players) < 2 else failure.player, str(failure)
                )

    def _consult_test(self, names: tuple[str, str]) -> None:
        """After every game at first, and then after every 1% more, so that a long match stays quick."""
        played = len(self._records[names])
        if self.test and (played % (1 + played // 100) == 0 or played == self.games):
            result = self._result(names)
            if verdict := self.test.verdict(result.pair_scores(), result.weight):
                self.verdicts[names] = verdict

    def climb(self, chains: Sequence[Sequence[Entrant]], anchor: Entrant, rounds: int) -> None:
        """Rate many players in few matches: each starts one a round.

        In the first round it meets the one before it in its chain, which begins at the anchor. Later it
        meets the nearest in rating whom it has not met, since even matches tell the most.
        """
        everyone = [*itertools.chain(*chains), anchor]  # the anchor chooses first: every rating rests on it
        pairs = [(late, early) for chain in chains for early, late in itertools.pairwise([anchor, *chain])]
        met = {frozenset(pair) for pair in pairs}
        self.play(pairs)
        for _ in range(rounds - 1):
            ratings, pairs = self.ratings(anchor.name), []
            elo = {each: ratings[each.name].elo for each in everyone if each.name in ratings}
            for entrant in reversed(elo):
                gaps = {other: abs(elo[other] - elo[entrant]) for other in elo if other is not entrant}
                if new := [other for other in gaps if frozenset((entrant, other)) not in met]:
                    pairs.append((entrant, min(new, key=gaps.__getitem__)))
                    met.add(frozenset(pairs[-1]))
            self.play(pairs)
