"""What the page can ask. Each request carries its whole game, so tabs share nothing but the networks.

Values and leads sent to the page are the first player's, except a candidate's value, which is the mover's.
"""

import random
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, replace

from azero.arena.agent import ALL_SYMMETRIES, Agent
from azero.arena.levels import LEVELS, at_level
from azero.frontends import playing
from azero.frontends.web import boards, files, records, reviews
from azero.frontends.web.compiling import compiled_so_far
from azero.frontends.web.fields import (
    NOTHING,
    Json,
    Stream,
    take,
    take_index,
    take_list,
    take_player,
    take_text,
)
from azero.frontends.web.networks import Networks, Source
from azero.search.player import Analysis, Budget
from azero.search.settings import SearchSettings
from games import Game, IllegalMove, Position, customs
from games.errors import UserError
from games.go.rule_sets import RULE_SETS

STRENGTHS = {0: "Instinct", 16: "Casual", 100: "Club", 400: "Strong", 3_000: "Expert", 25_000: "Deep"}
ANALYSIS_SIMULATIONS = 25_000
MAX_SIMULATIONS = 100_000
MAX_SECONDS = 60  # of one search
MAX_SEARCHES = 8  # at once
CANDIDATES = 16
REVIEW_STRIDE = 8  # moves whose searches share the network's answers; a review resumes at the first of them
MAX_REVIEW_SIMULATIONS = 5_000  # a limit in seconds would make one review differ from the next
QUICKEST_UPDATE, SLOWEST_UPDATE = 0.1, 0.5  # seconds of search between two


