"""How fast a real kube-scheduler binds pods to 500 nodes, alone and with berth. `bench/run binding` runs this.

No stand-in kubelet or agent runs meanwhile, since 500 of them would take all of a small machine. So berth replays
each bound pod, and waits for no report.
"""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from cluster import PODS, REPORTS, ControlPlane, StandIn, random_pod, wait
from cluster.scheduling import Extender

NODES, FIRST, LAST = 500, 100, 600


def add_nodes(plane):
    """Copies of one node and its real report."""
    node = StandIn(plane.folder / "n0", topologyManagerPolicy="restricted")
    plane.define_reports()
    plane.must("POST", "/api/v1/nodes", node.node_object())
    agent = plane.start_agent(node)
    [report] = wait("the report", lambda: plane.must("GET", REPORTS)["items"])
    agent.kill()
    node.stop()

    def add(number):
        metadata = dict(metadata=dict(name=f"n{number}"))
        plane.must("POST", "/api/v1/nodes", node.node_object() | metadata)
        plane.must("POST", REPORTS, report | metadata)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(1, NODES)))


def measure(with_berth):
    with ControlPlane() as plane:
        add_nodes(plane)
        rng = random.Random(1)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda pod: plane.must("POST", PODS, pod),
                             [random_pod(rng, f"p{number}") for number in range(2 * LAST)]))
        extenders = [Extender(plane, "--report-wait=0").start().wait_ready().configuration()] if with_berth else []
        bound = plane.open("GET", f"{PODS}?watch=true&resourceVersion=0&fieldSelector=spec.nodeName!%3D")
        plane.start_scheduler(extenders)
        times = [time.monotonic() for _ in range(LAST) if bound.readline()]
        return (LAST - FIRST) / (times[-1] - times[FIRST - 1])


if __name__ == "__main__":
    alone, with_berth = measure(False), measure(True)
    print(f"bindings a second: {alone:.0f} alone, {with_berth:.0f} with berth: {with_berth / alone:.2f} (target: 0.8)")
