import pytest

import azero
import games
from azero.frontends.review import review, worst
from azero.search.player import Analysis, Budget


def line_of(game, moves):
    position = games.make(game).start()
    for move in moves.split():
        position = position.play(move)
    return position.line()


def test_the_losing_move_is_found(untrained):
    agent = azero.load(untrained(games.make("tictactoe")), device="cpu", seed=0)
    line = line_of("tictactoe", "b2 a1 a2 b1 c2")
    reviews = review(agent, line, Budget(3000))
    blunder, win = reviews[-2:]
    assert worst(reviews) == [blunder]
    assert (blunder.number, blunder.player, blunder.move, blunder.best) == (4, 1, "b1", "c2")
    assert (blunder.win_rate, blunder.loss) == (0, pytest.approx(0.5, abs=0.05))
    assert (win.win_rate, win.loss, blunder.first_player_win_rate) == (1, 0, 1)
    assert review(agent, line[:1]) == []


class BlackLeads:
    def analyze_many(self, positions, budget):
        self.positions = positions
        return [Analysis("A1", 0.6 * (1 - 2 * position.to_play), {}) for position in positions]


def test_values_follow_the_player_when_moves_do_not_alternate():
    (record,) = games.sgf.parse(b"(;SZ[9];W[aa];W[bb];B[cc];B[dd])")
    reviews = review(BlackLeads(), record.positions())
    assert [each.win_rate for each in reviews] == pytest.approx([0.2, 0.2, 0.8, 0.8])
    assert [each.loss for each in reviews] == [0, 0, 0, 0]


def test_a_pass_does_not_let_the_search_count_dead_stones():
    agent = BlackLeads()
    review(agent, line_of("go9", "E5 pass"))
    assert not agent.positions[-1].play("pass").over
