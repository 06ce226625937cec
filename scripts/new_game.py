"""The same as `azero new-game`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["new-game", *sys.argv[1:]])
