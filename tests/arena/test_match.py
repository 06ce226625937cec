import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from search import toy_game

import games
from azero.arena.match import (
    RESIGN,
    GameRecord,
    MatchResult,
    PlayerFailure,
    openings,
    paired_starts,
    play_match,
)
from azero.arena.rating import SequentialTest
from azero.arena.tournament import Entrant, Tournament
from azero.search.flat_monte_carlo import Random
from azero.search.player import Analysis, Player
from azero.search.uct import UCT
from games.errors import UserError


class Scripted(Player):
    """Plays `move`, or else the first legal move, and notes the size of each batch."""

    name = "scripted"

    def __init__(self, move=None):
        self.move, self.batches = move, []

    def search(self, position, budget):
        return Analysis(self.move or position.legal_moves()[0], 0, {})

    def search_many(self, positions, budget):
        self.batches.append(len(positions))
        return super().search_many(positions, budget)


def uct(simulations):
    return Entrant(f"uct:{simulations}", lambda seed: UCT(simulations, seed))


@given(st.integers(1, 9), st.integers(0, 99), st.booleans())
def test_records_agree_with_the_rules(count, seed, toy):
    game = toy_game.make(20, fewest=0, max_length=14) if toy else games.make("tictactoe")
    result = play_match(Random(seed), Random(seed + 1), game, count, seed)
    assert [record.colour for record in result.records] == [number % 2 for number in range(count)]
    ends = [(record.final_position(game), record.colour) for record in result.records]
    assert all(end.over for end, _ in ends)
    assert result.wins == sum(end.winner == colour for end, colour in ends)
    assert result.losses == sum(end.winner == 1 - colour for end, colour in ends)
    assert result.as_colour(0).draws + result.as_colour(1).draws == result.draws


def test_equal_players_split_every_pair_and_repeat_no_game():
    first = Scripted()
    result = play_match(first, Scripted(), games.make("tictactoe"), 40, seed=0)
    assert result.pair_scores() == [0.5] * 20
    assert len({record.actions for record in result.records}) == 20
    assert max(first.batches) == 40


def test_repeats_stay_in_the_score_but_add_no_evidence():
    won = [GameRecord(number, 0, (0,), 0, winner=0) for number in range(97)]
    lost = [GameRecord(97 + number, 0, (1, number), 0, winner=1) for number in range(3)]
    result = MatchResult("a", "b", (*won, *lost))
    assert (result.games, result.distinct, result.score) == (100, 4, 0.97)
    assert result.row[2:] == pytest.approx((3.88, 0, 0.12))
    assert SequentialTest(0, 50).verdict(result.pair_scores(), result.weight) is None
    assert SequentialTest(0, 50).verdict(result.pair_scores()) == "high"


def test_each_player_moves_only_for_itself_through_double_moves():
    result = play_match(Scripted("3"), Scripted("1"), toy_game.make(9), 1, seed=0, opening=0)
    assert (result.records[0].actions, result.wins) == ((3, 3, 3), 1)


def test_go_opens_with_two_stones():
    starts = list(paired_starts(games.make("go", size=5), 400, seed=0))
    assert all(start.position.ply == 2 and "pass" not in start.position.moves for start in starts)
    assert len({tuple(start.position.moves) for start in starts}) == 200


def test_openings_grow_once_the_short_ones_run_out():
    drawn = list(itertools.islice(openings(toy_game.make(50), seed=0), 20))
    assert len({each.state.tobytes() for each in drawn}) == 20
    assert drawn[0].ply == 2 < drawn[-1].ply


@pytest.mark.parametrize(("size", "edge"), [(5, 0), (7, 1), (9, 2), (19, 2)])
def test_go_openings_keep_off_the_outer_lines(size, edge):
    drawn = itertools.islice(openings(games.make("go", size=size), seed=0), 200)
    lines = {line for each in drawn for action in each.actions for line in divmod(action, size)}
    assert lines == set(range(edge, size - edge))


def test_a_long_go_opening_goes_on_past_the_inner_points():
    assert next(openings(games.make("go"), seed=0, moves=50)).ply == 50


def test_a_tiny_game_still_has_openings():
    assert [start.position.ply for start in paired_starts(toy_game.make(1), 4, seed=0)] == [0] * 4
    with pytest.raises(UserError, match="opening=9"):
        next(openings(games.make("tictactoe"), seed=0, moves=9))


def test_resignation_loses_in_either_colour():
    result = play_match(Scripted(RESIGN), Scripted(), games.make("tictactoe"), 2, seed=0)
    assert (result.losses, result.score, result.records[0].resigned) == (2, 0, True)


def test_an_illegal_move_names_its_player():
    with pytest.raises(PlayerFailure, match="scripted played the illegal move 'z9'"):
        play_match(Random(0), Scripted("z9"), games.make("tictactoe"), 2, seed=0)


def test_results_do_not_depend_on_the_number_of_threads():
    def records(workers):
        tournament = Tournament(games.make("tictactoe"), 21, 0, workers)
        tournament.play([(uct(50), uct(5))])
        return tournament.results()[0].records

    assert len(records(1)) == 21
    assert records(1) == records(3)


def test_the_sequential_test_stops_a_lopsided_match():
    tournament = Tournament(games.make("tictactoe"), 2000, 0, 2, test=SequentialTest(0, 50))
    tournament.play([(uct(500), Entrant("random", Random))])
    assert tournament.verdicts == {("uct:500", "random"): "high"}
    assert tournament.results()[0].games < 200


def test_the_others_play_on_when_one_player_fails():
    players = [Entrant("cheat", lambda seed: Scripted("z9")), uct(5), uct(6)]
    tournament = Tournament(games.make("tictactoe"), 6, 0, 2)
    tournament.play(list(itertools.combinations(players, 2)))
    assert list(tournament.failures) == ["cheat"]
    assert [(result.first, result.games) for result in tournament.results()] == [("uct:5", 6)]


def test_a_ladder_ranks_two_chains_and_repeats_no_match():
    tournament = Tournament(games.make("tictactoe"), 100, 0, 2)
    tournament.climb([[uct(10), uct(1000)], [uct(2), uct(30)]], Entrant("random", Random), rounds=2)
    elo = {name: rating.elo for name, rating in tournament.ratings("random").items()}
    assert elo["uct:2"] < elo["uct:30"] < elo["uct:1000"]
    assert len({frozenset((each.first, each.second)) for each in tournament.results()}) == 9
