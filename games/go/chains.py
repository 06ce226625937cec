"""Connected points, on a board as `Position.cells()` gives it."""

from collections.abc import Iterator

import numpy as np


def chains(cells: np.ndarray) -> Iterator[list[int]]:
    """The connected sets of cells with equal contents, empty regions included."""
    size, flat = len(cells), cells.ravel().tolist()
    left = set(range(len(flat)))
    while left:
        members = [left.pop()]
        for cell in members:
            joined = [near for near in around(cell, size) if near in left and flat[near] == flat[cell]]
            left.difference_update(joined)
            members += joined
        yield members


def around(cell: int, size: int) -> list[int]:
    row, col = divmod(cell, size)
    steps = ((-size, row > 0), (-1, col > 0), (1, col < size - 1), (size, row < size - 1))
    return [cell + step for step, inside in steps if inside]
