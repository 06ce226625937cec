"""The same as `azero muzero`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["muzero", *sys.argv[1:]])
