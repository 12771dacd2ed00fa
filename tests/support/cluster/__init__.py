"""A cluster for tests: a real etcd, API server and scheduler, and stand-in nodes. No kubelet or runtime runs.

    with ControlPlane() as plane, Kubelets(plane, [StandIn(plane.folder / "n0")]) as kubelets:
        plane.define_reports()
        plane.start_agent(kubelets.nodes["n0"])
        plane.start_scheduler()
        plane.must("POST", PODS, make_pod("train", cpus=4, gpus=2))

KUBE_BIN names the folder with the servers and kubectl; `scripts/install-kubernetes` makes one. BERTH_BUILD names
the build folder. Nothing here needs pytest.
"""

from .control_plane import PODS, REPORTS, ControlPlane, free_port, wait
from .hardware import Hardware
from .kubelets import Kubelets
from .stand_in import GPU, NIC, StandIn
from .workload import make_pod, random_pod

__all__ = ["GPU", "NIC", "PODS", "REPORTS", "ControlPlane", "Hardware", "Kubelets", "StandIn", "free_port",
           "make_pod", "random_pod", "wait"]
