"""One player's clock under GTP's time system: main time, then Canadian byo-yomi."""

from dataclasses import dataclass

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
