"""Self-play: many games at once, each moving as soon as its own search is done."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from azero.alphazero.episodes import WEIGHT_MAX, Episodes
from azero.alphazero.settings import Settings
from azero.muzero.search import leaves_for
from azero.network.encoding import first_row, new_encoder, play_row
from azero.search.mcts.expansion import Evaluator, Model, new_model
from azero.search.mcts.gumbel import conclude
from azero.search.mcts.puct import is_done
from azero.search.mcts.tree import (
    NO_LIMIT,
    NONE,
    Forest,
    begin,
    clear,
    keep_subtree,
    mean_value,
    new_forest,
    sign_of,
)
from azero.search.settings import SearchSettings
from games import Game
from games.contract import rules
from games.jit.compiler import lean_kernel
from games.rng import random_below, random_unit

HURRIED_SIMULATIONS = 2
HURRY_AFTER = 4  # lopsided moves in a row
DOUBT = 0.5  # a hurried game whose value falls back under this is searched in full again
FAINTEST_TARGET = 0.002  # moves under this share of the best move's probability are not stored
NEVER = -np.inf  # as a threshold for resigning; rounding can take a value just under -1
NEVER_RESIGN_SHARE, WRONG_RESIGNATIONS, CALIBRATION_GAMES = 0.1, 0.05, 40

SEAT = np.dtype(
    [
        ("entries", np.int64),  # of policy targets so far
        ("streak", np.int64),  # lopsided moves in a row; negative when they favour player 1
        ("lowest", np.float64, 2),  # each player's gloomiest outlook so far
        ("outcome", np.int64),
        ("may_hurry", np.bool_),
        ("may_resign", np.bool_),
        ("resigned", np.bool_),
        ("hurried", np.bool_),
        ("trained", np.bool_),  # whether the position being searched will be trained on
    ],
    align=True,
)
POLICY = np.dtype(
    [
        *((name, np.float64) for name in ("temperature", "lopsided", "lopsided_share", "hurry_share")),
        *((name, np.float64) for name in ("random_share", "resign_below")),
        *((name, np.int64) for name in ("simulations", "opening_moves", "random_moves", "simulated")),
        ("keeps_trees", np.bool_),
    ],
    align=True,
)


class Table(NamedTuple):
    """The games in progress, beyond what the search's model holds. The columns are those of Episodes."""

    policy: Any  # one POLICY record
    seats: np.ndarray  # SEAT (games,)
    actions: np.ndarray  # (games, longest length)
    values: np.ndarray
    counts: np.ndarray
    targets: np.ndarray  # (games, longest length × actions); only the start of a row is ever touched
    weights: np.ndarray
    improved: np.ndarray  # float64 (actions,): working space
    ended: np.ndarray  # int64 (games,): the seats whose games have just ended


@lean_kernel
def _note_position(model: Model, table: Table, t: int) -> None:
    game, params = model.encoder.rules, model.params[t]
    state = model.roots[t, : game.state_size]
    table.seats[t].outcome = rules.outcome(game, state, params, model.plies[t])
    if game.repeat_key:
        model.seen[t, model.seen_counts[t]] = rules.repeat_key(game, state, params)
        model.seen_counts[t] += 1


@lean_kernel
def _make_move(model: Model, table: Table, t: int, action: int, value: float, count: int) -> None:
    ply = model.plies[t]
    table.actions[t, ply], table.values[t, ply], table.counts[t, ply] = action, value, count
    play_row(model.encoder, model.roots[t], model.params[t], action)
    model.plies[t] += 1
    _note_position(model, table, t)


