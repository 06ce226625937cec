"""Holding some of the supervised stages' games out of their training."""

import zlib

import numpy as np

from azero.alphazero.episodes import Episodes
from games.errors import UserError


def split(episodes: Episodes, share: float, turns: np.ndarray) -> tuple[Episodes, Episodes]:
    """The games to train on, and about `share` of them held out. `turns` is (symmetries, actions).

    A game's side depends only on its moves, however the board is turned. So no copy of a held-out game is
    trained on, and a game never changes sides when more arrive.
    """
    lines = np.split(episodes.actions, episodes.lengths.cumsum()[:-1])
    draws = np.array([sum(zlib.crc32(line) for line in turns.take(moves, 1)) % 2**32 for moves in lines])
    held = draws < share * 2**32
    if not episodes.counts[held.repeat(episodes.lengths)].any():  # so few games that the draw missed them all
        held[draws.argmin()] = True
    parts = episodes.where(~held), episodes.where(held)
    if not all(part.rows for part in parts):
        raise UserError(f"{episodes.games} games are too few to train on some and hold out others")
    return parts
