"""The residual tower, in torch. graph.py builds the same function for ONNX Runtime."""

import torch
from torch import Tensor, nn

from azero.network.backends import fused
from azero.network.settings import FLAT_CHANNELS, HIDDEN, NORM_EPSILON, Shape


class ConvNorm(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs, eps=NORM_EPSILON)

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        """Convolve, normalise, add any `skip`, and rectify."""
        if fused.applies(x, self.conv):
            return fused.conv_norm_relu(x, self.conv, self.norm, skip)
        result: Tensor = self.norm(self.conv(x))
        return (result if skip is None else result.add_(skip)).relu_()


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = ConvNorm(channels, channels, 3), ConvNorm(channels, channels, 3)
        nn.init.constant_(self.second.norm.weight, 0.3)  # a block starts close to the identity

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.second(self.first(x), x)
        return result


class Tower(nn.Module):
    """Each cell's features give its policy logits and ownership. A summary of them all gives the value,
    the score and the logits of actions off the board.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, channels = shape, shape.channels
        self.stem = ConvNorm(shape.planes, channels, 3)
        self.blocks = nn.Sequential(*(Block(channels) for _ in range(shape.blocks)))
        self.per_cell = nn.Linear(channels, max(1, shape.action_planes + shape.ownership))
        self.summary = ConvNorm(channels, FLAT_CHANNELS if shape.flat_head else channels, 1)
        self.hidden = nn.Linear(
            FLAT_CHANNELS * shape.rows * shape.cols if shape.flat_head else channels, HIDDEN
        )
        self.whole = nn.Linear(HIDDEN, 1 + shape.score + shape.extra_actions)
        with torch.no_grad():  # start out with an open mind
            for layer in (self.per_cell, self.whole):
                layer.weight *= 0.1
                layer.bias.zero_()

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """`planes` is (batch, planes, rows, cols) in [0, 1]. The outputs are those of search's `Outputs`."""
        return self.heads(self.trunk(planes))

    def trunk(self, planes: Tensor) -> Tensor:
        features: Tensor = self.blocks(self.stem(planes))
        return features

    def off_board(self, hidden: Tensor) -> dict[str, Tensor]:
        """Any further outputs that come from the summary."""
        return {}

    def heads(self, x: Tensor) -> dict[str, Tensor]:
        shape = self.shape
        per_cell = self.per_cell(x.permute(0, 2, 3, 1).flatten(1, 2)).float().transpose(1, 2)
        summary = self.summary(x).permute(0, 2, 3, 1).flatten(1, 2)
        summary = summary.flatten(1) if shape.flat_head else summary.mean(1)
        hidden = self.hidden(summary).relu_()
        whole = self.whole(hidden).float()
        policy = torch.cat([per_cell[:, : shape.action_planes].flatten(1), whole[:, 1 + shape.score :]], 1)
        outputs = {"policy": policy, "value": whole[:, 0].tanh()} | self.off_board(hidden)
        if shape.score:
            outputs["score"] = whole[:, 1]
        if shape.ownership:
            outputs["ownership"] = per_cell[:, -1].tanh()
        return outputs
