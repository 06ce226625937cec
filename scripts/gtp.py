"""The same as `azero gtp`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["gtp", *sys.argv[1:]])
