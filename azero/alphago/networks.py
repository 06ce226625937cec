"""The policy network and the value network, as one torch module."""

from torch import Tensor, nn


class Joined(nn.Module):
    def __init__(self, policy: nn.Module, value: nn.Module) -> None:
        super().__init__()
        self.policy, self.value = policy, value
        self.eval()

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        return {**self.value(planes), "policy": self.policy(planes)["policy"]}
