"""Other people's machines."""

import subprocess
import sys

import loky
import pytest
import torch

import games
from azero import cli, hardware
from azero.alphazero.settings import RuntimeSettings, Settings
from azero.run_files import read_settings
from azero.runs.sizing import resolved


@pytest.fixture
def old_card(monkeypatch):
    def no_kernel(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nand advice")

    monkeypatch.setattr(hardware.shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    return hardware.choose_device.__wrapped__


def test_a_card_that_torch_has_no_kernels_for_gives_way_to_the_cpu(old_card, caplog):
    assert old_card("auto") == "cpu"
    (message,) = caplog.messages
    assert "no kernel image" in message and "\n" not in message
    with pytest.raises(ValueError, match=r"device=cuda cannot be used.*no kernel image"):
        old_card("cuda")


def test_a_containers_quota_limits_the_cores(monkeypatch):
    monkeypatch.setattr(loky.backend.context, "_cpu_count_cgroup", lambda cores: 1)
    assert hardware.cores() == 1


def test_without_ray_the_runtime_is_local():
    code = "import sys, azero.cli; sys.modules['ray'] = None; azero.cli.main(['selfplay', '--cfg', 'job'])"
    assert "runtime:\n  name: local" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_an_internal_error_is_not_shown_as_the_users_mistake(monkeypatch):
    monkeypatch.setattr("azero.cli.bench.parse", lambda *arguments: int("ours"))
    with pytest.raises(ValueError, match="invalid literal"):
        cli.main(["bench"])


@pytest.mark.parametrize(("trainer", "gpus", "games_at_once"), [("cuda", 0, 32), ("cpu", 1, 256)])
def test_a_clusters_workers_are_sized_by_their_own_hardware(trainer, gpus, games_at_once):
    settings = Settings(workers=8, runtime=RuntimeSettings("ray", "127.0.0.1:1", gpus))
    assert resolved(settings, games.make("go"), 2, trainer).play.parallel == games_at_once


def test_a_run_that_began_on_a_gpu_resumes_with_a_cpus_sizes(selfplay):
    folder = selfplay("play.parallel=256", "run.games=8", "eval.games=0")
    selfplay("run.games=16")
    assert read_settings(folder)["play.parallel"] <= 32
