"""A network as a Go engine: the commands of GTP version 2, and Leela Zero's live analysis."""

import logging
import math
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Any, cast

import numpy as np

from azero.arena.agent import Agent
from azero.arena.match import RESIGN
from azero.frontends import playing
from azero.frontends.gtp_clock import Clock
from azero.frontends.gtp_protocol import Command, Connection, Failure
from azero.frontends.gtp_settings import EngineSettings
from azero.search.player import Analysis, Budget, Candidate
from games import IllegalMove, sgf
from games.errors import UserError
from games.go import GoPosition, counting, make, sgf_reader
from games.go.chains import chains
from games.go.counting import PASS
from games.go.record import handicap_points, result_of
from games.go.rule_sets import RULE_SETS, recognised

log = logging.getLogger(__name__)

COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}
SHORTEST_SEARCH = 0.005  # with fewer seconds than this, the network's first choice is played
FOREVER = Budget(seconds=1e9)
POLL = 0.05  # seconds between looks for a command that ends an analysis


def _colour(word: str) -> int:
    return COLOURS[word.lower()]


def _count(word: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", word):
        raise ValueError(word)
    return int(word)


def _number(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise ValueError(word)
    return number


def _seconds(word: str) -> float:
    """The protocol says whole seconds, but some controllers send fractions, and overruns below zero."""
    return min(max(0.0, _number(word)), 2.0**31)


def _vertex(word: str) -> str:
    if not re.fullmatch("pass|[a-hj-z][1-9][0-9]?", word.lower()):
        raise ValueError(word)
    return PASS if word.lower() == PASS else word.upper()


def _parse(words: list[str], *kinds: Callable[[str], Any]) -> list[Any]:
    try:
        return [kind(word) for kind, word in zip(kinds, words, strict=True)]
    except (KeyError, ValueError):
        raise Failure("syntax error") from None


@dataclass
class _Report:
    """What `lz-analyze` was asked for."""

    player: int
    interval: int = 100  # in hundredths of a second
    minmoves: int = 0
    maxmoves: int = 1000

    @classmethod
    def parse(cls, words: list[str], player: int) -> "_Report":
        if words and words[0].lower() in COLOURS:
            player, words = _colour(words[0]), words[1:]
        if words and words[0].isdigit():
            words = ["interval", *words]
        if unknown := set(words[::2]) - {"interval", "minmoves", "maxmoves"}:
            raise Failure(
                "avoid and allow are not supported" if unknown & {"avoid", "allow"} else "syntax error"
            )
        values = _parse(words[1::2], *[_count] * len(words[::2]))
        return cls(player, **{key: value for key, value in zip(words[::2], values, strict=True) if value})

    def line(self, analysis: Analysis) -> str:
        searched = [each for each in analysis.candidates if each.visits]
        others = sorted(analysis.policy.keys() - {each.move for each in searched})
        others.sort(key=lambda move: -analysis.policy[move])
        missing = max(0, max(self.minmoves, 1) - len(searched))
        moves = searched + [
            Candidate(m, 0, analysis.value, analysis.policy[m], (m,)) for m in others[:missing]
        ]
        parts = []
        for order, each in enumerate(moves[: self.maxmoves]):
            rate = (1 + each.value) / 2
            low = max(0.0, rate - 1.96 * math.sqrt(max(0.0, rate * (1 - rate)) / (each.visits + 1)))
            parts.append(
                f"info move {each.move} visits {each.visits} winrate {round(1e4 * rate)} "
                f"prior {round(1e4 * each.prior)} lcb {round(1e4 * low)} order {order} "
                f"pv {' '.join(each.line)}"
            )
        return " ".join(parts)


class Engine:
    """Each method that `commands` names takes a command's arguments, and raises Failure."""

    def __init__(
        self, agent: Agent, settings: EngineSettings, connection: Connection, capped: bool = False
    ) -> None:
        """Under a clock a search runs as long as it may, unless it is `capped` at the agent's budget."""
        start = agent.game.start()
        if not isinstance(start, GoPosition):
            raise UserError(f"GTP is for Go, and {agent.name} plays {agent.game.label}")
        self.agent, self.settings, self.connection, self.capped = agent, settings, connection, capped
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
            "kata-set-rules": self.set_rules,
            "kgs-rules": self.set_rules,
            "fixed_handicap": self.fixed_handicap,
            "place_free_handicap": self.place_free_handicap,
            "set_free_handicap": self.set_free_handicap,
            "play": self.play,
            "genmove": lambda words: self._genmove(words, commit=True),
            "undo": self.undo,
            "time_settings": self.time_settings,
            "time_left": self.time_left,
            "final_score": self.final_score,
            "final_status_list": self.final_status_list,
            "loadsgf": self.loadsgf,
            "reg_genmove": lambda words: self._genmove(words, commit=False),
            "showboard": lambda _: f"\n{self.position!r}",
            "lz-analyze": lambda words: self._analyze(_Report.parse(words, self.position.to_play)),
            "lz-genmove_analyze": lambda words: self._play_aloud(_Report.parse(words, self.position.to_play)),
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
            self.agent.switch_to(make(_parse(words, _count)[0], 0))
        except UserError:
            raise Failure("unacceptable size") from None
        self.clear_board([])

    def clear_board(self, words: list[str]) -> None:
        self._set(cast(GoPosition, self.agent.game.start()))
        for clock in self.clocks:
            clock.reset()

    def set_komi(self, words: list[str]) -> None:
        (self.komi,) = _parse(words, _number)
        self._set(self.position)

    def set_rules(self, words: list[str]) -> None:
        if (rules := recognised(*_parse(words, str))) is None:
            raise Failure(f"the rules must be one of {', '.join(RULE_SETS)}")
        self.rules = rules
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
        (count,) = _parse(words, _count)
        return self._handicap(handicap_points(self.agent.game.rows, count), "invalid number of stones")

    def place_free_handicap(self, words: list[str]) -> str:
        """The customary points as far as they go, then the network's choices."""
        (count,) = _parse(words, _count)
        game, stones = self.agent.game, []
        if count < game.area:
            stones = max((handicap_points(game.rows, n) for n in range(count + 1)), key=len)
            while len(stones) < count:
                policy = self.agent.evaluate([cast(GoPosition, game.start()).with_stones(stones)])[0].policy
                stones.append(max((move for move in policy if move != PASS), key=policy.__getitem__))
        return self._handicap(stones, "invalid number of stones")

    def set_free_handicap(self, words: list[str]) -> None:
        self._handicap(_parse(words, *[_vertex] * len(words)), "bad vertex list")

    def play(self, words: list[str]) -> None:
        try:
            self._move(*_parse(words, _colour, _vertex))
        except IllegalMove:
            raise Failure("illegal move") from None

    def undo(self, words: list[str]) -> None:
        if self.position.previous is None:
            raise Failure("cannot undo")
        self._set(cast(GoPosition, self.position.previous))

    def time_settings(self, words: list[str]) -> None:
        system = _parse(words, _seconds, _seconds, _count)
        self.clocks = Clock(*system), Clock(*system)

    def time_left(self, words: list[str]) -> None:
        player, seconds, stones = _parse(words, _colour, _seconds, _count)
        self.clocks[player].set(seconds, stones)

    def final_score(self, words: list[str]) -> str:
        margin = counting.count(self.judge, self.position).margin
        return result_of(margin + self.position.komi - self.komi)

    def final_status_list(self, words: list[str]) -> str:
        """One chain a line."""
        (status,) = _parse(words, lambda word: ("alive", "seki", "dead").index(word.lower()))
        tally, cells = counting.count(self.judge, self.position), self.position.cells()
        rows = []
        for chain in sorted(map(sorted, chains(cells))):
            stones = [self.agent.game.names[cell] for cell in chain]
            if cells.flat[chain[0]] and status == (2 if stones[0] in tally.dead else stones[0] in tally.seki):
                rows.append(" ".join(stones))
        return "\n".join(rows)

    def loadsgf(self, words: list[str]) -> None:
        path, *before = _parse(words, str, *[_count] * (len(words) > 1))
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
        (player,) = _parse(words, _colour)
        *_, move = self._choose(player, commit, every=math.inf)
        return cast(str, move)

    def _choose(self, player: int, commit: bool, every: float) -> Iterator[Analysis | str]:
        """The search as it goes, and last of all the move."""
        started, position, clock = time.monotonic(), self._turn_of(player), self.clocks[player]
        empty = int((position.cells() == 0).sum())
        seconds = clock.allowance(max(empty / 3, position.game.area / 6, 5), self.settings.lag)
        budget = self.agent.budget
        if seconds is not None:
            simulations = budget.simulations if self.capped else None
            budget = Budget(simulations, seconds=seconds) if seconds >= SHORTEST_SEARCH else Budget(0)
        for analysis in playing.think(self.agent, position, budget, every):
            yield analysis
        move = counting.choose_move(
            self.judge, position, analysis.move, analysis.value, analysis.policy, self.settings.cleanup
        )
        if move != PASS and self._lost(position, analysis):
            move = RESIGN
        elif commit:
            self._move(player, move)
            clock.charge(time.monotonic() - started)
        log.info("%s: %.1f%% after %d simulations", move, 50 * (1 + analysis.value), analysis.simulations)
        yield move

    def _lost(self, position: GoPosition, analysis: Analysis) -> bool:
        """Only a search can tell, and not early on: White starts a handicap game far behind."""
        handicap = position.to_play == 1 and position.handicap
        late = np.count_nonzero(position.cells()) >= position.game.area / (2 if handicap else 4)
        searched = analysis.simulations > 0 or analysis.proven
        return bool(late and searched and (1 + analysis.value) / 2 < self.settings.resign)

    def _play_aloud(self, report: _Report) -> Iterator[str]:
        for step in self._choose(report.player, commit=True, every=report.interval / 100):
            yield f"play {step}" if isinstance(step, str) else report.line(step)

    def _analyze(self, report: _Report) -> Iterator[str]:
        interval = report.interval / 100
        due = time.monotonic() + interval
        for analysis in playing.think(self.agent, self._turn_of(report.player), FOREVER, min(POLL, interval)):
            if self.connection.interrupted():
                break
            if time.monotonic() >= due:
                yield report.line(analysis)
                due = time.monotonic() + interval
        # The search may also end by itself, with a proof or a full tree. The reply stays open all the same.
        yield report.line(analysis)
        self.connection.interrupted(wait=True)
