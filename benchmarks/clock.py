"""Games between the real `azero gtp` process and GNU Go, with azero on an absolute clock.

A referee checks every move of azero's, and times it from command to reply. GNU Go has no clock.
The exit status is 1 if azero makes an illegal move or loses on time.
"""

import argparse
import shlex
import sys
import time
from collections import Counter
from contextlib import closing

import games
from azero.arena.gtp import COLOURS, GtpEngine
from azero.arena.match import RESIGN, PlayerFailure

SIZE, KOMI = 9, 7.5
WON, LOST, ILLEGAL, LATE = "won", "lost", "illegal moves", "losses on time"


def play(ours: GtpEngine, theirs: GtpEngine, side: int, seconds: int, tell: bool) -> tuple[str, float, int]:
    """One game with azero as `side`: how it ended, the seconds that azero used, and the number of moves."""
    for engine in (ours, theirs):
        for command in (f"boardsize {SIZE}", "clear_board", f"komi {KOMI}"):
            engine.ask(command)
    ours.ask(f"time_settings {seconds} 0 0")
    position, used = games.make("go", size=SIZE, komi=KOMI).start(), 0.0
    while not position.over:
        colour, our_turn = COLOURS[position.to_play], position.to_play == side
        mover, other = (ours, theirs) if our_turn else (theirs, ours)
        started = time.perf_counter()
        if our_turn and tell:
            ours.ask(f"time_left {colour} {int(seconds - used)} 0")
        move = mover.ask(f"genmove {colour}").lower()
        used += our_turn * (time.perf_counter() - started)
        if used > seconds:
            return LATE, used, position.ply
        if move == RESIGN:
            return LOST if our_turn else WON, used, position.ply
        try:
            position = position.play(move)
        except games.IllegalMove:
            if not our_turn:
                raise
            return ILLEGAL, used, position.ply
        other.ask(f"play {colour} {move}")
    return WON if position.winner == side else LOST, used, position.ply


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", help="for azero gtp, such as checkpoint=FILE")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=10, help="for all of azero's moves in a game")
    parser.add_argument("--level", type=int, default=10, help="GNU Go's, from 0 to 10")
    parser.add_argument("--first", type=int, default=0, help="the first game's number, which seeds GNU Go")
    options = parser.parse_args()
    gnugo = (
        f"gnugo --mode gtp --chinese-rules --positional-superko --capture-all-dead --level {options.level}"
    )
    command = shlex.join([sys.executable, "-m", "azero", "gtp", "resign=0", *options.settings])
    tally: Counter[str] = Counter()
    most = 0.0
    with closing(GtpEngine(command, timeout=600)) as ours:
        for number in range(options.first, options.first + options.games):
            # Half of the games with each colour send no `time_left`, so the engine must keep its own clock.
            side, tell = number % 2, number % 4 in (0, 3)
            with closing(GtpEngine(f"{gnugo} --never-resign --seed {number + 1}")) as theirs:
                end, used, moves = play(ours, theirs, side, options.seconds, tell)
            tally[end] += 1
            most = max(most, used)
            print(f"game {number} as {COLOURS[side]}: {end}, {moves} moves, {used:.2f} s", flush=True)
    print(", ".join(f"{end} {tally[end]}" for end in (WON, LOST, ILLEGAL, LATE)))
    print(f"the most time used in a game was {most:.2f} s of {options.seconds}")
    return int(tally[ILLEGAL] + tally[LATE] > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (PlayerFailure, ValueError) as error:
        sys.exit(str(error))
