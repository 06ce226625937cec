"""azero's UCT beside OpenSpiel's C++ MCTSBot: simulations a second, then strength at equal simulations.

Both run on one core, with one random rollout a simulation, proofs off and the same exploration constant.
The exit status is 1 if a goal is missed.
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyspiel

import games
from azero.arena.match import openings, play_match
from azero.arena.rating import score_interval
from azero.search.player import Analysis, Budget, Player
from azero.search.uct import UCT
from games import Game, Position

EXPLORATION = 2.0  # the value in OpenSpiel's examples; both sides score in [-1, 1]
MIDDLE_GAMES = 3


def same_action(game: Game, state: Any, action: int) -> str:
    return game.names[action]


def go_point(game: Game, state: Any, action: int) -> str:
    return str(state.action_to_string(action)).split()[1].upper().replace("PASS", "pass")


def breakthrough_step(game: Game, state: Any, action: int) -> str:
    """OpenSpiel's first player starts at the top, and ours at the bottom."""
    text = state.action_to_string(action)
    return "-".join(f"{col}{game.rows + 1 - int(row)}" for col, row in (text[:2], text[2:4]))


class Case(NamedTuple):
    theirs: str  # OpenSpiel's name for the game
    goal: int  # the least ratio of speeds
    middle: int  # how many moves make a middle game
    name_of: Callable[[Game, Any, int], str] = same_action


CASES = {
    "go9": Case("go(board_size=9,komi=7.5)", 10, 30, go_point),
    "connect4": Case("connect_four", 10, 12),
    "othello": Case("othello", 10, 24),
    "hex": Case("hex(board_size=7)", 5, 12),
    "gomoku": Case("gomoku(size=9)", 5, 10),
    "breakthrough": Case("breakthrough(rows=6,columns=6)", 5, 12, breakthrough_step),
    "tictactoe": Case("tic_tac_toe", 2, 3),
}


class OpenSpiel(Player):
    name = "openspiel"

    def __init__(self, case: Case, simulations: int) -> None:
        self.case, self.game = case, pyspiel.load_game(case.theirs)
        self.evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
        self.bot = pyspiel.MCTSBot(self.game, self.evaluator, EXPLORATION, simulations, 1000, False, 0, False)

    def state_of(self, position: Position) -> Any:
        state = self.game.new_initial_state()
        for move in position.moves:
            if not state.is_terminal():
                legal = state.legal_actions()
                state.apply_action(
                    next(a for a in legal if self.case.name_of(position.game, state, a) == move)
                )
        return state

    def search(self, position: Position, budget: Budget) -> Analysis:
        """OpenSpiel's Go stops sooner than ours and lets a position repeat; then it takes its next choice."""
        state, choices = self.state_of(position), ["pass"]
        if not state.is_terminal():
            root = self.bot.mcts_search(state)
            ranked = [root.best_child(), *sorted(root.children, key=lambda child: -child.explore_count)]
            choices = [self.case.name_of(position.game, state, child.action) for child in ranked]
        move = next(choice for choice in choices if choice in position.legal_moves())
        return Analysis(move, 0.0, {move: 1.0})

    def rollout_length(self, position: Position) -> float:
        """The mean length of uniformly random games from here, which is what its rollouts are."""
        rng, start, moves = np.random.default_rng(0), self.state_of(position), 0
        for _ in range(100):
            state = start.clone()
            while not state.is_terminal():
                legal = state.legal_actions()
                state.apply_action(legal[rng.integers(len(legal))])
                moves += 1
        return moves / 100


def rollout_length(position: Position) -> float:
    """The mean length of azero's rollouts from here: a search one move deep has no tree to shorten them."""
    player = UCT(2000, 0, proofs=False, depth=1, exploration=1000)
    simulations = player.analyze(position).simulations
    return 1 + player.rollout_moves / simulations


