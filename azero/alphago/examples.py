"""The games that the supervised stages learn from, as the replay holds them."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from azero.alphazero.episodes import WEIGHT_MAX, Episodes
from games import Game, sgf
from games.errors import UserError
from games.go.rule_sets import DEFAULT, RULE_SETS


def from_moves(
    game: Game,
    params: np.ndarray,
    lengths: np.ndarray,
    outcomes: np.ndarray,
    actions: np.ndarray,
    taught: np.ndarray,
) -> Episodes:
    """Games without a final board. The target of each move that is `taught` is that move."""
    count, targets = len(lengths), actions[taught].astype(np.uint16)
    return Episodes(
        params.astype(np.int64),
        lengths.astype(np.int32),
        outcomes.astype(np.int8),
        np.zeros(count, bool),
        np.zeros(count, np.float32),
        np.zeros((count, game.area), np.int8),
        actions.astype(np.uint16),
        np.zeros(len(actions), np.float32),
        taught.astype(np.uint16),
        targets,
        np.full(len(targets), WEIGHT_MAX, np.uint16),
    )


def _line(record: sgf.Record) -> tuple[np.ndarray, np.ndarray]:
    """A record's actions from the empty board with the players in turn, and which of them were real moves.

    Set-up stones become moves, and a pass fills each gap. The line ends where the board is edited by hand.
    """
    moves = record.moves[: min(record.edits, default=None)]
    record_from_empty = replace(record, setup=(), moves=record.setup + moves, edits={}, info={})
    if record.setup or RULE_SETS[record.rules or DEFAULT].suicide:  # which training's rules lack
        record_from_empty.check()
    players, actions = record_from_empty.actions().T
    gaps = np.flatnonzero(np.diff(players, prepend=1) == 0)
    real = np.arange(len(actions)) >= len(record.setup)
    return np.insert(actions.astype(np.uint16), gaps, record.size**2), np.insert(real, gaps, False)


def from_records(
    game: Game, records: Sequence[sgf.Record], places: Sequence[str] = ()
) -> tuple[Episodes, list[str]]:
    """The records' games, and what was wrong with any that are left out."""
    lines, taught, facts, skipped = [np.empty(0, np.uint16)], [np.empty(0, bool)], [], []
    for number, record in enumerate(records):
        try:
            actions, real = _line(record)
            if not real.any():
                raise UserError("it has no moves")
        except UserError as error:
            skipped.append(f"{places[number] if places else f'game {number + 1}'}: {error}")
            continue
        lines.append(actions)
        taught.append(real)
        facts.append(
            (record.size, round(2 * record.komi), len(actions), {0: 1, 1: -1, None: 0}[record.winner])
        )
    table = np.array(facts, np.int64).reshape(-1, 4)
    return from_moves(
        game, table[:, :2], table[:, 2], table[:, 3], np.concatenate(lines), np.concatenate(taught)
    ), skipped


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
