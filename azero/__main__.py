"""`python -m azero` is the `azero` command."""

from azero.cli import main

if __name__ == "__main__":
    main()
