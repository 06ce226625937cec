"""Go on boards from 3x3 to 19x19: area scoring, positional superko, no suicide."""

from games.go.game import GoPosition, make

__all__ = ["GoPosition", "make"]
