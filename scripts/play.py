"""The same as `azero play`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["play", *sys.argv[1:]])
