"""Workers as Ray actors, on a private Ray or on a cluster. This is the only module that imports Ray.

Left to its defaults, Ray contacts outside addresses and listens, unauthenticated, where other hosts can
reach it. It reads some of the switches against that as it is imported, so the import comes late.
"""

import importlib.util
import logging
import os
import secrets
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

from azero.alphazero.settings import RuntimeSettings
from azero.runs.runtime import WorkerLost
from azero.runs.worker import Matches, Play, Spec, Worker
from games.errors import UserError

OBJECT_STORE_BYTES = 256 << 20
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",  # it reports even that statistics are off
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "ORT_DISABLE_TELEMETRY": "1",
}
# Despite its name, this keeps Ray on loopback on Linux too, and stops it finding its address by way of a
# public DNS server.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Ray lowers its workers' priority so far that any other busy program leaves them a thirtieth of a core.
FAIR_SHARE = {"RAY_worker_niceness": "0"}


@contextmanager
def private_home(folder: Path) -> Iterator[None]:
    """The environment for starting a Ray head that stays on this machine and wants a secret token.

    A new head asks three cloud metadata services where it is, unless its home holds a bootstrap file.
    """
    if "ray" in sys.modules and os.environ.get("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER") != "0":
        raise UserError(
            "Ray was imported before azero could keep it private; use runtime=local or runtime.address"
        )
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    # Ray reads the token once in a process, so a second run in this one must keep it.
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    os.environ.update(QUIET | LOOPBACK_ONLY | FAIR_SHARE | {"RAY_AUTH_MODE": "token"})
    pinned = {  # or workers would lose the user's packages and compiled code along with the home
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
    }
    changes = pinned | dict.fromkeys(("HOME", "USERPROFILE"), str(folder))
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


class RayRuntime:
    def __init__(
        self, settings: RuntimeSettings, workers: int | None, device: str, learners: int = 1
    ) -> None:
        """`workers` may be None only on a cluster, which then gets one for each core or share of a GPU."""
        if importlib.util.find_spec("ray") is None:
            raise UserError("Ray is not installed, and may not serve this platform; add runtime=local")
        self.remote = settings.address is not None
        self._workers, self._gpus = workers, settings.gpus
        self._reaper: subprocess.Popen[bytes] | None = None
        try:
            if settings.address is not None:
                self._join(settings.address)
            else:
                assert workers is not None
                self._gpus = (1000 // workers) / 1000 if device == "cuda" else 0.0
                self._start(workers, learners if device == "cuda" else 0)
        except BaseException:
            self.close()
            raise
        import ray

        self._ray, self._actor = ray, ray.remote(num_cpus=1, num_gpus=self._gpus)(Worker)

    def _start(self, workers: int, gpus: int) -> None:
        # The path must be short, because Ray's sockets go under it.
        folder = Path(tempfile.mkdtemp(prefix="azero-ray-", dir="/tmp" if os.name == "posix" else None))
        command = [sys.executable, "-m", "azero.runs.reaper", str(folder)]
        self._reaper = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        with private_home(folder):
            import ray

            ray.init(
                address="local",
                num_cpus=workers,
                num_gpus=gpus,
                include_dashboard=False,
                object_store_memory=OBJECT_STORE_BYTES,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _temp_dir=str(folder),
            )

    def _join(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        try:  # Ray itself would try for many minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except OSError as error:
            raise UserError(f"runtime.address: nothing answers at {address} ({error})") from error
        os.environ.setdefault("RAY_AUTH_MODE", "token")
        os.environ.update(QUIET | (LOOPBACK_ONLY if host == "localhost" or host.startswith("127.") else {}))
        import ray

        try:
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (ray.exceptions.RayError, ConnectionError, RuntimeError) as error:
            raise UserError(
                f"runtime.address: cannot join {address}: {str(error).splitlines()[0]}"
            ) from error

    def capacity(self) -> int:
        if not self.remote:
            return self._workers or 1
        nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        room = sum(
            int(
                min(node.get("CPU", 0), node.get("GPU", 0) * int(1 / self._gpus))
                if self._gpus
                else node.get("CPU", 0)
            )
            for node in nodes
        )
        return min(room, self._workers or room)

    def spawn(self, spec: Spec, seed: list[int]) -> Any:
        return self._actor.remote(spec, seed)

    def spread(self, kind: type, count: int, device: str, *arguments: Any) -> list[Any]:
        """Start actors on the nodes in turn, this one last. They use the cores of workers that rest."""
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        own, gpus = self._ray.get_runtime_context().get_node_id(), int(device == "cuda")
        usable = (
            each for each in self._ray.nodes() if each["Alive"] and each["Resources"].get("GPU", 0) >= gpus
        )
        nodes = cycle(sorted((each["NodeID"] for each in usable), key=own.__eq__) or [own])
        actor: Any = self._ray.remote(num_cpus=0, num_gpus=gpus)(kind)
        places = (NodeAffinitySchedulingStrategy(next(nodes), soft=True) for _ in range(count))
        return [actor.options(scheduling_strategy=place).remote(*arguments) for place in places]

    def own_address(self) -> str:
        """Where the other nodes reach this one."""
        address: str = self._ray.util.get_node_ip_address()
        return address

    def share(self, weights: bytes) -> Any:
        return self._ray.put(weights)

    def submit(self, worker: Any, task: Play | Matches, weights: Any) -> Any:
        return worker.work.remote(task, weights)

    def wait(self, futures: Sequence[Any], timeout: float) -> set[Any]:
        if timeout:
            self._ray.wait(list(futures), timeout=timeout)
        return set(self._ray.wait(list(futures), num_returns=len(futures), timeout=0)[0])

    def result(self, future: Any) -> Any:
        try:
            return self._ray.get(future)
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except self._ray.exceptions.RayError as error:
            raise WorkerLost(str(error).strip().splitlines()[-1]) from None

    def kill(self, worker: Any) -> None:
        self._ray.kill(worker)

    def close(self) -> None:
        if "ray" in sys.modules:
            sys.modules["ray"].shutdown()
        if self._reaper:
            self._reaper.communicate()
