"""A network, a loss and an optimiser of your own. They may share a file, as here, or have one each:

azero selfplay game=connect4 net.path=own_network.py train.loss_path=own_network.py \\
    train.optimizer_path=own_network.py
"""

import torch
from torch import nn


class Plain(nn.Module):
    """Convolutions with no residual links, then one dense layer."""

    def __init__(self, shape):
        super().__init__()
        layers, depth = [], shape.planes
        for _ in range(2 * shape.blocks):
            layers += [
                nn.Conv2d(depth, shape.channels, 3, padding=1),
                nn.BatchNorm2d(shape.channels),
                nn.ReLU(),
            ]
            depth = shape.channels
        self.body = nn.Sequential(
            *layers, nn.Flatten(), nn.Linear(depth * shape.rows * shape.cols, 64), nn.ReLU()
        )
        self.policy = nn.Linear(64, shape.actions)
        self.value = nn.Linear(64, 1)
        self.outcome = nn.Linear(64, 3)

    def forward(self, planes):
        features = self.body(planes)
        return {
            "policy": self.policy(features),
            "value": self.value(features)[:, 0].tanh(),
            "outcome": self.outcome(features),  # only the extra loss reads this
        }


def make_network(shape):
    return Plain(shape)


def extra_losses(outputs, batch):
    """Also learn to tell a loss, a draw and a win apart."""
    return {
        "outcome": 0.2 * nn.functional.cross_entropy(outputs["outcome"].float(), batch["outcome"].long() + 1)
    }


def make_optimizer(model):
    return torch.optim.RMSprop(model.parameters(), lr=0.001)
