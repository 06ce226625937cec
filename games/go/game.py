"""Go as a Game, and its positions, which have what GTP and game records need beyond the rules."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise, takewhile
from typing import Self

import numpy as np

from games.contract.game import Game, IllegalMove, Position
from games.contract.symmetry import all_symmetries
from games.errors import UserError
from games.go import board, planes, rules, scoring
from games.go.chains import chains
from games.go.rule_sets import DEFAULT, RULE_SETS, RuleSet

COLUMNS = "ABCDEFGHJKLMNOPQRST"


def vary_komi(params: np.ndarray, rng: np.random.Generator) -> None:
    """Half of the training games keep the komi. Most others move it by a point or two, a few by many."""
    spread = rng.choice([0.0, 1.5, 6.0], p=[0.5, 0.42, 0.08])
    limit = 2 * params[board.SIZE] ** 2
    params[board.HALF_KOMI] = np.clip(
        params[board.HALF_KOMI] + round(rng.normal(0, 2 * spread)), -limit, limit
    )


def make(size: int = 9, komi: float = 7.5, rules: str = DEFAULT) -> Game:
    """The `rules` are those of a count between people: see games.go.rule_sets."""
    if rules.lower() not in RULE_SETS:
        raise UserError(f"game.rules must be one of {', '.join(RULE_SETS)}, not {rules!r}")
    return _make(size, komi, rules.lower())


@cache
def _make(size: int, komi: float, rule_set: str) -> Game:
    if size not in range(3, board.MAX_SIZE + 1):
        raise UserError(f"game.size must be from 3 to {board.MAX_SIZE} for Go, not {size}")
    area = size * size
    if not abs(komi) <= area or 2 * komi != round(2 * komi):
        raise UserError(f"game.komi must be a multiple of 0.5 from -{area} to {area}, not {komi}")
    rows = tuple(str(size - row) for row in range(size))
    edge = min(2, max(0, (size - 5) // 2))  # a first move on these outer lines all but loses the game
    inner = range(edge, size - edge)
    return Game(
        name="go",
        label=f"go{size}",
        options={"size": size, "komi": float(komi)} | ({} if rule_set == DEFAULT else {"rules": rule_set}),
        rows=size,
        cols=size,
        extra_actions=1,
        state_size=board.state_size(size),
        params=(size, round(2 * komi)),
        max_length=3 * area + 20,
        init=rules.init,
        legal=rules.legal,
        play=rules.play,
        to_play=rules.to_play,
        outcome=rules.outcome,
        cells=rules.cells,
        planes=planes.planes,
        key=rules.key,
        score=scoring.score,
        ownership=scoring.ownership,
        playout=rules.playout,
        repeat_key=rules.repeat_key,
        drop_repeats=rules.drop_repeats,
        sensible=rules.sensible,
        plane_max=planes.PLANE_MAX,
        plain_planes=planes.PLAIN_PLANES,
        static_planes=planes.STATIC_PLANES,
        symmetries=all_symmetries(size, size, extras=1),
        fair_moves=frozenset(row * size + col for row in inner for col in inner),
        any_size=True,
        vary=vary_komi,
        move_name=lambda action: "pass" if action == area else COLUMNS[action % size] + rows[action // size],
        row_names=rows,
        col_names=tuple(COLUMNS[:size]),
        board="intersections",
        position_class=GoPosition,
    )


class GoPosition(Position):
    @property
    def komi(self) -> float:
        return float(self.params[board.HALF_KOMI] / 2)

    @property
    def rules(self) -> str:
        return str(self.game.options.get("rules", DEFAULT))

    @property
    def rule_set(self) -> RuleSet:
        return RULE_SETS[self.rules]

    @property
    def handicap(self) -> int:
        """How many stones Black had before White's first, whether they were set or played; 0 if under two."""
        first, movers = self.line()[0].cells(), self._movers()
        if first.any():
            stones = 0 if (first == board.WHITE).any() else np.count_nonzero(first)
        else:
            stones = len(list(takewhile(lambda mover: mover == 0, movers)))
            stones *= next(movers, 0) == 0  # if White at once plays twice too, it is a set-up
        return int(stones) if stones >= 2 else 0

    def _movers(self) -> Iterator[int]:
        """Who played each stone."""
        steps = pairwise(self.line())
        return (int(before.state[board.MOVER]) for before, after in steps if after.action != self.game.area)

    @property
    def compensation(self) -> int:
        """What White gets, besides the komi, so that a count by area gives the result under its rules.

        Territory differs from area by a point for each stone that has ever stood on the board.
        """
        if not self.rule_set.territory:
            unpaid = self.rule_set.unpaid_stones
            return 0 if unpaid is None else max(0, self.handicap - unpaid)
        first = self.line()[0].cells()
        set_up = np.count_nonzero(first == board.BLACK) - np.count_nonzero(first == board.WHITE)
        return int(set_up) + sum(1 - 2 * mover for mover in self._movers())

    def with_komi(self, komi: float, rules: str | None = None) -> Self:
        game = make(self.game.rows, komi, rules or self.rules)
        return replace(self, game=game, params=np.array(game.params, np.int64))

    def with_mover(self, player: int) -> Self:
        """The same stones and history with `player` to move, in a game that goes on even after two passes."""
        state = self.state.copy()
        if player != state[board.MOVER]:
            state[board.MOVER], state[board.KO], state[board.PASSES] = player, board.NOWHERE, 0
        elif state[board.PASSES] >= 2:
            state[board.PASSES] = 1
        return replace(self, state=state, ply=min(self.ply, self.game.max_length - self.game.area))

    def with_stones(
        self, black: Iterable[str] = (), white: Iterable[str] = (), empty: Iterable[str] = ()
    ) -> Self:
        """A new first position: this one with the named points set. Raises IllegalMove."""
        contents = self.cells().ravel()
        for colour, names in ((board.EMPTY, empty), (board.BLACK, black), (board.WHITE, white)):
            for name in names:
                if (cell := self._action_named(name)) == self.game.area:
                    raise IllegalMove("a stone cannot be set on a pass")
                contents[cell] = colour
        state = self.game.start().state
        rules.set_stones(state, self.params, contents)
        state[board.MOVER] = self.to_play
        return type(self)(self.game, state, self.params)

    def replay(self, player: int, move: str) -> Self:
        """Play a recorded move, even out of turn, against superko or after two passes.

        Raises IllegalMove if the point is taken or off the board, retakes a ko, or is a
        suicide that the rules forbid.
        """
        position, action = self.with_mover(player), self._action_named(move)
        if action not in position.listed("legal"):
            if self.rule_set.suicide and (after := position._suicide(action)):
                return after
            why = "the point is taken" if self.cells().flat[action] else "it is suicide or retakes a ko"
            raise IllegalMove(f"cannot play {move!r}: {why}")
        return position._after(action)

    def _suicide(self, action: int) -> Self | None:
        """The position after an illegal move, if it is one that takes off several of the mover's stones."""
        cells = self.cells()
        if cells.flat[action]:
            return None
        cells.flat[action] = board.BLACK + self.to_play
        chain = next(chain for chain in chains(cells) if action in chain)
        if len(chain) == 1:  # it retakes a ko, or would change nothing
            return None
        cleared = self.with_stones(empty=[self.game.names[cell] for cell in chain]).with_mover(
            1 - self.to_play
        )
        return replace(self, state=cleared.state, previous=self, action=action, ply=self.ply + 1)

    def _action_named(self, name: str) -> int:
        wanted = name.strip().upper().replace("PASS", "pass")
        if wanted not in self.game.names:
            raise IllegalMove(f"{name!r} is not a point on a {self.game.rows}x{self.game.cols} board")
        return self.game.names.index(wanted)
