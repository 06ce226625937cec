"""The run folder. docs/formats.md describes what is in it."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from filelock import FileLock, Timeout

from azero.alphazero.episodes import Episodes
from azero.alphazero.settings import Settings
from azero.files import FORMAT, PARTIAL, NewerFormat, pack, unpack, write_atomic
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import SUFFIX, Checkpoint
from azero.network.settings import migrated
from games.errors import UserError

log = logging.getLogger(__name__)

STATES_KEPT = 2
RECENT = 5  # checkpoints that thinning never touches


def as_dict(settings: Settings) -> dict[str, Any]:
    return asdict(settings, dict_factory=lambda pairs: {key.rstrip("_"): value for key, value in pairs})


def set_aside(path: Path, problem: Exception) -> None:
    """Rename a damaged file, so that the run goes on without it and nothing is lost."""
    if isinstance(problem, NewerFormat):
        raise problem
    log.warning("%s; going on without it", problem)
    if path.exists():
        path.replace(path.with_name(path.name + ".damaged"))


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self._lock = FileLock(self.path / ".lock")

    def __enter__(self) -> "RunFolder":
        """Claim the folder, which must be new, empty or a run. The claim ends with this process."""
        if self.path.is_file():
            raise UserError(f"run.dir: {self.path} is a file")
        others = [each for each in self.path.glob("[!.]*") if each.name != "run.json"]
        if others and not self.exists:
            raise UserError(
                f"run.dir: {self.path} holds other files, and is not a run; choose another folder"
            )
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout:
            raise UserError(f"another run is using {self.path}; stop it, or choose another run.dir") from None
        except OSError as error:
            raise OSError(f"run.dir: cannot write to {self.path}: {error.strerror}") from error
        for partial in self.path.rglob(f".*{PARTIAL}"):
            partial.unlink()
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    @property
    def exists(self) -> bool:
        return (self.path / "run.json").is_file() and (self.path / "settings.yaml").is_file()

    def describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The stored run's game, as a checkpoint describes it, and its settings."""
        try:
            identity = json.loads((self.path / "run.json").read_bytes())
            if identity["format"] > FORMAT:
                raise NewerFormat(
                    f"{self.path} has format {identity['format']}, from a newer azero; upgrade to open it"
                )
            settings = dict(yaml.safe_load((self.path / "settings.yaml").read_bytes()))
            return identity["game"], settings | {"net": migrated(settings.get("net", {}))}
        except NewerFormat:
            raise
        except (KeyError, TypeError, ValueError, yaml.YAMLError) as error:
            raise UserError(f"run.json or settings.yaml in {self.path} is damaged") from error

    def write_settings(self, settings: Settings, game: Mapping[str, Any]) -> None:
        write_atomic(self.path / "run.json", json.dumps({"format": FORMAT, "game": game}, indent=2).encode())
        text = yaml.safe_dump(as_dict(settings), sort_keys=False, allow_unicode=True)
        write_atomic(self.path / "settings.yaml", text.encode())

    def _files(self, part: str) -> list[Path]:
        return sorted((self.path / part).glob(f"[0-9]*{SUFFIX}"))

    def _next(self, part: str) -> Path:
        """A name after every one used, damaged files included, so that nothing is overwritten."""
        stems = (path.name.partition(".")[0] for path in (self.path / part).glob("[0-9]*"))
        number = max((int(stem) for stem in stems if stem.isdecimal()), default=-1) + 1
        return self.path / part / f"{number:06d}{SUFFIX}"

    def add_checkpoint(self, checkpoint: Checkpoint, keep: int, spare: str | None) -> str:
        """Store it and return its name. Older ones are thinned to `keep`, evenly, but never `spare`."""
        path = self._next("checkpoints")
        checkpoint.write(path)
        names = self.checkpoint_names()
        while len(names) > keep:
            choices = [i for i in range(1, len(names) - RECENT) if names[i] != spare]
            name = names.pop(min(choices, key=lambda i: int(names[i + 1]) - int(names[i - 1])))
            self.checkpoint_path(name).unlink()
            (self.path / "games" / f"{name}.txt").unlink(missing_ok=True)
        return path.stem

    def checkpoint_names(self) -> list[str]:
        return [path.stem for path in self._files("checkpoints") if path.stem.isdecimal()]

    def checkpoint_path(self, name: str) -> Path:
        return self.path / "checkpoints" / f"{name}{SUFFIX}"

    def verify_checkpoints(self) -> None:
        for path in self._files("checkpoints"):
            try:
                checkpoints.read(path)
            except ValueError as error:
                set_aside(path, error)

    def add_replay(self, episodes: Episodes) -> str:
        path = self._next("replay")
        write_atomic(path, pack("replay", {}, episodes._asdict()))
        return path.name

    def read_replay(self, name: str) -> Episodes:
        path = self.path / "replay" / Path(name).name
        if not path.is_file():
            raise UserError(f"{path} is missing")
        arrays = unpack("replay", path)[1]
        if set(arrays) != set(Episodes._fields) or not Episodes(**arrays).consistent:
            raise UserError(f"{path} is damaged")
        return Episodes(**arrays)

    def add_state(
        self, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray], needed: set[str]
    ) -> None:
        """Store a point to resume from. Replay files that are not `needed` go, once it is safely down."""
        write_atomic(self._next("state"), pack("state", header, arrays))
        unneeded = [path for path in self._files("replay") if path.name not in needed]
        for path in self._files("state")[:-STATES_KEPT] + unneeded:
            path.unlink()

    def states(self, repair: bool) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
        """The sound resume points, newest first. With `repair`, damaged ones are set aside."""
        for path in reversed(self._files("state")):
            try:
                yield unpack("state", path)
            except ValueError as error:
                if not repair:
                    raise
                set_aside(path, error)
