"""What import-linter cannot see."""

import re
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "azero"
CORE = ("search/mcts", "network", "alphazero", "runs", "arena")


def test_the_core_names_no_other_method():
    names = re.compile(r"muzero|alphago(?! zero)|\bapv\b(?![,\"])|dynamics|latent", re.IGNORECASE)
    files = [path for package in CORE for path in (SOURCE / package).rglob("*.py")]
    assert len(files) > 40
    assert [(path.name, found) for path in files for found in names.findall(path.read_text("utf-8"))] == []
