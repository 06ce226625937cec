"""MuZero's three networks, in torch. A tower's trunk is the representation, and its heads the prediction."""

import torch
from torch import Tensor, nn

from azero.muzero.inference import DYNAMICS, representation_of
from azero.muzero.search import LATENT_MAX
from azero.network.backends.tower import Tower, through
from azero.network.settings import HIDDEN, Shape

BACKWARD_SHARE = 0.5  # of the gradient that passes back through each step of the dynamics


class Networks(Tower):
    def __init__(self, shape: Shape) -> None:
        super().__init__(representation_of(shape))
        self.again = nn.Linear(HIDDEN, 1)
        nn.init.zeros_(self.again.weight)
        nn.init.constant_(self.again.bias, -3.0)  # players mostly take turns
        layers = [layer for layer in shape.layers if layer.name.startswith(DYNAMICS)]
        self.transition = self.add_layers(layers, shape.channels)
        self.board = nn.Linear(shape.channels, shape.planes)  # only training asks for this

    def imagine(self, x: Tensor, marks: Tensor) -> Tensor:
        """The dynamics: the features after the marked moves."""
        latent = x.permute(0, 2, 3, 1)[..., marks.shape[1] :].clamp(max=LATENT_MAX) * (1 / LATENT_MAX)
        marked = torch.cat([marks.permute(0, 2, 3, 1).to(latent.dtype), latent], 3)
        return through(self.transition, marked.permute(0, 3, 1, 2))

    def unroll(self, planes: Tensor, marks: Tensor) -> dict[str, Tensor]:
        """The outputs at the roots `planes`, then after each step: (steps + 1) × batch rows in all.

        `marks` is (steps × batch, marks, rows, cols). `board` guesses the input planes after each step.
        """
        states = [through(self.trunk, planes)]
        for step in marks.split(len(planes)):
            x = states[-1] if len(states) == 1 else states[-1].detach().lerp(states[-1], BACKWARD_SHARE)
            states.append(self.imagine(x, step))
        x = torch.cat(states)
        board = self.board(x[len(planes) :].permute(0, 2, 3, 1)).float().permute(0, 3, 1, 2)
        outputs = self.heads(x, taps=True)
        return outputs | {"again": self.again(outputs["hidden"]).float()[:, 0], "board": board}
