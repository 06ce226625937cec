"""The commands that start the outside Go engines. KataGo comes from `make peers`."""

import shlex
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
KATAGO = HERE.parent / ".venv-katago"
NETWORK = "g170-b6c96-s175395328-d26788732.bin.gz"  # among the package's test files

GNU_GO = "gnugo --mode gtp --level 10 --chinese-rules --positional-superko --capture-all-dead"


def katago(visits):
    network = next(KATAGO.glob(f"etc/**/{NETWORK}"), None) or sys.exit("KataGo is missing: run make peers")
    words = [KATAGO / "bin" / "katago", "gtp", "-model", network, "-config", HERE / "katago.cfg"]
    return shlex.join([*map(str, words), "-override-config", f"maxVisits={visits}"])
