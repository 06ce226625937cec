"""The commands of GTP version 2, and those of KGS, Leela Zero and KataGo."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import metadata
from typing import cast

import numpy as np

from azero.arena.agent import Agent
from azero.arena.levels import at_level
from azero.arena.match import RESIGN
from azero.frontends import playing
from azero.frontends.gtp import rules
from azero.frontends.gtp import words as word
from azero.frontends.gtp.clock import SYSTEMS, Clock, clock_of
from azero.frontends.gtp.protocol import Command, Connection, Failure
from azero.frontends.gtp.reports import Request
from azero.frontends.gtp.settings import EngineSettings
from azero.frontends.gtp.words import parse
from azero.search.player import Analysis, Budget
from games import IllegalMove, sgf
from games.errors import UserError
from games.go import GoPosition, counting, make, sgf_reader
from games.go.chains import chains
from games.go.counting import PASS
from games.go.record import handicap_points, result_of

log = logging.getLogger(__name__)

SHORTEST_SEARCH = 0.005  # with fewer seconds than this, the network's first choice is played
FOREVER = Budget(seconds=1e9)
POLL = 0.05  # seconds between looks for a command that ends an analysis


class Engine:
    """Each method that `commands` names takes a command's arguments, and raises Failure."""

    def __init__(
        self, agent: Agent, settings: EngineSettings, connection: Connection, capped: bool = False
    ) -> None:
        """Under a clock a search runs as long as it may, unless it is `capped` at the agent's budget."""
        start = agent.game.start()
        if not isinstance(start, GoPosition):
            raise UserError(f"GTP is for Go, and {agent.name} plays {agent.game.label}")
        self.agent, self.settings, self.connection = agent, settings, connection
        self.player = agent if settings.level is None else at_level(agent, settings.level, agent.seed)
        self.capped = capped or settings.level is not None
        self.judge, self.rules = playing.judge(agent), start.rules
        self.position, self.komi, self.clocks = start, start.komi, (Clock(), Clock())
        self.commands: dict[str, Command] = {
            "protocol_version": lambda _: "2",
            "name": lambda _: "azero",
            "version": lambda _: settings.version or metadata.version("azero"),
            "known_command": lambda words: str(bool(words) and words[0] in self.commands).lower(),
            "list_commands": lambda _: "\n".join(self.commands),
            "quit": lambda _: None,
            "boardsize": self.boardsize,
            "clear_board": self.clear_board,
            "komi": self.set_komi,
            "get_komi": lambda _: f"{self.komi:g}",
            "kata-get-rules": lambda _: rules.described(self.rules),
            "kata-set-rules": self.set_rules,
            "kgs-rules": self.set_rules,
            "fixed_handicap": self.fixed_handicap,
            "place_free_handicap": self.place_free_handicap,
            "set_free_handicap": self.set_free_handicap,
            "play": self.play,
            "genmove": lambda words: self._genmove(words, commit=True),
            "undo": self.undo,
            "time_settings": self.time_settings,
            "kgs-time_settings": self.named_time_settings,
            "kata-time_settings": self.named_time_settings,
            "kata-list_time_settings": lambda _: " ".join(SYSTEMS),
            "time_left": self.time_left,
            "final_score": self.final_score,
            "final_status_list": self.final_status_list,
            "loadsgf": self.loadsgf,
            "reg_genmove": lambda words: self._genmove(words, commit=False),
            "showboard": lambda _: f"\n{self.position!r}",
            "kgs-genmove_cleanup": self.genmove_cleanup,
            "stop": lambda _: None,  # any command ends an analysis
            "lz-analyze": lambda words: self._analyze(self._request("lz", words)),
            "kata-analyze": lambda words: self._analyze(self._request("kata", words)),
            "lz-genmove_analyze": lambda words: self._play_aloud(self._request("lz", words)),
            "kata-genmove_analyze": lambda words: self._play_aloud(self._request("kata", words)),
        }

    def warm_up(self) -> None:
        """Import, compile or load all that a command needs, so that no clock pays for it."""
        sgf_reader.decode(b"\xb0\xa1")  # loads the codec of every encoding that these bytes might be in
        position = self.position.with_stones(black=["A1"])
        for _ in range(2):  # the second search keeps a part of the first one's tree
            position = position.play(self.agent.analyze(position, 16).move)
        counting.count(self.judge, position)

    def _set(self, position: GoPosition) -> None:
        """Go to `position`, with the nearest komi that the rules allow and that picks the same winners."""
        area = position.game.area
        komi = max(-area, min(area, self.komi if self.komi % 1 == 0 else math.floor(self.komi) + 0.5))
        same = (position.komi, position.rules) == (komi, self.rules)
        self.position = position if same else position.with_komi(komi, self.rules)

    def _turn_of(self, player: int) -> GoPosition:
        """The very same object where possible, which is how the agent knows to keep its tree."""
        position = self.position
        return position if position.to_play == player and not position.over else position.with_mover(player)

    def _move(self, player: int, move: str) -> None:
        position = self._turn_of(player)
        self.position = (
            position.play(move) if move in position.legal_moves() else position.replay(player, move)
        )

    def boardsize(self, words: list[str]) -> None:
        try:
            self.agent.switch_to(make(parse(words, word.count)[0], 0))
        except UserError:
            raise Failure("unacceptable size") from None
        self.clear_board([])

    def clear_board(self, words: list[str]) -> None:
        self._set(cast(GoPosition, self.agent.game.start()))
        for clock in self.clocks:
            clock.reset()

    def set_komi(self, words: list[str]) -> None:
        (self.komi,) = parse(words, word.number)
        self._set(self.position)

    def set_rules(self, words: list[str]) -> None:
        self.rules = rules.named(" ".join(words))
        self._set(self.position)

    def _handicap(self, stones: list[str], complaint: str) -> str:
        if self.position.cells().any():
            raise Failure("board not empty")
        board = set(self.agent.game.names) - {PASS}
        if not 2 <= len(stones) < len(board) or len(board.intersection(stones)) < len(stones):
            raise Failure(complaint)
        self.position = self.position.with_stones(black=stones).with_mover(1)
        return " ".join(stones)

    def fixed_handicap(self, words: list[str]) -> str:
        (count,) = parse(words, word.count)
        return self._handicap(handicap_points(self.agent.game.rows, count), "invalid number of stones")

    def place_free_handicap(self, words: list[str]) -> str:
        """The customary points as far as they go, then the network's choices."""
        (count,) = parse(words, word.count)
        game, stones = self.agent.game, []
        if count < game.area:
            stones = max((handicap_points(game.rows, n) for n in range(count + 1)), key=len)
            while len(stones) < count:
                policy = self.agent.evaluate([cast(GoPosition, game.start()).with_stones(stones)])[0].policy
                stones.append(max((move for move in policy if move != PASS), key=policy.__getitem__))
        return self._handicap(stones, "invalid number of stones")

    def set_free_handicap(self, words: list[str]) -> None:
        self._handicap(parse(words, *[word.vertex] * len(words)), "bad vertex list")

    def play(self, words: list[str]) -> None:
        try:
            self._move(*parse(words, word.colour, word.vertex))
        except IllegalMove:
            raise Failure("illegal move") from None

    def undo(self, words: list[str]) -> None:
        if self.position.previous is None:
            raise Failure("cannot undo")
        self._set(cast(GoPosition, self.position.previous))

    def time_settings(self, words: list[str]) -> None:
        system = parse(words, word.seconds, word.seconds, word.count)
        self.clocks = Clock(*system), Clock(*system)

    def named_time_settings(self, words: list[str]) -> None:
        self.clocks = clock_of(words), clock_of(words)

    def time_left(self, words: list[str]) -> None:
        player, seconds, stones = parse(words, word.colour, word.seconds, word.count)
        self.clocks[player].set(seconds, stones)

    def final_score(self, words: list[str]) -> str:
        margin = counting.count(self.judge, self.position).margin
        return result_of(margin + self.position.komi - self.komi)

    def final_status_list(self, words: list[str]) -> str:
        """One chain a line."""
        (status,) = parse(words, lambda text: ("alive", "seki", "dead").index(text.lower()))
        tally, cells = counting.count(self.judge, self.position), self.position.cells()
        rows = []
        for chain in sorted(map(sorted, chains(cells))):
            stones = [self.agent.game.names[cell] for cell in chain]
            if cells.flat[chain[0]] and status == (2 if stones[0] in tally.dead else stones[0] in tally.seki):
                rows.append(" ".join(stones))
        return "\n".join(rows)

    def loadsgf(self, words: list[str]) -> None:
        path, *before = parse(words, str, *[word.count] * (len(words) > 1))
        try:
            record = sgf.read_one(path)[0]
            record = record.under(record.rules or self.rules)
            if before and before[0] <= len(record.moves):
                played = max(0, before[0] - 1)
                record = replace(record, moves=record.moves[:played], next_player=record.moves[played][0])
            position = record.positions()[-1]
            self.agent.switch_to(position.game)
            self.position, self.komi, self.rules = position, position.komi, position.rules
        except (OSError, UserError) as error:
            log.warning("loadsgf: %s", error)
            raise Failure("cannot load file") from None

    def _genmove(self, words: list[str], commit: bool) -> str:
        *_, move = self._choose(Request(*parse(words, word.colour)), self._settle, commit)
        return cast(str, move)

    def genmove_cleanup(self, words: list[str]) -> str:
        """The opponent disputes the dead stones, so they must be captured before a pass."""

        def settle(position: GoPosition, analysis: Analysis) -> str:
            return counting.cleaning_move(
                self.judge, position, analysis.move, analysis.value, analysis.policy
            )

        *_, move = self._choose(Request(*parse(words, word.colour)), settle, commit=True)
        return cast(str, move)

    def _settle(self, position: GoPosition, analysis: Analysis) -> str:
        move = counting.choose_move(
            self.judge, position, analysis.move, analysis.value, analysis.policy, self.settings.cleanup
        )
        return RESIGN if move != PASS and self._lost(position, analysis) else move

    def _choose(
        self, request: Request, settle: Callable[[GoPosition, Analysis], str], commit: bool
    ) -> Iterator[Analysis | str]:
        """The search as it goes, and last of all the move that `settle` makes of it."""
        started, position, clock = (
            time.monotonic(),
            self._turn_of(request.player),
            self.clocks[request.player],
        )
        empty = int((position.cells() == 0).sum())
        seconds = clock.allowance(max(empty / 3, position.game.area / 6, 5), self.settings.lag)
        budget = self.player.budget
        if seconds is not None:
            simulations = budget.simulations if self.capped else None
            budget = Budget(simulations, seconds=seconds) if seconds >= SHORTEST_SEARCH else Budget(0)
        for analysis in playing.think(self.player, position, request.within(budget), request.interval):
            yield analysis
        move = settle(position, analysis)
        if move != RESIGN and (request.player, move) in request.bans:
            move = analysis.move
        if move != RESIGN and commit:
            self._move(request.player, move)
            clock.charge(time.monotonic() - started)
        log.info("%s: %.1f%% after %d simulations", move, 50 * (1 + analysis.value), analysis.simulations)
        yield move

    def _lost(self, position: GoPosition, analysis: Analysis) -> bool:
        """Only a search can tell, and not early on: White starts a handicap game far behind."""
        handicap = position.to_play == 1 and position.handicap
        late = np.count_nonzero(position.cells()) >= position.game.area / (2 if handicap else 4)
        searched = analysis.simulations > 0 or analysis.proven
        return bool(late and searched and (1 + analysis.value) / 2 < self.settings.resign)

    def _request(self, dialect: str, words: list[str]) -> Request:
        return Request.of(dialect, words, self.position)

    def _play_aloud(self, request: Request) -> Iterator[str]:
        for step in self._choose(request, self._settle, commit=True):
            yield f"play {step}" if isinstance(step, str) else request.line(step)

    def _analyze(self, request: Request) -> Iterator[str]:
        due, position = time.monotonic() + request.interval, self._turn_of(request.player)
        for analysis in playing.think(
            self.agent, position, request.within(FOREVER), min(POLL, request.interval)
        ):
            if self.connection.interrupted():
                break
            if time.monotonic() >= due:
                yield request.line(analysis)
                due = time.monotonic() + request.interval
        # The search may also end by itself, with a proof or a full tree. The reply stays open all the same.
        yield request.line(analysis)
        self.connection.interrupted(wait=True)
