"""A network against OpenSpiel's MCTS at 1,000 simulations, in one of its games, or against perfect Pig."""

import argparse
import sys
from pathlib import Path

import pyspiel

import azero
from azero.arena.match import play_match
from azero.search.player import Analysis, Budget, Player

ROOT = Path(__file__).resolve().parents[1]


class OpenSpielMCTS(Player):
    name = "OpenSpiel's MCTS"

    def __init__(self, name, simulations):
        self.game, self.evaluator = pyspiel.load_game(name), pyspiel.RandomRolloutEvaluator(1, 0)
        self.bot = pyspiel.MCTSBot(self.game, self.evaluator, 2.0, simulations, 1000, True, 0, False)

    def search(self, position, budget):
        state = self.game.new_initial_state()
        for action in position.actions:
            state.apply_action(action)
        move = str(self.bot.step(state))
        return Analysis(move, 0.0, {move: 1.0})


class PerfectPig(Player):
    name = "perfect play"

    def __init__(self, goal):
        sys.path.append(str(ROOT / "tests"))
        from search.test_chance import exact

        self.goal, self.wins = goal, exact(goal)

    def search(self, position, budget):
        own, other, turn = position.state[[position.to_play, 1 - position.to_play, 2]]
        holding = 1 if own + turn >= self.goal else 1 - self.wins[other, own + turn, 0]
        move = "hold" if turn and holding >= self.wins[own, other, turn] - 1e-9 else "roll"
        return Analysis(move, 0.0, {move: 1.0})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network")
    parser.add_argument("--pig", action="store_true")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--simulations", type=int, default=200)
    arguments = parser.parse_args()
    agent = azero.load(
        arguments.network, game=ROOT / "examples" / "pig.py" if arguments.pig else None, seed=0
    )
    agent.budget, options = Budget(arguments.simulations), agent.game.options
    rival = PerfectPig(agent.game.params[0]) if arguments.pig else OpenSpielMCTS(options["id"], 1000)
    result = play_match(agent, rival, agent.game, arguments.games, 0, opening=0 if arguments.pig else None)
    low, high = result.interval
    print(f"{result.score:.1%} of {result.games} games against {rival.name} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main()
