"""Go's fast rollout policy: its speed beside OpenSpiel's random rollouts, its worth to UCT, and SGF import.

Everything runs on one core, on 9x9. The exit status is 1 if a goal is missed.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pyspiel

import games
from azero.alphago import apv
from azero.arena.match import RESIGN, play_match
from azero.arena.rating import score_interval
from azero.runs.records import from_records
from azero.search.player import Analysis, Budget
from azero.search.playouts import playout_weights
from azero.search.uct import UCT
from games import Position, sgf
from games.go import board
from games.rng import new_rng

GAME = games.make("go9")
SPEED_GOAL, SCORE_GOAL, IMPORT_GOAL = 2, 0.9, 60 / 50_000  # a ratio, a share, and seconds a game
EXPLORATION, HOPELESS = 0.5, -0.8  # for both players
BATCH = 500
MOVES_IN_A_RECORD = 50


def speeds(seconds: float) -> bool:
    """Rollouts from the empty board, scored. The three kinds take turns, so all see the same machine."""
    start, rng = GAME.start(), np.random.default_rng(0)
    theirs, evaluator = (
        pyspiel.load_game("go(board_size=9,komi=7.5)"),
        pyspiel.RandomRolloutEvaluator(BATCH, 0),
    )
    bot = pyspiel.MCTSBot(theirs, evaluator, 2.0, 1, 1000, False, 0, False)  # its one simulation is a batch

    def ours(weights: np.ndarray) -> None:
        jobs, rows = np.zeros(BATCH, apv.JOB), np.tile(np.append(start.state, start.params), (BATCH, 1))
        jobs["seed"] = rng.integers(2**63, size=BATCH)
        apv.roll_out(GAME.rules, weights, jobs, rows)

    learned, uniform = playout_weights(GAME), playout_weights(GAME, "uniform")
    kinds = {
        "learned": lambda: ours(learned),
        "uniform": lambda: ours(uniform),
        "OpenSpiel": lambda: bot.mcts_search(theirs.new_initial_state()),
    }
    ours(learned)
    times, rounds = dict.fromkeys(kinds, 0.0), 0
    while sum(times.values()) < seconds:
        rounds += 1
        for name, run in kinds.items():
            began = time.perf_counter()
            run()
            times[name] += time.perf_counter() - began
    for name, spent in times.items():
        print(
            f"{name:<10}{rounds * BATCH / spent:>9,.0f} rollouts a second, {times['OpenSpiel'] / spent:.1f}x"
        )
    return times["OpenSpiel"] / times["learned"] >= SPEED_GOAL


class ResigningUCT(UCT):
    """Spares the match the long end of a lost game."""

    def search(self, position: Position, budget: Budget) -> Analysis:
        analysis = super().search(position, budget)
        return replace(analysis, move=RESIGN) if analysis.value < HOPELESS else analysis


def strength(count: int, seconds: float, seed: int) -> bool:
    learned, uniform = (
        ResigningUCT(seed=seed, seconds=seconds, exploration=EXPLORATION, weights=playout_weights(GAME, kind))
        for kind in ("learned", "uniform")
    )
    result = play_match(learned, uniform, GAME, count, seed)
    low, high = score_interval(result.score, count)
    print(
        f"UCT with learned rollouts against uniform ones, {seconds} s a move: "
        f"{result.wins}-{result.losses}, {result.score:.0%} ({low:.0%} to {high:.0%})"
    )
    return result.score >= SCORE_GOAL


def write_games(path: Path, count: int) -> None:
    start, rng, weights = GAME.start(), new_rng(0), playout_weights(GAME, "uniform")
    letters = " abcdefghi"
    with path.open("w") as file:
        for _ in range(count):
            state, nodes = start.state.copy(), []
            for ply in range(MOVES_IN_A_RECORD):
                GAME.kernels.playout(state, start.params, weights, rng, 1)
                row, col = divmod(int(state[board.LAST]), GAME.cols + 1)
                nodes.append(f";{'BW'[ply % 2]}[{(letters[col] + letters[row]).strip()}]")
            file.write(f"(;GM[1]FF[4]SZ[9]KM[7]RE[B+R]{''.join(nodes)})\n")


def importing(count: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        write_games(Path(folder, "first.sgf"), 1)
        sgf.collect([folder])  # compiles, or loads, before the clock starts
        write_games(path := Path(folder, "games.sgf"), count)
        before, began = psutil.Process().memory_info().rss, time.perf_counter()
        collection = sgf.collect([path], GAME.rows)
        episodes, _ = from_records(GAME, collection.records)
        spent, grown = time.perf_counter() - began, psutil.Process().memory_info().rss - before
    print(
        f"Imported {episodes.games:,} games in {spent:.1f} s. Memory grew {grown / episodes.rows:.0f} bytes "
        f"a position, of which {sum(column.nbytes for column in episodes) / episodes.rows:.0f} are kept."
    )
    return spent / count <= IMPORT_GOAL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3.0, help="for the speeds; 0 skips them")
    parser.add_argument("--games", type=int, default=50, help="in the match; 0 skips it")
    parser.add_argument("--move-seconds", type=float, default=0.5, help="a move, in the match")
    parser.add_argument("--seed", type=int, default=0, help="of the match")
    parser.add_argument("--records", type=int, default=50_000, help="to import; 0 skips that")
    options = parser.parse_args()
    met = [
        not options.records or importing(options.records),
        not options.seconds or speeds(options.seconds),
        not options.games or strength(options.games, options.move_seconds, options.seed),
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
