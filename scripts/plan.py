"""The same as `azero plan`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["plan", *sys.argv[1:]])
