"""A 9x9 network against GNU Go level 10, then KataGo's b6c96 network at rising visits."""

import argparse

from opponents import GNU_GO, katago

from azero.cli import main as azero


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument(
        "--rungs", nargs="+", default=["gnugo", "1", "4", "16", "64"], help="gnugo, or visits"
    )
    arguments = parser.parse_args()
    for rung in arguments.rungs:
        engine, simulations = (GNU_GO, 400) if rung == "gnugo" else (katago(int(rung)), 800)
        name = "GNU Go" if rung == "gnugo" else f"KataGo at {rung}"
        azero(
            [
                "evaluate",
                f"{arguments.network}@{simulations}",
                f"gtp@name={name}:{engine}",
                f"games={arguments.games}",
            ]
        )


if __name__ == "__main__":
    main()
