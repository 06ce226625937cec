"""The same as `azero export`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["export", *sys.argv[1:]])
