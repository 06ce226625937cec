"""MuZero's three networks, in torch. A tower's trunk is the representation, and its heads the prediction."""

import torch
from torch import Tensor, nn

from azero.network.encoding import BYTE_MAX
from azero.network.settings import HIDDEN, LATENT_MAX, Shape
from azero.network.tower import Block, ConvNorm, Tower

BACKWARD_SHARE = 0.5  # of the gradient that passes back through each step of the dynamics


class LatentTower(Tower):
    """What search runs: the representation or the dynamics, then the prediction."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.again = nn.Linear(HIDDEN, 1)
        nn.init.zeros_(self.again.weight)
        nn.init.constant_(self.again.bias, -3.0)  # players mostly take turns

    def off_board(self, hidden: Tensor) -> dict[str, Tensor]:
        return {"again": self.again(hidden).float()[:, 0]}

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        x = self.trunk(planes)
        latent = (x.permute(0, 2, 3, 1) * (BYTE_MAX / LATENT_MAX)).round().clamp(max=BYTE_MAX)
        return self.heads(x) | {"latent": latent.to(torch.uint8)}


class Dynamics(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stem = ConvNorm(shape.channels, shape.channels, 3)
        self.blocks = nn.Sequential(*(Block(shape.channels) for _ in range(shape.dynamics)))

    def forward(self, x: Tensor, marks: Tensor) -> Tensor:
        latent = x.permute(0, 2, 3, 1)[..., marks.shape[1] :].clamp(max=LATENT_MAX) * (1 / LATENT_MAX)
        marked = torch.cat([marks.permute(0, 2, 3, 1).to(latent.dtype), latent], 3)
        result: Tensor = self.blocks(self.stem(marked.permute(0, 3, 1, 2)))
        return result


class MuZero(LatentTower):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.dynamics = Dynamics(shape)
        self.board = nn.Linear(shape.channels, shape.planes)  # only training asks for this

    def unroll(self, planes: Tensor, marks: Tensor) -> dict[str, Tensor]:
        """The outputs at the roots `planes`, then after each step: (steps + 1) × batch rows in all.

        `marks` is (steps × batch, marks, rows, cols). `board` guesses the input planes after each step.
        """
        states = [self.trunk(planes)]
        for step in marks.split(len(planes)):
            x = states[-1] if len(states) == 1 else states[-1].detach().lerp(states[-1], BACKWARD_SHARE)
            states.append(self.dynamics(x, step))
        x = torch.cat(states)
        board = self.board(x[len(planes) :].permute(0, 2, 3, 1)).float().permute(0, 3, 1, 2)
        return self.heads(x) | {"board": board}
