"""Finished games, as they travel from workers to the replay and to disk.

A game is its moves, and training replays them to get a position. That is many times smaller than
planes, and does not depend on how a release lays out a game's state or what a network is shown.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

WEIGHT_MAX = 65_535  # stands for a probability of 1


class Episodes(NamedTuple):
    # One entry a game.
    params: np.ndarray  # int64 (games, parameters)
    lengths: np.ndarray  # int32
    outcomes: np.ndarray  # int8, for player 0
    finished: np.ndarray  # bool: played to the end, so that the next two mean something
    scores: np.ndarray  # float32, for player 0
    owners: np.ndarray  # int8 (games, cells), +1 for player 0; no columns in a game without ownership
    # One entry a move, game after game.
    actions: np.ndarray  # uint16
    values: np.ndarray  # float32: the search's value before the move, for player 0
    counts: np.ndarray  # uint16: the size of the move's policy target; 0 if it is not trained on
    # The policy targets, move after move.
    targets: np.ndarray  # uint16 actions
    weights: np.ndarray  # uint16

    @property
    def games(self) -> int:
        return len(self.lengths)

    @property
    def rows(self) -> int:
        """How many positions are trained on."""
        return int(np.count_nonzero(self.counts))

    @property
    def consistent(self) -> bool:
        """Whether the columns' lengths agree, so that compiled code may index them."""
        sizes = [self.games] * 6 + [self.lengths.sum()] * 3 + [self.counts.sum()] * 2
        return [len(column) for column in self] == sizes and bool((self.lengths > 0).all())

    def between(self, start: int, stop: int) -> "Episodes":
        """A view of games `start` up to `stop`."""
        moves = slice(int(self.lengths[:start].sum()), int(self.lengths[:stop].sum()))
        entries = slice(int(self.counts[: moves.start].sum()), int(self.counts[: moves.stop].sum()))
        cuts = [slice(start, stop)] * 6 + [moves] * 3 + [entries] * 2
        return Episodes(*(column[cut] for column, cut in zip(self, cuts, strict=True)))

    def where(self, keep: np.ndarray) -> "Episodes":
        """The games for which `keep` is true."""
        moves = keep.repeat(self.lengths)
        masks = [keep] * 6 + [moves] * 3 + [moves.repeat(self.counts)] * 2
        return Episodes(*(column[mask] for column, mask in zip(self, masks, strict=True)))


def concatenate(parts: Sequence[Episodes]) -> Episodes:
    return Episodes(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def widened(episodes: Episodes, cells: int) -> Episodes:
    """With room for the owners of a larger board, so that games of both sizes can be stored together."""
    width = episodes.owners.shape[1]
    return (
        episodes._replace(owners=np.pad(episodes.owners, [(0, 0), (0, cells - width)])) if width else episodes
    )
