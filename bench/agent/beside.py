"""The memory and the writes of an idle agent beside a stand-in kubelet with 110 pods and 64 devices."""

import argparse
import importlib
import json
import sys
import time
from typing import Any

from agent_rig import resident_mebibytes

cluster: Any = importlib.import_module("cluster")

PODS = 110
MOST_MEBIBYTES = 24
MOST_REPORT_KIBIBYTES = 32


def fill(plane: Any, node: Any) -> None:
    for number in range(PODS):
        pod = cluster.make_pod(f"pod-{number}", cpus=1, gpus=int(number < 64), nodeName=node.name)
        pod["spec"]["containers"][0]["env"] = [dict(name=f"SETTING_{i}", value="x" * 60) for i in range(50)]
        assert not node.admit(plane.must("POST", cluster.PODS, pod))
        plane.set_status(f"{cluster.PODS}/pod-{number}", dict(phase="Running"))


def writes(plane: Any) -> int:
    """Of BerthNodes and Events, as the API server counts them."""
    return sum(int(line.split()[-1]) for line in plane.must("GET", "/metrics").decode().splitlines()
               if line.startswith("apiserver_request_total{") and ('"berthnodes"' in line or '"events"' in line)
               and any(f'verb="{verb}"' in line for verb in ("POST", "PUT", "PATCH", "APPLY")))


def measure(plane: Any, seconds: float) -> bool:
    node = cluster.StandIn(plane.folder / "node", cluster.Hardware(cores=64), gpus=64, nics=0)
    plane.must("POST", "/api/v1/nodes", node.node_object())
    plane.define_reports()
    agent = plane.start_agent(node, "--metrics", "127.0.0.1:0")
    fill(plane, node)
    path = f"{cluster.REPORTS}/{node.name}"
    cluster.wait("the report", lambda: len(plane.call("GET", path)[1].get("status", {}).get("pods", [])) == PODS)
    time.sleep(2)
    before = writes(plane)
    time.sleep(seconds)
    written, resident = writes(plane) - before, resident_mebibytes(agent.pid)
    size = len(json.dumps(plane.must("GET", path), separators=(",", ":"))) / 1024
    print(f"idle agent beside a kubelet with {PODS} pods: {resident:.1f} MiB resident "
          f"(target: under {MOST_MEBIBYTES}), {written} writes in {seconds:g} s (target: none), after {before}; "
          f"the stored BerthNode has {size:.1f} KiB (target: under {MOST_REPORT_KIBIBYTES})")
    node.stop()
    return resident < MOST_MEBIBYTES and before > 0 and not written and size < MOST_REPORT_KIBIBYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=70, help="how long to watch")
    with cluster.ControlPlane() as plane:
        return 0 if measure(plane, parser.parse_args().seconds) else 1


if __name__ == "__main__":
    sys.exit(main())
