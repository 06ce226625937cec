"""Training one network on several sizes of board at once.

The games share one window. A batch is of one size, so the layers normalise each size by itself, and a
checkpoint keeps those statistics for each.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from azero.alphazero.episodes import Episodes
from azero.alphazero.learner import Learner
from azero.alphazero.replay import Batch, Replay
from azero.alphazero.settings import ReplaySettings
from azero.network.checkpoint import PROBE, SIZES, Checkpoint, mirrored
from azero.network.encoding import Encoder, new_encoder
from azero.runs.training import PROBE_SIZE, Training
from games import Game
from games.catalog import on_boards

# Small boards teach fastest. Each larger one joins after this much of the budget, or so many samples.
JOIN_PROGRESS, JOIN_SAMPLES = 0.15, 300_000
MODELS = ("model", "average")


class MixedReplay(Replay):
    def __init__(self, encoders: Mapping[int, Encoder], settings: ReplaySettings) -> None:
        super().__init__(encoders[max(encoders)], settings)
        self._encoders, self._size = encoders, max(encoders)

    def _sizes_at(self, places: np.ndarray) -> np.ndarray:
        return self.episodes.params[self._rows.array["game"][places], 0]

    def common_sizes(self, rng: np.random.Generator) -> list[int]:
        """Those that a good many draws meet."""
        return np.unique(self._sizes_at(super().pick(1000, rng))).tolist() if len(self) else []

    def pick(self, count: int, rng: np.random.Generator) -> np.ndarray:
        found = np.empty(0, np.int64)
        while len(found) < count:
            places = super().pick(4 * count, rng)
            found = np.append(found, places[self._sizes_at(places) == self._size])
        return found[:count]

    def sample(self, count: int, rng: np.random.Generator, size: int | None = None) -> Batch:
        """Of a `size` that the window holds; by default, of each as often as its share of the window."""
        self._size = size or int(self._sizes_at(super().pick(1, rng))[0])
        self.encoder = self._encoders[self._size]
        return super().sample(count, rng)


class MixedLearner(Learner):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.statistics: dict[str, torch.Tensor] = {}  # by "MODEL/SIZE/name"
        self._running = {
            (part, name): buffer
            for part in MODELS
            for name, buffer in getattr(self, part).named_buffers()
            if buffer.is_floating_point()
        }

    def step(self, lesson: Any, progress: float) -> None:
        """A size that is new starts from the statistics of the last step's."""
        size = lesson.planes.shape[1]
        own = {f"{part}/{size}/{name}": buffer for (part, name), buffer in self._running.items()}
        self.statistics |= {key: buffer.clone() for key, buffer in own.items() if key not in self.statistics}
        running, kept = list(own.values()), [self.statistics[key] for key in own]
        torch._foreach_copy_(running, kept)
        super().step(lesson, progress)
        torch._foreach_copy_(kept, running)

    def by_size(self, prefix: str) -> dict[str, np.ndarray]:
        """The statistics under `prefix`, named as a checkpoint's extras are."""
        found = (key for key in self.statistics if key.startswith(prefix))
        return {SIZES + key.removeprefix(prefix): self.statistics[key].cpu().numpy().copy() for key in found}

    def take_statistics(self, arrays: Mapping[str, np.ndarray], prefixes: tuple[str, ...]) -> None:
        """The inverse of `by_size`, under each of `prefixes`."""
        named = {name.removeprefix(SIZES): arrays[name] for name in arrays if name.startswith(SIZES)}
        self.statistics = {
            prefix + name: torch.tensor(array, device=self.device)
            for name, array in named.items()
            for prefix in prefixes
            if not name.endswith(PROBE)
        }

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header, arrays = super().state()
        return header, arrays | self.by_size("")

    def restore(self, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        super().restore(header, arrays)
        self.take_statistics(arrays, ("",))


class MixedTraining(Training):
    replay: MixedReplay
    learner: MixedLearner

    def new_replay(self, game: Game) -> MixedReplay:
        self.boards = {each.rows: each for each in on_boards(game, self.settings.game.sizes)}
        encoders = {size: new_encoder(each, *self.settings.net.inputs) for size, each in self.boards.items()}
        return MixedReplay(encoders, self.settings.replay)

    def learner_class(self) -> type[Learner]:
        return MixedLearner

    def start_from(self, checkpoint: Checkpoint) -> None:
        super().start_from(checkpoint)
        if not self._outgrows(checkpoint):
            self.learner.take_statistics(checkpoint.extras, tuple(f"{part}/" for part in MODELS))

    def probes(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        rng, extras = np.random.default_rng(self.counters.steps), self.learner.by_size("average/")
        probes = {
            size: self.replay.sample(PROBE_SIZE, rng, size).planes for size in self.replay.common_sizes(rng)
        }
        if not probes:
            return super().probes()[0], extras
        extras |= {f"{SIZES}{size}/{PROBE}": probes[size] for size in probes}
        return mirrored(probes[max(probes)], self.game), extras

    def boards_in_play(self, progress: float) -> int:
        if self.settings.run.from_ is not None or self.learner.experience:
            return len(self.boards)
        return 1 + int(max(progress / JOIN_PROGRESS, self.counters.samples / JOIN_SAMPLES))

    def on_one_board(self, episodes: Episodes) -> tuple[Game, Episodes]:
        sizes = episodes.params[:, 0]
        return self.boards[sizes.max()], episodes.where(sizes == sizes.max())
