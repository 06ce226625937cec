"""The learner: one gradient step at a time, and the averaged weights that players get."""

import copy
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azero.alphazero import optimizers
from azero.alphazero.precision import can_fuse, is_mixed
from azero.alphazero.settings import TrainSettings
from azero.network.backends import fused
from azero.network.models import as_input, check_outputs, load_weights, make_model, weights_of
from azero.network.settings import Shape
from azero.plugins import Sources, function_from
from games.errors import UserError

WARM_UP_STEPS = 20

Named = dict[str, Tensor]


def losses(outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Each head's mean loss. The policy is not masked, so the network also learns which moves are legal."""
    terms = {
        "policy": functional.cross_entropy(outputs["policy"].float(), batch["policy"], reduction="none"),
        "value": (outputs["value"].float() - batch["value"]).square(),
    }
    if "score" in outputs:
        error = functional.huber_loss(outputs["score"].float(), batch["score"], reduction="none")
        terms["score"] = error * batch["finished"]
    if "ownership" in outputs and batch["ownership"].numel():
        terms["ownership"] = (outputs["ownership"] - batch["ownership"]).square().mean(1) * batch["finished"]
    return {name: (term * batch["weight"]).mean() for name, term in terms.items()}


def _within(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


class Learner:
    def __init__(
        self, shape: Shape, settings: TrainSettings, sources: Sources, device: str, seed: int
    ) -> None:
        torch.manual_seed(seed)
        # Once glibc has freed a block this large, it stops handing each step's memory back to the system
        # and faulting it in again, which costs a sixth of a step.
        np.empty(31 << 20, np.uint8)
        self.settings, self.device, self.steps = settings, device, 0
        self.mixed = is_mixed(settings.precision, shape, device, sources.network)
        self._fused = not self.mixed and can_fuse(shape, device, sources.network)
        self.model = make_model(shape, sources.network)
        check_outputs(self.model, shape)
        self.model.to(device)
        for weight in self.model.parameters():
            if weight.ndim == 4:
                weight.data = weight.data.contiguous(memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.model)
        self.model.train()
        dtype = torch.bfloat16 if self.mixed else torch.float32
        self._optimizers = optimizers.make_optimizers(self.model, settings, sources.optimizer, dtype)
        self._rates = [[group["lr"] for group in each.param_groups] for each in self._optimizers]
        self._extra_losses = sources.loss and function_from(sources.loss, "train.loss_path", "extra_losses")
        self._floats = [
            [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
            for model in (self.average, self.model)
        ]
        self._sums: dict[str, list[Tensor]] = defaultdict(list)

    def use_threads(self, threads: int) -> None:
        if self._fused:  # torch's idle threads would spin on the cores that the convolutions need
            fused.use_threads(threads)
            threads = 1
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)

    def _tensors(self, arrays: Any) -> dict[str, Tensor]:
        """A named tuple of arrays, on the device."""
        tensors = {name: torch.from_numpy(array).to(self.device) for name, array in arrays._asdict().items()}
        return {name: as_input(each) if name == "planes" else each for name, each in tensors.items()}

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.mixed)

    def _forward(self, lesson: Any) -> tuple[Named, Named, Named]:
        """The outputs for a replay's `lesson`, their targets, and the losses."""
        batch = self._tensors(lesson)
        with self._autocast():
            outputs = self.model(batch["planes"])
        return outputs, batch, losses(outputs, batch)

    def step(self, lesson: Any, progress: float) -> None:
        """Train on one batch. `progress`, from 0 to 1, is how much of the run's budget is spent."""
        settings = self.settings
        self.steps += 1
        factor = min(1, self.steps / WARM_UP_STEPS) * (1 - (1 - settings.final_rate) * min(1, progress))
        outputs, batch, terms = self._forward(lesson)
        total: Any = sum(term * getattr(settings, f"{name}_weight", 1.0) for name, term in terms.items())
        if self._extra_losses:
            extra = self._extra_losses(outputs, batch)
            if not isinstance(extra, dict) or not all(
                torch.is_tensor(x) and x.ndim == 0 for x in extra.values()
            ):
                raise UserError("train.loss_path: extra_losses must return a dict of scalar tensors")
            total = total + sum(extra.values())
            terms |= {f"extra_{name}" if name in terms else name: term for name, term in extra.items()}
        total.backward()
        for optimizer, rates in zip(self._optimizers, self._rates, strict=True):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * factor
            optimizer.step()
        self.model.zero_grad()
        with torch.no_grad():
            self._errors = outputs["value"].float() - batch["value"]
            torch._foreach_lerp_(*self._floats, 1 / min(settings.average, 1 + self.steps // 20))  # type: ignore[call-overload]
            for name, term in terms.items():
                self._sums[f"loss/{name}"].append(term.detach())
            if len(self._sums["loss/policy"]) % 8 == 1:
                self._observe(outputs, batch)

    def value_errors(self) -> np.ndarray:
        """For each row of the last step."""
        return self._errors.cpu().numpy()

    def _observe(self, outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor]) -> None:
        policies = {"entropy": outputs["policy"].float().softmax(1), "target_entropy": batch["policy"]}
        for name, policy in policies.items():
            self._sums[f"policy/{name}"].append(torch.special.entr(policy).sum(1).mean())
        right = (outputs["value"] * batch["outcome"] > 0).sum() / batch["outcome"].count_nonzero().clamp(
            min=1
        )
        self._sums["value/accuracy"].append(right)

    def take_figures(self) -> dict[str, float]:
        """The mean of each loss and diagnostic since the last call."""
        sums, self._sums = self._sums, defaultdict(list)
        return {name: torch.stack(values).float().mean().item() for name, values in sums.items()}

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
