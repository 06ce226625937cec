import pytest

from azero.cli import main


@pytest.fixture
def selfplay(tmp_path, monkeypatch, tmp_path_factory):
    """Runs a small, repeatable `azero selfplay` in this process, and returns the run folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))

    def run(*overrides, folder="run", command="selfplay"):
        small = (
            "game=tictactoe runtime=local workers=1 device=cpu net.blocks=1 net.channels=16 train.batch=32"
        )
        budget = [] if any(word.startswith("run.minutes") for word in overrides) else ["run.games=24"]
        main([command, *small.split(), *budget, f"run.dir={folder}", *overrides])
        return tmp_path / folder

    return run


@pytest.fixture
def refused(selfplay, capsys):
    """The one line with which a command is refused."""

    def run(*overrides, **options):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            selfplay(*overrides, **options)
        assert exit.value.code == 2
        (line,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("azero: ")]
        return line

    return run
