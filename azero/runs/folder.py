"""Writing a run folder. docs/formats.md describes what is in it.

It deletes only what a run wrote and has replaced.
"""

import json
import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import yaml
from filelock import FileLock, Timeout

from azero import migrations
from azero.alphazero.episodes import Episodes
from azero.files import FORMAT, PARTIAL, SUFFIX, Damaged, check_format, pack, unpack, write_atomic
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import Checkpoint
from azero.run_files import SETTINGS_FILE, flatten, numbered, read_settings
from games.errors import UserError
from games.paths import user_path

log = logging.getLogger(__name__)

IDENTITY_FILE, DAMAGED = "run.json", ".damaged"
STATES_KEPT = 2
RECENT = 5  # checkpoints that thinning never touches


def as_dict(settings: Any) -> dict[str, Any]:
    return asdict(settings, dict_factory=lambda pairs: {key.rstrip("_"): value for key, value in pairs})


def _remove(path: Path) -> None:
    """Windows refuses while another program holds the file open. It then goes at a later save."""
    with suppress(PermissionError):
        path.unlink(missing_ok=True)


def set_aside(path: Path, problem: Exception) -> None:
    """Rename a damaged file, so that the run goes on without it and nothing is lost."""
    log.warning("%s; going on without it", problem)
    with suppress(FileNotFoundError, PermissionError):
        path.replace(path.with_name(path.name + DAMAGED))


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = user_path(path)
        self._lock = FileLock(self.path / ".lock")
        self._held: set[str] = set()  # files that could not be replaced

    def __enter__(self) -> Self:
        """Claim the folder, which must be new, empty or a run. The claim ends with this process."""
        if self.path.is_file():
            raise UserError(f"run.dir: {self.path} is a file")
        if not self.exists and any(each.name != IDENTITY_FILE for each in self.path.glob("[!.]*")):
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
        for path in self.path.rglob(".*"):
            if PARTIAL.fullmatch(path.name):
                _remove(path)
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def files(self, part: str) -> list[Path]:
        return numbered(self.path / part)

    @property
    def exists(self) -> bool:
        """Whether it holds a run, which may have lost some of its parts."""
        described = sum((self.path / name).is_file() for name in (IDENTITY_FILE, SETTINGS_FILE))
        return described + bool(self.files("checkpoints")) + bool(self.files("state")) >= 2

    def describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The run's game, as a checkpoint describes it, and its settings by their dotted names."""
        identity, has_settings = self.path / IDENTITY_FILE, (self.path / SETTINGS_FILE).exists()
        if not identity.exists():
            game = self._stand_in(IDENTITY_FILE).game
        else:
            try:
                stored = json.loads(identity.read_bytes())
                game, version = dict(stored["game"]), int(stored["format"])
            except (KeyError, TypeError, ValueError) as error:
                raise UserError(f"{identity} is damaged; remove it, and it will be rebuilt") from error
            check_format(self.path, version)
        if has_settings:
            return game, read_settings(self.path)
        return game, flatten(migrations.settings(self._stand_in(SETTINGS_FILE).notes["settings"]))

    def _stand_in(self, name: str) -> Checkpoint:
        """The newest checkpoint, which repeats what the missing file `name` said."""
        newest = checkpoints.read(checkpoints.find(self.path)) if self.files("checkpoints") else None
        if newest is None or (name == SETTINGS_FILE and "settings" not in newest.notes):
            raise UserError(f"{self.path / name} is missing, and cannot be rebuilt")
        log.warning("%s is missing; the newest checkpoint stands in for it.", self.path / name)
        return newest

    def write_settings(self, settings: Any, game: Mapping[str, Any]) -> None:
        self.write_text(IDENTITY_FILE, json.dumps({"format": FORMAT, "game": game}, indent=2))
        self.write_text(SETTINGS_FILE, yaml.safe_dump(as_dict(settings), sort_keys=False, allow_unicode=True))

    def write_text(self, name: str, text: str) -> None:
        """Write a file that people open. If another program holds the old one, the run goes on."""
        try:
            write_atomic(self.path / name, text.encode())
        except PermissionError as error:
            if not (self.path / name).exists():
                raise
            if name not in self._held:
                log.warning("%s. If another program has it open, close it there.", error)
            self._held.add(name)

    def _next(self, part: str, used: Collection[str] = ()) -> Path:
        """A name after those `used` and every one on disk, damaged files included."""
        paths = self.files(part) + numbered(self.path / part, SUFFIX + DAMAGED)
        numbers = map(int, [*used, *(path.name.partition(".")[0] for path in paths)])
        return self.path / part / f"{max(numbers, default=-1) + 1:06d}{SUFFIX}"

    def add_checkpoint(self, checkpoint: Checkpoint, used: Collection[str] = ()) -> str:
        """Store it, and return its name, which is none of those `used`."""
        checkpoint.write(path := self._next("checkpoints", used))
        return path.stem

    def thin(self, keep: int, spared: Collection[str | None] = ()) -> None:
        """Remove checkpoints evenly, down to `keep`, but never the first, the last few or those `spared`."""
        names = self.checkpoint_names()
        while len(names) > keep and (
            old := [i for i in range(1, len(names) - RECENT) if names[i] not in spared]
        ):
            name = names.pop(min(old, key=lambda i: int(names[i + 1]) - int(names[i - 1])))
            _remove(self.checkpoint_path(name))
            _remove(self.path / "games" / f"{name}.txt")

    def checkpoint_names(self) -> list[str]:
        return [path.stem for path in self.files("checkpoints")]

    def checkpoint_path(self, name: str) -> Path:
        return self.path / "checkpoints" / f"{name}{SUFFIX}"

    def sound_checkpoints(self) -> Iterator[tuple[str, Checkpoint]]:
        """Oldest first. Damaged ones are set aside."""
        for path in self.files("checkpoints"):
            try:
                yield path.stem, checkpoints.read(path)
            except Damaged as error:
                set_aside(path, error)

    def add_replay(self, episodes: Episodes) -> str:
        write_atomic(path := self._next("replay"), pack("replay", {}, episodes._asdict()))
        return path.name

    def read_replay(self, name: str) -> Episodes:
        path = self.path / "replay" / Path(name).name
        if not path.is_file():
            raise Damaged(f"{path} is missing")
        arrays = unpack("replay", path)[1]
        if set(arrays) != set(Episodes._fields) or not Episodes(**arrays).consistent:
            raise Damaged(f"{path} is damaged")
        return Episodes(**arrays)

    def add_state(self, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray], needed: str) -> None:
        """Store a point to resume from. Then older ones go, and the replay files before `needed`."""
        write_atomic(self._next("state"), pack("state", header, arrays))
        replaced = [path for path in self.files("replay") if path.name < needed]
        for path in self.files("state")[:-STATES_KEPT] + replaced:
            _remove(path)

    def newest_state(self, repair: bool = False) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The newest sound resume point, or nothing. With `repair`, damaged ones are set aside."""
        for path in reversed(self.files("state")):
            try:
                header, arrays = unpack("state", path)
                return migrations.state(header), arrays
            except Damaged as error:
                if repair:
                    set_aside(path, error)
        return {}, {}
