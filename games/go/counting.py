"""The end of a game of Go as people play it: dead stones stay on the board, and are agreed after two passes.

The rules that a network learns count every stone as alive. This module bridges the two.
Its arrays of expected owners are flat, from -1 for White's points to +1 for Black's.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from games.go.chains import around, chains
from games.go.endgame import mean_owners
from games.go.game import GoPosition
from games.rng import new_rng

PASS = "pass"
PLAYOUTS = 128
HEAD_WEIGHT = 0.5  # beside the playouts' 1: a network that has trained for minutes knows less of seki
DOUBT = 0.4  # a point's owner is in doubt under this much
HOPELESS, WINNING = -0.9, 0.5  # values of a search

# A network's expected owners, if it has any.
Judge = Callable[[Sequence[GoPosition]], list[np.ndarray | None]]


@dataclass(frozen=True)
class Count:
    margin: float  # Black's lead by the position's rules, with komi, once the dead stones are off
    dead: tuple[str, ...]
    seki: tuple[str, ...]  # living stones beside a liberty that neither side can fill
    shared: tuple[str, ...]  # those liberties
    owners: np.ndarray  # int8 (rows, cols): +1 for Black's points, -1 for White's, 0 for neither's
    open_points: tuple[str, ...]  # neither side's yet, and worth a point to whoever plays there


def resumed(position: GoPosition) -> GoPosition:
    """What to search. Nobody has just passed, so it cannot win by counting dead stones, and the komi
    includes any compensation.
    """
    if position.action == position.game.area or position.over:
        position = _for_each_mover(position)[position.to_play]
    if not (extra := position.compensation):
        return position
    komi = np.clip(position.komi + extra, -position.game.area, position.game.area)
    return replace(position, params=np.array([position.game.rows, 2 * komi], np.int64))


def count(judge: Judge, position: GoPosition) -> Count:
    """Take off the stones that are expected to be captured, and count the rest by the position's rules.

    The same position always gives the same count.
    """
    return _count(position, _blend(_opinions(judge, position)))


def count_agreed(position: GoPosition, dead: Sequence[int]) -> Count:
    """The count once the players have agreed which cells hold dead stones."""
    expected = np.array([0.0, 1.0, -1.0])[position.cells().ravel()]
    expected[list(dead)] *= -1
    return _count(position, expected)


def choose_move(
    judge: Judge,
    position: GoPosition,
    move: str,
    value: float,
    policy: Mapping[str, float],
    as_it_stands: bool = False,
) -> str:
    """The move to play against a person, given what a search of `resumed(position)` found.

    It is a pass once nothing is left to play for, but never a pass that throws the game away. With
    `as_it_stands` the opponent may count dead stones as alive, so the pass must hold up that way too.
    """
    sign, opinions = 1 - 2 * position.to_play, _opinions(judge, position)
    expected, territory = _blend(opinions), position.rule_set.territory
    tally = _count(position, expected)
    settled = not tally.open_points and _certain(position, tally, opinions)
    if settled and territory:  # any other move would cost a point
        return PASS
    lead = sign * _count(position, expected - sign * DOUBT / 2).margin  # close calls go against us
    if lead > 0 and move in tally.shared:  # it would break a seki that we can afford to keep
        move = max(filter(policy.__contains__, tally.open_points), key=policy.__getitem__, default=PASS)
    if move != PASS and not settled:
        return move
    if as_it_stands and not territory:
        lead = min(lead, sign * ((position.score or 0) - position.compensation))
    if lead > 0 or value < (WINNING if lead == 0 else HOPELESS):
        return PASS
    own = {position.game.names[cell] for cell in np.flatnonzero(tally.owners == sign)}
    useless = own if settled and not tally.dead else set()  # filling these cannot save a lost game
    if move != PASS:
        return PASS if move in useless else move
    choices = [each for each in _sensible(position) if each not in useless and each not in tally.shared]
    return max(choices, key=policy.__getitem__, default=PASS)


def cleaning_move(
    judge: Judge, position: GoPosition, move: str, value: float, policy: Mapping[str, float]
) -> str:
    """As `choose_move`, but never a pass while the opponent's dead stones can still be attacked."""
    game, cells = position.game, position.cells()
    dead = [
        cell
        for cell in map(game.names.index, count(judge, position).dead)
        if cells.flat[cell] == 2 - position.to_play
    ]
    liberties = {game.names[near] for cell in dead for near in around(cell, game.rows)}
    attacks = [each for each in _sensible(position) if each in liberties]
    if not attacks:
        return choose_move(judge, position, move, value, policy, as_it_stands=True)
    return max(attacks, key=policy.__getitem__) if move == PASS else move


