"""Tests that any game should pass: the conformance checker, and perft."""

import random
import threading
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numba.extending import is_jitted

from games.contract import rules
from games.contract.fingerprint import input_planes
from games.contract.game import Game, Kernel
from games.contract.position import Position
from games.contract.recompile import bounds_checked, compile_kernels, explain, kernels_of, uncompiled
from games.contract.rules import DRAW, FIRST_WINS, MAX_CELLS, ONGOING, SECOND_WINS
from games.contract.symmetry import Symmetry
from games.errors import UserError
from games.jit.compiler import copy_into, lean_kernel
from games.rng import new_rng

MAX_ACTIONS, MAX_LENGTH, MAX_STATE, MAX_PLANES = 32_767, 10_000, 100_000, 256
PATIENCE = 10.0  # seconds that one call of a kernel may take
_LEAST_GAMES, _MOST_GAMES = 8, 200
_REQUIRED = ("init", "legal", "play", "to_play", "outcome")
_WRITERS = ("init", "play", "playout")  # the kernels that may change the state
_BOARDS = ("squares", "intersections", "hexagons")


def perft(game: Game, depth: int) -> int:
    """How many sequences of exactly `depth` legal moves there are from the first position."""
    if depth < 0:
        raise UserError(f"depth must be 0 or more, not {depth}")
    if not 0 < depth <= game.max_length:
        return int(depth == 0)
    start = game.start()
    states, moves = np.tile(start.state, (depth, 1)), np.empty((depth, game.actions), np.int32)
    return int(_perft(game.rules, start.params, states, moves, *np.zeros((2, depth), np.int64)))


@lean_kernel
def _perft(
    game: Any,
    params: np.ndarray,
    states: np.ndarray,
    moves: np.ndarray,
    untried: np.ndarray,
    seen: np.ndarray,
) -> int:
    """A depth-first walk. Each array has a row for each ply."""
    total = ply = 0
    while True:
        if rules.outcome(game, states[ply], params, ply) == ONGOING:
            seen[ply] = rules.repeat_key(game, states[ply], params)
            untried[ply] = rules.allowed(game, states[ply], params, seen[: ply + 1], moves[ply])
        if ply == len(states) - 1:
            total, untried[ply] = total + untried[ply], 0
        while untried[ply] == 0:
            if ply == 0:
                return total
            ply -= 1
        untried[ply] -= 1
        copy_into(states[ply + 1], states[ply])
        rules.play(game, states[ply + 1], params, moves[ply, untried[ply]])
        ply += 1


def check(game: Game, moves: int = 2000, seed: int = 0) -> None:
    """Test `game` against the contract, over about `moves` random moves. Raises UserError at a fault.

    The kernels run with their indices checked, so a faulty one cannot crash the process.
    """
    checker = _Checker(game, seed)
    try:
        _check_description(game)
        checker.run(moves)
    except _Fault as fault:
        raise UserError(f"{game.label}: {fault}{checker.where()}") from fault.__cause__


class _Fault(Exception):
    """What is wrong with the game, in words for its author."""


def _expect(holds: object, fault: str) -> None:
    if not holds:
        raise _Fault(fault)


