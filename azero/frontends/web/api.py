"""What the page can ask. Each request carries its whole game, so tabs share nothing but the networks.

Values sent to the page are the first player's, except a candidate's, which is the mover's.
"""

import random
import threading
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, replace

import numpy as np

from azero.arena.agent import ALL_SYMMETRIES, Agent
from azero.frontends import playing
from azero.frontends.review import MISTAKE, review
from azero.frontends.web.networks import Networks, Source
from azero.frontends.web.records import NOTHING, Json, line_of, read_upload, take, take_player, take_texts
from azero.search.player import Analysis, Budget
from games import IllegalMove, Position, customs
from games.errors import UserError

STRENGTHS = {0: "Instinct", 16: "Casual", 100: "Club", 400: "Strong", 3_000: "Expert", 25_000: "Deep"}
ANALYSIS_SIMULATIONS = 25_000
MAX_SIMULATIONS = 100_000
MAX_SECONDS = 60  # of one search
MAX_SEARCHES = 8  # at once
CANDIDATES = 16
REVIEW_STRIDE = 15  # moves reviewed between two updates
REVIEW_SECONDS = 0.25  # the most for each move
GRADES = {"blunder": 3 * MISTAKE, "mistake": MISTAKE}  # the least loss for each

Stream = Generator[Json, None, None]


def _flat(owners: np.ndarray | None) -> list[float] | None:
    return None if owners is None else owners.astype(float).round(2).ravel().tolist()


