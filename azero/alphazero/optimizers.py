"""The optimisers, and their state as plain arrays."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from azero.alphazero.settings import TrainSettings
from azero.plugins import function_from
from games.errors import UserError

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al.'s quintic, which pushes singular values towards 1


class Muon(torch.optim.Optimizer):
    """Steps along the orthogonalised momentum (Jordan et al., 2024).

    torch's own takes only matrices, one at a time. This takes convolutions, all of a shape in one batch.
    """

    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for weight in weights:
            by_shape[weight.shape].append(weight)
        super().__init__(
            [{"params": group} for group in by_shape.values()], {"lr": lr, "decay": weight_decay}
        )
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        a, b, c = NEWTON_SCHULZ
        for group in self.param_groups:
            weights = group["params"]
            grads = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
            gradient = torch.stack([grad.permute(0, 2, 3, 1) for grad in grads])
            momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(gradient))
            x = gradient.lerp_(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM).flatten(2)
            x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(self.dtype)
            for _ in range(5):
                gram = x @ x.mT
                x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
            steps = (x.float() * group["lr"]).view(gradient.shape).permute(0, 1, 4, 2, 3).unbind()
            torch._foreach_mul_(weights, 1 - group["lr"] * group["decay"])
            torch._foreach_sub_(weights, steps)


def make_optimizers(
    model: nn.Module, settings: TrainSettings, source: str | None, dtype: torch.dtype
) -> list[torch.optim.Optimizer]:
    if source is not None:
        optimizer = function_from(source, "train.optimizer_path", "make_optimizer")(model)
        if not isinstance(optimizer, torch.optim.Optimizer):
            raise UserError("train.optimizer_path: make_optimizer must return a torch.optim.Optimizer")
        return [optimizer]
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    on_gpu, common = weights[0].is_cuda, dict[str, Any](lr=settings.rate, weight_decay=settings.weight_decay)
    if settings.optimizer == "sgd":
        return [torch.optim.SGD(weights, momentum=MOMENTUM, foreach=not on_gpu, fused=on_gpu, **common)]
    # The first convolution reads planes of unlike kinds, and Muon does better without it.
    tower = [weight for weight in weights if weight.ndim == 4 and weight.shape[2] > 1][1:]
    tower = tower if settings.optimizer == "muon" else []
    rest = [weight for weight in weights if not any(weight is other for other in tower)]
    adam = torch.optim.AdamW(rest, betas=(MOMENTUM, 0.99), fused=True, capturable=on_gpu, **common)
    return [adam, Muon(tower, settings.muon_rate, settings.weight_decay, dtype)] if tower else [adam]


def state_of(optimizer: torch.optim.Optimizer) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Its tensors, and its plain values, each by "weight number/name"."""
    state = optimizer.state_dict()["state"]
    flat = {f"{index}/{name}": value for index, values in state.items() for name, value in values.items()}
    tensors = {key: value.cpu().numpy().copy() for key, value in flat.items() if isinstance(value, Tensor)}
    return tensors, {key: value for key, value in flat.items() if key not in tensors}


def restore(
    optimizer: torch.optim.Optimizer, tensors: Mapping[str, np.ndarray], plain: Mapping[str, Any]
) -> None:
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    state: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in {**plain, **tensors}.items():
        index, name = key.split("/", 1)
        if key in tensors:
            value, weight = torch.tensor(value), weights[int(index)]
            if value.shape == weight.shape:  # fused steps need the weight's own memory layout
                value = torch.empty_like(weight).copy_(value)
        state[int(index)][name] = value
    optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})
