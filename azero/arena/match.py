"""A match between two players: paired openings, with all the games advancing together."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from azero.arena.rating import Row, score_interval
from azero.search.player import Player
from games import Game, IllegalMove, Position
from games.errors import UserError

RESIGN = "resign"  # the move of a player who gives up
SHORTEST_OPENING, LONGEST_OPENING = 2, 8
REPEATS = 20  # after this many unusable draws in a row, the openings of one length count as used up


class PlayerFailure(UserError):
    """A player crashed, hung or broke the rules. The message names it."""

    def __init__(self, player: str, what: str) -> None:
        super().__init__(f"{player} {what}")
        self.player = player


class Start(NamedTuple):
    """One game of a match, before it is played. Games 2k and 2k + 1 share an opening."""

    number: int
    position: Position
    dice: int = 0  # seeds the rolls, which the two share too

    @property
    def colour(self) -> int:
        """Which player, 0 or 1, the match's first player is."""
        return self.number % 2


@dataclass(frozen=True)
class GameRecord:
    """A finished game."""

    number: int  # its place in the match
    colour: int  # which player, 0 or 1, the match's first player was
    actions: tuple[int, ...]  # from the first position, the opening included
    opening: int  # how many of them were drawn at random
    winner: int | None  # player 0 or 1; None in a draw
    margin: float | None = None  # player 0's final score, in a game that has one
    resigned: bool = False

    @property
    def points(self) -> float:
        """What the match's first player got: 1, 0.5 or 0."""
        return 0.5 if self.winner is None else float(self.winner == self.colour)

    def final_position(self, game: Game) -> Position:
        return reduce(Position.play, self.actions, game.start())


class Attempts(NamedTuple):
    games: float
    solved: float
    score: float  # the mean

    def __str__(self) -> str:
        return f"a mean score of {self.score:.2f}, with {self.solved:.0f} of {self.games:.0f} solved"


@dataclass(frozen=True)
class MatchResult:
    """The games of a match. Every figure is for the first player."""

    first: str
    second: str
    records: tuple[GameRecord, ...]

    @property
    def games(self) -> int:
        return len(self.records)

    @property
    def wins(self) -> int:
        return sum(record.points == 1 for record in self.records)

    @property
    def draws(self) -> int:
        return sum(record.winner is None for record in self.records)

    @property
    def losses(self) -> int:
        return self.games - self.wins - self.draws

    @property
    def score(self) -> float:
        """The share of the points, a draw counting half; one half if there are no games."""
        return (self.wins + self.draws / 2) / self.games if self.games else 0.5

    @property
    def attempts(self) -> "Attempts":
        """At a puzzle, where the first player and the second are one."""
        solved = sum(record.winner == 0 for record in self.records)
        return Attempts(self.games, solved, sum(record.margin or 0 for record in self.records) / self.games)

    @property
    def distinct(self) -> int:
        """How many of the games differ in their moves, or in who made them."""
        return len({(record.colour, record.actions) for record in self.records})

    @property
    def weight(self) -> float:
        """What each game counts for as evidence, so that all of them count as the distinct ones do.

        Repeats stay in the score: between players who choose by chance, a common game must weigh more.
        """
        return self.distinct / self.games if self.distinct < self.games else 1

    @property
    def interval(self) -> tuple[float, float]:
        """The score's 95% interval."""
        return score_interval(self.score, self.distinct)

    @property
    def row(self) -> Row:
        """What `fit_ratings` takes: the names, then the wins, draws and losses times their `weight`."""
        weight = self.weight
        return self.first, self.second, weight * self.wins, weight * self.draws, weight * self.losses

    def as_colour(self, colour: int) -> "MatchResult":
        """The games in which the first player was player `colour`: 0 (Black, in Go) or 1."""
        return MatchResult(self.first, self.second, tuple(r for r in self.records if r.colour == colour))

    def pair_scores(self) -> list[float]:
        """The score on each opening, up to the first one that is not yet played from both sides.

        Stopping there keeps short games, which finish first, from biasing a sequential test.
        """
        points = {record.number: record.points for record in self.records}
        scores: list[float] = []
        while (number := 2 * len(scores)) in points and number + 1 in points:
            scores.append((points[number] + points[number + 1]) / 2)
        return scores


