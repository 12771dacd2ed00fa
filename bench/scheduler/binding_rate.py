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
from pathlib import Path
from typing import Any

# Imported by name, since they have no types.
cluster, scheduling = (importlib.import_module(f"cluster{part}") for part in ("", ".scheduling"))
cpu_seconds = importlib.import_module("processes").cpu_seconds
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

    def __init__(self, stack: contextlib.ExitStack, berth: bool, replicas: int = 1, has_reports: bool = True,
                 **scheduler_options: int) -> None:
        plane = stack.enter_context(cluster.ControlPlane())
        fill(plane, replicas, has_reports)
        extender = scheduling.Extender(plane, "--report-wait=0")
        extenders = [extender.start().wait_ready().configuration()] if berth else []
        self.bound = plane.open("GET", f"{PODS}?watch=true&resourceVersion=0&fieldSelector=spec.nodeName!%3D")
        plane.start_scheduler(extenders, **scheduler_options)
        self.processes = [process for process in plane.processes if process.poll() is None]
        self.run(TURN)
        self.first_cpu_times = [cpu_seconds(process.pid) for process in self.processes]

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

    def costs(self, bindings: int) -> str:
        return ", ".join(f"{Path(process.args[0]).name} {(cpu_seconds(process.pid) - first) * 1000 / bindings:.1f}"
                         for process, first in zip(self.processes, self.first_cpu_times))


def limited_rate(berth: bool) -> float:
    """In one turn, since a pause would refill the scheduler's allowance."""
    with contextlib.ExitStack() as stack:
        side = Side(stack, berth, qps=50, burst=100)
        side.run(TURN)
        seconds = side.run(5 * TURN)
    return 5 * TURN / seconds


def compare_unlimited(replicas: int) -> None:
    print(f"With a limit of 500, and {replicas} of each pod; and milliseconds of CPU time for a pod")
    with contextlib.ExitStack() as stack:
        sides = {"alone": Side(stack, False, replicas), "with berth": Side(stack, True, replicas),
                 "with no reports": Side(stack, True, replicas, has_reports=False)}
        turns = [{label: side.run(TURN) for label, side in sides.items()} for _ in range(TURNS)]
        rates = {label: TURN * TURNS / sum(turn[label] for turn in turns) for label in sides}
        for label, rate in rates.items():
            print(f"  {label:16}{rate:5.0f}  {rate / rates['alone']:.2f}  {sides[label].costs(TURN * TURNS)}")


if __name__ == "__main__":
    alone, with_berth = limited_rate(False), limited_rate(True)
    print(f"Bindings a second (target: 0.8 of those alone)\nWith kube-scheduler's default limit of 50 requests\n"
          f"  {'alone':16}{alone:5.0f}  1.00\n  {'with berth':16}{with_berth:5.0f}  {with_berth / alone:.2f}")
    compare_unlimited(20)
    compare_unlimited(1)
