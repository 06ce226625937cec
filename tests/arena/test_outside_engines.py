import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import games
from azero.arena.gtp import GtpEngine, split_command
from azero.arena.match import play_match
from azero.arena.tournament import Entrant, Tournament
from azero.search.flat_monte_carlo import Random
from games.errors import UserError

FAKE = f'"{sys.executable}" "{Path(__file__).with_name("fake_engine.py")}"'


def against_fake(fault):
    engine = Entrant("Fake", lambda seed: GtpEngine(f"{FAKE} {fault}", timeout=2), outside=True)
    tournament = Tournament(games.make("go", size=5), 4, 0, workers=1)
    tournament.play([(Entrant("random", Random), engine)])
    assert not [each for each in psutil.Process().children() if fault in each.cmdline()]
    return tournament


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("crash", "exited with status 1 at 'genmove white': out of memory"),
        ("hang", "did not answer 'genmove white' within timeout=2"),
        ("illegal", "played the illegal move 'Z99'"),
        ("refuse", "refused 'genmove white': cannot think"),
    ],
)
def test_a_failure_is_named_and_finished_games_are_kept(fault, said):
    tournament = against_fake(fault)
    assert tournament.failures["Fake"].startswith("Fake ")
    assert said in tournament.failures["Fake"]
    assert tournament.results()[0].games == 2


def test_resignation():
    records = against_fake("resign").results()[0].records
    assert [(record.resigned, record.points) for record in records[2:]] == [(True, 1), (True, 1)]


def test_no_shell_reads_the_command():
    with closing(GtpEngine(f"{FAKE} none '(é b)' $HOME; * #1")) as engine:
        assert engine.name.startswith("Fake (")
        assert engine.name.endswith("b) $HOME; * #1")


@pytest.mark.parametrize(
    ("command", "said"),
    [("", "needs"), ("no-such-engine -x", "no program no-such-engine"), ("a 'b", "quotation")],
)
def test_a_bad_command(command, said):
    with pytest.raises(UserError, match=said):
        split_command(command)


def test_gnugo_follows_interleaved_games_and_agrees_on_the_score(gnugo):
    game = games.make("go", size=5, komi=0.5)
    rules = "--chinese-rules --positional-superko --capture-all-dead"
    with closing(GtpEngine(f"'{gnugo}' --mode gtp --level 1 --never-resign {rules}")) as engine:
        result = play_match(engine, Random(0), game, 2, seed=0)
        assert (engine.name[:6], result.wins) == ("GNU Go", 2)
        (record,) = play_match(engine, engine, game, 1, seed=0).records
        assert engine.ask("final_score") == f"{'BW'[record.winner]}+{abs(record.margin)}"
