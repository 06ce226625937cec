"""The same as `azero alphago`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["alphago", *sys.argv[1:]])