def _certain(position: GoPosition, tally: Count, opinions: np.ndarray) -> bool:
    """Whether the owners in `tally` can be relied on."""
    expected, owners = _blend(opinions), tally.owners.ravel()
    if position.action == position.game.area:  # a second pass ends the game, so nobody can invade
        claimed = owners != 0  # but a few stones do not hold a whole board
        held = not claimed.any() or (expected * owners)[claimed].mean() >= DOUBT
        return bool(held) and all(abs(life) >= DOUBT for _, life in _lives(position, expected))
    views = np.vstack([expected, opinions[2:]])  # the head can veto the playouts, except on a seki
    judged = (owners != 0) & ~np.isin(position.game.names[:-1], tally.seki)
    return bool((views * owners >= DOUBT)[:, judged].all())


def _for_each_mover(position: GoPosition) -> list[GoPosition]:
    """A change of mover forgets the passes."""
    return [position.with_mover(1 - player).with_mover(player) for player in (0, 1)]


def _sensible(position: GoPosition) -> list[str]:
    """The legal moves, less the pass and those that fill an eye of one's own."""
    game, kept = position.game, position.listed("sensible", among=position.legal_actions())
    return [game.names[action] for action in kept if action != game.area]


def _opinions(judge: Judge, position: GoPosition) -> np.ndarray:
    """Expected owners, (2 or 4, area): by playouts and by any ownership head, with each side moving first."""
    starts, rng = _for_each_mover(position), new_rng(0)
    played = [mean_owners(start.state, start.params, PLAYOUTS // 2, rng) for start in starts]
    return np.array(played + [head.ravel() for head in judge(starts) if head is not None])


def _blend(opinions: np.ndarray) -> np.ndarray:
    return np.average(opinions, 0, [1, 1, HEAD_WEIGHT, HEAD_WEIGHT][: len(opinions)])


def _lives(position: GoPosition, expected: np.ndarray) -> list[tuple[list[int], float]]:
    """Each chain of stones, with its prospects from -1 (dead) to +1 (alive)."""
    cells = position.cells()
    own = np.array([0, 1, -1])[cells.ravel()] * expected
    return [(chain, float(own[chain].mean())) for chain in chains(cells) if cells.flat[chain[0]]]


def _count(position: GoPosition, expected: np.ndarray) -> Count:
    names, size = position.game.names, position.game.rows
    lives = _lives(position, expected)
    dead = tuple(names[cell] for cell in sorted(cell for chain, life in lives if life < 0 for cell in chain))
    cleared = position.with_stones(empty=dead)
    owners, cells = cleared.owners().ravel(), cleared.cells().ravel().tolist()
    living = [set(chain) for chain, life in lives if life >= 0]
    liberties = [
        {near for cell in chain for near in around(cell, size) if not cells[near]} for chain in living
    ]
    seki: set[int] = set()
    open_points, shared = [], []
    for point in np.flatnonzero(owners == 0).tolist():
        beside = [(chain, free) for chain, free in zip(living, liberties, strict=True) if point in free]
        room = {near for near in around(point, size) if not cells[near]}
        # What each colour's stone here would be left with: under two liberties, it would be captured.
        left = [
            room.union(*(free for chain, free in beside if cells[min(chain)] == c)) - {point} for c in (1, 2)
        ]
        if max(map(len, left)) < 2:
            seki.update(*(chain for chain, _ in beside))
            shared.append(names[point])
        elif len(left[position.to_play]) >= 2:
            open_points.append(names[point])
    if position.rule_set.territory:  # the eyes of a seki are nobody's territory
        for region in (each for each in chains(cleared.cells()) if not cells[each[0]]):
            if any(near in seki for cell in region for near in around(cell, size)):
                owners[region] = 0
    margin = int(owners.sum()) - position.komi - position.compensation
    in_seki = tuple(names[cell] for cell in sorted(seki))
    return Count(margin, dead, in_seki, tuple(shared), owners.reshape(size, size), tuple(open_points))
