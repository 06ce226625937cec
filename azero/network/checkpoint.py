"""The checkpoint file: safetensors that describes itself, and never holds code. See docs/formats.md."""

import logging
from dataclasses import dataclass, field, fields, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

import games
from azero import migrations
from azero.files import SUFFIX, Damaged, pack, unpack, write_atomic
from azero.network.layers import KINDS, Layer
from azero.network.settings import Design, Shape, shape_of
from azero.run_files import numbered
from games.errors import UserError
from games.paths import user_path

log = logging.getLogger(__name__)

PROBE = "probe"
SIZES = "sizes/"  # begins the extras of a network for several boards: each one's own statistics and probe
MAX_LAYERS, MAX_CHANNELS = 1000, 1024


@dataclass
class Checkpoint:
    method: str  # a name in azero.methods
    game: dict[str, Any]  # see describe_game
    net: Design
    layers: tuple[Layer, ...]
    weights: dict[str, np.ndarray]
    probe: np.ndarray  # uint8 inputs of a few training positions, to calibrate and check int8
    kind: str = "tower"  # or "file": a user's own network, to which the layers only suggest a size
    progress: dict[str, float] = field(default_factory=dict)  # minutes, games, steps, evaluations
    notes: dict[str, Any] = field(default_factory=dict)  # such as the run's settings
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # the method's own; their names hold a slash

    def to_bytes(self) -> bytes:
        names = ("method", "kind", "game", "layers", "progress", "notes")
        header = {name: getattr(self, name) for name in names} | {"net": _design_in(vars(self.net))}
        return pack("checkpoint", header, self.weights | self.extras | {PROBE: self.probe})

    def shape(self, game: games.Game) -> Shape:
        return shape_of(game, self.net, self.layers)

    def write(self, path: Path) -> None:
        write_atomic(path, self.to_bytes())

    def suits(self, game: games.Game) -> bool:
        """Layers have no board size, so in some games a network plays on any."""
        resizes = game.any_size and self.kind == "tower" and not self.shape(game).flat_head
        return game.label == self.game["label"] or (resizes and game.name == self.game["name"])

    @property
    def sizes(self) -> list[int]:
        """The sides of the boards that it was trained on."""
        named = {int(name.split("/")[1]) for name in self.extras if name.startswith(SIZES)}
        return sorted(named) or [self.probe.shape[1]]

    def fitted(self, game: games.Game) -> "Checkpoint":
        """For the game's board alone: with what it holds for the nearest size that it was trained on."""
        if not game.any_size:
            return self
        nearest = f"{SIZES}{min(self.sizes, key=lambda size: abs(size - game.rows))}/"
        own = {
            name.removeprefix(nearest): self.extras[name] for name in self.extras if name.startswith(nearest)
        }
        probe = mirrored(own.pop(PROBE, self.probe), game)
        return replace(self, weights=self.weights | own, probe=probe)

    def game_under(self, settings: games.GameSettings) -> games.Game:
        """The game that `settings` name, by default this network's, whose options fill in for any unset."""
        name, own = self.game["name"], bool(self.game["fingerprint"])
        if settings.name == games.AUTO:
            settings = replace(settings, name=self.matching_game().name if own else name)
        stored_id = str(self.game["options"].get("id"))
        same = (
            settings.name == ("file" if own else name)
            and str(settings.given().get("id", stored_id)) == stored_id
        )
        return settings.make(**self.game["options"]) if same else settings.make()

    def matching_game(self, game: games.Game | str | Path | None = None) -> games.Game:
        """The game that this network plays. `game`, if given, must be one that it `suits`, or its file."""
        stored = self.game
        if isinstance(game, str | Path):
            game = games.load(game, **stored["options"])
        if game is None:
            if stored["fingerprint"]:
                raise UserError(f"the network is for your own game {stored['label']}: add game.path=FILE")
            game = games.make(stored["name"], **stored["options"])
        if not self.suits(game):
            raise UserError(f"the network is for {stored['label']}, not {game.label}")
        if describe_game(game)["fingerprint"] != stored["fingerprint"]:
            raise UserError(
                f"the rules or input planes of {game.label} have changed since the network was trained"
            )
        shape = self.shape(game)
        if self.fitted(game).probe.shape[1:] != (shape.rows, shape.cols, shape.planes):
            raise UserError(f"the network's input does not fit {game.label}")
        return game


