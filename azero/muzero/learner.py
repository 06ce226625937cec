"""The unrolled loss."""

from typing import Any

import numpy as np
from torch.nn import functional

from azero.alphazero.learner import Learner, Named, losses
from azero.muzero.targets import Unrolled, UnrolledReplay
from azero.network.models import as_input
from azero.runs.state import Method


class UnrolledLearner(Learner):
    def _forward(self, lesson: Unrolled) -> tuple[Named, Named, Named]:
        batch, steps = self._tensors(lesson.batch), self._tensors(lesson.steps)
        model: Any = self.model
        count = len(batch["value"]) - len(steps["again"])
        with self._autocast():
            outputs = model.unroll(batch["planes"][:count], as_input(steps["marks"]))
        terms, weight = losses(outputs, batch), batch["weight"][count:]
        again = functional.binary_cross_entropy_with_logits(outputs["again"][count:], steps["again"], weight)
        terms["mover"] = again
        if self.settings.board_weight:
            error = functional.binary_cross_entropy_with_logits(
                outputs["board"], batch["planes"][count:], reduction="none"
            )
            terms["board"] = (error.mean((1, 2, 3)) * steps["played"] * weight).mean()
        self._roots = np.arange(count) + count * (lesson.batch.weight[:count] == 0)
        return outputs, batch, terms

    def value_errors(self) -> np.ndarray:
        """At the positions that were drawn. One that was reached through a random move is a step later."""
        return super().value_errors()[self._roots]


MUZERO = Method(UnrolledReplay, UnrolledLearner)
