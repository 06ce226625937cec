"""A game for azero in plain Python: Nim. Take any number of sticks from one heap; the last stick wins.

Nothing here is compiled, so any Python will do, at Python's speed. An instance is a position.
"""

import games

HEAPS = (1, 3, 5, 7)
MOST = max(HEAPS)


class Nim:
    name = "nim"
    actions = len(HEAPS) * MOST  # they are numbered from 0
    max_length = sum(HEAPS)

    def __init__(self):
        self.heaps, self.mover = list(HEAPS), 0

    def copy(self):
        """Optional, but several times as fast as the deep copy that is made without it."""
        other = Nim()
        other.heaps, other.mover = self.heaps.copy(), self.mover
        return other

    def to_play(self):
        return self.mover

    def legal(self):
        return [heap * MOST + extra for heap, sticks in enumerate(self.heaps) for extra in range(sticks)]

    def play(self, action):
        """Make a legal move, in place."""
        heap, extra = divmod(action, MOST)
        self.heaps[heap] -= 1 + extra
        self.mover = 1 - self.mover

    def outcome(self):
        if any(self.heaps):
            return games.ONGOING
        return games.FIRST_WINS if self.mover == 1 else games.SECOND_WINS

    def planes(self):
        """The network's input, for the player to move: zeros and ones, as a list or (rows, cols, planes)."""
        return [sticks == count for sticks in self.heaps for count in range(MOST + 1)]

    def move_name(self, action):
        return f"{'abcd'[action // MOST]}{action % MOST + 1}"

    def __str__(self):
        return "\n".join(f"{'abcd'[heap]} {'|' * sticks}" for heap, sticks in enumerate(self.heaps))


def make():
    return games.from_class(Nim)
