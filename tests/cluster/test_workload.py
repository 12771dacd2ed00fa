"""Agents beside several nodes, under the stock scheduler."""

import random

import pytest

from berth_cli import needs_shared
from cluster import PODS, Hardware, Kubelets, StandIn, random_pod, wait
from shared_cluster import run_shared_cluster


def test_under_a_real_scheduler_every_rejection_is_explained_and_no_replay_disagrees(plane):
    nodes = [StandIn(plane.folder / f"busy-{number}", Hardware(numa_nodes=2 + number % 2 * 2),
                     topologyManagerPolicy=["restricted", "single-numa-node"][number // 2]) for number in range(4)]
    rng = random.Random(7)
    plane.define_reports()
    with Kubelets(plane, nodes) as kubelets:
        for node in nodes:
            plane.start_agent(node)
        wait("the agents", lambda: all("published" in plane.log(f"agent-{node.name}") for node in nodes))
        plane.start_scheduler()
        for wave in range(3):
            for pod in kubelets.having("Running")[::2]:
                plane.must("DELETE", f"{PODS}/{pod['metadata']['name']}")
            for number in range(12):
                plane.must("POST", PODS, random_pod(rng, f"w{wave}-{number}"))
            wait("a rejection", lambda: kubelets.rejected)
            kubelets.settle(1)

        def explained():
            events = plane.must("GET", "/api/v1/namespaces/default/events?fieldSelector=reason=AdmissionExplained")
            return {event["involvedObject"]["name"]: event["message"] for event in events["items"]}
        wait("the Events", lambda: {name for name, _, _ in kubelets.rejected} <= explained().keys())
    assert [node.name for node in nodes if "disagrees" in plane.log(f"agent-{node.name}")] == []


@needs_shared
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_fleet_agrees_with_every_node_of_the_shared_cluster(kube_bin, seed):
    run_shared_cluster("--watch-only", "--seed", seed)
