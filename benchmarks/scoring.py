"""How often `final_score` names the recorded winner, on the counted games of some SGF files.

The exit status is 1 if the goal is missed.
"""

import argparse
import sys
import time

import azero
from azero.frontends import playing
from games import sgf

GOAL = 0.97


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", help="SGF files or folders")
    parser.add_argument("--checkpoint", default="go9")
    parser.add_argument("--games", type=int, help="use only the first so many")
    parser.add_argument("--list", action="store_true", help="print each game that is judged otherwise")
    options = parser.parse_args()
    agent = azero.load(options.checkpoint, seed=0)
    collection = sgf.collect(options.paths, agent.game.rows)
    records = [record for record in collection.records if record.margin is not None][: options.games]
    if not records:
        parser.error(f"these files hold no counted game of {agent.game.label}")
    winners = margins = as_it_stands = 0
    seconds = 0.0
    for number, record in enumerate(records, 1):
        position = record.positions()[-1]
        started = time.perf_counter()
        count = playing.ending(agent, position)  # what `final_score` reports
        seconds += time.perf_counter() - started
        winners += count.winner == record.winner
        margins += count.margin == record.margin
        as_it_stands += record.winner == (int(position.score < 0) if position.score else None)
        if options.list and count.winner != record.winner:
            dead = [position.game.names[cell] for cell in count.dead]
            print(f"game {number}: {record.result}, counted as {count.result} without {dead}\n{position}")
    total = len(records)
    print(f"{total:,} counted games, {1000 * seconds / total:.1f} ms each")
    print(f"same winner {winners / total:.1%} (goal {GOAL:.0%}), same margin {margins / total:.1%}")
    print(f"same winner with every stone counted as alive {as_it_stands / total:.1%}")
    return int(winners / total < GOAL)


if __name__ == "__main__":
    sys.exit(main())
