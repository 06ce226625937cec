"""Compiled code cannot read the clock or see Ctrl-C, so a search runs in short slices."""

import math
import time
from collections.abc import Iterator

from azero.search.player import MAX_SIMULATIONS, Budget

SLICE_SECONDS = 0.05
FIRST_SLICE, FIRST_TIMED_SLICE = 1024, 8


def slices(budget: Budget, default: int) -> Iterator[int]:
    """How many simulations to run next, until the budget is spent. There is always at least one.

    `default` is the number of simulations for a budget that limits neither them nor the time.
    """
    timed = budget.seconds is not None
    left = max(
        1, (MAX_SIMULATIONS if timed else default) if budget.simulations is None else budget.simulations
    )
    now = time.perf_counter()
    deadline = now + (math.inf if budget.seconds is None else budget.seconds)
    size = min(left, FIRST_TIMED_SLICE if timed else FIRST_SLICE)
    while size:
        yield size
        left -= size
        before, now = now, time.perf_counter()
        if now >= deadline:
            return
        fits = size * min(SLICE_SECONDS, (deadline - now) / 2) / max(now - before, 1e-6)
        size = min(left, 16 * size, math.ceil(fits))