def _random_line(game: Game, moves: int, rng: np.random.Generator) -> Position | None:
    """The position after some random moves, with no pass by choice; None if the game ended."""
    dice = random.Random(int(rng.integers(2**62)) if game.chances else 0)
    position = game.start().rolled(dice)
    for _ in range(moves):
        if position.over:
            return None
        legal = position.legal_actions()
        on_board = [action for action in legal if game.clicks(action)]
        choices = [action for action in legal if action in game.fair_moves] or on_board or legal
        position = position.play(choices[rng.integers(len(choices))]).rolled(dice)
    return None if position.over else position


def openings(game: Game, seed: int, moves: int | None = None) -> Iterator[Position]:
    """An endless supply of random openings, which differ for as long as they can.

    They are `moves` long. By default they have two moves, and grow by one whenever those run out.
    """
    rng = np.random.default_rng(seed)
    length = SHORTEST_OPENING if moves is None else moves
    longest = max(length, min(LONGEST_OPENING, game.max_length // 4)) if moves is None else moves
    used: set[int] = set()
    while True:
        for _ in range(REPEATS):
            position = _random_line(game, length, rng)
            if position is not None and (key := hash(position.state.tobytes())) not in used:
                used.add(key)
                yield position
                break
        else:
            if used and length < longest:
                length += 1
            elif used:
                used.clear()
            elif moves is None and length > 0:
                longest = length = length - 1
            else:
                raise UserError(f"opening={moves} is too long: {game.label} is over by then")


def paired_starts(game: Game, games: int, seed: int, opening: int | None = None) -> Iterator[Start]:
    """The starts of a match: each opening twice, with the colours swapped. A puzzle has no opening."""
    supply = openings(game, seed, opening or 0 if game.players == 1 else opening)
    for number in range(games):
        if number % game.players == 0:
            position, dice = next(supply), seed * games + number
        yield Start(number, position, dice)


def _record(start: Start, end: Position, resigned: bool = False) -> GameRecord:
    winner, margin = (1 - end.to_play, None) if resigned else (end.winner, end.score)
    return GameRecord(start.number, start.colour, end.actions, start.position.ply, winner, margin, resigned)


def play_games(
    first: Player, second: Player, starts: Iterable[Start], stop: Callable[[], bool] = lambda: False
) -> Iterator[GameRecord]:
    """Play the games side by side, so that a network sees them in batches, and yield each as it ends.

    Once `stop()` is true, the unfinished games are dropped. Raises PlayerFailure.
    """
    live = {start: start.position for start in starts}
    dice = {start: random.Random(start.dice) for start in live}
    while live:
        for side, player in enumerate((first, second)):
            if stop():
                return
            turn = [start for start, position in live.items() if position.to_play == start.colour ^ side]
            analyses = player.analyze_many([live[start] for start in turn]) if turn else []
            for start, analysis in zip(turn, analyses, strict=True):
                resigned = analysis.move == RESIGN
                try:
                    live[start] = (
                        live[start] if resigned else live[start].play(analysis.move).rolled(dice[start])
                    )
                except IllegalMove:
                    what = f"played the illegal move {analysis.move!r} {live[start].where()}"
                    raise PlayerFailure(player.name, what) from None
                if resigned or live[start].over:
                    yield _record(start, live.pop(start), resigned)


def play_match(
    first: Player,
    second: Player,
    game: Game,
    games: int,
    seed: int,
    *,
    opening: int | None = None,
    stop: Callable[[], bool] = lambda: False,
) -> MatchResult:
    """Play `games` games on this thread, each player with its own budget. `seed` draws the openings.

    `opening` fixes their length in moves. Once `stop()` is true, the games finished so far are returned.
    """
    if games < 1:
        raise UserError(f"games must be at least 1, not {games}")
    records = play_games(first, second, paired_starts(game, games, seed, opening), stop)
    return MatchResult(first.name, second.name, tuple(sorted(records, key=lambda record: record.number)))
