"""What the learner minimises."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from games.contract.loader import import_source
from games.errors import UserError

Named = dict[str, Tensor]
WEIGHTS = {"ownership": 2.0, "score": 0.5}  # in the sum; the value's is a setting, and any other's is 1


def alphazero_loss(outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor]) -> Named:
    """(z - v)² - πᵀ log p, for each row. The optimiser's weight decay is the paper's c‖θ‖².

    p is not masked, so the network also learns which moves are legal.
    """
    logits, v, pi, z = outputs["policy"].float(), outputs["value"].float(), batch["policy"], batch["value"]
    return {"policy": functional.cross_entropy(logits, pi, reduction="none"), "value": (v - z).square()}


def auxiliary_loss(outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor]) -> Named:
    """Of the score and each cell's owner (Wu, 2019), for each row of a game that was played out."""
    terms = {}
    if "score" in outputs:
        terms["score"] = functional.huber_loss(outputs["score"].float(), batch["score"], reduction="none")
    if "ownership" in outputs and batch["ownership"].numel():
        terms["ownership"] = (outputs["ownership"] - batch["ownership"]).square().mean(1)
    return {name: term * batch["finished"] for name, term in terms.items()}


def losses(outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor]) -> Named:
    """Each head's mean loss."""
    terms = alphazero_loss(outputs, batch) | auxiliary_loss(outputs, batch)
    return {name: (term * batch["weight"]).mean() for name, term in terms.items()}


class Objective:
    """azero's losses, or the `loss` in a user's file; then that file's `extra_losses`."""

    def __init__(self, value_weight: float, source: str | None) -> None:
        own = vars(import_source(source, "train.loss_path")) if source is not None else {}
        self._whole, self._extra = own.get("loss"), own.get("extra_losses")
        self._weights = {} if callable(self._whole) else WEIGHTS | {"value": value_weight}
        if source is not None and not (callable(self._whole) or callable(self._extra)):
            raise UserError("train.loss_path: the file must define loss() or extra_losses()")

    def __call__(self, outputs: Named, batch: Named) -> tuple[Any, Named]:
        """The total, and its terms before they are weighted."""
        terms = _checked(self._whole, outputs, batch) if callable(self._whole) else losses(outputs, batch)
        if callable(self._extra):
            extra = _checked(self._extra, outputs, batch)
            terms |= {f"extra_{name}" if name in terms else name: term for name, term in extra.items()}
        return sum(term * self._weights.get(name, 1.0) for name, term in terms.items()), terms


def _checked(function: Callable[[Named, Named], Any], outputs: Named, batch: Named) -> Named:
    terms = function(outputs, batch)
    if not (
        isinstance(terms, dict) and terms and all(torch.is_tensor(x) and not x.ndim for x in terms.values())
    ):
        raise UserError(f"train.loss_path: {function.__name__} must return a dict of scalar tensors")
    return terms