def middle_games(game: Game, moves: int) -> list[Position]:
    """Positions that UCT reaches from random openings, and in which it finds no forced result."""
    player, found = UCT(2000, seed=0), []
    for position in openings(game, seed=0):
        while not position.over and position.ply < moves:
            position = position.play(player.analyze(position).move)
        if not position.over and (game.name == "tictactoe" or not player.analyze(position, 10_000).proven):
            found.append(position)
        if len(found) == MIDDLE_GAMES:
            break
    return found


def speeds(case: Case, positions: list[Position], simulations: int, seconds: float) -> tuple[float, float]:
    """Simulations a second, azero's and OpenSpiel's. They take turns, so both see the same machine."""
    ours, theirs = UCT(simulations, 0, proofs=False, exploration=EXPLORATION), OpenSpiel(case, simulations)
    states = [theirs.state_of(position) for position in positions]
    ours.analyze(positions[0])
    counts, times = np.zeros(2), np.zeros(2)
    while times.sum() < seconds:
        for position, state in zip(positions, states, strict=True):
            start = time.perf_counter()
            counts[0] += ours.analyze(position).simulations
            middle = time.perf_counter()
            counts[1] += theirs.bot.mcts_search(state).explore_count
            times += middle - start, time.perf_counter() - middle
    return counts[0] / times[0], counts[1] / times[1]


def speed_table(names: list[str], simulations: int, seconds: float) -> bool:
    print(f"Simulations a second at {simulations:,} a move, and moves in a rollout from the root")
    print(f"{'game':<14}{'from':<9}{'azero':>11}{'OpenSpiel':>11}{'ratio':>8}{'goal':>6}{'rollouts':>16}")
    met = True
    for name in names:
        case, game = CASES[name], games.make(name)
        for stage, positions in ("opening", [game.start()]), ("middle", middle_games(game, case.middle)):
            ours, theirs = speeds(case, positions, simulations, seconds)
            lengths = [(rollout_length(each), OpenSpiel(case, 1).rollout_length(each)) for each in positions]
            reached = ours / theirs >= case.goal
            met &= reached
            print(
                f"{name:<14}{stage:<9}{ours:>11,.0f}{theirs:>11,.0f}{ours / theirs:>7.1f}x{case.goal:>5}x"
                + "{:>8.1f}{:>8.1f}".format(*np.mean(lengths, axis=0))
                + ("" if reached else "  MISSED"),
                flush=True,
            )
    return met


def strength_table(names: list[str], simulations: int, count: int) -> bool:
    print(f"azero's wins, draws and losses against OpenSpiel at {simulations:,} simulations each")
    met = True
    for name in names:
        ours = UCT(simulations, 0, proofs=False, exploration=EXPLORATION)
        result = play_match(ours, OpenSpiel(CASES[name], simulations), games.make(name), count, seed=0)
        low, high = score_interval(result.score, count)
        met &= high >= 0.5
        print(
            f"{name:<14}{result.wins:>5}{result.draws:>5}{result.losses:>5}{result.score:>7.0%}"
            f"  ({low:.0%} to {high:.0%})" + ("" if high >= 0.5 else "  WEAKER"),
            flush=True,
        )
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="GAME", help=f"from {', '.join(CASES)}; default all")
    parser.add_argument("--simulations", type=int, default=10_000, help="a move, for the speeds")
    parser.add_argument("--seconds", type=float, default=1.0, help="the least for each speed; 0 skips them")
    parser.add_argument("--games", type=int, default=100, help="in each match; 0 skips them")
    parser.add_argument("--match-simulations", type=int, default=1000, help="a move, in the matches")
    options = parser.parse_args()
    names = options.names or list(CASES)
    if unknown := set(names) - set(CASES):
        parser.error(f"there is no game {unknown.pop()}")
    fast = not options.seconds or speed_table(names, options.simulations, options.seconds)
    strong = not options.games or strength_table(names, options.match_simulations, options.games)
    sys.exit(not (fast and strong))


if __name__ == "__main__":
    main()
