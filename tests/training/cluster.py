"""A Ray cluster of real nodes on loopback. It prints its address, then obeys one command a line."""

import os
import signal
import sys
import tempfile
from pathlib import Path

import psutil

from azero.runs.ray_runtime import OBJECT_STORE_BYTES, private_home

with tempfile.TemporaryDirectory(dir="/tmp") as folder, private_home(Path(folder)):
    os.environ["RAY_TMPDIR"] = folder
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": OBJECT_STORE_BYTES, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args=node)
    others = [cluster.add_node(**node), cluster.add_node(**node)]
    print("address", cluster.address, flush=True)
    frozen = []
    try:
        for command in map(str.strip, sys.stdin):
            if command == "join":
                others.append(cluster.add_node(**node))
            else:
                raylet = psutil.Process(others.pop(0).all_processes["raylet"][0].process.pid)
                for process in [*raylet.children(recursive=True), raylet]:
                    process.send_signal(signal.SIGKILL if command == "kill" else signal.SIGSTOP)
                    frozen += [process] * (command == "freeze")
            print("done", flush=True)
    finally:
        for process in frozen:
            if process.is_running():
                process.kill()
        for each in [*cluster.worker_nodes, cluster.head_node]:
            each.kill_all_processes(check_alive=False)
