"""Making a torch model, ours or a user's, and moving weights in and out of it."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from azero.network.backends.tower import Tower
from azero.network.encoding import BYTE_MAX
from azero.network.settings import Shape
from azero.plugins import function_from
from games.errors import UserError


def make_model(shape: Shape, source: str | None) -> nn.Module:
    """The tower, or what `make_network` in the user's `source` returns, in evaluation mode."""
    model = (Tower if source is None else function_from(source, "net.path", "make_network"))(shape)
    if not isinstance(model, nn.Module):
        raise UserError("net.path: make_network must return a torch.nn.Module")
    return model.eval()


def load_weights(model: nn.Module, weights: Mapping[str, np.ndarray]) -> nn.Module:
    try:
        model.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
    except RuntimeError as error:
        raise UserError(
            f"the stored weights do not fit the network: {str(error).splitlines()[1].strip()}"
        ) from error
    return model


def weights_of(model: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in model.state_dict().items()}


def as_input(planes: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Bytes (batch, rows, cols, planes) as a model takes them: (batch, planes, rows, cols) in [0, 1]."""
    return (planes.to(dtype) * (1 / BYTE_MAX)).permute(0, 3, 1, 2)


def check_outputs(model: nn.Module, shape: Shape) -> None:
    """Raise UserError unless a user's model returns what search and training need."""
    count = 3
    with torch.no_grad():
        outputs = model(as_input(torch.zeros(count, shape.rows, shape.cols, shape.planes, dtype=torch.uint8)))
    sizes = {"policy": (shape.actions,), "value": (), "score": (), "ownership": (shape.rows * shape.cols,)}
    for head in shape.heads:
        if not isinstance(outputs, dict) or head not in outputs:
            hint = "" if head in ("policy", "value") else ", or set net.extra_heads=false"
            raise UserError(f"net.path: the network must return a dict with {head!r}{hint}")
        if (found := tuple(outputs[head].shape)) != (count, *sizes[head]):
            raise UserError(
                f"net.path: {head!r} for a batch of {count} has shape {found}, not {(count, *sizes[head])}"
            )
