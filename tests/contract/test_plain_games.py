"""Games that are not compiled: a plain class, OpenSpiel's, and alpha-zero-general's."""

import random
from pathlib import Path

import numpy as np
import pyspiel
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import azero
import games
from azero.arena.match import play_match
from azero.search.alphabeta import AlphaBeta
from azero.search.flat_monte_carlo import Random
from azero.search.player import Budget
from games import UserError
from games.plain import classes

EXAMPLES = Path(__file__).parents[2] / "examples"


class Count:
    """Add 1 or 2 in turn. Whoever reaches 7 wins."""

    actions, max_length = 2, 7

    def __init__(self):
        self.total = self.mover = 0

    def to_play(self):
        return self.mover

    def legal(self):
        return [0, 1]

    def play(self, action):
        self.total, self.mover = self.total + action + 1, 1 - self.mover

    def outcome(self):
        return games.ONGOING if self.total < 7 else 2 * self.mover - 1

    def planes(self):
        return np.arange(7) == self.total

    def __str__(self):
        return f"total {self.total}"


def test_every_search_solves_a_plain_class():
    game = games.from_class(Count)
    games.check(game)
    assert repr(game.start().play("1").play("0")) == "total 3" and games.perft(game, 3) == 8
    for player in (azero.UCT(2000, 0), AlphaBeta(depth=7)):
        analysis = player.analyze(game.start())
        assert (analysis.move, analysis.value, analysis.proven) == ("0", 1, True)


