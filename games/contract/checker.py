"""The conformance checker: it plays a game through watched kernels, and inspects the positions."""

import random
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from games.contract.blindness import check_planes
from games.contract.description import check_description
from games.contract.fingerprint import input_planes, sample_positions
from games.contract.game import Game, Position
from games.contract.recompile import bounds_checked, explain
from games.contract.rules import DRAW, FIRST_WINS, MAX_OUTCOMES, ONGOING, SECOND_WINS
from games.errors import UserError
from games.rng import CHANCE, new_rng

PATIENCE = 10.0  # seconds that one call of a kernel may take
_LEAST_GAMES, _MOST_GAMES = 8, 200
_KEPT_WORDS = 20_000_000  # of states in memory
_WRITERS = ("init", "play", "playout")  # the kernels that may change the state


def check(game: Game, moves: int = 2000, seed: int = 0) -> None:
    """Test `game` against the contract. Raises UserError at a fault.

    It plays about `moves` moves in random games, and five times as many on every opening, shortest first.
    The kernels run with their indices checked, so a faulty one cannot crash the process.
    """
    check_description(game)
    checker = _Checker(game, seed)

    def work() -> None:
        checker.play_games(moves)
        checker.explore(checker.start(), 5 * moves)
        for position in sample_positions(checker.start()):  # others will play these unwatched
            checker.inspect(position)
        if not checker.kept:
            raise game.fault("no player ever gets a move")
        if not game.adapted:
            check_planes(checker.kept.values(), checker.rng)

    checker.run(work)


def check_line(game: Game, actions: Iterable[int], params: np.ndarray | None = None) -> None:
    """Like `check`, on one line from the first position, and on each move at its end."""
    checker = _Checker(game)

    def work() -> None:
        last = checker.follow(actions, params)
        checker.inspect(last, wholly=True)
        checker.explore(last, len(last.legal_actions()))

    checker.run(work)


