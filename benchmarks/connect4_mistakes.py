"""How often a network's move worsens the exact result, on Pascal Pons's Connect Four test sets.

    python benchmarks/connect4_mistakes.py NETWORK Test_L1_R3.txt ...

Each line of a set is the columns played, then the exact score for the player to move. The solver, bitbully,
comes from `make peers`.
"""

import argparse
import functools
import subprocess
from pathlib import Path

import numpy as np

import azero
from azero.search.player import Budget
from games import Position

PEERS = Path(__file__).parents[1] / ".venv-peers" / "bin" / "python"
SOLVE = """
import sys, bitbully
solver = bitbully.BitBully()
for line in sys.stdin:
    *before, last = (int(column) - 1 for column in line.strip())
    print(solver.score_move(bitbully.Board(before), last))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network")
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--simulations", type=int, default=600)
    arguments = parser.parse_args()
    agent = azero.load(arguments.network, seed=0)
    for path in arguments.sets:
        lines, best = zip(*(row.split() for row in path.read_text().splitlines() if row.strip()), strict=True)
        positions = [functools.reduce(Position.play, line, agent.game.start()) for line in lines]
        answers = agent.analyze_many(positions, Budget(arguments.simulations))
        played = "\n".join(line + answer.move for line, answer in zip(lines, answers, strict=True))
        scores = subprocess.run(
            [PEERS, "-c", SOLVE], input=played, text=True, stdout=subprocess.PIPE, check=True
        ).stdout
        mistakes = np.sign(np.array(scores.split(), int)) < np.sign(np.array(best, int))
        print(f"{path.stem}: {mistakes.sum()} mistakes in {len(lines)}, {mistakes.mean():.1%}")


if __name__ == "__main__":
    main()
