"""How people end a game and write it down. Go has customs of its own, and every other game has the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from games import sgf
from games.contract.game import Game, Position
from games.contract.rules import SOLVED, UNSOLVED
from games.errors import UserError
from games.go import GoPosition, counting
from games.go.counting import Judge
from games.go.record import handicap_points


def start(game: Game, handicap: int = 0) -> Position:
    """The first position. In Go, Black may have a `handicap` on the customary points. Raises UserError."""
    position = game.start()
    if not handicap:
        return position
    if not isinstance(position, GoPosition):
        raise UserError(f"handicap is for Go, not {game.label}")
    if handicap == 1:  # Black simply moves first
        return position
    if not (points := handicap_points(game.rows, handicap)):
        most = max(stones for stones in range(10) if stones < 2 or handicap_points(game.rows, stones))
        raise UserError(f"handicap must be from 0 to {most} on this board, not {handicap}")
    return position.with_stones(black=points).with_mover(1)


def resumed(position: Position) -> Position:
    """What to search when the opponent is a person, who may pass with dead stones on the board."""
    return counting.resumed(position) if isinstance(position, GoPosition) else position


def choose_move(
    judge: Judge, position: Position, move: str, value: float, policy: Mapping[str, float]
) -> str:
    """The move to play against a person, given what a search of `resumed(position)` found."""
    if isinstance(position, GoPosition):
        return counting.choose_move(judge, position, move, value, policy)
    return move


@dataclass(frozen=True)
class Ending:
    winner: int | None
    margin: float | None  # player 0's, if the game has a score
    dead: tuple[int, ...] = ()  # the cells of stones that count as captured
    owners: np.ndarray | None = None  # (rows, cols): +1 for player 0's cells, -1 for player 1's
    resigned: bool = False
    rules: str = ""  # that it was counted by, where there is a choice

    def text(self, game: Game) -> str:
        if game.players == 1:
            ending = "Given up" if self.resigned else "Solved" if self.winner == 0 else "Not solved"
            return ending if self.margin is None else f"{ending}, with a score of {self.margin:g}"
        under = f" under {self.rules} rules" if self.rules else ""
        if self.winner is None:
            return f"A draw{under}"
        counted = self.margin and (self.margin < 0) == self.winner
        how = " by resignation" if self.resigned else f" by {abs(self.margin or 0):g}" if counted else ""
        return f"{game.player_names[self.winner]} wins{how}{under}"

    def value(self, game: Game) -> int:
        """For player 0. A puzzle that is not solved is lost."""
        if game.players == 1:
            return SOLVED if self.winner == 0 else UNSOLVED
        return 0 if self.winner is None else 1 - 2 * self.winner

    @property
    def result(self) -> str:
        """As SGF writes it."""
        return f"{'BW'[self.winner or 0]}+R" if self.resigned else sgf.result_of(self.margin or 0)


def resignation(player: int) -> Ending:
    return Ending(1 - player, None, resigned=True)


def ending(judge: Judge, position: Position, agreed: Sequence[int] | None = None) -> Ending:
    """How a finished game came out. In Go, the judge helps to find dead stones, unless they are `agreed`."""
    if not isinstance(position, GoPosition):
        return Ending(position.winner, position.score)
    count = counting.count(judge, position) if agreed is None else counting.count_agreed(position, agreed)
    winner = int(count.margin < 0) if count.margin else None
    dead = tuple(map(position.game.names.index, count.dead))
    return Ending(winner, count.margin, dead, count.owners, rules=position.rule_set.title)


def record_of(position: Position, **fields: object) -> sgf.Record | None:
    """The game so far, if it is one that people keep in SGF."""
    return sgf.Record.from_position(position, **fields) if isinstance(position, GoPosition) else None


def saved(position: Position, **fields: object) -> tuple[str, bytes]:
    """The game so far as a file's suffix and content: SGF with those `fields`, or else one move a line."""
    if record := record_of(position, **fields):
        return ".sgf", sgf.dumps(record)
    return ".txt", "".join(f"{move}\n" for move in position.moves).encode()