@lean_kernel
def _begin_search(forest: Forest, table: Table, t: int) -> None:
    """Spend the full budget only on positions that will be trained on."""
    seat, policy = table.seats[t], table.policy
    seat.trained = not seat.hurried and (seat.streak == 0 or random_unit(forest.rng) < policy.lopsided_share)
    budget = policy.simulations
    if not seat.trained:
        budget = HURRIED_SIMULATIONS if seat.hurried else max(HURRIED_SIMULATIONS, budget // 4)
    begin(forest, t, budget, seat.trained, NO_LIMIT)


@lean_kernel
def start_game(forest: Forest, model: Model, table: Table, t: int) -> None:
    game, seat, policy, params = model.encoder.rules, table.seats[t], table.policy, model.params[t]
    opening = (
        1 + random_below(forest.rng, policy.random_moves)
        if random_unit(forest.rng) < policy.random_share
        else 0
    )
    while True:
        model.plies[t] = model.seen_counts[t] = 0
        first_row(model.encoder, model.roots[t], params)
        _note_position(model, table, t)
        while model.plies[t] < opening and seat.outcome == rules.ONGOING:
            state = model.roots[t, : game.state_size]
            count = rules.allowed(game, state, params, model.seen[t, : model.seen_counts[t]], model.moves)
            count = rules.sensible(game, state, params, model.moves, count)
            action: Any = np.int64(model.moves[random_below(forest.rng, count)])
            _make_move(model, table, t, action, 0.0, 0)
        if seat.outcome == rules.ONGOING or opening == 0:
            break
        opening -= 1
    seat.entries = seat.streak = 0
    seat.lowest[0] = seat.lowest[1] = 1.0
    seat.hurried = seat.resigned = False
    seat.may_hurry = random_unit(forest.rng) < policy.hurry_share
    seat.may_resign = random_unit(forest.rng) >= NEVER_RESIGN_SHARE
    clear(forest, t)
    _begin_search(forest, table, t)


@lean_kernel
def _store_target(table: Table, t: int, edges: np.ndarray) -> int:
    seat, improved = table.seats[t], table.improved[: len(edges)]
    faintest, first = 0.0, seat.entries
    for probability in improved:
        faintest = max(faintest, FAINTEST_TARGET * probability)
    for i in range(len(edges)):
        if improved[i] >= faintest:
            table.targets[t, seat.entries] = edges[i].action
            table.weights[t, seat.entries] = int(improved[i] * WEIGHT_MAX + 0.5)
            seat.entries += 1
    return seat.entries - first


@lean_kernel
def _finish_search(forest: Forest, model: Model, table: Table, t: int) -> None:
    seat, policy, root = table.seats[t], table.policy, forest.nodes[t, 0]
    edges = forest.edges[t, : root.edges]
    policy.simulated += forest.trees[t].started
    temperature = policy.temperature if seat.trained and model.plies[t] < policy.opening_moves else 0.0
    chosen, value = conclude(forest, t, temperature, table.improved)
    action: Any = np.int64(edges[chosen].action)
    sign = sign_of(root)

    outlook = sign * value  # a player resigns only when the root and the chosen move both look lost
    if edges[chosen].child != NONE:
        outlook = max(outlook, sign * mean_value(forest.nodes[t, edges[chosen].child]))
    seat.lowest[root.mover] = min(seat.lowest[root.mover], outlook)
    _make_move(model, table, t, action, value, _store_target(table, t, edges) if seat.trained else 0)
    if seat.outcome == rules.ONGOING and seat.may_resign and outlook < policy.resign_below:
        seat.outcome, seat.resigned = -sign, True

    side = int(value > policy.lopsided) - int(value < -policy.lopsided)
    seat.streak = seat.streak + side if seat.streak * side > 0 else side
    seat.hurried = abs(value) > DOUBT if seat.hurried else seat.may_hurry and abs(seat.streak) >= HURRY_AFTER
    if policy.keeps_trees:
        keep_subtree(forest, t, action, forest.nodes.shape[1] - policy.simulations - 1)
    else:
        clear(forest, t)
    _begin_search(forest, table, t)


@lean_kernel
def advance(forest: Forest, model: Model, table: Table) -> int:
    """Make a move in each game whose search is done. Returns how many games that ended: see `table.ended`."""
    ended = 0
    for t in range(len(table.seats)):
        if is_done(forest, t) and forest.nodes[t, 0].pending == 0:
            _finish_search(forest, model, table, t)
            if table.seats[t].outcome != rules.ONGOING:
                table.ended[ended] = t
                ended += 1
    return ended


def resign_threshold(outlooks: np.ndarray) -> float:
    """The highest threshold at which under a twentieth of resignations would have been wrong.

    `outlooks` is (games, 2), from games that were played out: the lowest outlook of either player, and
    the lowest of a player who did not lose.
    """
    if len(outlooks) < CALIBRATION_GAMES:
        return NEVER
    thresholds = np.linspace(-0.5, -1.0, 101)
    resigned, wrong = (outlooks[:, :, None] < thresholds).sum(0)
    safe = wrong < WRONG_RESIGNATIONS * resigned
    return float(thresholds[safe.argmax()]) if safe.any() else NEVER


class SelfPlay:
    def __init__(
        self, game: Game, settings: Settings, search: SearchSettings, evaluator: Evaluator, seed: list[int]
    ) -> None:
        play, count, length = settings.play, settings.play.parallel or 1, game.max_length
        self.game, self._resigns = game, play.resign
        self._rng = np.random.default_rng(seed)
        self._outlooks: deque[tuple[float, float]] = deque(maxlen=10 * CALIBRATION_GAMES)
        encoder = new_encoder(game, *settings.net.inputs)
        self.leaves = leaves = leaves_for(game, encoder, evaluator, search)
        slots = search.simulations * (4 if leaves.keeps_trees else 1) + 1
        self.forest = new_forest(
            search, trees=count, slots=slots, actions=game.actions, width=leaves.width, seed=seed
        )
        # A won game goes on while the score can grow, so that dead stones are captured before the end.
        self.forest.config["trust_proofs"] = search.score_weight == 0
        self.model = new_model(
            game, encoder, trees=count, batch=count, room=length + 1, shortlist=play.shortlist
        )
        policy = np.zeros(1, POLICY)[0]
        for name in set(POLICY.names or ()) & set(vars(play)):
            policy[name] = getattr(play, name)
        policy["simulations"], policy["resign_below"] = search.simulations, NEVER
        policy["keeps_trees"] = leaves.keeps_trees
        self.table = Table(
            policy,
            seats=np.zeros(count, SEAT),
            actions=np.empty((count, length), np.uint16),
            values=np.empty((count, length), np.float32),
            counts=np.empty((count, length), np.uint16),
            targets=np.empty((count, length * game.actions), np.uint16),
            weights=np.empty((count, length * game.actions), np.uint16),
            improved=np.empty(game.actions),
            ended=np.empty(count, np.int64),
        )
        for t in range(count):
            self._start(t)

    @property
    def simulations(self) -> int:
        """Those of searches under way too, so that a short timing does not depend on where it ends."""
        return int(self.table.policy["simulated"] + self.forest.trees["started"].sum())

    def forget_answers(self) -> None:
        """Empty the cache, because the network has changed."""
        self.model.keys[:] = 0

    def step(self) -> list[Episodes]:
        """Run one batch through the network. Returns the games that ended."""
        self.leaves.answer(self.forest, self.model, 1, NO_LIMIT)
        ended = self.table.ended[: advance(self.forest, self.model, self.table)].tolist()
        episodes = [self._episode(t) for t in ended]
        for t in ended:
            self._start(t)
        return episodes

    def _start(self, t: int) -> None:
        self.model.params[t] = self.game.params
        if self.game.vary:
            self.game.vary(self.model.params[t], self._rng)
        start_game(self.forest, self.model, self.table, t)

    def _episode(self, t: int) -> Episodes:
        game, table, seat = self.game, self.table, self.table.seats[t]
        state, params, length = (
            self.model.roots[t, : game.state_size],
            self.model.params[t],
            self.model.plies[t],
        )
        owners = np.zeros((1, game.area if game.ownership else 0), np.int8)
        rules.ownership(game.rules, state, params, owners[0])
        if self._resigns and not seat["may_resign"]:
            survivors = [
                low for low, loss in zip(seat["lowest"], (-1, 1), strict=True) if seat["outcome"] != loss
            ]
            self._outlooks.append((seat["lowest"].min(), min(survivors)))
            table.policy["resign_below"] = resign_threshold(np.array(self._outlooks))
        return Episodes(
            params[None].copy(),
            np.array([length], np.int32),
            np.array([seat["outcome"]], np.int8),
            np.array([not seat["resigned"]]),
            np.array([rules.score(game.rules, state, params)], np.float32),
            owners,
            *(column[t, :length].copy() for column in (table.actions, table.values, table.counts)),
            *(column[t, : seat["entries"]].copy() for column in (table.targets, table.weights)),
        )
