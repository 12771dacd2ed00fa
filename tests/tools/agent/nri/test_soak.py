"""Seeded pods, containers, resizes and restarts. After every reply, no container is on another's own CPUs.

NRI_SOAK_SEEDS and NRI_SOAK_STEPS make it longer.
"""

import os
import random

import pytest

from cluster import make_pod
from cluster.runtime import NEW, OLD, Refused, amounts_of, is_guaranteed, is_init
from cluster.workload import container
from pinned_node import ALL_CPUS

STEPS = int(os.environ.get("NRI_SOAK_STEPS", 150))


def random_pod(rng, name):
    first = [container("fetch", rng.choice([1, 4, 12]), 1), container("proxy", 1, 1) | dict(restartPolicy="Always")]
    pod = make_pod(name, rng.choice(["300m", 1, 2, 4, 6, 10, 20]), rng.choice([1, 8, 40]), rng.choice([0, 0, 1, 2]),
                   initContainers=rng.sample(first, rng.choice([0, 0, 1, 2])),
                   restartPolicy=rng.choice(["Always", "OnFailure"]))
    if rng.random() < 0.25:
        pod["spec"]["containers"].append(dict(name="logs", image="app"))
        pod["metadata"]["annotations"] = {"berth/pin-containers": rng.choice(["main", "none"])}
    return pod


class Soak:
    def __init__(self, node, rng):
        self.node, self.runtime, self.rng, self.replies, self.pinned = node, node.runtime, rng, 0, 0
        self.runtime.after_reply = self.check

    def check(self):
        self.replies += 1
        self.runtime.faults += self.runtime.overlaps()

    def pick(self, items):
        items = list(items)
        return self.rng.choice(items) if items else None

    def lasting(self):
        return self.pick(each for each in self.runtime.running() if not is_init(each.sandbox.pod, each.spec))

    def add_pod(self, step):
        pod = random_pod(self.rng, f"pod-{step}")
        if self.node.admit(pod):
            main = self.runtime.start_containers(self.runtime.run_sandbox(pod))["main"]
            self.pinned += bool(main.cpus) and 0 not in main.cpu_set()

    def delete_pod(self, _):
        if sandbox := self.pick(self.runtime.sandboxes.values()):
            self.node.delete(sandbox, silently=self.rng.random() < 0.2)

    def restart_container(self, step):
        if not (old := self.lasting()):
            return
        had, late = old.cpu_set(), self.rng.random() < 0.5
        self.runtime.stop_container(old, silently=late)
        if self.rng.random() < 0.3:
            self.add_pod(step)
        new = self.runtime.start_container(old.sandbox, spec=old.spec)
        if late:
            self.runtime.event("StopContainer", old)
        self.runtime.remove_container(old)
        assert not had or 0 in had or not self.runtime.connection or new.cpu_set() == had

    def replace_sandbox(self, _):
        if not (old := self.pick(self.runtime.sandboxes.values())):
            return
        late = self.rng.random() < 0.5
        for each in self.runtime.containers_of(old):
            self.runtime.stop_container(each)
        if not late:
            self.runtime.event("StopPodSandbox", old)
        sandbox = self.runtime.run_sandbox(old.pod)
        self.runtime.end_sandbox(old)
        self.runtime.start_containers(sandbox)

    def resize(self, _):
        each = self.lasting()
        if each and is_guaranteed(each.sandbox.pod) and each.spec["name"] == "main":
            self.runtime.resize(each, cpu=self.rng.choice(["1", "2", "5", "8", "2500m"]))

    def restart(self, step):
        """Of the agent or the runtime, while pods come and go."""
        before, of_agent = self.runtime.synchronizations, self.rng.random() < 0.5
        places = {each: each.cpus for each in self.runtime.running()
                  if each.cpus and 0 not in each.cpu_set() and not is_init(each.sandbox.pod, each.spec)}
        (self.node.kill_agent if of_agent else self.runtime.stop)()
        for number in range(self.rng.randrange(3)):
            self.rng.choice([self.add_pod, self.delete_pod, self.restart_container])(f"{step}-{number}")
        (self.node.start_agent if of_agent else self.runtime.start)()
        self.runtime.await_plugin(after=before)
        assert all(each.cpus == cpus for each, cpus in places.items() if each.state == "RUNNING")

    def step(self, number):
        actions = {self.add_pod: 30, self.delete_pod: 20, self.restart_container: 20, self.replace_sandbox: 8,
                   self.resize: 15, self.restart: 5}
        try:
            self.rng.choices(list(actions), list(actions.values()))[0](number)
        except Refused:
            pass
        assert not self.runtime.faults, f"at step {number}"
        for each in self.runtime.running():
            assert 0 in each.cpu_set() or str(len(each.cpu_set())) == amounts_of(each.spec)[0]["cpu"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("NRI_SOAK_SEEDS", 2))))
def test_no_cpu_is_ever_exclusive_and_in_another_containers_set(make_node, seed):
    node = make_node(generation=[OLD, NEW][seed % 2], part_size=7,
                     policy=dict(allowPinAnnotation=True, unalignedPods="wait" if seed % 4 in (1, 2) else "nearest"))
    soak = Soak(node, random.Random(seed))
    for number in range(STEPS):
        soak.step(number)
    for sandbox in list(node.runtime.sandboxes.values()):
        node.delete(sandbox)
    assert node.run(make_pod("last", cpus="100m")).cpu_set() == ALL_CPUS
    assert soak.pinned > STEPS // 25 and "error" not in node.log()
    print(f"{soak.replies} replies were checked")