class Api:
    """Every method raises UserError on a bad request, and may run on any thread."""

    def __init__(self, networks: Networks, seed: int | None = None) -> None:
        if networks.search.simulations > MAX_SIMULATIONS:
            raise UserError(f"search.simulations must be at most {MAX_SIMULATIONS:,} for the page")
        self.networks = networks
        self._rng = random.Random(seed)
        self._searches = threading.Semaphore(MAX_SEARCHES)

    def sources(self) -> Json:
        search = self.networks.search
        strengths = {search.simulations: "Custom"} | STRENGTHS
        return {
            "sources": [
                {
                    "name": source.name,
                    "title": source.title,
                    "game": source.game.label,
                    "checkpoints": [path.stem for path in source.checkpoints()],
                }
                for source in self.networks.sources.values()
            ],
            "strengths": [(name, count) for count, name in sorted(strengths.items())],
            "simulations": dict.fromkeys(("play", "watch"), search.simulations)
            | {"analyse": max(search.simulations, ANALYSIS_SIMULATIONS)},
            "search": search.name,
            "lam": search.lam,
        }

    def game(self, body: Json) -> Json:
        """How to draw a source's game. A short search compiles its rules, so that no move waits for that."""
        game = self._source(body).game
        with self._agent(body) as agent:
            start = game.start()
            playing.best_move(agent, start, agent.analyze(start, 2))
            owned = agent.inference.shape.ownership
        return {
            "rows": game.rows,
            "cols": game.cols,
            "rowNames": game.row_names,
            "colNames": game.col_names,
            "players": game.player_names,
            "look": playing.look_of(game),
            "ownership": owned,
        }

    def position(self, body: Json) -> Json:
        """The board after the moves, and then after as much of `line`, a continuation, as can be played."""
        position, ahead = self._position(body), 0
        for move in take_texts(body, "line"):
            try:
                position, ahead = position.play(move), ahead + 1
            except IllegalMove:
                break
        game = position.game
        answer = {
            "cells": position.cells().ravel().tolist(),
            "toPlay": position.to_play,
            "legal": [{"move": game.names[a], "clicks": game.clicks(a)} for a in position.legal_actions()],
            "trail": [game.clicks(action) for action in position.actions[-ahead - 1 :]],
            "ahead": ahead,
            "diagram": repr(position) if game.draw else None,
            "dead": (),
        }
        if position.over and not ahead:
            with self._agent(body) as agent:
                end = playing.ending(agent, position)
            answer |= {
                "result": end.text(game),
                "value": end.value,
                "dead": end.dead,
                "ownership": _flat(end.owners),
            }
        return answer

    def think(self, body: Json) -> Stream:
        """The search as it goes. With `moving`, the last update's move is the one to play."""
        position, simulations = self._position(body), take(body, "simulations", int)
        if not 0 <= simulations <= MAX_SIMULATIONS:
            raise UserError(f"a search may have from 0 to {MAX_SIMULATIONS:,} simulations")
        sign = 1 - 2 * position.to_play
        with self._slot(), self._agent(body) as agent:
            (raw,) = agent.evaluate([position], ALL_SYMMETRIES)
            yield {
                "priors": sorted(raw.policy.items(), key=lambda pair: -pair[1]),
                "ownership": _flat(raw.ownership),
                "lead": None if raw.score is None else sign * raw.score,
                "progress": agent.checkpoint.progress,
                **self._update(raw, sign, 0),
            }
            started = time.perf_counter()
            for analysis in playing.think(agent, position, Budget(simulations, seconds=MAX_SECONDS)):
                yield self._update(analysis, sign, time.perf_counter() - started)
            if body.get("moving"):
                yield {"move": playing.varied_move(agent, position, analysis, self._rng)}

    @staticmethod
    def _update(analysis: Analysis, sign: int, seconds: float) -> Json:
        return {
            "value": sign * analysis.value,
            "candidates": [asdict(each) for each in analysis.candidates[:CANDIDATES]],
            "simulations": analysis.simulations,
            "seconds": seconds,
        }

    def review(self, body: Json) -> Stream:
        """One update for each move, with the values before and after it."""
        line = line_of(self._source(body).game, body)
        budget = Budget(self.networks.search.simulations, seconds=REVIEW_SECONDS)
        with self._slot(), self._agent(body) as agent:
            for start in range(0, len(line) - 1, REVIEW_STRIDE):
                for move in review(agent, line[start : start + REVIEW_STRIDE + 1], budget):
                    sign = 1 - 2 * move.player
                    yield {
                        "index": start + move.number - 1,
                        "before": sign * (2 * move.best_win_rate - 1),
                        "after": sign * (2 * move.win_rate - 1),
                        "best": move.best,
                        "loss": move.loss,
                        "grade": next((name for name, least in GRADES.items() if move.loss >= least), None),
                    }

    def open(self, data: bytes, query: Mapping[str, str]) -> Json:
        """An uploaded game, with a source that plays it: the one in use if it does."""
        in_use, number = self._source(dict(query)), query.get("number", "1")
        if not number.isdecimal() or len(number) > 9:
            raise UserError("a game's number is a whole number from 1 up")
        label, record = read_upload(data, int(number), in_use.game)
        for source in (in_use, *self.networks.sources.values()):
            if source.game.label == label:
                return record | {"source": source.name}
        raise UserError(
            f"the file is a game of {label}, and this server has no such board; start one with game.size"
        )

    def save(self, body: Json) -> Json:
        position, result = self._position(body), take(body, "result", str, NOTHING) or ""
        if (loser := take_player(body, "resigned")) is not None:
            result = customs.resignation(loser).result
        elif position.over and not result:
            with self._agent(body) as agent:
                result = playing.ending(agent, position).result
        first, second, *_ = *take_texts(body, "players"), "", ""
        comments = dict(enumerate(take_texts(body, "comments")))
        suffix, data = customs.saved(position, names=(first, second), result=result, comments=comments)
        return {"name": position.game.label + suffix, "text": data.decode()}

    def _source(self, body: Json) -> Source:
        return self.networks.source(take(body, "source", str))

    def _position(self, body: Json) -> Position:
        return line_of(self._source(body).game, body)[-1]

    def _agent(self, body: Json) -> AbstractContextManager[Agent]:
        search = self.networks.search
        search = replace(search, name=take(body, "search", str, NOTHING) or search.name)
        if search.name == "apv" and (lam := take(body, "lam", int, float, NOTHING)) is not None:
            search = replace(search, lam=lam)
        return self.networks.borrow(self._source(body), take(body, "checkpoint", str, NOTHING), search)

    @contextmanager
    def _slot(self) -> Iterator[None]:
        if not self._searches.acquire(timeout=2):  # an abandoned search ends well within that
            raise UserError(f"{MAX_SEARCHES} searches are running already; try again when one has ended")
        try:
            yield
        finally:
            self._searches.release()
