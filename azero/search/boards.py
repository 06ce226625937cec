"""A batch of games that compiled code steps, move by move."""

from typing import Any, NamedTuple

import numpy as np

from azero.network.encoding import Encoder, first_row, play_row, row_of
from games import Game, Position
from games.contract import rules
from games.jit.compiler import inline_kernel, lean_kernel


class Boards(NamedTuple):
    encoder: Encoder
    rows: np.ndarray  # int64 (games, width): each game's position, as the encoder keeps it
    params: np.ndarray  # int64 (games, parameters)
    plies: np.ndarray  # int64 (games,): how many moves each has had
    actions: np.ndarray  # uint16 (games, longest length): those moves
    outcomes: np.ndarray  # int8 (games,)
    seen: np.ndarray  # int64 (games, room): each game's repeat keys, with room for those of a search
    seen_counts: np.ndarray  # int64 (games,)
    moves: np.ndarray  # int32 (actions,): where moves are listed


def new_boards(game: Game, encoder: Encoder, count: int, history: int = 0) -> Boards:
    """`history` is the most repeat keys that a game brings with it."""
    room = history + game.max_length + 1 if game.repeat_key else 0
    return Boards(
        encoder,
        rows=np.zeros((count, encoder.width), np.int64),
        params=np.tile(np.array(game.params, np.int64), (count, 1)),
        plies=np.zeros(count, np.int64),
        actions=np.zeros((count, game.max_length), np.uint16),
        outcomes=np.full(count, rules.ONGOING, np.int8),
        seen=np.zeros((count, room), np.int64),
        seen_counts=np.zeros(count, np.int64),
        moves=np.empty(game.actions, np.int32),
    )


def set_up(boards: Boards, g: int, position: Position) -> None:
    """Put `position` on board `g`, without its earlier moves."""
    boards.rows[g], boards.params[g] = row_of(boards.encoder, position), position.params
    boards.plies[g], boards.seen_counts[g] = position.ply, len(position.seen)
    boards.seen[g, : len(position.seen)] = position.seen


@inline_kernel
def _note_position(boards: Boards, g: int) -> None:
    game, params = boards.encoder.rules, boards.params[g]
    state = boards.rows[g, : game.state_size]
    boards.outcomes[g] = rules.outcome(game, state, params, boards.plies[g])
    if game.repeat_key:
        boards.seen[g, boards.seen_counts[g]] = rules.repeat_key(game, state, params)
        boards.seen_counts[g] += 1


@lean_kernel
def start(boards: Boards, g: int) -> None:
    boards.plies[g] = boards.seen_counts[g] = 0
    first_row(boards.encoder, boards.rows[g], boards.params[g])
    _note_position(boards, g)


@lean_kernel
def make_move(boards: Boards, g: int, action: Any) -> None:
    boards.actions[g, boards.plies[g]] = action
    play_row(boards.encoder, boards.rows[g], boards.params[g], action)
    boards.plies[g] += 1
    _note_position(boards, g)


@lean_kernel
def roll(boards: Boards, g: int, rng: np.ndarray) -> None:
    """Make any rolls that are due."""
    game, params = boards.encoder.rules, boards.params[g]
    state = boards.rows[g, : game.state_size]
    while boards.outcomes[g] == rules.ONGOING and rules.awaits_roll(game, state, params):
        make_move(boards, g, rules.random_roll(game, state, params, rng, boards.moves))


@lean_kernel
def list_sensible(boards: Boards, g: int) -> int:
    """List the legal moves that the game calls sensible in `boards.moves`. Returns how many."""
    game, params = boards.encoder.rules, boards.params[g]
    state = boards.rows[g, : game.state_size]
    count = rules.allowed(game, state, params, boards.seen[g, : boards.seen_counts[g]], boards.moves)
    return rules.sensible(game, state, params, boards.moves, count)


def final_counts(game: Game, boards: Boards, g: int) -> tuple[float, np.ndarray]:
    """Player 0's margin on board `g`, and who owns each cell, as far as the game says."""
    state, params = boards.rows[g, : game.state_size], boards.params[g]
    owners = np.zeros(game.area if game.ownership else 0, np.int8)
    rules.ownership(game.rules, state, params, owners)
    return rules.score(game.rules, state, params), owners
