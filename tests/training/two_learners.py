"""Trains on the cluster at the given address with two learners, then with one. Prints what a test needs."""

import json
import sys
from functools import partial

import numpy as np
import psutil

from azero.alphazero.learner import Learner
from azero.alphazero.replay import Batch
from azero.alphazero.settings import RuntimeSettings, TrainSettings
from azero.network.layers import tower
from azero.network.settings import Shape
from azero.plugins import Sources
from azero.runs.ray_runtime import RayRuntime
from azero.runs.team import Team

# With no batch norm, a batch's halves give exactly the whole's gradient.
NETWORK = """
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(4, 8, 3, padding=1), nn.Tanh(), nn.Conv2d(8, 8, 3), nn.Flatten())
        self.head = nn.Linear(8, 10)

    def forward(self, planes):
        out = self.head(self.body(planes))
        return {"policy": out[:, 1:], "value": out[:, 0].tanh()}

def make_network(shape):
    return Net()
"""


def node_of(*actor):
    return sys.modules["ray"].get_runtime_context().get_node_id()


def lesson(seed):
    rng, ones = np.random.default_rng(seed), np.ones(16, "f")
    planes, policy = rng.integers(256, size=(16, 3, 3, 4), dtype="u1"), rng.dirichlet([1] * 9, 16).astype("f")
    return Batch(
        planes, policy, rng.uniform(-1, 1, 16).astype("f"), ones, ones, np.zeros((16, 0), "f"), ones, ones
    )


shape, settings = (
    Shape(3, 3, 4, 1, 0, False, False, tower(1, 8)),
    TrainSettings(batch=16, precision="float32"),
)
make = partial(Learner, shape, settings, Sources(NETWORK), "cpu", 0, False)
runtime = RayRuntime(RuntimeSettings("ray", sys.argv[1]), None, "cpu")
team, alone = Team(make(), make, runtime, 60), make()
for _ in range(10):  # Ray places an actor elsewhere while a new node is still unknown to the others
    team.resize(2)
    nodes = {node_of(), runtime.result(team._copies[0].__ray_call__.remote(node_of))}
    if len(nodes) == 2:
        break
while team.size == 1 or team.learner.steps < 30:
    for each in (team, alone):
        each.step(lesson(alone.steps), 0.0)
    if team.size == 1:
        runtime.wait(team._answers, 120)
weights = team.learner.weights(), alone.weights(), make().weights()
listening = [each.laddr.ip for each in psutil.Process().net_connections() if each.status == "LISTEN"]
facts = {
    "apart": max(float(abs(weights[0][name] - weights[1][name]).max()) for name in weights[0]),
    "moved": min(float(abs(weights[2][name] - weights[1][name]).max()) for name in weights[0]),
    "errors": float(abs(team.value_errors() - alone.value_errors()).max()),
    "nodes": len(nodes),
    "listening": listening,
}
print(json.dumps(facts))
team.close()
runtime.close()
