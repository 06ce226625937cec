"""The record of one game of Go, as an SGF file holds it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self, cast

import numpy as np

from games.contract.game import IllegalMove, Position
from games.errors import UserError
from games.go import board, rules
from games.go.game import GoPosition, make
from games.go.rule_sets import DEFAULT, RULE_SETS, recognised
from games.jit.compiler import lean_kernel

Move = tuple[int, str]  # the player (0 is Black), and a name such as "E5" or "pass"
Edit = tuple[int | None, str]  # a stone that is set rather than played; None clears the point

SHAPES = {"triangle": "TR", "square": "SQ", "circle": "CR", "cross": "MA"}  # with their SGF properties

# RE is "B+3.5" or "W+R" by the standard, and prose in some archives.
_WINNERS = (
    re.compile(r"^b\s*\+|^black\b(?! (?:res|los|forf))|[黒黑흑].{0,20}[勝胜승]", re.IGNORECASE),
    re.compile(r"^w\s*\+|^white\b(?! (?:res|los|forf))|[白백].{0,20}[勝胜승]", re.IGNORECASE),
)


@dataclass(frozen=True, kw_only=True)
class Record:
    """A game's main line. The mappings are keyed by move number, where 0 is before the first move."""

    size: int = 19
    komi: float = 0.0
    handicap: int = 0
    setup: tuple[Move, ...] = ()  # the stones on the board at the start, a handicap's included
    moves: tuple[Move, ...] = ()
    result: str = ""  # such as "B+3.5", "W+R" or "0"
    names: tuple[str, str] = ("", "")  # of Black and White
    comments: Mapping[int, str] = field(default_factory=dict)
    marks: Mapping[int, Mapping[str, str]] = field(default_factory=dict)  # by point: a shape, or a label
    variations: Mapping[int, tuple[Move, ...]] = field(default_factory=dict)  # instead of that move; not read
    edits: Mapping[int, tuple[Edit, ...]] = field(default_factory=dict)  # made after that move
    next_player: int | None = None  # after the last move, where it is not simply the other player
    info: Mapping[str, str] = field(default_factory=dict)  # other facts by SGF property, such as DT

    @property
    def winner(self) -> int | None:
        """0 or 1; None for a draw or an unknown result."""
        found = [player for player, pattern in enumerate(_WINNERS) if pattern.search(self.result)]
        return found[0] if len(found) == 1 else None

    @property
    def margin(self) -> float | None:
        """Black's lead, if the game was counted."""
        if self.result.lower() in ("0", "draw", "jigo"):
            return 0.0
        match = re.fullmatch(r"([BW])\s*\+\s*(\d+(?:\.\d+)?)", self.result.upper())
        return None if match is None else float(match[2]) * (1 if match[1] == "B" else -1)

    @property
    def rules(self) -> str | None:
        """The name of the rules that RU gives, if azero knows them."""
        return recognised(self.info.get("RU", ""))

    def under(self, rules: str | None) -> Self:
        """The same game under those rules, if any are given."""
        return replace(self, info={**self.info, "RU": RULE_SETS[rules.lower()].title}) if rules else self

    def start(self) -> GoPosition:
        """The board before the first move."""
        empty = cast(GoPosition, make(self.size, self.komi, self.rules or DEFAULT).start())
        return _edited(empty, self.setup) if self.setup else empty

    def positions(self) -> list[GoPosition]:
        """The position in which each move was played, then the last one. Raises IllegalMove."""
        position = self.start()
        for number, (player, name) in enumerate(self.moves, 1):
            try:
                position = position.replay(player, name)
            except IllegalMove as error:
                raise IllegalMove(f"move {number}: {error}") from None
            if number in self.edits:
                position = replace(position, state=_edited(position, self.edits[number]).state)
        if self.next_player not in (None, position.to_play):
            position = position.with_mover(1 - position.to_play)
        return position.line()

    def actions(self) -> np.ndarray:
        """The moves as int64 (moves, 2): the player and the action."""
        numbers = _action_numbers(self.size)
        return np.array([(player, numbers[name]) for player, name in self.moves], np.int64).reshape(-1, 2)

    def check(self) -> None:
        """Raise IllegalMove where `positions` would, at a small part of its cost."""
        start = self.start()
        if self.edits or not _can_replay(start.state.copy(), start.params, self.actions()):
            self.positions()

    @classmethod
    def from_position(cls, position: Position, **fields: Any) -> Self:
        """The game that led to `position`. If it is over, the result is the board's as it stands."""
        if not isinstance(position, GoPosition):
            raise UserError(f"SGF records are for Go, not {position.game.label}")
        names, line = position.game.names, position.line()
        moves, edits, expected = [], {}, 0
        for number, after in enumerate(line[1:], 1):
            assert isinstance(after.previous, GoPosition) and after.action is not None
            moves.append((after.previous.to_play, names[after.action]))
            expected = 1 - after.previous.to_play
            if changes := _changes(after.previous.replay(*moves[-1]), after):
                edits[number] = changes
        known: dict[str, Any] = {
            "size": position.game.rows,
            "komi": position.komi,
            "setup": _changes(position.game.start(), line[0]),
            "moves": tuple(moves),
            "edits": edits,
            "next_player": None if position.to_play == expected else position.to_play,
            "result": result_of((position.score or 0) - position.compensation) if position.over else "",
            "info": {} if position.rules == DEFAULT else {"RU": position.rule_set.title},
        }
        return cls(**known | fields)


def result_of(margin: float) -> str:
    """Black's lead as SGF and GTP write it."""
    return f"{'B' if margin > 0 else 'W'}+{abs(margin):g}" if margin else "0"


def handicap_points(size: int, stones: int) -> list[str]:
    """The customary points, as section 4.1.1 of GTP 2 gives them; none if the board cannot take so many."""
    most = 0 if size < 7 else 4 if size == 7 or size % 2 == 0 else 9
    if not 2 <= stones <= most:
        return []
    near, middle = 2 if size < 13 else 3, size // 2
    far = size - 1 - near
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    centre = [(middle, middle)] if stones > 4 and stones % 2 else []
    points = (corners + sides)[: stones - len(centre)] + centre
    return [make(size).names[row * size + col] for row, col in points]


def _edited(position: GoPosition, edits: tuple[Edit, ...]) -> GoPosition:
    return position.with_stones(*([name for who, name in edits if who == each] for each in (0, 1, None)))


def _changes(before: Position, after: Position) -> tuple[Edit, ...]:
    cells = after.cells().ravel()
    changed = sorted(np.flatnonzero(cells != before.cells().ravel()), key=after.game.names.__getitem__)
    return tuple((int(cells[cell]) - 1 if cells[cell] else None, after.game.names[cell]) for cell in changed)


@cache
def _action_numbers(size: int) -> dict[str, int]:
    return {name: action for action, name in enumerate(make(size).names)}


@lean_kernel
def _can_replay(state: np.ndarray, params: np.ndarray, moves: np.ndarray) -> bool:
    size, points = params[board.SIZE], board.points_of(state)
    for number in range(len(moves)):
        player, action = moves[number, 0], moves[number, 1]
        if player != state[board.MOVER]:
            state[board.MOVER], state[board.KO] = player, board.NOWHERE
        point = board.point_of(size, action)
        if point != board.NOWHERE and not (
            points[point].colour == board.EMPTY and board.can_play(state, size, point, board.BLACK + player)
        ):
            return False
        rules.play(state, params, action)
    return True
