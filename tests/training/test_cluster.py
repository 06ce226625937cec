import json
import secrets
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from training.processes import Run, ray_workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals")

GAME = Path(__file__).parents[2] / "examples" / "dots_and_boxes.py"


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Three nodes that want a token. Yields their address, their process, and a way to give commands."""
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "nodes").mkdir()
    command = [sys.executable, Path(__file__).with_name("cluster.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with psutil.Popen(command, cwd=tmp_path / "nodes", **pipes) as process:

        def reply(word):
            return next(line for line in process.stdout if line.startswith(word)).split()[-1]

        def tell(line):
            print(line, file=process.stdin, flush=True)
            reply("done")

        yield reply("address"), process, tell


@pytest.mark.slow
def test_nodes_join_die_and_freeze_while_the_run_goes_on(cluster, tmp_path, monkeypatch):
    address, nodes, tell = cluster
    (tmp_path / "mine.py").write_text(GAME.read_text())  # by a relative path, which no node could open
    settings = [f"runtime.address={address}", "game=file", "game.path=mine.py", "runtime.patience=10"]
    with Run(tmp_path / "run", *settings, "train.reuse=0.1", "eval.games=0") as run:
        run.plays_on()
        run.until(lambda: len(ray_workers(nodes)) == 3, "a worker on each node")
        tell("join")
        run.until(lambda: len(ray_workers(nodes)) == 4, "a worker on the new node")
        newest = max(ray_workers(nodes), key=psutil.Process.create_time)
        run.until(lambda: ".work" in newest.cmdline()[0], "the new worker to be used")
        for number, harm in enumerate(("kill", "freeze"), 1):
            tell(harm)
            run.until(
                lambda n=number: run.output.count("Replacing a worker") >= n, f"the {harm} to be noticed"
            )
            run.plays_on()
        assert run.stop(signal.SIGTERM) == 128 + signal.SIGTERM
    assert not list((tmp_path / "nodes").iterdir())

    monkeypatch.setenv("RAY_AUTH_TOKEN", "wrong")
    with Run(tmp_path / "stranger", *settings) as run:
        assert run.process.wait(120) == 2
        assert "runtime.address: cannot join" in run.output


def test_two_learners_on_two_nodes_train_as_one_does(cluster):
    address = cluster[0]
    command = [sys.executable, Path(__file__).with_name("two_learners.py"), address]
    facts = json.loads(subprocess.check_output(command, text=True, timeout=300).splitlines()[-1])
    assert facts["nodes"] == 2 and facts["apart"] < 1e-4 < 1e-2 < facts["moved"] and facts["errors"] < 1e-4
    assert {ip.removeprefix("::ffff:") for ip in facts["listening"]} == {"127.0.0.1"}


@pytest.mark.slow
def test_a_killed_learner_is_replaced_and_the_run_resumes_with_one(cluster, tmp_path):
    address, nodes, _ = cluster
    settings = [f"runtime.address={address}", "workers=1", "eval.games=0", "replay.priority=1"]
    with Run(tmp_path / "run", *settings, "train.learners=2") as run:
        run.until(lambda: "2 learners share" in run.output, "the second learner")
        max(ray_workers(nodes, "Copy"), key=psutil.Process.create_time).kill()
        run.until(lambda: "Replacing a learner" in run.output, "the loss to be noticed")
        run.until(lambda: run.output.count("2 learners share") == 2, "its replacement")
        assert run.stop(signal.SIGTERM) == 128 + signal.SIGTERM
    games = run.saved()["games"] + 20
    with Run(tmp_path / "run", "runtime=local", "workers=1", f"run.games={games}") as run:
        assert run.process.wait(120) == 0 and run.saved()["games"] == games
