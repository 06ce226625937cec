"""The same as `azero serve`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