class Api:
    """Every method raises UserError on a bad request, and may run on any thread."""

    def __init__(
        self, networks: Networks, seed: int | None = None, handicap: int = 0, level: int | None = None
    ) -> None:
        """The page starts with an opponent of that `level`, if any, and in Go with the `handicap`."""
        if networks.search.simulations > MAX_SIMULATIONS:
            raise UserError(f"search.simulations must be at most {MAX_SIMULATIONS:,} for the page")
        sources = networks.sources.values()
        if handicap and not any(records.is_go(source.game) for source in sources):
            raise UserError("handicap is for Go, which none of these networks plays")
        self.networks = networks
        self._starts = {source.name: records.new_record(source.game, handicap) for source in sources}
        self._level = level
        self._review_budget = Budget(min(networks.search.simulations, MAX_REVIEW_SIMULATIONS))
        self._rng = random.Random(seed)
        self._searches = threading.Semaphore(MAX_SEARCHES)

    def sources(self) -> Json:
        """What the server offers, and what it is doing. The page asks every second."""
        search = self.networks.search
        strengths = {search.simulations: "Custom"} | STRENGTHS
        return {
            "sources": [
                {
                    "name": source.name,
                    "title": source.title,
                    "games": {game.label: game.rows for game in source.games},
                    "start": self._starts[source.name],
                    "ownership": source.ownership,
                    "checkpoints": [path.stem for path in source.checkpoints()],
                }
                for source in self.networks.sources.values()
            ],
            "strengths": [(name, count) for count, name in sorted(strengths.items())],
            "levels": len(LEVELS),
            "strengthsAtStart": {
                "play": f"level {self._level}" if self._level else search.simulations,
                "watch": search.simulations,
                "analyse": max(search.simulations, ANALYSIS_SIMULATIONS),
            },
            "reviewSimulations": self._review_budget.simulations,
            "search": search.name,
            "lam": search.lam,
            "rules": {name: rules.title for name, rules in RULE_SETS.items()},
            "handicaps": records.MOST_STONES_BY_SIZE,
            "compiled": compiled_so_far(),
        }

    def prepare(self, body: Json) -> Json:
        """A short search loads the network and compiles its game, so that no move waits for that."""
        with self._agent(body) as agent:
            start = agent.game.start().rolled()
            playing.best_move(agent, start, agent.analyze(start, 2))
        return {}

    def new(self, body: Json) -> Json:
        """The `record` of a game that is yet to be played, by the request's `setup`, and its `source`.

        A shipped network hands over to another that learned a board nearer in size.
        """
        handicap = take(body.get("setup") or {}, "handicap", int, NOTHING)
        game, source = self._game(body), self._source(body)
        others = [each for each in self.networks.sources.values() if each.shipped and source.shipped]
        best = _best_at(game, [source, *others])
        return {"record": records.new_record(game, handicap or 0), "source": best.name}

    def position(self, body: Json) -> Json:
        """The board after the `path`. If `rolling`, any `rolls` that are due are made first, and listed."""
        start = self._line(body)[-1]
        position = start.rolled(self._rng) if body.get("rolling") else start
        answer = boards.position_json(position) | {"rolls": position.moves[len(start.moves) :]}
        if position.over:
            answer["ending"] = boards.ending_json(position, self._ending(body, position, body))
        return answer

    def preview(self, body: Json) -> Json:
        """The board after the `path` and as much of `line`, a continuation, as can be played."""
        position, ahead = self._line(body)[-1], 0
        with suppress(IllegalMove):
            for move in take_list(body, "line", str)[: records.MAX_MOVES]:
                position, ahead = position.play(move), ahead + (not position.awaits_roll)
        return boards.position_json(position, ahead)

    def think(self, body: Json) -> Stream:
        """The search as it goes, for some `simulations` or at a `level`.

        With `moving`, the last update is the move to play.
        """
        position, level = self._line(body)[-1], take(body, "level", int, NOTHING)
        simulations = take(body, "simulations", int) if level is None else 0
        if not 0 <= simulations <= MAX_SIMULATIONS:
            raise UserError(f"a search may have from 0 to {MAX_SIMULATIONS:,} simulations")
        sign = 1 - 2 * position.to_play
        with self._agent(body) as agent, self._slot():
            started = time.perf_counter()
            (raw,) = agent.evaluate([customs.resumed(position)], ALL_SYMMETRIES)
            every = _update_interval(time.perf_counter() - started)
            priors = sorted(raw.policy.items(), key=lambda pair: -pair[1])
            yield {"priors": priors, "progress": agent.checkpoint.progress, **_update(raw, sign, 0)}
            player = agent if level is None else at_level(agent, level, self._rng.getrandbits(32))
            budget = Budget(simulations) if level is None else player.budget
            started = time.perf_counter()
            for analysis in playing.think(player, position, replace(budget, seconds=MAX_SECONDS), every):
                yield _update(analysis, sign, time.perf_counter() - started)
            if body.get("moving"):
                yield {"move": playing.varied_move(agent, position, analysis, self._rng)}

    def review(self, body: Json) -> Stream:
        """Verdicts on the `path`, whose first `glanced` and `reviewed` moves and rolls have theirs.

        The network alone gives every move a `rough` one, so that even a costly review shows something at
        once. The search's follow, and are the same each time.
        """
        line = self._line(body)
        glanced, reviewed = (take_index(body, name, len(line)) or 0 for name in ("glanced", "reviewed"))
        with self._agent(body, repeatable=True) as agent, self._slot():

            def glance(position: Position) -> list[Analysis]:
                return agent.evaluate([position])

            def search(position: Position) -> Iterator[Analysis]:
                # A copy inherits no tree, so each position gets the same number of visits.
                return agent.think(replace(position), self._review_budget, SLOWEST_UPDATE)

            for verdict in reviews.verdicts(agent, glance, line, glanced):
                yield verdict | {"rough": True}
            for start in range(reviewed - reviewed % REVIEW_STRIDE, len(line) - 1, REVIEW_STRIDE):
                agent.configure(self._search(body))
                yield from reviews.verdicts(agent, search, line[: start + REVIEW_STRIDE + 1], start)

    def open(self, data: bytes, query: Mapping[str, str]) -> Json:
        """What `files.read` gives, and the source to play it: the one that learned the nearest board."""
        number = query.get("number")
        if number is not None and (not number.isdecimal() or len(number) > 9):
            raise UserError("a game's number is a whole number from 1 up")
        sources = [self._source(dict(query)), *self.networks.sources.values()]
        offered = [game for source in sources for game in source.games]
        offered.sort(key=lambda game: game.label != query.get("game"))  # the one on the board comes first
        opened = files.read(data, query.get("name", ""), None if number is None else int(number), offered)
        game = next(each for each in offered if each.label == opened["record"]["game"])
        return opened | {"source": _best_at(game, sources).name}

    def save(self, body: Json) -> Json:
        """The request's whole record as a file. A result that is not the main line's becomes a comment."""
        game = self._game(body)
        tree = records.tree_in(body, game)
        results = [_stated_result(node, game) for node in body["nodes"]]
        result, results[tree.tip] = results[tree.tip], ""
        last = records.positions(game, [tree.nodes[index] for index in tree.path(tree.tip)])[-1]
        if not result and last.over and records.is_go(game):
            result = self._ending(body, last, body["nodes"][tree.tip]).result
        tree.facts = replace(tree.facts, result=result)
        for index, other in enumerate(results):
            if other:
                comment = f"{tree.nodes[index].comment}\nResult: {other}".strip()
                tree.nodes[index] = replace(tree.nodes[index], comment=comment)
        return files.write(tree, game)

    def _source(self, body: Json) -> Source:
        return self.networks.source(take(body, "source", str))

    def _game(self, body: Json) -> Game:
        source = self._source(body)
        game = records.game_of(body, source.game)
        if not source.plays(game):
            raise UserError(f"{source.title} does not play {game.label}")
        return game

    def _line(self, body: Json) -> list[Position]:
        return records.line_in(body, self._game(body))

    def _ending(self, body: Json, position: Position, node: Json) -> customs.Ending:
        """The `dead` of `node`, if it has any, are the cells that the person agreed."""
        agreed = None if node.get("dead") is None else take_list(node, "dead", int)
        if not all(0 <= cell < position.game.area for cell in agreed or ()):
            raise UserError("the request's 'dead' is out of range")
        with self._agent(body) as agent:
            return customs.ending(playing.judge(agent), position, agreed)

    def _agent(self, body: Json, repeatable: bool = False) -> AbstractContextManager[Agent]:
        stem = take(body, "checkpoint", str, NOTHING)
        source, game = self._source(body), self._game(body)
        return self.networks.borrow(source, stem, game, self._search(body), repeatable)

    def _search(self, body: Json) -> SearchSettings:
        search = self.networks.search
        search = replace(search, name=take_text(body, "search") or search.name)
        if search.name == "apv" and (lam := take(body, "lam", int, float, NOTHING)) is not None:
            search = replace(search, lam=lam)
        return search

    @contextmanager
    def _slot(self) -> Iterator[None]:
        if not self._searches.acquire(timeout=2):  # an abandoned search ends well within that
            raise UserError(f"{MAX_SEARCHES} searches are running already")
        try:
            yield
        finally:
            self._searches.release()


def _update(analysis: Analysis, sign: int, seconds: float) -> Json:
    """The win rate, the lead and the ownership travel together, so that they are of one search."""
    return {
        "value": sign * analysis.value,
        "lead": None if analysis.score is None else sign * analysis.score,
        "ownership": boards.flat(analysis.ownership),
        "candidates": [asdict(each) for each in analysis.candidates[:CANDIDATES]],
        "simulations": analysis.simulations,
        "seconds": seconds,
    }


def _update_interval(raw_seconds: float) -> float:
    """An update's ownership costs up to four raw opinions, so a costly network has fewer updates."""
    return min(max(16 * raw_seconds, QUICKEST_UPDATE), SLOWEST_UPDATE)


def _best_at(game: Game, sources: Sequence[Source]) -> Source:
    """The first of those that learned the board nearest in size."""
    able = [source for source in sources if source.plays(game)]
    return min(able, key=lambda source: min(abs(size - game.rows) for size in source.sizes))


def _stated_result(node: Json, game: Game) -> str:
    """What a file recorded there, or a resignation."""
    if (loser := take_player(node, "resigned")) is None:
        return take_text(node, "result")
    ending = customs.resignation(loser)
    return ending.result if records.is_go(game) else ending.text(game)