@given(st.lists(st.integers(0, 1), max_size=3), st.lists(st.integers(0, 1), max_size=3))
def test_a_position_is_rebuilt_when_its_object_is_forgotten(first, second):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classes, "GENERATION", 1)
        start, ends = games.from_class(Count).start(), []
        for line in (first, second):
            position = start
            for action in line:
                position = position.play(action)
            ends.append(position)
        assert [repr(end) for end in ends] == [f"total {sum(line) + len(line)}" for line in (first, second)]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"planes": lambda self: np.full(7, 0.5)}, "whole numbers from 0 to 255"),
        ({"planes": lambda self: np.zeros(1 + self.total)}, "numbers, and gave 1"),
        ({"planes": lambda self: [0]}, "would see the same input"),
        ({"legal": lambda self: [0, 1 + self.total // 3]}, "lists 2, which is not an action"),
        ({"legal": lambda self: [0, 1 // (self.total - 2) * 0 + 1]}, r"py, line \d+: ZeroDivisionError"),
        ({"to_play": lambda self: games.CHANCE if self.total else 0}, "no attribute 'chances'"),
    ],
)
def test_the_checker_names_a_fault(methods, message):
    with pytest.raises(UserError, match=message):
        games.check(games.from_class(type("Faulty", (Count,), methods)))


def test_an_interrupt_passes_through_compiled_search():
    class Interrupted(Count):
        def outcome(self):
            if self.total > 4:
                raise KeyboardInterrupt
            return games.ONGOING

    with pytest.raises(KeyboardInterrupt):
        azero.UCT(100, 0).analyze(games.from_class(Interrupted).start())


def test_a_class_that_lacks_something_is_told_what():
    with pytest.raises(UserError, match="dict needs actions, max_length, legal"):
        games.from_class(dict)


def test_a_plain_class_trains_a_dense_network_that_wins(selfplay):
    path = EXAMPLES / "nim.py"
    folder = selfplay(
        "game=file",
        f"game.path={path}",
        "run.games=300",
        "train.reuse=8",
        "search.simulations=8",
        "net.channels=64",
        "eval.games=4",
    )
    agent = azero.load(folder, game=path, device="cpu", seed=0)
    assert agent.checkpoint.layers[0].kind == "dense"
    (opinion,), outputs = agent.evaluate([agent.game.start()]), agent.module()
    planes = torch.from_numpy(agent.planes([agent.game.start()]))
    assert opinion.value == pytest.approx(outputs(planes)["value"].item(), abs=1e-4)
    batch = azero.open_run(folder, game=path).samples(1000)
    first_choices = outputs(torch.from_numpy(batch.planes))["policy"].argmax(1).numpy()
    agreement = (first_choices == batch.policy.argmax(1)).mean()
    assert agreement > 0.3  # an untrained network's is about 1 in 28
    agent.budget = Budget(50)
    assert play_match(agent, Random(0), agent.game, 30, 0).score > 0.75


def test_an_openspiel_name_may_be_a_number():
    assert games.GameSettings("openspiel", options={"id": 2048}).make().options == {"id": "2048"}


@pytest.mark.parametrize("name", ["tic_tac_toe", "oware", "pig", "catch"])
def test_openspiel_games_keep_their_rules(name):
    game, rng = (
        games.make("openspiel", id=name, **({"winscore": 20} if name == "pig" else {})),
        random.Random(0),
    )
    games.check(game, moves=200)
    position, state = (
        game.start(),
        pyspiel.load_game(name, {"winscore": 20} if name == "pig" else {}).new_initial_state(),
    )
    while not state.is_terminal():
        assert position.to_play == state.current_player()
        action, move = rng.choice(list(zip(state.legal_actions(), position.legal_actions(), strict=True)))
        state.apply_action(action)
        position = position.play(move)
    assert position.outcome == state.returns()[0]
    assert (game.action_planes, game.area) == {"tic_tac_toe": (1, 9)}.get(name, (0, 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "kuhn_poker"}, "has hidden information"),
        ({"id": "goofspiel"}, "has simultaneous moves"),
        ({"id": "pig", "players": 3}, "has 3 players"),
        ({"id": "owari"}, "try oware"),
        ({"id": "oware", "pits": 3}, "game.pits does not apply to oware"),
        ({}, "game.id=oware"),
    ],
)
def test_other_kinds_are_refused_in_a_line(options, message):
    with pytest.raises(UserError, match=message):
        games.make("openspiel", **options)


def test_an_openspiel_game_takes_its_parameters_from_the_command_line(selfplay):
    folder = selfplay("game=openspiel", "game.id=clobber", "game.rows=3", "game.columns=3", "eval.games=2")
    assert azero.load(folder, device="cpu").game.label == "openspiel-clobber-columns3-rows3"


def accepted():
    names = []
    for kind in pyspiel.registered_games():
        kinds = pyspiel.GameType
        turns = kind.dynamics == kinds.Dynamics.SEQUENTIAL and kind.default_loadable
        if turns and kind.information == kinds.Information.PERFECT_INFORMATION:
            names.append(kind.short_name)
    return names


@pytest.mark.slow
@pytest.mark.parametrize("name", accepted())
def test_every_openspiel_game_of_the_accepted_kinds_trains(selfplay, name):
    try:
        games.make("openspiel", id=name)
    except UserError as error:
        assert str(error).endswith("so azero cannot learn it")
        return
    small = "run.games=2", "search.simulations=2", "eval.games=0", "train.reuse=1", "train.batch=2"
    agent = azero.load(selfplay("game=openspiel", f"game.id={name}", *small), device="cpu")
    position = agent.game.start().rolled()
    assert agent.checkpoint.progress["steps"] and agent.analyze(position, 8).move in position.legal_moves()


class Noughts:
    """Tic-tac-toe, to the interface of alpha-zero-general's `Game`."""

    def getInitBoard(self):
        return np.zeros((3, 3), int)

    def getActionSize(self):
        return 10

    def getNextState(self, board, player, action):
        return board + player * (np.arange(9) == action).reshape(3, 3), -player

    def getValidMoves(self, board, player):
        return np.append(board.ravel() == 0, 0)

    def getGameEnded(self, board, player):
        sums = [*board.sum(0), *board.sum(1), board.trace(), board[::-1].trace()]
        return player * ((3 in sums) - (-3 in sums)) or 1e-4 * board.all()

    def getCanonicalForm(self, board, player):
        return player * board

    def getSymmetries(self, board, pi):
        moves = np.reshape(pi[:-1], (3, 3))
        return [(np.rot90(board, n), [*np.rot90(moves, n).ravel(), pi[-1]]) for n in range(4)]


@given(st.randoms(use_true_random=False))
def test_an_azg_game_is_the_game_that_it_describes(rng):
    theirs, ours = AZG.start(), games.make("tictactoe").start()
    while not ours.over:
        assert (theirs.legal_actions(), theirs.to_play) == (ours.legal_actions(), ours.to_play)
        theirs, ours = (
            each.play(action) for action in [rng.choice(ours.legal_actions())] for each in (theirs, ours)
        )
        assert np.array_equal(theirs.cells(), ours.cells())
    assert theirs.outcome == ours.outcome


def test_an_azg_game_brings_its_symmetries():
    games.check(AZG, moves=300)
    assert len(AZG.symmetries) == 3


AZG = games.from_azg(Noughts())
