"""azero as users get it: installed outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    result = subprocess.run(command, text=True, capture_output=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def tracked_files():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return run("git", "ls-files", cwd=ROOT).splitlines()


def wheel(folder):
    for name in tracked_files():  # a copy, because building litters its source
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run(sys.executable, "-m", "build", "--wheel", folder)
    return next(folder.glob("dist/*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


def installed(tmp_path, source):
    """Checks that the copy is whole. Returns the options with which `run` uses it."""
    site, places = (
        tmp_path / "site",
        {"configs/": "azero/configs/", "checkpoints/": "azero/", "azero/": "azero/", "games/": "games/"},
    )
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source(tmp_path / "source"))
    wanted = [
        new + name.removeprefix(old)
        for name in tracked_files()
        for old, new in places.items()
        if name.startswith(old)
    ]
    assert [name for name in wanted if not (site / name).is_file()] == []
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import azero.configs as c; print(c.__file__)", **options)
    return options


def test_an_installed_copy_is_whole_and_finds_its_settings(tmp_path):
    command = sys.executable, "-m", "azero", "selfplay", "recipe=alphazero", "--cfg", "job"
    assert "optimizer: sgd" in run(*command, **installed(tmp_path, wheel))


@pytest.mark.slow  # the copy compiles everything again
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_trains(tmp_path, source):
    options = installed(tmp_path, source)
    settings = ["game=tictactoe", "run.games=40", "runtime=local"]
    assert "40 games" in run(sys.executable, "-m", "azero", "selfplay", *settings, **options)
