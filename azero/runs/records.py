"""Games that others played, as the replay holds them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from azero.alphazero.episodes import WEIGHT_MAX, Episodes, concatenate, widened
from games import Game, sgf
from games.errors import UserError
from games.go.rule_sets import DEFAULT, RULE_SETS

log = logging.getLogger(__name__)

NAMED_SKIPS = 5  # on the screen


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


def read(paths: Sequence[str], boards: Sequence[Game]) -> tuple[Episodes, list[str]]:
    """The games of SGF files and folders on those boards, and what was wrong with the others."""
    parts, skipped = [], list[str]()
    collection = sgf.collect(paths, boards[0].rows if len(boards) == 1 else None)
    found = list(zip(collection.records, collection.places, strict=True))
    for board in boards:
        own = [(record, place) for record, place in found if record.size == board.rows]
        episodes, faults = from_records(board, [record for record, _ in own], [place for _, place in own])
        parts.append(widened(episodes, boards[-1].area))
        skipped += faults
    sizes = [board.rows for board in boards]
    unfit = [
        f"{place}: its board is not in game.sizes" for record, place in found if record.size not in sizes
    ]
    episodes, skipped = concatenate(parts), collection.skipped + unfit + skipped
    log.info(
        "Read %d games, dropped %d duplicates, skipped %d.",
        episodes.games,
        collection.duplicates,
        len(skipped),
    )
    for line in skipped[:NAMED_SKIPS]:
        log.info("  %s", line)
    return episodes, skipped


def for_training(path: str, boards: Sequence[Game]) -> Episodes:
    """What `run.records` names. With no search to go by, every position is valued at its game's result."""
    if boards[-1].name != "go":
        raise UserError(f"run.records reads SGF games of Go, not {boards[-1].label}")
    episodes, _ = read([path], boards)
    if not episodes.games:
        raise UserError(f"run.records: {path} has no games of {boards[-1].label}; game.size sets the board")
    return episodes._replace(values=episodes.outcomes.repeat(episodes.lengths).astype(np.float32))
