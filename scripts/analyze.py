"""The same as `azero analyze`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["analyze", *sys.argv[1:]])
