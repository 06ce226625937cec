"""Dice and puzzles, through the rules, the searches, matches and runs."""

import functools
import io
import json
import random
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from hypothesis import given
from hypothesis import strategies as st

import azero
import games
from azero.arena.match import play_match
from azero.cli import main
from azero.frontends.review import review
from azero.network.encoding import Outputs, new_encoder
from azero.search.flat_monte_carlo import Random, Rollout
from azero.search.mcts.search import MCTS
from azero.search.mcts.searcher import Searcher
from azero.search.player import Budget
from azero.search.settings import SearchSettings
from games import UserError

PIG = Path(__file__).parents[2] / "examples" / "pig.py"


def after(game, moves):
    return functools.reduce(games.Position.play, moves.split(), game.start())


def searched(position, simulations, **settings):
    """By a network that knows nothing."""
    game = position.game

    def network(planes):
        zeros = np.zeros(len(planes), np.float32)
        return Outputs(
            np.zeros((len(planes), game.actions), np.float32), zeros, zeros, np.zeros((len(planes), 0))
        )

    mcts = MCTS(game, new_encoder(game, 0, True), network, SearchSettings(score_weight=0, **settings))
    searcher = Searcher(mcts, 0)
    for _ in searcher.run([position], Budget(simulations)):
        pass
    return searcher.analysis(0)


@pytest.fixture(scope="module")
def pig():
    """To 6, where a first roll wins at once one time in six."""
    return games.load(PIG, goal=6)


def exact(goal):
    """The mover's chance of winning Pig, by (own, other, turn), from value iteration."""
    wins = np.full((goal, goal, goal + 6), 0.5)
    own, _, turn = np.indices(wins.shape)
    for _ in range(200):
        wins[own + turn >= goal] = 1
        fresh = 1 - wins[:, :, 0].T
        roll = (fresh[..., None] + sum(wins[:, :, face : goal + face] for face in range(2, 7))) / 6
        hold = fresh[np.minimum(own + turn, goal - 1), np.arange(goal)[:, None]][:, :, :goal]
        wins[:, :, :goal] = np.maximum(roll, hold * (turn[:, :, :goal] > 0))
    return wins


def test_the_exact_solution_of_pig_is_the_published_one():
    """Neller and Presser (2004) give the first player 53.06%."""
    assert exact(100)[0, 0, 0] == pytest.approx(0.5306, abs=1e-4)


@pytest.mark.parametrize("search", ["puct", "gumbel", "uct"])
def test_values_are_expectations(pig, search):
    position = after(pig, "roll 2")
    if search == "uct":
        analysis = azero.UCT(200_000, 0, exploration=0.7).analyze(position)
    else:
        analysis = searched(position, 50_000, name=search)
    assert analysis.move == "roll" and not analysis.proven
    assert analysis.value == pytest.approx(2 * exact(6)[0, 0, 2] - 1, abs=0.06)


def test_a_roll_is_proven_only_when_every_outcome_agrees():
    game, rng, proofs = games.make("einstein"), random.Random(0), 0

    @functools.cache
    def worst_and_best(position, depth):
        """For player 0, if each player does their best, and chance its worst or its best."""
        if position.over or not depth:
            return (position.outcome,) * 2 if position.over else (-1, 1)
        low, high = zip(
            *(worst_and_best(position.play(a), depth - 1) for a in position.legal_actions()), strict=True
        )
        choose = {0: (max, max), 1: (min, min), games.CHANCE: (min, max)}[position.to_play]
        return choose[0](low), choose[1](high)

    for _ in range(12):
        position = game.start().rolled(rng)
        while not position.over:
            position = position.play(rng.choice(position.legal_actions())).rolled(rng)
        position = position.line()[-4 if len(position.line()) > 16 else -2]
        for analysis in (searched(position, 300), azero.UCT(300, 0).analyze(position)):
            if analysis.proven:
                proofs += 1
                assert (1 - 2 * position.to_play) * analysis.value in {
                    value for value in (-1, 1) if worst_and_best(position, 3) in ((value, value), (-1, 1))
                }
    assert proofs
    sure = after(games.load(PIG, goal=6), "roll 4")  # five faces in six win
    assert not searched(sure, 2000).proven and not azero.UCT(2000, 0).analyze(sure).proven