def _check_description(game: Game) -> None:
    def within(name: str, value: Any, least: int, most: int) -> None:
        holds = isinstance(value, Integral) and least <= int(value) <= most
        _expect(holds, f"{name} must be a whole number from {least} to {most:,}, not {value!r}")

    for name, least, most in (
        ("rows", 1, MAX_CELLS),
        ("cols", 1, MAX_CELLS),
        ("area", 1, MAX_CELLS),
        ("action_planes", 0, MAX_ACTIONS),
        ("extra_actions", 0, MAX_ACTIONS),
        ("actions", 1, MAX_ACTIONS),
        ("state_size", 1, MAX_STATE),
        ("max_length", 1, MAX_LENGTH),
    ):
        within(name, getattr(game, name), least, most)
    for name in ("params", "plane_max"):
        values = getattr(game, name)
        whole = isinstance(values, Iterable) and all(isinstance(value, Integral) for value in values)
        _expect(whole, f"{name} must be a tuple of whole numbers, not {values!r}")
    within("the length of plane_max", len(game.plane_max), 1, MAX_PLANES)
    for value in game.plane_max:
        within("each of plane_max", value, 1, 255)
    for name in ("plain_planes", "static_planes"):
        if getattr(game, name) is not None:
            within(name, getattr(game, name), 1, len(game.plane_max))
    _expect(game.planes or len(game.plane_max) == 4, "plane_max is given, but `planes` is not")
    _expect(game.board in _BOARDS, f"board must be one of {', '.join(_BOARDS)}, not {game.board!r}")
    for name, count in (("row_names", game.rows), ("col_names", game.cols), ("player_names", 2)):
        _expect(len(getattr(game, name)) == count, f"{name} must hold {count} names")
    _expect(bool(game.repeat_key) == bool(game.drop_repeats), "`repeat_key` and `drop_repeats` go together")

    kernels = dict.fromkeys(_REQUIRED) | kernels_of(game)
    compiled = any(map(is_jitted, kernels.values()))
    for name, function in kernels.items():
        _expect(callable(function), f"`{name}` must be a function")
        _expect(is_jitted(function) or not compiled, f"`{name}` needs @games.kernel above its definition")

    _expect(not isinstance(game.symmetries, Symmetry), "symmetries must be a tuple, such as (symmetry,)")
    turns = {f"symmetries[{number}]": turn for number, turn in enumerate(game.symmetries)}
    for name, turn in (turns | ({"second_view": game.second_view} if game.second_view else {})).items():
        _expect(isinstance(turn, Symmetry), f"{name} must be a games.Symmetry")
        for part, count in (("cells", game.area), ("actions", game.actions)):
            holds = np.array_equal(np.sort(getattr(turn, part)), np.arange(count))
            _expect(holds, f"{name} must rearrange all {count} {part}, each exactly once")


def _turned(board: np.ndarray, turn: Symmetry) -> np.ndarray:
    """`board`, whose first two axes are rows and columns, after `turn`."""
    flat = board.reshape(len(turn.cells), -1)
    return flat[np.argsort(turn.cells)].reshape(board.shape)


def _ownership(position: Position) -> np.ndarray:
    out = np.zeros((position.game.rows, position.game.cols), np.int8)
    if position.game.kernels.ownership:
        position.game.kernels.ownership(position.state, position.params, out.ravel())
    return out


