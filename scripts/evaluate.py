"""The same as `azero evaluate`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
