"""The shared folder's cluster, whose stand-in nodes decide without berth."""

import os
import subprocess

from berth_cli import SHARED, SOURCE
from cluster.control_plane import BUILD


def run_shared_cluster(*options):
    command = [SHARED / "cluster/run", BUILD, *map(str, options)]
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    # The real kubectl, ahead of the one that refuses. The script gives it a KUBECONFIG.
    environment["PATH"] = f"{os.path.abspath(os.environ['KUBE_BIN'])}:{os.environ['PATH']}"
    # That script watches without a version. Without progress from etcd, that fails unless a pod comes within 3 s.
    environment["ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL"] = "500ms"
    done = subprocess.run(command, cwd=SOURCE, capture_output=True, text=True, timeout=500, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