def mirrored(probe: np.ndarray, game: games.Game) -> np.ndarray:
    """Sample positions mirrored outwards, or cut down, to the game's board."""
    padded = np.pad(probe, [(0, 0), (0, game.rows), (0, game.cols), (0, 0)], "symmetric")
    return np.ascontiguousarray(padded[:, : game.rows, : game.cols])


def describe_game(game: games.Game) -> dict[str, Any]:
    """A built-in game is known by its name and options, a user's by a hash of how it behaves."""
    fingerprint = None if game.source is None else games.fingerprint(game, planes=True)
    return {"name": game.name, "label": game.label, "options": dict(game.options), "fingerprint": fingerprint}


def _design_in(net: dict[str, Any]) -> dict[str, Any]:
    return {each.name: net[each.name] for each in fields(Design)}


def read(source: Path | bytes) -> Checkpoint:
    """Raises UserError, naming the file, if it is not a sound checkpoint that this release can read."""
    header, arrays = unpack("checkpoint", source)
    try:
        header, probe = migrations.checkpoint(header, arrays), arrays.pop(PROBE)
        net, layers = Design(**_design_in(header["net"])), tuple(Layer(*each) for each in header["layers"])
        game = {key: header["game"][key] for key in ("name", "label", "options", "fingerprint")}
        known = {layer.kind for layer in layers} <= set(KINDS) and layers[0].kind in ("convolution", "dense")
        if not known or header["kind"] not in ("tower", "file") or None in (net.blocks, net.channels):
            raise ValueError("its kind of network is unknown")
        if len(layers) > MAX_LAYERS or not all(0 < layer.channels <= MAX_CHANNELS for layer in layers):
            raise ValueError("its layers are too large")
        if probe.dtype != np.uint8 or probe.ndim != 4 or not 0 < len(probe) <= 4096:
            raise ValueError("its sample positions are malformed")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("some weights are not finite")
        extras = {name: arrays.pop(name) for name in list(arrays) if "/" in name}
        about = {name: header[name] for name in ("kind", "progress", "notes")}
        return Checkpoint(header["method"], game, net, layers, arrays, probe, **about, extras=extras)
    except (LookupError, TypeError, ValueError) as error:
        name = source if isinstance(source, Path) else "the checkpoint"
        raise Damaged(f"{name} is damaged: {error}") from error


def shipped() -> dict[str, Path]:
    """The networks that come with azero, by name."""
    folder = Path(str(files("azero.pretrained")))
    return {path.stem: path for path in sorted(folder.glob(f"*{SUFFIX}"))}


def in_run(folder: str | Path) -> list[Path]:
    """A run's checkpoints, oldest first."""
    return numbered(Path(folder) / "checkpoints")


def find(source: str | Path) -> Path:
    """The file meant by a shipped name, a checkpoint file, or a run folder (its newest sound one)."""
    path = user_path(source)
    if path.is_file():
        return path
    if found := in_run(path):
        for newest in found[:0:-1]:
            try:
                read(newest)
                return newest
            except Damaged as error:
                log.warning("%s; using the one before it", error)
        return found[0]
    if str(source) in shipped():
        return shipped()[str(source)]
    if path.is_dir():
        raise UserError(f"{path} holds no checkpoints")
    names = ", ".join(shipped()) or "none is installed"
    raise UserError(f"{source} is not a checkpoint file, a run folder or a shipped network ({names})")
