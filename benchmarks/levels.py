"""The Elo of a network's levels, each against the one below, and tied to UCT with 100 simulations.

With --store, the cheaper levels' ratings become the yardsticks of that game's training runs.
"""

import argparse
import json
from importlib.resources import files
from itertools import pairwise

import azero
import games
from azero.arena.levels import at_level
from azero.arena.match import play_match
from azero.arena.rating import fit_ratings
from azero.network import checkpoint
from azero.runs.worker import ANCHOR, ANCHOR_SIMULATIONS
from azero.runs.yardsticks import CHEAP_LEVELS, RATINGS_FILE, digest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network")
    parser.add_argument("--size", type=int, help="of the board, if not the network's own")
    parser.add_argument("--games", type=int, default=200, help="in each match of cheap players")
    parser.add_argument("--top", type=int, default=10, help="the highest level")
    parser.add_argument("--bridge", type=int, nargs="*", default=[], help="simulations of UCTs under level 1")
    parser.add_argument("--store", action="store_true")
    arguments = parser.parse_args()
    game = games.make("go", size=arguments.size) if arguments.size else azero.load(arguments.network).game

    players = {ANCHOR: azero.UCT(ANCHOR_SIMULATIONS, 0)}
    players |= {f"uct{count}": azero.UCT(count, 1) for count in arguments.bridge}
    for level in range(1, arguments.top + 1):
        agent = azero.load(arguments.network, game=game, seed=level, device="cpu")
        players[f"level {level}"] = at_level(agent, level, level)
    rows = []

    def play(first, second):
        players[first].name, players[second].name = first, second
        effort = max(players[name].budget.simulations for name in (first, second))
        count = 2 * max(10, round(arguments.games / 2 * min(1, 64 / max(1, effort)) ** 0.5))
        result = play_match(players[first], players[second], game, count, len(rows))
        print(f"{first} scores {result.score:.0%} against {second}, in {count} games", flush=True)
        rows.append(result.row)
        return result.score

    for weaker, stronger in pairwise(players):
        play(stronger, weaker)
    for level in range(2, len(CHEAP_LEVELS) + 1):  # in a small game, the anchor stands among the levels
        if fit_ratings(rows, ANCHOR)[f"level {level}"].elo < 300:
            play(f"level {level}", ANCHOR)
    ratings = fit_ratings(rows, ANCHOR)
    print(", ".join(f"{name} {ratings[name].elo:+.0f} ± {ratings[name].margin:.0f}" for name in players))
    if arguments.store:
        path = files("azero.pretrained") / RATINGS_FILE
        stored = json.loads(path.read_bytes())
        stored[game.label] = {
            "network": arguments.network,
            "digest": digest(checkpoint.shipped()[arguments.network].read_bytes()),
            "elo": [round(ratings[f"level {level + 1}"].elo) for level in range(len(CHEAP_LEVELS))],
        }
        entries = (f'  "{label}": {json.dumps(stored[label])}' for label in sorted(stored))
        path.write_text("{\n" + ",\n".join(entries) + "\n}\n")


if __name__ == "__main__":
    main()
