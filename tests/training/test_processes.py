"""Real processes and a real Ray."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training.processes import SCRIPT, Run, is_alive, ray_workers, wait_for

from azero.network import checkpoint as checkpoints

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and tools")


def test_a_default_run_reaches_and_opens_nothing_beyond_loopback(tmp_path):
    isolate = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
    if (
        not all(map(shutil.which, ("unshare", "strace", "ip")))
        or subprocess.run([*isolate, "true"]).returncode
    ):
        pytest.skip("needs strace, ip and a network namespace")
    trace = tmp_path / "trace"
    calls = "trace=connect,bind,listen,sendto,sendmsg,sendmmsg"
    command = [*isolate, "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    command += ["strace", "-f", "--seccomp-bpf", "-qq", "-s", "0", "-e", calls, "-o", trace]
    result = subprocess.run(
        [*command, sys.executable, SCRIPT, "run.games=24"],
        cwd=tmp_path,
        text=True,
        capture_output=True,
        timeout=400,
    )
    assert result.returncode == 0, result.stderr
    assert checkpoints.read(checkpoints.find(tmp_path / "checkpoints" / "go9")).progress["games"] == 24
    assert sorted(path.name for path in tmp_path.iterdir()) == ["checkpoints", "trace"]
    lines = [line for line in trace.read_text().splitlines() if "sa_family=AF_INET" in line]
    assert len({line.split()[0] for line in lines}) > 4  # Ray's own processes were traced
    loopback = re.compile(r'(inet_addr\(|inet_pton\(AF_INET6, )"((::ffff:)?127\.[\d.]+|::1)"')
    outside = [line for line in lines if not loopback.search(line)]
    assert outside == []


def test_a_run_survives_its_workers_and_signals(tmp_path):
    settings = ["workers=2", "runtime.patience=10", "eval.games=0"]
    with Run(tmp_path / "run", *settings) as run:
        run.plays_on()
        victims = run.until(lambda: len(workers := ray_workers(run.process)) == 2 and workers, "both workers")
        assert {victim.nice() for victim in victims} == {run.process.nice()}
        run.note_family()
        victims[0].kill()
        run.until(lambda: "Replacing a worker" in run.output, "a replacement")
        run.plays_on()
        victims[1].suspend()
        run.until(lambda: "no answer" in run.output, "the silence to be noticed")
        run.plays_on()
        run.stop(signal.SIGKILL)
        killed = run.saved()
    with Run(tmp_path / "run", *settings) as run:
        run.until(lambda: "time left" in run.output, "progress")
        assert run.stop(signal.SIGTERM) == 128 + signal.SIGTERM
        assert "Resuming" in run.output
        assert f"{run.saved()['games']:,} games" in run.output
        assert run.saved()["seconds"] > killed["seconds"]


@pytest.mark.parametrize("number", ["SIGINT", "SIGHUP"])
def test_ctrl_c_and_a_closed_terminal_save_and_exit(tmp_path, number):
    number = getattr(signal, number)
    with Run(tmp_path / "run", "runtime=local") as run:
        run.until(lambda: "time left" in run.output, "progress")
        assert run.stop(number) == 128 + number
        assert "Stopped and saved" in run.output
        assert run.saved()["games"] >= checkpoints.read(checkpoints.find(run.folder)).progress["games"]
        assert f"{run.saved()['games']:,} games" in run.output


@pytest.mark.slow
def test_fifty_kills_lose_little_and_leave_nothing_behind(tmp_path):
    rng, folder, before = random.Random(0), tmp_path / "run", {"games": 0, "seconds": 0}
    for kill in range(50):
        starts = len(list(folder.glob("tensorboard/*")))
        with Run(folder, "run.minutes=60", "workers=1", eager=False) as run:
            run.until(lambda: "connect4 in" in run.output, "the start")
            if kill % 3:  # the others may come while Ray is starting
                run.until(lambda n=starts: len(list(folder.glob("tensorboard/*"))) > n, "training")
            if kill % 5 == 4:  # in the middle of a save
                while not list(folder.glob("*/.*.partial")):
                    assert is_alive(run.process), run.output
                    time.sleep(0.0005)
            else:
                time.sleep(rng.uniform(0, 50 if kill % 20 == 1 else 7))
            run.stop(signal.SIGKILL)
            assert run.saved()["games"] >= before["games"]
            assert run.saved()["seconds"] >= before["seconds"]
            # The last progress line is at most ten seconds older than the kill.
            for minutes, seconds in re.findall(r"time left 0:(\d+):(\d+)", run.output):
                assert run.saved()["seconds"] > 3600 - 60 * int(minutes) - int(seconds) - 20
            before = run.saved()
    assert before["games"] > 0
    assert not list(folder.rglob("*.damaged"))
    curve = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("progress/games")
    assert (np.diff([point.value for point in curve]) >= 0).all()


@pytest.mark.slow
def test_memory_and_disk_level_off_over_an_hour(tmp_path):
    memory, disk = [], []
    with Run(
        tmp_path / "run", "run.minutes=60", "workers=1", "replay.capacity=100000", "run.keep=10", eager=False
    ) as run:
        run.plays_on()
        while run.saved()["seconds"] < 3540:
            family = [run.process, *run.process.children(recursive=True)]
            memory.append(sum(each.memory_full_info().pss for each in family if is_alive(each)))
            usage = subprocess.run(["du", "-sb", run.folder], text=True, capture_output=True).stdout
            disk.append(int(usage.split()[0]))
            time.sleep(30)
        wait_for(lambda: run.process.poll() == 0, "the end")
    for name, sizes, slack in (("memory", memory, 1.05), ("disk", disk, 1.5)):
        quarters = [int(np.median(part) / 1e6) for part in np.array_split(sizes, 4)]
        print(f"{name} in MB, by quarter of the hour: {quarters}")
        assert quarters[3] < slack * quarters[2] + 1
