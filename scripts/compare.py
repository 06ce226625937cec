"""The same as `azero compare`."""

import sys

from azero.cli import main

if __name__ == "__main__":
    main(["compare", *sys.argv[1:]])
