"""How fast a real kube-scheduler binds pods to 500 nodes, alone and with berth. `bench/run binding` runs this.

No stand-in kubelet or agent runs meanwhile, since 500 of them would take all of a small machine. So berth replays
each bound pod, and waits for no report. The clusters that are compared take turns, and are paused in between, so
that a change in the machine's speed falls on all alike.
"""

import contextlib
import importlib
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# Imported by name, since they have no types.
cluster, scheduling = (importlib.import_module(f"cluster{part}") for part in ("", ".scheduling"))
PODS, REPORTS = cluster.PODS, cluster.REPORTS
NODES, POD_COUNT, TURN, TURNS = 500, 1200, 100, 10


def create_all(plane: Any, path: str, templates: list[Any]) -> None:
    objects = [body | dict(metadata=dict(name=f"n{number}")) for number, body in enumerate(templates)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(plane.must, ["POST"] * len(objects), [path] * len(objects), objects))


def fill(plane: Any, replicas: int, has_reports: bool) -> None:
    """Copies of one node and of its real report, and waiting pods that it would admit if empty."""
    node = cluster.StandIn(plane.folder / "node", topologyManagerPolicy="restricted")
    plane.define_reports()
    plane.must("POST", "/api/v1/nodes", node.node_object())
    agent = plane.start_agent(node)
    [report] = cluster.wait("the report", lambda: plane.must("GET", REPORTS)["items"])
    agent.kill()
    agent.wait()
    plane.must("DELETE", f"/api/v1/nodes/{node.name}")
    plane.must("DELETE", REPORTS)
    create_all(plane, "/api/v1/nodes", [node.node_object()] * NODES)
    if has_reports:
        create_all(plane, REPORTS, [report] * NODES)
    rng, pods = random.Random(1), list[Any]()
    while len(pods) < POD_COUNT:
        pod = cluster.random_pod(rng, "any")
        if node.would_admit(pod):
            pods += [pod] * replicas
    node.stop()
    create_all(plane, PODS, pods)


class Side:
    """One cluster of a comparison. It is paused outside its turns."""

    def __init__(self, stack: contextlib.ExitStack, berth: bool = True, replicas: int = 1, has_reports: bool = True,
                 **scheduler_options: int) -> None:
        plane = stack.enter_context(cluster.ControlPlane())
        fill(plane, replicas, has_reports)
        extender = scheduling.Extender(plane, "--report-wait=0")
        extenders = [extender.start().wait_ready().configuration()] if berth else []
        self.bound = plane.open("GET", f"{PODS}?watch=true&resourceVersion=0&fieldSelector=spec.nodeName!%3D")
        plane.start_scheduler(extenders, **scheduler_options)
        self.processes = plane.processes
        self.run(TURN)

    def run(self, bindings: int) -> float:
        """Returns the seconds that so many more took."""
        start = time.monotonic()
        for process in self.processes:
            process.send_signal(signal.SIGCONT)
        if not all(self.bound.readline() for _ in range(bindings)):
            raise EOFError("the watch has ended")
        for process in self.processes:
            process.send_signal(signal.SIGSTOP)
        return time.monotonic() - start


def compare(title: str, rates: dict[str, float]) -> None:
    print(f"{title}: bindings a second (target: 0.8 of the first)")
    for label, rate in rates.items():
        print(f"  {label:48}{rate:5.0f}  {rate / rates['alone']:.2f}", flush=True)


def limited_rate(berth: bool) -> float:
    """In one turn, since a pause would refill the scheduler's allowance."""
    with contextlib.ExitStack() as stack:
        side = Side(stack, berth, qps=50, burst=100)
        side.run(TURN)
        seconds = side.run(5 * TURN)
    return 5 * TURN / seconds


def unlimited_rates(options: dict[str, dict[str, Any]]) -> dict[str, float]:
    with contextlib.ExitStack() as stack:
        sides = {label: Side(stack, **chosen) for label, chosen in options.items()}
        turns = [{label: side.run(TURN) for label, side in sides.items()} for _ in range(TURNS)]
    return {label: TURN * TURNS / sum(turn[label] for turn in turns) for label in options}


if __name__ == "__main__":
    compare("With kube-scheduler's default limit on its requests",
            {"alone": limited_rate(False), "with berth": limited_rate(True)})
    for replicas in (20, 1):
        compare(f"Without that limit, in workloads of {replicas}", unlimited_rates({
            "alone": dict(berth=False, replicas=replicas), "with berth": dict(replicas=replicas),
            "with berth, but no report to work on": dict(replicas=replicas, has_reports=False)}))
