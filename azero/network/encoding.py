"""What a network takes and gives: planes drawn from a game's state, under any symmetry, and its outputs.

Search and training both go through here, so they cannot disagree about what the network sees. They
keep a position as a row of int64: the game's state, then the earlier boards that history planes need.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from games import Game, Position, Symmetry
from games.contract import rules
from games.jit.compiler import copy_into, flat_view, inline_kernel

BYTE_MAX = 255  # the input byte that the network reads as 1


class Outputs(NamedTuple):
    """A network's answers, all float32 and for the player to move."""

    policy: np.ndarray  # (batch, actions): logits
    value: np.ndarray  # (batch,) in [-1, 1]
    score: np.ndarray  # (batch,) in the game's `score_unit`; zeros without that head
    ownership: np.ndarray  # (batch, cells) in [-1, 1]; (batch, 0) without that head


# From uint8 (batch, rows, cols, planes). The result is valid until the next call.
Evaluator = Callable[[np.ndarray], Outputs]


class Encoder(NamedTuple):
    """Holds working buffers, so each thread needs its own."""

    rules: Any
    history: int  # how many earlier boards are shown, as two planes each
    used: int  # how many of the game's own planes are shown
    width: int  # of a row
    own: np.ndarray  # uint8 (rows, cols, the game's planes)
    full: np.ndarray  # uint8 (rows, cols, input planes); is `own` when they are the same
    scale: np.ndarray  # uint8, like `full` but flat: stretches each plane to a byte's range
    cells: np.ndarray  # uint32 (mover, symmetry, cell): where each cell goes
    actions: np.ndarray  # uint32 (mover, symmetry, action)


def plane_count(game: Game, history: int, hints: bool, tactics: bool = True) -> int:
    """The input's depth, padded to the multiple of four that int8 convolutions work in."""
    return -(-(_used(game, hints, tactics) + 2 * history) // 4) * 4


def _used(game: Game, hints: bool, tactics: bool) -> int:
    limits = (None if hints else game.plain_planes, None if tactics else game.static_planes)
    return min((limit for limit in limits if limit is not None), default=len(game.plane_max))


def new_encoder(game: Game, history: int, hints: bool, tactics: bool = True) -> Encoder:
    used, depth = _used(game, hints, tactics), plane_count(game, history, hints, tactics)
    own = np.zeros((game.rows, game.cols, len(game.plane_max)), np.uint8)
    full = own if used == depth == len(game.plane_max) else np.zeros((game.rows, game.cols, depth), np.uint8)
    scale = [BYTE_MAX // top for top in game.plane_max[:used]] + [BYTE_MAX] * (depth - used)
    identity = Symmetry(np.arange(game.area), np.arange(game.actions))
    views, turns = (identity, game.second_view or identity), (identity, *game.symmetries)
    return Encoder(
        game.rules,
        history,
        used,
        game.state_size + -(-history * game.area // 8),
        own,
        full,
        np.tile(np.array(scale, np.uint8), game.area),
        np.array([[np.take(turn.cells, view.cells) for turn in turns] for view in views], np.uint32),
        np.array([[np.take(turn.actions, view.actions) for turn in turns] for view in views], np.uint32),
    )


def row_of(encoder: Encoder, position: Position) -> np.ndarray:
    row = np.zeros(encoder.width, np.int64)
    row[: len(position.state)] = position.state
    boards, area = row[len(position.state) :].view(np.int8), position.game.area
    earlier = position.previous
    for age in range(encoder.history):
        if earlier is not None:
            boards[age * area : (age + 1) * area] = earlier.cells().ravel()
            earlier = earlier.previous
    return row


@inline_kernel
def first_row(encoder: Encoder, row: np.ndarray, params: np.ndarray) -> None:
    row[:] = 0
    rules.init(encoder.rules, row[: encoder.rules.state_size], params)


@inline_kernel
def play_row(encoder: Encoder, row: np.ndarray, params: np.ndarray, action: int) -> None:
    game = encoder.rules
    state = row[: game.state_size]
    if encoder.history:
        boards, area = flat_view(row[game.state_size :], np.int8), game.rows * game.cols
        for age in range(encoder.history - 1, 0, -1):
            copy_into(boards[age * area :], boards[(age - 1) * area : age * area])
        rules.cells(game, state, params, boards[:area])
    rules.play(game, state, params, action)


@inline_kernel
def draw_planes(encoder: Encoder, row: np.ndarray, params: np.ndarray, mover: int) -> None:
    """Fill `encoder.full` with the position as it stands."""
    game = encoder.rules
    rules.planes(game, row[: game.state_size], params, encoder.own)
    own, full = flat_view(encoder.own, np.uint8), flat_view(encoder.full, np.uint8)
    area, own_depth, depth = game.rows * game.cols, encoder.own.shape[2], encoder.full.shape[2]
    if not encoder.used == depth == own_depth:
        boards = flat_view(row[game.state_size :], np.int8)
        for cell in range(area):
            here = full[cell * depth :]
            for plane in range(encoder.used):
                here[plane] = own[cell * own_depth + plane]
            for age in range(encoder.history):
                here[encoder.used + 2 * age] = boards[age * area + cell] == 1 + mover
                here[encoder.used + 2 * age + 1] = boards[age * area + cell] == 2 - mover
    for i in range(len(full)):
        full[i] *= encoder.scale[i]


@inline_kernel
def turn_planes(encoder: Encoder, mover: int, symmetry: int, out: np.ndarray) -> None:
    """Copy `encoder.full` to `out` under a symmetry, four planes at a time."""
    source, target = flat_view(encoder.full, np.uint32), flat_view(out, np.uint32)
    places, words = encoder.cells[mover, symmetry], np.uint64(encoder.full.shape[2] // 4)
    for word in range(words):
        for cell in range(np.uint64(len(places))):
            target[places[cell] * words + word] = source[cell * words + word]


def planes_of(encoder: Encoder, positions: Sequence[Position], symmetries: int = 1) -> np.ndarray:
    """Bytes (position, symmetry, row, col, plane), under up to that many symmetries."""
    planes = np.empty(
        (len(positions), min(symmetries, encoder.cells.shape[1]), *encoder.full.shape), np.uint8
    )
    for position, turned in zip(positions, planes, strict=True):
        draw_planes(encoder, row_of(encoder, position), position.params, position.to_play)
        for symmetry, out in enumerate(turned):
            turn_planes(encoder, position.to_play, symmetry, out)
    return planes


def as_floats(planes: np.ndarray) -> np.ndarray:
    """Bytes (batch, rows, cols, planes) as a module takes them: (batch, planes, rows, cols) in [0, 1]."""
    return np.ascontiguousarray(planes.transpose(0, 3, 1, 2), np.float32) / BYTE_MAX
