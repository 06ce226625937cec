"""The same as `azero bench`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["bench", *sys.argv[1:]])
