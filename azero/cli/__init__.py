"""The `azero` command. Each subcommand is a module here with a `main(arguments)`."""

import io
import logging
import os
import sys
from importlib import import_module

COMMANDS = {
    "selfplay": "teach a network a game by self-play",
    "evaluate": "play matches between players, and rate them",
    "compare": "rate several runs in one pool and plot them",
    "play": "play against a network in the terminal",
    "serve": "play and watch the search in a browser",
    "analyze": "review a game move by move",
    "gtp": "be a Go engine for Sabaki, GoGui or Lizzie",
    "export": "write a network as an ONNX file",
    "new-game": "write a template for a game of your own",
    "alphago": "train the 2016 system from game records, in four stages",
    "muzero": "self-play that learns the rules too",
    "plan": "run a planning experiment, from Dyna to MCTS",
    "bench": "measure this machine's speed",
}

TIDYING = ("evaluate", "compare", "alphago")  # these save their results on the way out


def usage() -> str:
    rows = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    return f"usage: azero COMMAND [setting=value ...]\n\n{rows}\n\n`azero COMMAND --help` lists its settings."


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends it with one line; AZERO_DEBUG=1 shows the traceback instead."""
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help"):
        print(usage())
        return
    from azero import signals
    from games.errors import UserError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a symbol or a name may not fit the terminal's encoding
    if logging.lastResort is not None:  # it writes to whatever stderr is at the time, as a live display needs
        logging.lastResort.setLevel(logging.INFO)
        logging.basicConfig(format="%(message)s", handlers=[logging.lastResort])
    for package in ("azero", "games"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        if command not in COMMANDS:
            raise UserError(f"there is no command {command!r}; the commands are {', '.join(COMMANDS)}")
        with signals.handled_by(signals.interrupt, signals.TERMINATING * (command in TIDYING)):
            import_module(f"azero.cli.{command.replace('-', '_')}").main(rest)
    except KeyboardInterrupt as interrupt:
        sys.exit(128 + getattr(interrupt, "number", 2))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (UserError, OSError) as error:
        if os.environ.get("AZERO_DEBUG"):
            raise
        print(f"azero: {error}", file=sys.stderr)
        sys.exit(2)
