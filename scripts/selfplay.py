"""The same as `azero selfplay`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["selfplay", *sys.argv[1:]])