def test_a_pair_of_games_shares_its_dice():
    game = games.make("einstein")
    records = play_match(Random(0), Random(1), game, 4, seed=0).records
    rolls = [[action for action in record.actions if not game.clicks(action)][:20] for record in records]
    assert rolls[0] == rolls[1] != rolls[2] == rolls[3]


def test_no_player_chooses_a_roll(pig):
    with pytest.raises(UserError, match="a roll is due"):
        Random(0).analyze(after(pig, "roll"))


def test_what_cannot_handle_chance_says_so(refused, capsys):
    assert "MuZero's model has no chance" in refused("game=einstein", "net.channels=32", command="muzero")
    with pytest.raises(SystemExit):
        main(["evaluate", "alphabeta", "random", "game=einstein"])
    assert "alpha-beta is for two players and no chance" in capsys.readouterr().err


@given(st.randoms(use_true_random=False))
def test_einstein_agrees_with_openspiel_move_by_move(rng):
    game, state = games.make("einstein"), pyspiel.load_game("einstein_wurfelt_nicht").new_initial_state()

    def cubes(state):
        """Each cell's text, such as b3. There the second player starts, so the board is turned round."""
        return [each.strip() for each in str(state).replace("\n", "").split("|") if each][24::-1]

    def ours(position):
        return [
            ".wb"[side].strip(".") + label or "__"
            for side, label in zip(position.cells().flat, position.labels(), strict=True)
        ]

    for _ in range(2):
        state.apply_action(rng.choice(state.legal_actions()))
    position = after(
        game, " ".join(game.cell_name(cubes(state).index(side + n)) for side in "wb" for n in "123456")
    )
    while not state.is_terminal():
        state.apply_action(face := rng.randrange(6))
        position = position.play(str(face + 1))
        assert position.to_play == 1 - state.current_player()
        theirs = {tuple(cubes(state.child(action))): action for action in state.legal_actions()}
        sequels = {tuple(ours(position.play(action))): action for action in position.legal_actions()}
        assert theirs.keys() == sequels.keys()
        state.apply_action(theirs[board := rng.choice(sorted(theirs))])
        position = position.play(sequels[board])
    assert position.outcome == state.returns()[1]


def test_pig_trains_and_is_played_from_its_checkpoints_options(selfplay, monkeypatch, capsys):
    folder = selfplay("game=file", f"game.path={PIG}", "game.goal=6", "run.games=300", "eval.games=4")
    agent = azero.load(folder, game=PIG, device="cpu")
    assert agent.analyze(after(agent.game, "roll 2"), 0).move == "roll"
    monkeypatch.setattr("sys.stdin", io.StringIO("roll\n" * 30))
    main(["play", str(folder), f"game.path={PIG}", "seed=0", "level=6"])
    shown = capsys.readouterr().out
    assert "Chance: " in shown and " wins. Type new" in shown


def test_solitaire_has_the_known_numbers_of_first_jumps():
    game = games.make("solitaire")
    assert [games.perft(game, depth) for depth in (1, 2, 3, 4)] == [4, 12, 60, 400]
    analysis = Rollout(2000, 0).analyze(game.start())
    assert -1 < analysis.value < 0


def test_a_puzzle_is_reported_by_its_score(selfplay, capsys, tmp_path):
    folder = selfplay("game=solitaire", "search.simulations=4", "eval.games=4")
    assert "It has a mean score of -" in (shown := capsys.readouterr().out) and "Elo" not in shown
    assert azero.open_run(folder).ratings().score.max() <= 0 and (folder / "scores.csv").exists()
    main(["evaluate", "random", "uct:300", f"{folder}@8", "games=6", "out=out"])
    attempts = json.loads((tmp_path / "out" / "results.json").read_text())["attempts"]
    assert attempts["uct:300"]["score"] > attempts["random"]["score"] + 2
    assert "mean score" in capsys.readouterr().out


def test_a_review_does_not_blame_a_player_for_a_roll(pig, untrained):
    agent = azero.load(untrained(pig), game=pig, device="cpu", seed=0)
    unlucky, lucky = (
        review(agent, after(pig, f"roll 2 roll {face}").line(), Budget(3000)) for face in (1, 6)
    )
    assert [each.number for each in unlucky] == [1, 3]
    assert unlucky[1].win_rate == pytest.approx(lucky[1].win_rate, abs=0.03) and unlucky[1].loss == 0
