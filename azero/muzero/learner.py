"""The unrolled loss."""

from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from azero.alphazero.learner import Learner
from azero.alphazero.loss import Named
from azero.muzero.networks import Networks
from azero.muzero.targets import Steps, Unrolled
from azero.network.backends.models import as_input
from azero.network.settings import Shape


class UnrolledLearner(Learner):
    model: Any
    settings: Any

    def make_model(self, shape: Shape, source: str | None) -> nn.Module:
        return Networks(shape).eval()

    def step(self, lesson: Unrolled, progress: float) -> None:
        count = len(lesson.batch.value) - len(lesson.steps.again)
        self._roots = np.arange(count) + count * (lesson.batch.weight[:count] == 0)
        super().step(lesson, progress)

    def loss(self, batch: Named) -> Tensor:
        """The usual losses at every step, and two that teach the rules: the mover, and the board."""
        steps, count = {name: batch.pop(name) for name in Steps._fields}, len(self._roots)
        with self.autocast():
            outputs = self.model.unroll(batch["planes"][:count], as_input(steps["marks"]))
        total, weight = self.judge(outputs, batch), batch["weight"][count:]
        mover = binary_cross_entropy_with_logits(outputs["again"][count:], steps["again"], weight)
        errors = binary_cross_entropy_with_logits(outputs["board"], batch["planes"][count:], reduction="none")
        board = (errors.mean((1, 2, 3)) * steps["played"] * weight).mean()
        self.note_losses({"mover": mover, "board": board})
        total = total + mover
        return total + self.settings.board_weight * board if self.settings.board_weight else total

    def value_errors(self) -> np.ndarray:
        """At the positions that were drawn. One that was reached through a random move is a step later."""
        return super().value_errors()[self._roots]
