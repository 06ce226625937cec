"""The default search in play against self-play's untuned one, with the same network and simulations."""

import argparse

import azero
from azero.arena.match import play_match
from azero.search.player import Budget
from azero.search.settings import untuned


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="+")
    parser.add_argument("--games", type=int, default=400)
    parser.add_argument("--simulations", type=int, default=200)
    arguments = parser.parse_args()
    for name in arguments.networks:
        tuned, plain = azero.load(name, seed=0), azero.load(name, search=untuned("puct"), seed=1)
        tuned.budget = plain.budget = Budget(arguments.simulations)
        result = play_match(tuned, plain, tuned.game, arguments.games, 0)
        low, high = result.interval
        print(f"{name}: {result.score:.1%} of {result.games} games ({low:.0%} to {high:.0%})", flush=True)


if __name__ == "__main__":
    main()
