"""Averaging gradients among learners, over torch.distributed's Gloo. It listens on one interface alone."""

import os
import socket
from datetime import timedelta
from typing import NamedTuple

import psutil
import torch
from torch import distributed, nn


class Meeting(NamedTuple):
    """Where a group of learners find each other: at the first of them."""

    host: str
    port: int
    size: int
    patience: float  # in seconds


def _interface_towards(host: str, port: int) -> str:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, port))  # which sends nothing
        own = probe.getsockname()[0]
    interfaces = psutil.net_if_addrs().items()
    return next(name for name, addresses in interfaces if any(each.address == own for each in addresses))


def join(meeting: Meeting, rank: int, listener: socket.socket | None = None) -> None:
    """Wait for the whole group. Rank 0 gives up its `listener`; torch's own would be open to every host."""
    host, port, size, patience = meeting
    os.environ["GLOO_SOCKET_IFNAME"] = _interface_towards(host, port)
    timeout, descriptor = timedelta(seconds=patience), listener.detach() if listener else None
    store = distributed.TCPStore(host, port, size, rank == 0, timeout, master_listen_fd=descriptor)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=timeout)


def leave() -> None:
    distributed.destroy_process_group()


def average(model: nn.Module) -> None:
    """Raises RuntimeError, and leaves the gradients as they were, if another learner does not answer."""
    gradients = [weight.grad for weight in model.parameters() if weight.grad is not None]
    total = torch.cat([each.flatten() for each in gradients]).cpu()
    distributed.all_reduce(total)
    mean = total.to(gradients[0].device) / distributed.get_world_size()
    for gradient, part in zip(gradients, mean.split([each.numel() for each in gradients]), strict=True):
        gradient.copy_(part.view(gradient.shape))