class _Checker:
    """Plays random games through kernels that are watched, and inspects the positions."""

    def __init__(self, game: Game, seed: int) -> None:
        self.original = self.game = game
        self.rng = random.Random(seed)
        self.position: Position | None = None  # where a fault shows
        self.running, self.calls = "", 0  # the last kernel called, and how many have been
        self.keyed: dict[int, tuple[int, int]] = {}  # the mover and a hash of the moves, by `key`
        self.views: set[tuple[int, int]] = set()  # the mover and a hash of the planes

    def where(self) -> str:
        if self.position is None:
            return ""
        moves = self.position.moves
        shown = moves if len(moves) <= 40 else [f"{len(moves)} moves that end", *moves[-10:]]
        return f" (after {' '.join(shown)})" if moves else " (in the first position)"

    def run(self, moves: int) -> None:
        """Compiled code cannot be interrupted, so it runs on a thread that is abandoned if it hangs."""
        kernels = compile_kernels(bounds_checked(self.original))
        self.game = replace(
            self.original, **{name: self.watched(name, each) for name, each in kernels.items()}
        )
        faults: list[_Fault] = []

        def work() -> None:
            try:
                self.play_games(moves)
            except _Fault as fault:
                faults.append(fault)
            except Exception as error:  # in `move_name`, `move_cells` or `draw`
                faults.append(_Fault(explain(error)))

        if is_jitted(self.original.init):
            thread, waited = threading.Thread(target=work, daemon=True), 0.0
            thread.start()
            while thread.is_alive():
                calls = self.calls
                thread.join(0.1)
                waited = waited + 0.1 if self.calls == calls else 0.0
                _expect(waited < PATIENCE, f"`{self.running}` does not return: look for an endless loop")
        else:
            work()
        if faults:
            raise faults[0]

    def watched(self, name: str, kernel: Kernel) -> Any:
        def call(state: np.ndarray, params: np.ndarray, *rest: Any) -> Any:
            self.running, self.calls = name, self.calls + 1
            before, fixed = state.tobytes(), params.tobytes()
            try:
                result = kernel(state, params, *rest)
            except Exception as error:
                state[:] = np.frombuffer(before, np.int64)
                move = f" on {self.game.names[rest[0]]}" if name == "play" else ""
                raise _Fault(
                    f"`{name}` fails{move}: {self.locate(error, name, state, params, *rest)}"
                ) from error
            _expect(params.tobytes() == fixed, f"`{name}` changes params, which must stay fixed")
            _expect(name in _WRITERS or state.tobytes() == before, f"`{name}` changes the state")
            return result

        return call

    def locate(self, error: Exception, name: str, *arguments: Any) -> str:
        """Compiled code does not say where it failed, so make the same call in plain Python."""
        try:
            with np.errstate(all="ignore"):
                getattr(uncompiled(self.original), name)(*arguments)
        except Exception as again:
            error = again if type(again) is type(error) else error
        return explain(error)

    def play_games(self, moves: int) -> None:
        game, made, ended = self.game, 0, False
        _expect(all(isinstance(name, str) for name in game.names), "`move_name` must return text")
        for number in range(max(_MOST_GAMES, len(game.symmetries))):
            if number >= max(_LEAST_GAMES, len(game.symmetries)) and made >= moves * (1 if ended else 10):
                break
            last = self.play_game(number, made < moves or number < max(_LEAST_GAMES, len(game.symmetries)))
            made += last.ply
            ended |= last.outcome != DRAW or game.kernels.outcome(last.state, last.params) != ONGOING
        self.position = None
        _expect(
            ended,
            f"the game never ends: in {made:,} random moves `outcome` was always ONGOING, and every game "
            f"was cut off as a draw at max_length={game.max_length}",
        )
        _expect(
            len(self.views) > len({mover for mover, _ in self.views}) or game.max_length <= 2 or made < 500,
            "the network would see the same input in every position: give `cells` or `planes`",
        )

    def play_game(self, number: int, closely: bool) -> Position:
        """Play one game, beside its image under one of the symmetries. Returns the last position."""
        self.position = None
        game = self.game
        position, image = game.start(), game.start()
        _expect(
            np.array_equal(position.state, image.state), "`init` differs from call to call: no chance allowed"
        )
        number %= max(1, len(game.symmetries))
        while True:
            self.position = position
            self.inspect_rules(position)
            if closely and (position.ply < 500 or position.over or self.rng.random() < 0.02):
                self.inspect_extras(position)
            if game.symmetries and closely:
                self.compare(position, image, number)
            if position.over:
                return position
            action = self.rng.choice(position.legal_actions())
            position, again = position.play(action), position.play(action)
            _expect(
                np.array_equal(position.state, again.state),
                "`play` differs from call to call: no chance allowed",
            )
            if game.symmetries and closely:
                image = image.play(game.symmetries[number].actions[action])

    def inspect_rules(self, position: Position) -> None:
        game, at = self.game, (position.state, position.params)
        result = game.kernels.outcome(*at)
        known = result in (ONGOING, FIRST_WINS, SECOND_WINS, DRAW)
        _expect(known, f"`outcome` returns {result}, not ONGOING, FIRST_WINS, SECOND_WINS or DRAW")
        _expect(result == ONGOING or position.ply, "the game is over before it starts: return games.ONGOING")
        if (score := position.score) is not None:
            _expect(np.isfinite(score), f"`score` returns {score}")
            agree = result == ONGOING or result * score >= 0
            _expect(agree, f"`score` is {score:g} but `outcome` is {result}: both are for player 0")
        if position.over:
            return
        mover = game.kernels.to_play(*at)
        _expect(mover in (0, 1), f"`to_play` returns {mover}, not 0 or 1")
        moves = np.full(game.actions, -1, np.int32)
        legal = self.listed("legal", moves, game.kernels.legal(*at, moves), range(game.actions))
        _expect(
            legal and position.legal_actions(),
            "there is no legal move, but `outcome` says ONGOING: end the game, or offer a pass",
        )
        if game.kernels.drop_repeats:
            self.listed(
                "drop_repeats", np.array(position.legal_actions()), len(position.legal_actions()), legal
            )
        if game.kernels.sensible:
            moves[: len(position.legal_actions())] = position.legal_actions()
            count = game.kernels.sensible(*at, moves, len(position.legal_actions()))
            _expect(
                self.listed("sensible", moves, count, set(position.legal_actions())),
                "`sensible` leaves no move",
            )
        if game.kernels.key:
            facts = (mover, hash(frozenset(legal)))
            same = self.keyed.setdefault(game.kernels.key(*at), facts) == facts
            _expect(same, "`key` is equal for two positions with different movers or moves")

    def listed(self, name: str, moves: np.ndarray, count: Any, among: range | set[int]) -> set[int]:
        counted = isinstance(count, Integral) and 0 <= int(count) <= len(moves)
        _expect(counted, f"`{name}` must return how many moves it wrote, from 0 to {len(moves)}, not {count}")
        actions = set(moves[:count].tolist())
        _expect(-1 not in actions, f"`{name}` returns {count}, but wrote fewer moves than that")
        for action in actions:
            if action not in among:
                wanted = f"an action from 0 to {len(among) - 1}" if isinstance(among, range) else "legal"
                raise _Fault(f"`{name}` lists {action}, which is not {wanted}")
        _expect(len(actions) == count, f"`{name}` lists a move twice")
        return actions

    def inspect_extras(self, position: Position) -> None:
        game, board = self.game, position.cells()
        _expect(np.isin(_ownership(position), (-1, 0, 1)).all(), "`ownership` must write -1, 0 or 1")
        if position.over or position.ply == 0 or self.rng.random() < 0.1:
            repr(position)
            self.inspect_moves(position)
            if game.kernels.playout:
                self.inspect_playout(position)
        if position.over:
            return
        names = [name.lower() for name in position.legal_moves()]
        if len(set(names)) < len(names):
            raise _Fault(f"two legal moves are both named {next(n for n in names if names.count(n) > 1)!r}")
        planes = input_planes(position)
        self.views.add((position.to_play, hash(planes.tobytes())))
        if game.planes:
            for plane in np.flatnonzero(planes.max(axis=(0, 1)) > game.plane_max):
                value, most = planes[:, :, plane].max(), game.plane_max[plane]
                raise _Fault(f"plane {plane} holds {value}, over its plane_max of {most}")
        if game.kernels.heuristic:
            guess = game.kernels.heuristic(position.state, position.params)
            _expect(-1 < guess < 1, f"`heuristic` returns {guess}, which is not strictly between -1 and 1")
        if game.second_view and position.ply == 0:
            exchanged = np.select([board == 1, board == 2], [2, 1], board)
            same = np.array_equal(_turned(board, game.second_view), exchanged)
            _expect(same, "second_view must put player 1's pieces where player 0's start")

    def inspect_moves(self, position: Position) -> None:
        game, view = self.game, self.game.second_view
        for action in position.legal_actions():
            name, cells = game.names[action], game.clicks(action)
            _expect(name.split() == [name], f"the move name {name!r} must be one word")
            _expect(all(0 <= cell < game.area for cell in cells), f"`move_cells` puts {name} off the board")
            if view:
                same = {view.cells[cell] for cell in cells} == set(game.clicks(int(view.actions[action])))
                _expect(same, f"second_view turns the action {name} one way and its cells another")

    def inspect_playout(self, position: Position) -> None:
        kernels, params, rng = self.game.kernels, position.params, new_rng(self.rng.getrandbits(32))
        room = self.game.max_length - position.ply
        for limit in (0, min(1, room), room):
            after = replace(position, state=position.state.copy())
            length = kernels.playout(after.state, params, np.zeros(0, np.float32), rng, limit)
            most = 0 if position.over else limit
            _expect(
                length in range(most + 1),
                f"`playout` returns {length} where at most {most} moves are allowed",
            )
            ended = kernels.outcome(after.state, params) != ONGOING
            _expect(
                ended or length == limit, "`playout` stops before the end of the game and before its limit"
            )
            if length == limit == 1:
                moves, board = np.empty(self.game.actions, np.int32), after.cells()
                actions = moves[: kernels.legal(position.state, params, moves)].tolist()
                reached = any(np.array_equal(position._after(each).cells(), board) for each in actions)
                _expect(reached, "`playout` makes a move that `legal` and `play` do not")

    def compare(self, position: Position, image: Position, number: int) -> None:
        turn = self.game.symmetries[number]
        fault = "does not commute with play" if position.ply else "changes the first position"

        def same(ours: Any, theirs: Any, what: str) -> None:
            holds = np.array_equal(ours, theirs)
            _expect(holds, f"symmetries[{number}] {fault}: turning the board gives different {what}")

        same(position.outcome, image.outcome, "outcomes")
        same(_turned(position.cells(), turn), image.cells(), "cells")
        same(round(position.score or 0, 6), round(image.score or 0, 6), "scores")
        same(_turned(_ownership(position), turn), _ownership(image), "ownership")
        if not position.over:
            same(position.to_play, image.to_play, "movers")
            same(
                np.sort(turn.actions[list(position.legal_actions())]),
                sorted(image.legal_actions()),
                "legal moves",
            )
            same(_turned(input_planes(position), turn), input_planes(image), "planes")
