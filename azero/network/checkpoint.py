"""The checkpoint file: safetensors that describes itself, and never holds code. See docs/formats.md."""

import logging
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

import games
from azero.files import NewerFormat, pack, unpack, write_atomic
from azero.network.settings import NetSettings, migrated, shape_of
from games.errors import UserError

log = logging.getLogger(__name__)

SUFFIX = ".safetensors"
PROBE = "probe"
ROLLOUT, VALUE = "rollout/weights", "value/"  # a slash keeps them apart from any network's own names


@dataclass
class Checkpoint:
    kind: str  # "tower", "muzero", or "file" for a user's own network
    game: dict[str, Any]  # see describe_game
    net: NetSettings
    weights: dict[str, np.ndarray]
    probe: np.ndarray  # uint8 inputs of a few training positions, to calibrate and check int8
    progress: dict[str, float] = field(default_factory=dict)  # minutes, games, steps, evaluations
    notes: dict[str, Any] = field(default_factory=dict)  # such as the run's settings
    # AlphaGo's other parts. A second network of the same shape answers for every head but the policy.
    value_weights: dict[str, np.ndarray] = field(default_factory=dict)
    rollout: np.ndarray | None = None  # float32: the weights of the game's playout policy

    def to_bytes(self) -> bytes:
        header = {name: getattr(self, name) for name in ("kind", "game", "progress", "notes")}
        net = asdict(self.net) | {"path": None}
        arrays = self.weights | {VALUE + name: weight for name, weight in self.value_weights.items()}
        arrays |= {PROBE: self.probe} | ({} if self.rollout is None else {ROLLOUT: self.rollout})
        return pack("checkpoint", header | {"net": net}, arrays)

    def write(self, path: Path) -> None:
        write_atomic(path, self.to_bytes())

    def matching_game(self, game: games.Game | None = None) -> games.Game:
        """The game that this network plays. `game`, if given, must be that one, komi aside."""
        stored = self.game
        if game is None:
            if stored["fingerprint"]:
                raise UserError(
                    f"the network is for your own game {stored['label']}: add game=file game.path=FILE"
                )
            game = games.make(stored["name"], **stored["options"])
        if game.label != stored["label"]:
            raise UserError(f"the network is for {stored['label']}, not {game.label}")
        if describe_game(game)["fingerprint"] != stored["fingerprint"]:
            raise UserError(
                f"the rules or input planes of {game.label} have changed since the network was trained"
            )
        shape = shape_of(game, self.net)
        if self.probe.shape[1:] != (shape.rows, shape.cols, shape.planes):
            raise UserError(f"the network's input does not fit {game.label}")
        return game


def describe_game(game: games.Game) -> dict[str, Any]:
    """A built-in game is known by its name and options, a user's by a hash of how it behaves."""
    fingerprint = None if game.source is None else games.fingerprint(game, planes=True)
    return {"name": game.name, "label": game.label, "options": dict(game.options), "fingerprint": fingerprint}


def read(source: Path | bytes) -> Checkpoint:
    """Raises UserError, naming the file, if it is not a sound checkpoint that this release can read."""
    header, weights = unpack("checkpoint", source)
    try:
        probe, net = weights.pop(PROBE), NetSettings(**migrated(header["net"]))
        game = {key: header["game"][key] for key in ("name", "label", "options", "fingerprint")}
        result = Checkpoint(header["kind"], game, net, weights, probe, header["progress"], header["notes"])
        kinds = ("muzero",) if net.dynamics else ("tower", "file")
        if result.kind not in kinds or None in (net.blocks, net.channels):
            raise UserError("its kind of network is unknown")
        if probe.dtype != np.uint8 or probe.ndim != 4 or not 0 < len(probe) <= 4096:
            raise UserError("its sample positions are malformed")
        if not all(np.isfinite(weight).all() for weight in weights.values()):
            raise UserError("some weights are not finite")
        result.rollout = weights.pop(ROLLOUT, None)
        for name in [name for name in weights if name.startswith(VALUE)]:
            result.value_weights[name.removeprefix(VALUE)] = weights.pop(name)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{source if isinstance(source, Path) else 'the checkpoint'} is damaged: {error}"
        ) from error
    return result


def shipped() -> dict[str, Path]:
    """The networks that come with azero, by name."""
    folder = Path(str(files("azero.pretrained")))
    return {path.stem: path for path in sorted(folder.glob(f"*{SUFFIX}"))}


def in_run(folder: str | Path) -> list[Path]:
    """A run's checkpoints, oldest first."""
    return sorted((Path(folder) / "checkpoints").glob(f"*{SUFFIX}"))


def find(source: str | Path) -> Path:
    """The file meant by a shipped name, a checkpoint file, or a run folder (its newest sound one)."""
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if found := in_run(path):
        for newest in found[:0:-1]:
            try:
                read(newest)
                return newest
            except NewerFormat:
                raise
            except ValueError as error:
                log.warning("%s; using the one before it", error)
        return found[0]
    if str(source) in shipped():
        return shipped()[str(source)]
    if path.is_dir():
        raise UserError(f"{path} holds no checkpoints")
    names = ", ".join(shipped()) or "none is installed"
    raise UserError(f"{source} is not a checkpoint file, a run folder or a shipped network ({names})")
