"""The learner: one gradient step at a time, and the averaged weights that players get."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from azero.alphazero import optimizers
from azero.alphazero.loss import Named, Objective
from azero.alphazero.settings import FINAL_RATE, TrainSettings
from azero.network.backends import fused, precision
from azero.network.backends.captured import Arrays, Captured
from azero.network.backends.models import as_input, check_outputs, load_weights, make_model, weights_of
from azero.network.backends.tower import use_fused
from azero.network.settings import Shape
from azero.plugins import Sources

WARM_UP_STEPS = 20
NOVICE_SAMPLES = 200_000
LARGEST_WEIGHT = 1e4  # past this, training has diverged, though nothing may have overflowed yet


def rate_factor(step: int, progress: float, final: float, experience: float) -> float:
    """The rates rise over the first steps, then fall in a line to the share `final` of their peak.

    A network that starts with `experience`, in samples, has a lower peak: full rates would undo its learning.
    """
    peak = math.sqrt(NOVICE_SAMPLES / max(NOVICE_SAMPLES, experience))
    return min(1, step / WARM_UP_STEPS) * peak * (1 - (1 - final) * min(1, progress))


def _within(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _flat(lesson: Any) -> dict[str, np.ndarray]:
    """The arrays in a named tuple, and in those that it holds."""
    parts = (
        _flat(part) if isinstance(part, tuple) else {name: part} for name, part in lesson._asdict().items()
    )
    return {name: array for part in parts for name, array in part.items()}


class Learner:
    def __init__(
        self,
        shape: Shape,
        settings: TrainSettings,
        sources: Sources,
        device: str,
        seed: int,
        timed: bool = True,
    ) -> None:
        """Unless `timed`, no choice depends on the clock."""
        torch.manual_seed(seed)
        # Once glibc has freed a block this large, it stops handing each step's memory back to the system
        # and faulting it in again, which costs a sixth of a step.
        np.empty(31 << 20, np.uint8)
        self.settings, self.device, self.steps = settings, device, 0
        self.experience = 0.0  # the samples that the network had been trained on when this budget began
        self.precision = precision.choose(settings.precision, shape, device, bool(sources.network), timed)
        self.model = self.make_model(shape, sources.network)
        check_outputs(self.model, shape)
        self.model.to(device)
        for weight in self.model.parameters():
            if weight.ndim == 4:
                weight.data = weight.data.contiguous(memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.model)
        use_fused(self.model.train(), self.precision == "fused")
        dtype = torch.bfloat16 if self.precision == "bfloat16" else torch.float32
        self._optimizers = optimizers.make_optimizers(self.model, settings, sources.optimizer, dtype)
        self._rates = [[group["lr"] for group in each.param_groups] for each in self._optimizers]
        self.objective = Objective(settings.value_weight, sources.loss)
        self._floats = [
            [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
            for model in (self.average, self.model)
        ]
        self._sums: dict[str, list[float]] = defaultdict(list)
        self._graphed = device == "cuda" and not any(sources[:3])  # only our own code is known to allow it
        self._descend = self._on_device()

    def _on_device(self) -> Callable[[Arrays], Arrays]:
        def on_cpu(arrays: Arrays) -> Arrays:
            notes = self.descend({name: torch.from_numpy(array) for name, array in arrays.items()})
            return {name: note.numpy() for name, note in notes.items()}

        if self.device == "cuda":
            return Captured(self.descend, lane=0, urgent=True, capture=self._graphed)
        return on_cpu

    def before_each_update(self, action: Callable[[], None]) -> None:
        """`action` may change the gradients."""
        self._optimizers[0].register_step_pre_hook(lambda *arguments: action())
        self._graphed = False
        self._descend = self._on_device()

    def make_model(self, shape: Shape, source: str | None) -> torch.nn.Module:
        return make_model(shape, source)

    def use_threads(self, threads: int) -> None:
        if self.device == "cuda":
            threads = 1
        elif self.precision == "fused":  # torch's idle threads would spin on the convolutions' cores
            fused.use_threads(threads)
            threads = 1
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)

    def autocast(self) -> torch.autocast:
        mixed = self.precision == "bfloat16"
        return torch.autocast(self.device, torch.bfloat16, enabled=mixed, cache_enabled=not self._graphed)

    def loss(self, batch: Named) -> Tensor:
        """Of the arrays in the replay's `lesson`."""
        with self.autocast():
            outputs = self.model(batch["planes"])
        return self.judge(outputs, batch)

    def descend(self, batch: Named) -> Named:
        """θ ← θ - α ∇l, where α is each optimiser's rate times the batch's `factor`. Returns the notes."""
        factor = batch.pop("factor")[0].float() if self._graphed else batch.pop("factor").item()
        self._notes: Named = {}
        self.loss(batch | {"planes": as_input(batch["planes"])}).backward()
        for optimizer, rates in zip(self._optimizers, self._rates, strict=True):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * factor
            optimizer.step()
        self.model.zero_grad()
        return {name: note.detach().float() for name, note in self._notes.items()}

    def step(self, lesson: Any, progress: float) -> None:
        """Train on one batch. `progress`, from 0 to 1, is how much of the run's budget is spent."""
        self.steps += 1
        final = FINAL_RATE if self.settings.final_rate is None else self.settings.final_rate
        factor = rate_factor(self.steps, progress, final, self.experience)
        if self.device == "cuda":  # the step has a stream of its own
            torch.cuda.current_stream().synchronize()
        notes = dict(self._descend(_flat(lesson) | {"factor": np.array([factor])}))
        self._errors = notes.pop("errors")
        for name, note in notes.items():
            self._sums[name].append(float(note))
        steps = self.steps + self.experience // (self.settings.batch or 1)
        span = min(self.settings.average, 1 + steps // 20)  # of the players' average
        torch._foreach_lerp_(*self._floats, 1 / span)  # type: ignore[call-overload]

    def judge(self, outputs: Named, batch: Named) -> Tensor:
        """The objective's total. Its terms, and now and then some diagnostics, are noted for the curves."""
        total, terms = self.objective(outputs, batch)
        with torch.no_grad():
            self._notes["errors"] = outputs["value"].float() - batch["value"]
            if self._graphed or not self._sums or self.steps % 8 == 0:
                self._observe(outputs, batch)
        self.note_losses(terms)
        return total

    def note_losses(self, terms: Named) -> None:
        self._notes |= {f"loss/{name}": term for name, term in terms.items()}

    @torch.no_grad()
    def has_diverged(self) -> bool:
        def largest(tensors: Iterable[Tensor]) -> float:
            return float(torch.nn.utils.get_total_norm([each for each in tensors if each.numel()], math.inf))

        sound = largest(self.model.parameters()) < LARGEST_WEIGHT and math.isfinite(largest(self._floats[0]))
        return not sound

    def value_errors(self) -> np.ndarray:
        """For each row of the last step."""
        return self._errors

    def _observe(self, outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor]) -> None:
        policies = {"entropy": outputs["policy"].float().softmax(1), "target_entropy": batch["policy"]}
        for name, policy in policies.items():
            self._notes[f"policy/{name}"] = torch.special.entr(policy).sum(1).mean()
        decided = batch["outcome"].count_nonzero().clamp(min=1)
        self._notes["value/accuracy"] = (outputs["value"] * batch["outcome"] > 0).sum() / decided

    def take_figures(self) -> dict[str, float]:
        """The mean of each loss and diagnostic since the last call."""
        sums, self._sums = self._sums, defaultdict(list)
        return {name: sum(values) / len(values) for name, values in sums.items()}

    def weights(self) -> dict[str, np.ndarray]:
        """What players get."""
        return weights_of(self.average)

    def start_from(self, weights: Mapping[str, np.ndarray]) -> None:
        """Raises UserError, and changes nothing, if the weights do not fit."""
        load_weights(copy.deepcopy(self.model), weights)
        load_weights(self.model, weights)
        load_weights(self.average, weights)

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """All that a resume needs: a header, and arrays."""
        parts, plain = {"model": weights_of(self.model), "average": self.weights()}, []
        for index, optimizer in enumerate(self._optimizers):
            parts[f"optimizer{index}"], values = optimizers.state_of(optimizer)
            plain.append(values)
        arrays = {f"{part}/{name}": array for part, named in parts.items() for name, array in named.items()}
        return {"steps": self.steps, "optimizers": plain}, arrays

    def restore(self, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self.steps = header["steps"]
        load_weights(self.model, _within(arrays, "model/"))
        load_weights(self.average, _within(arrays, "average/"))
        for index, (optimizer, plain) in enumerate(zip(self._optimizers, header["optimizers"], strict=True)):
            optimizers.restore(optimizer, _within(arrays, f"optimizer{index}/"), plain)
        self._descend = self._on_device()  # a graph would still point at the optimisers' old state
