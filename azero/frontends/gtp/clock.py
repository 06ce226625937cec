"""One player's clock: main time, then Canadian or Japanese byo-yomi; or Fischer's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from azero.frontends.gtp import words as word
from azero.frontends.gtp.protocol import Failure

LAGS_IN_RESERVE = 10  # with no byo-yomi to fall back on, this many times the lag is never planned for
USABLE = 0.9  # of a byo-yomi period, since a search stops a little after its deadline


@dataclass
class Clock:
    """The engine keeps it itself, since a controller need not send `time_left`. Times are in seconds."""

    main: float = 0.0
    period: float = 0.0
    stones: int = 0  # to be played in each period

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.limited = self.stones > 0 if self.period > 0 else self.main > 0
        self.left, self.stones_left = self.main, 0  # no stones are due while the main time runs

    def set(self, seconds: float, stones: int) -> None:
        """Take the controller's word. It starts a clock that was never set, but not one set to no limit."""
        self.left, self.stones_left = seconds, stones
        self.limited |= self.period == 0 and seconds > 0

    def allowance(self, moves_to_go: float, lag: float) -> float | None:
        """How long to think about this move, or None if there is no limit."""
        if not self.limited:
            return None
        if self.stones_left:
            return max(0.0, USABLE * self.left / self.stones_left - lag)
        if self.period:
            return max(0.0, self.left / moves_to_go + USABLE * self.period / self.stones - lag)
        return max(0.0, self.left - LAGS_IN_RESERVE * lag) / moves_to_go

    def charge(self, seconds: float) -> None:
        """A move has been made, in that time."""
        self.left -= seconds
        if not self.limited or not self.period:
            return
        if not self.stones_left and self.left <= 0:
            self.left, self.stones_left = self.left + self.period, self.stones
        if self.stones_left == 1:
            self.left, self.stones_left = self.period, self.stones
        elif self.stones_left:
            self.stones_left -= 1


class JapaneseClock(Clock):
    """Each move has a whole period. Any further periods are kept for accidents."""

    def set(self, seconds: float, stones: int) -> None:
        """Here the controller counts periods, not stones."""
        super().set(seconds, min(stones, 1))


@dataclass
class FischerClock(Clock):
    increment: float = 0.0  # after each move
    most_left: float = math.inf
    most_a_move: float = math.inf

    def reset(self) -> None:
        self.limited, self.left = True, self.main

    def allowance(self, moves_to_go: float, lag: float) -> float | None:
        share = max(0.0, self.left - self.increment - LAGS_IN_RESERVE * lag) / moves_to_go
        return max(
            0.0, min(share + USABLE * self.increment, USABLE * self.left, USABLE * self.most_a_move) - lag
        )

    def charge(self, seconds: float) -> None:
        self.left = min(self.left - seconds + self.increment, self.most_left)


def _limit(text: str) -> float:
    return math.inf if word.number(text) < 0 else word.seconds(text)


def _fischer(main: float, *rest: float) -> Clock:
    return FischerClock(main, 0.0, 0, *rest)


def _japanese(main: float, period: float, periods: int) -> Clock:
    return JapaneseClock(main, period if periods else 0.0, 1)


# By the names that KGS and KataGo give them: what makes the clock, and its arguments.
SYSTEMS: dict[str, tuple[Callable[..., Clock], tuple[Callable[[str], Any], ...]]] = {
    "none": (lambda: Clock(0, 1, 0), ()),
    "absolute": (Clock, (word.seconds,)),
    "byoyomi": (_japanese, (word.seconds, word.seconds, word.count)),
    "canadian": (Clock, (word.seconds, word.seconds, word.count)),
    "fischer": (_fischer, (word.seconds, word.seconds)),
    "fischer-capped": (_fischer, (word.seconds, word.seconds, _limit, _limit)),
}


def clock_of(words: list[str]) -> Clock:
    """From a system's name and its arguments. Raises Failure."""
    if not words or words[0].lower() not in SYSTEMS:
        raise Failure(f"the time system must be one of {', '.join(SYSTEMS)}")
    make, kinds = SYSTEMS[words[0].lower()]
    return make(*word.parse(words[1:], *kinds))
