from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def cache_home(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def game_file(tmp_path, cache_home, monkeypatch):
    """Writes the template of `azero new-game`, with each (old, new) pair replaced, and returns its path."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_home))

    def write(*edits, name="mine.py"):
        text = (Path(__file__).parents[2] / "examples" / "four_in_a_row.py").read_text()
        for old, new in edits:
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
