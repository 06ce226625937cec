"""OpenSpiel's games with turns and nothing hidden."""

import difflib
import threading
from dataclasses import replace
from typing import Any, Self

import numpy as np

from games.contract.game import Game
from games.contract.rules import MAX_OUTCOMES, ONGOING, SOLVED, UNSOLVED
from games.errors import UserError
from games.paths import folder_name
from games.plain.classes import from_class
from games.plain.coding import Coding, decisions, sampled_moves

MAX_LENGTH = 2000  # moves and rolls; a longer game is cut off
FEWEST_CELLS, FEWEST_ROWS = 9, 3  # of an observation that is treated as a board
MOST_MARKED = {
    True: 32,
    False: 512,
}  # on a board, and off one: with so few actions, planes mark the legal ones


def _load(name: str, parameters: dict[str, Any]) -> Any:
    try:
        import pyspiel
    except ImportError:
        raise UserError(
            'game=openspiel needs OpenSpiel: pip install ".[openspiel]" in azero\'s folder'
        ) from None
    types = {each.short_name: each for each in pyspiel.registered_games()}
    if name not in types:
        close = "".join(f"; try {each}" for each in difflib.get_close_matches(name, types, 1))
        raise UserError(f"game.id: OpenSpiel has no game {name!r}{close}")
    known = types[name].parameter_specification
    for unknown in parameters.keys() - known.keys():
        raise UserError(
            f"game.{unknown} does not apply to {name}; its options are: {', '.join(known) or 'none'}"
        )
    typed = {
        key: float(value) if isinstance(known[key], float) else value for key, value in parameters.items()
    }
    try:
        game = pyspiel.load_game(name, typed)
    except (pyspiel.SpielError, IndexError, TypeError) as error:
        raise UserError(f"OpenSpiel cannot make {name}: {str(error).strip().splitlines()[-1]}") from None
    kind, kinds = game.get_type(), pyspiel.GameType
    rivals = kind.utility in (kinds.Utility.ZERO_SUM, kinds.Utility.CONSTANT_SUM)
    for holds, what in (
        (kind.dynamics != kinds.Dynamics.SEQUENTIAL, "has simultaneous moves"),
        (kind.information != kinds.Information.PERFECT_INFORMATION, "has hidden information"),
        (game.num_players() > 2, f"has {game.num_players()} players"),
        (kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC, "does not list the outcomes of its chance"),
        (game.max_chance_outcomes() > MAX_OUTCOMES, f"has rolls with over {MAX_OUTCOMES:,} outcomes"),
        (game.num_players() == 2 and not rivals, "is not zero-sum"),
        (not kind.provides_observation_tensor, "gives no observation tensor"),
    ):
        if holds:
            raise UserError(f"{name} {what}, so azero cannot learn it")
    return game


class _Observer(threading.local):
    """OpenSpiel writes an observation straight into an array, many times as fast as it makes a list."""

    def __init__(self, game: Any, depth: int, rows: int, cols: int) -> None:
        from open_spiel.python.observation import make_observation

        observation = make_observation(game)
        self.look = observation.set_from
        self.seen = observation.tensor.reshape(depth, rows, cols).transpose(1, 2, 0)


def _class_of(game: Any) -> type:
    shape, moves = game.observation_tensor_shape(), game.num_distinct_actions()
    on_board = len(shape) == 3 and shape[1] * shape[2] >= FEWEST_CELLS and min(shape[1:]) >= FEWEST_ROWS
    depth, rows, cols = shape if on_board else (int(np.prod(shape)), 1, 1)
    marked = moves * (moves <= MOST_MARKED[on_board])  # some observations leave out what decides them
    best, observer = game.max_utility(), _Observer(game, depth, rows, cols)

    class State:
        """Its rolls are numbered after its moves."""

        name, players, adapted = game.get_type().short_name, game.num_players(), True
        actions = moves + game.max_chance_outcomes()
        max_length = min(MAX_LENGTH, game.max_move_number())
        coding: Coding

        def __init__(self, state: Any = None) -> None:
            self.state = game.new_initial_state() if state is None else state

        def copy(self) -> Self:
            return type(self)(self.state.clone())

        def to_play(self) -> int:
            """OpenSpiel's chance is -1 too, and a finished game's player is -4."""
            return player if (player := self.state.current_player()) >= -1 else 0

        def legal(self) -> Any:
            return self.state.legal_actions()

        def play(self, action: int) -> None:
            self.state.apply_action(action if action < moves else action - moves)

        def outcome(self) -> int:
            if not self.state.is_terminal():
                return ONGOING
            returns = self.state.returns()
            if len(returns) == 1:
                return SOLVED if returns[0] >= best else UNSOLVED
            return int(returns[0] > returns[1]) - int(returns[0] < returns[1])

        def observation(self) -> np.ndarray:
            """OpenSpiel's own, then the mover, then any marks."""
            out, mover = np.empty((rows, cols, depth + 1 + marked), np.float32), self.to_play()
            observer.look(self.state, mover)
            out[..., :depth], out[..., depth] = observer.seen, mover
            if marked:
                out[..., depth + 1 :] = self.state.legal_actions_mask(mover)
            return out

        def planes(self) -> np.ndarray:
            return self.coding(self.observation())

        def __str__(self) -> str:
            """A move's name is its number, since OpenSpiel's own can depend on the position."""
            choices = self.legal() if self.state.is_player_node() else []
            legend = ", ".join(f"{action}: {self.state.action_to_string(action)}" for action in choices)
            return f"{self.state}\n{legend}".strip("\n")

        def move_name(self, action: int) -> str:
            return str(action) if action < moves else f"roll{action - moves}"

        if game.max_chance_outcomes():

            def chances(self) -> dict[int, float]:
                return {moves + roll: share for roll, share in self.state.chance_outcomes() if share}

        if game.num_players() == 1:

            def score(self) -> float:
                return float(self.state.returns()[0])

    return State


def _moves_are_cells(sample: list[tuple[Any, int, Any]], actions: int) -> bool:
    """Whether the observation is a board on which the action `a` changes the cell `a`."""
    rows, cols, _ = decisions(sample)[0].observation().shape
    if rows * cols == 1 or actions - rows * cols not in (0, 1):
        return False
    changes = [
        (before.state.observation_tensor(0), after.state.observation_tensor(0), action)
        for before, action, after in sample[:200]
        if action < rows * cols
    ]
    return all(old[action :: rows * cols] != new[action :: rows * cols] for old, new, action in changes)


def from_openspiel(id: str, **parameters: Any) -> Game:
    """OpenSpiel's game of that name. Raises UserError if it is of a kind that azero cannot learn."""
    state: Any = _class_of(_load(id, parameters))
    sample = list(sampled_moves(state()))
    state.coding = Coding([position.observation() for position in decisions(sample)])
    state.plane_max, state.action_planes = (
        state.coding.plane_max,
        int(_moves_are_cells(sample, state.actions)),
    )
    if state.players == 1:  # good play should not saturate the squashed score
        state.score_unit = 2 * max(abs(after.score()) for _, _, after in sample) or 1.0
    label = "-".join(["openspiel", id, *(f"{key}{parameters[key]}" for key in sorted(parameters))])
    made = from_class(state)
    return replace(made, name="openspiel", options={"id": id, **parameters}, label=folder_name(label))
