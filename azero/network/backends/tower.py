"""A list of layers and its heads, in torch."""

from collections.abc import Callable, Iterable
from functools import partial

import torch
from torch import Tensor, nn

from azero.network.backends import fused
from azero.network.layers import Layer
from azero.network.settings import HIDDEN, NORM_EPSILON, Shape


class Convolution(nn.Module):
    fused = False  # whether to train through the Winograd kernels, where they apply

    def __init__(self, inputs: int, outputs: int, size: int = 3) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs, eps=NORM_EPSILON)

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        """Convolve, normalise, add any `skip`, and rectify."""
        if self.fused and fused.applies(x, self.conv):
            return fused.conv_norm_relu(x, self.conv, self.norm, skip)
        result: Tensor = self.norm(self.conv(x))
        return (result if skip is None else result.add_(skip)).relu_()


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int = 3) -> None:
        super().__init__()
        self.first, self.second = Convolution(inputs, outputs, size), Convolution(outputs, outputs, size)
        nn.init.constant_(self.second.norm.weight, 0.3)  # a block starts close to the identity

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.second(self.first(x), x)
        return result


class Pooling(nn.Module):
    """Tells every cell about the whole board, which convolutions learn of only one step at a time."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.squeeze, self.shift = nn.Linear(inputs, outputs), nn.Linear(outputs, outputs)
        nn.init.zeros_(self.shift.weight)  # it starts as the identity
        nn.init.zeros_(self.shift.bias)

    def forward(self, x: Tensor) -> Tensor:
        cells = x.permute(0, 2, 3, 1)
        shift: Tensor = self.shift(self.squeeze(cells.mean((1, 2), keepdim=True)).relu_())
        return (cells + shift).relu_().permute(0, 3, 1, 2)


MODULES: dict[str, Callable[[int, int], nn.Module]] = {
    "convolution": Convolution,
    "residual": Residual,
    "pooling": Pooling,
    "dense": partial(Convolution, size=1),
    "dense_residual": partial(Residual, size=1),
}


def use_fused(model: nn.Module, wanted: bool) -> None:
    for module in model.modules():
        if isinstance(module, Convolution):
            module.fused = wanted


class Tower(nn.Module):
    """Each cell's features give its policy logits and ownership. A summary of them all gives the value,
    the score and the logits of actions off the board.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, channels, area = shape, shape.channels, shape.rows * shape.cols
        self.trunk = self.add_layers(shape.layers, shape.planes)
        self.per_cell = nn.Linear(channels, max(1, shape.action_planes + shape.ownership))
        self.summary = Convolution(channels, shape.summary_channels, 1)
        self.hidden = nn.Linear(shape.summary_channels * (area if shape.flat_head else 1), HIDDEN)
        self.whole = nn.Linear(HIDDEN, 1 + shape.score + shape.extra_actions)
        with torch.no_grad():  # start out with an open mind
            for layer in (self.per_cell, self.whole):
                layer.weight *= 0.1
                layer.bias.zero_()

    def add_layers(self, layers: Iterable[Layer], inputs: int) -> list[nn.Module]:
        """Make the layers' modules, each under its dotted name."""
        modules = []
        for kind, name, channels in layers:
            parent: nn.Module = self
            *groups, last = name.split(".")
            for group in groups:
                if not hasattr(parent, group):
                    parent.add_module(group, nn.Module())
                parent = parent.get_submodule(group)
            modules.append(MODULES[kind](inputs, channels))
            parent.add_module(last, modules[-1])
            inputs = channels
        return modules

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """`planes` is (batch, planes, rows, cols) in [0, 1]. The outputs are those of `Outputs`."""
        return self.heads(through(self.trunk, planes), self.shape.taps)

    def heads(self, x: Tensor, taps: bool) -> dict[str, Tensor]:
        shape, cells = self.shape, x.permute(0, 2, 3, 1)
        per_cell = self.per_cell(cells.flatten(1, 2)).float().transpose(1, 2)
        summary = self.summary(x).permute(0, 2, 3, 1).flatten(1, 2)
        hidden = self.hidden(summary.flatten(1) if shape.flat_head else summary.mean(1)).relu_()
        whole = self.whole(hidden).float()
        policy = torch.cat([per_cell[:, : shape.action_planes].flatten(1), whole[:, 1 + shape.score :]], 1)
        outputs = {"policy": policy, "value": whole[:, 0].tanh()}
        if shape.score:
            outputs["score"] = whole[:, 1]
        if shape.ownership:
            outputs["ownership"] = per_cell[:, -1].tanh()
        return outputs | {"features": cells, "hidden": hidden} if taps else outputs


def through(layers: Iterable[nn.Module], x: Tensor) -> Tensor:
    for layer in layers:
        x = layer(x)
    return x
