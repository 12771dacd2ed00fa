"""berth-scheduler beside a real kube-scheduler, and a workload in waves for both."""

import contextlib
import dataclasses
import json
import random
import re
import urllib.request

from .control_plane import BUILD, PODS, REPORTS, free_port, wait
from .hardware import Hardware
from .kubelets import Kubelets
from .stand_in import GPU, StandIn
from .workload import random_pod

VERBS = ("filter", "prioritize", "preempt", "bind")


class Extender:
    def __init__(self, plane, *options, kubeconfig=None):
        self.plane, self.port, self.metrics_port = plane, free_port(), free_port()
        self.options = [*options, "--kubeconfig", kubeconfig or plane.kubeconfig]

    def start(self):
        self.process = self.plane.start("berth-scheduler", BUILD / "berth-scheduler", *self.options,
                                        f"--listen=127.0.0.1:{self.port}", f"--metrics=127.0.0.1:{self.metrics_port}")
        return self

    def wait_ready(self):
        wait("berth-scheduler", lambda: self.fetch(self.port, "/readyz"))
        return self

    def stop(self):
        """A sanitizer's finding shows here, as another status."""
        self.process.terminate()
        assert self.process.wait(60) == 0, self.plane.log("berth-scheduler")

    @staticmethod
    def fetch(port, path, body=None):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{port}{path}", body, timeout=120) as answer:
            return answer.read().decode()

    def call(self, verb, **arguments):
        return json.loads(self.fetch(self.port, f"/{verb}", json.dumps(arguments).encode()))

    def metric(self, series):
        return float(re.search(rf"^{re.escape(series)} (\S+)$", self.fetch(self.metrics_port, "/metrics"), re.M)[1])

    def configuration(self):
        return dict(urlPrefix=f"http://127.0.0.1:{self.port}", nodeCacheCapable=True, weight=10, httpTimeout="30s",
                    **{f"{verb}Verb": verb for verb in VERBS})


@dataclasses.dataclass
class Scene:
    plane: object
    kubelets: Kubelets
    agents: dict

    def restart_agent(self, name):
        self.agents[name].kill()
        self.agents[name] = self.plane.start_agent(self.kubelets.nodes[name])

    def gpu_use(self):
        nodes = self.kubelets.nodes.values()
        held = sum(len(got["devices"].get(GPU, [])) for node in nodes for _, decision in list(node.running.values())
                   for got in decision["containers"])
        return held / sum(len(node.devices[GPU]) for node in nodes)

    def aligned_share(self):
        decisions = [decision for node in self.kubelets.nodes.values() for _, decision in list(node.running.values())]
        return sum(decision["aligned"] for decision in decisions) / max(1, len(decisions))

    def play_wave(self, seed, wave, meanwhile=lambda: None):
        """Waiting pods and half of the running ones leave, while three pods for each node arrive."""
        rng, running = random.Random(f"{seed}/{wave}"), self.kubelets.having("Running")
        leaving = self.kubelets.having("Pending") + self.kubelets.having("Failed") + running[::2]
        arriving = [random_pod(rng, f"p{wave}-{number}") for number in range(3 * len(self.agents))]
        for number, pod in enumerate(rng.sample(leaving + arriving, len(leaving + arriving))):
            request = ("DELETE", f"{PODS}/{pod['metadata']['name']}") if "status" in pod else ("POST", PODS, pod)
            wait("the API server", lambda: self.plane.call(*request)[0] in (200, 201, 404, 409))
            if number == len(arriving) // 2:
                meanwhile()


@contextlib.contextmanager
def gpu_nodes(plane, count, policies=("single-numa-node", "restricted")):
    """Nodes of 2 or 4 NUMA nodes and 8 GPUs, under each policy and scope in turn, with their agents."""
    nodes = [StandIn(plane.folder / f"node-{number}", Hardware(numa_nodes=4 if number % 3 == 2 else 2),
                     topologyManagerPolicy=policies[number % len(policies)],
                     topologyManagerScope=["container", "pod"][number // len(policies) % 2]) for number in range(count)]
    if plane.call("GET", REPORTS)[0] != 200:
        plane.define_reports()
    with Kubelets(plane, nodes) as kubelets:
        agents = {node.name: plane.start_agent(node) for node in nodes}
        wait("the reports", lambda: len(plane.must("GET", REPORTS)["items"]) == count, 120 + count)
        yield Scene(plane, kubelets, agents)