@contextmanager
def searching(positions: Sequence[Position]) -> Iterator[None]:
    """Around a search of `positions`: a failure of a user's kernel in compiled code becomes a UserError."""
    try:
        yield
    except Exception as error:
        game = positions[0].game
        own = game.file or game.handle
        if isinstance(error, UserError) or not own or game.debugging or not game.rules["failed"]:
            raise
        checker = _Checker(game)

        def find_its_line() -> None:
            for position in positions:
                root = checker.follow(position.actions, position.params)
                checker.explore(root, 4000 // len(positions))

        checker.run(find_its_line)
        among = f" of {len(positions)} positions, this among them" if len(positions) > 1 else ""
        raise positions[0].fault(f"{explain(error, game.file)}, in a search{among}") from error


class _Checker:
    def __init__(self, game: Game, seed: int = 0) -> None:
        self.game = game if game.file else replace(game, **bounds_checked(game.given))
        self.rng = random.Random(seed)
        self.running: tuple[Position, str] | None = None  # the last call of a kernel
        self.keyed: dict[int, tuple[int, int]] = {}  # the mover and a hash of the moves, by `key`
        self.kept: dict[int, Position] = {}  # unfinished positions, by a hash of their states
        self.room = _KEPT_WORDS // game.state_size  # for so many positions
        checker = self

        class Watched(Position):
            def call(self, kernel: str, *arguments: Any) -> Any:
                checker.running = self, kernel
                state, params = self.state.tobytes(), self.params.tobytes()
                result = self._call_explained(kernel, *arguments)
                _expect(
                    self, self.params.tobytes() == params, f"`{kernel}` changes params, which must stay fixed"
                )
                _expect(
                    self, kernel in _WRITERS or self.state.tobytes() == state, f"`{kernel}` changes the state"
                )
                return result

        self.watched = Watched

    def start(self, params: np.ndarray | None = None) -> Position:
        return self.watched.first(self.game, params)

    def run(self, work: Callable[[], None]) -> None:
        """Compiled code cannot be interrupted, so it runs on a thread that is abandoned if it hangs."""
        self.game.kernels  # noqa: B018  compiling may take longer than our patience
        errors: list[Exception] = []

        def guarded() -> None:
            try:
                work()
            except Exception as error:
                errors.append(error)

        if self.game.debugging:
            guarded()
        else:
            thread, waited = threading.Thread(target=guarded, daemon=True), 0.0
            thread.start()
            while thread.is_alive():
                running = self.running
                thread.join(0.1)
                waited = waited + 0.1 if self.running is running else 0.0
                if running and waited >= PATIENCE:
                    raise running[0].fault(f"`{running[1]}` does not return: look for an endless loop")
        for error in errors:
            if isinstance(error, UserError):
                raise error
            place = self.running[0] if self.running else self.game
            raise place.fault(explain(error)) from error  # in `move_name`, `move_cells` or `draw`

    def follow(self, actions: Iterable[int], params: np.ndarray | None) -> Position:
        position = self.start(params)
        for action in actions:
            self.inspect_rules(position)
            _expect(position, action in position.legal_actions(), f"the action {action} is not legal")
            position = position.play(action)
        self.inspect_rules(position)
        return position

    def explore(self, root: Position, moves: int) -> None:
        """Try every move from `root`, then every reply, and so on, until `moves` have been made."""
        waiting, reached = deque([root]), set()
        moves = min(moves, self.room)
        while waiting and moves:
            parent = waiting.popleft()
            for action in parent.legal_actions()[:moves]:
                position, moves = parent.play(action), moves - 1
                if (state := hash(position.state.tobytes())) not in reached:
                    reached.add(state)
                    self.inspect(position)
                    waiting.append(position)

    def play_games(self, moves: int) -> None:
        game, made, ended = self.game, 0, False
        if not all(isinstance(name, str) for name in game.names):
            raise game.fault("`move_name` must return text")
        least = max(_LEAST_GAMES, len(game.symmetries))
        for number in range(max(_MOST_GAMES, least)):
            if number >= least and made >= moves * (1 if ended else 10):
                break
            last = self.play_game(number, closely=made < moves or number < least)
            made += last.ply
            ended |= last.outcome != DRAW or last.call("outcome") != ONGOING or game.adapted
        if not ended:
            raise game.fault(
                f"the game never ends: in {made:,} random moves `outcome` was always ONGOING, and every game "
                f"was cut off as a draw at max_length={game.max_length}"
            )

    def play_game(self, number: int, closely: bool) -> Position:
        """Play one game, beside its image under one of the symmetries. Returns the last position."""
        symmetries = self.game.symmetries if closely else ()
        position, image, number = self.start(), self.start(), number % max(1, len(symmetries))
        _expect_same(position, image, "init")
        while True:
            if closely and (position.ply < 500 or position.over or self.rng.random() < 0.02):
                self.inspect(position, wholly=position.over or position.ply == 0 or self.rng.random() < 0.1)
            else:
                self.inspect_rules(position)
            if symmetries:
                _compare(position, image, number)
            if position.over:
                return position
            action = self.rng.choice(position.legal_actions())
            position, again = position.play(action), position.play(action)
            _expect_same(position, again, "play")
            if symmetries:
                image = image.play(symmetries[number].actions[action])

    def inspect(self, position: Position, wholly: bool = False) -> None:
        self.inspect_rules(position)
        _inspect_extras(position)
        if wholly:
            repr(position)
            _inspect_moves(position)
            if self.game.playout:
                _inspect_playout(position, new_rng(self.rng.getrandbits(32)))
        if not (position.over or position.awaits_roll) and len(self.kept) < self.room:
            self.kept[hash(position.state.tobytes())] = position

    def inspect_rules(self, at: Position) -> None:
        result = at.call("outcome")
        known = result in (ONGOING, FIRST_WINS, SECOND_WINS, DRAW)
        _expect(at, known, f"`outcome` returns {result}, not ONGOING, FIRST_WINS, SECOND_WINS or DRAW")
        _expect(at, result == ONGOING or at.ply, "the game is over before it starts: return games.ONGOING")
        if (score := at.score) is not None:
            _expect(at, np.isfinite(score), f"`score` returns {score}")
            agree = result == ONGOING or self.game.players == 1 or result * score >= 0
            _expect(at, agree, f"`score` is {score:g} but `outcome` is {result}: both are for player 0")
        if at.over:
            return
        mover = at.call("to_play")
        _expect(
            at, mover != CHANCE or self.game.chances, "`to_play` returns CHANCE, so the game needs `chances`"
        )
        players = "0 or 1" if self.game.players == 2 else "0, in a puzzle"
        _expect(at, mover in (CHANCE, *range(self.game.players)), f"`to_play` returns {mover}, not {players}")
        if mover == CHANCE:
            shares = list(at.chances().values())
            _expect(at, len(shares) <= MAX_OUTCOMES, f"a roll may have {MAX_OUTCOMES:,} outcomes at most")
            sound = min(shares) > 0 and abs(sum(shares) - 1) < 1e-6
            _expect(at, sound, f"`chances` must be above 0 and add up to 1, not {sum(shares):g}")
        legal, allowed = at.listed("legal"), at.legal_actions()
        _expect_among(at, "legal", legal, legal)
        _expect_among(at, "drop_repeats", allowed, legal)
        if self.game.sensible:
            _expect_among(at, "sensible", at.listed("sensible", among=allowed), allowed)
        if self.game.key:
            facts = (mover, hash(frozenset(legal)))
            same = self.keyed.setdefault(at.call("key"), facts) == facts
            _expect(at, same, "`key` is equal for two positions with different movers or moves")


def _expect(at: Position, holds: object, fault: str) -> None:
    if not holds:
        raise at.fault(fault)


def _expect_same(at: Position, again: Position, kernel: str) -> None:
    _expect(
        at,
        np.array_equal(at.state, again.state),
        f"`{kernel}` differs from call to call: leave chance to a roll",
    )


def _expect_among(at: Position, kernel: str, actions: tuple[int, ...], legal: tuple[int, ...]) -> None:
    _expect(at, actions, f"`{kernel}` leaves no move")
    for action in set(actions).difference(legal):
        raise at.fault(f"`{kernel}` lists {action}, which is not legal")
    _expect(at, len(set(actions)) == len(actions), f"`{kernel}` lists a move twice")


def _inspect_extras(at: Position) -> None:
    game, board, owners = at.game, at.cells(), at.owners()
    _expect(at, owners.min() >= -1 and owners.max() <= 1, "`ownership` must write -1, 0 or 1")
    _expect(at, len(at.labels()) == game.area, "`labels` must give one text for each cell")
    if at.over:
        return
    names = [name.lower() for name in at.legal_moves()]
    if len(set(names)) < len(names):
        raise at.fault(f"two legal moves are both named {max(names, key=names.count)!r}")
    if game.planes and not at.awaits_roll:
        highest = input_planes(at).max(axis=(0, 1))
        for plane in np.flatnonzero(highest > game.plane_max):
            raise at.fault(
                f"plane {plane} holds {highest[plane]}, over its plane_max of {game.plane_max[plane]}"
            )
    if game.heuristic:
        guess = at.call("heuristic")
        _expect(at, -1 < guess < 1, f"`heuristic` returns {guess}, which is not strictly between -1 and 1")
    if game.second_view and at.ply == 0:
        exchanged = np.select([board == 1, board == 2], [2, 1], board)
        same = np.array_equal(game.second_view.turned(board), exchanged)
        _expect(at, same, "second_view must put player 1's pieces where player 0's start")


def _inspect_moves(at: Position) -> None:
    game, view = at.game, at.game.second_view
    for action in at.legal_actions():
        name, cells = game.names[action], game.clicks(action)
        _expect(at, name.split() == [name], f"the move name {name!r} must be one word")
        _expect(at, all(0 <= cell < game.area for cell in cells), f"`move_cells` puts {name} off the board")
        if view:
            same = {view.cells[cell] for cell in cells} == set(game.clicks(int(view.actions[action])))
            _expect(at, same, f"second_view turns the action {name} one way and its cells another")


def _inspect_playout(at: Position, rng: np.ndarray) -> None:
    room = at.game.max_length - at.ply
    for limit in (0, min(1, room), room):
        after, most = replace(at, state=at.state.copy()), 0 if at.over else limit
        length = after.call("playout", np.zeros(0, np.float32), rng, limit)
        _expect(
            at,
            length in range(most + 1),
            f"`playout` returns {length} where at most {most} moves are allowed",
        )
        ended = after.call("outcome") != ONGOING
        _expect(
            at, ended or length == limit, "`playout` stops before the end of the game and before its limit"
        )
        if length == limit == 1:
            board = after.cells()
            reached = any(np.array_equal(at._after(each).cells(), board) for each in at.listed("legal"))
            _expect(at, reached, "`playout` makes a move that `legal` and `play` do not")


def _compare(at: Position, image: Position, number: int) -> None:
    turn = at.game.symmetries[number]
    fault = "does not commute with play" if at.ply else "changes the first position"

    def same(ours: Any, theirs: Any, what: str) -> None:
        holds = np.array_equal(ours, theirs)
        _expect(at, holds, f"symmetries[{number}] {fault}: turning the board gives different {what}")

    same(at.outcome, image.outcome, "outcomes")
    same(turn.turned(at.cells()), image.cells(), "cells")
    same(round(at.score or 0, 6), round(image.score or 0, 6), "scores")
    same(turn.turned(at.owners()), image.owners(), "ownership")
    if not at.over:
        same(at.to_play, image.to_play, "movers")
        same(np.sort(turn.actions[list(at.legal_actions())]), sorted(image.legal_actions()), "legal moves")
    if not (at.over or at.awaits_roll):
        same(turn.turned(input_planes(at)), input_planes(image), "planes")
