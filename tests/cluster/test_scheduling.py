"""berth-scheduler under a real kube-scheduler."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from berth_cli import SOURCE, needs_shared
from cluster import PODS, REPORTS, ControlPlane, Kubelets, StandIn, make_pod, wait
from cluster.scheduling import Extender, gpu_nodes
from shared_cluster import run_shared_cluster

NAMESPACE = "berth-system"
SOAK_SECONDS = int(os.environ.get("BERTH_SOAK_SECONDS", 0))


def start_as_shipped(plane):
    """The Deployment's two containers, with its configuration, under its service account."""
    for folder in ("deploy", "deploy/scheduler"):
        assert "Warning" not in plane.kubectl("apply", "-k", SOURCE / folder)
    plane.call("POST", f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts", dict(metadata=dict(name="default")))
    wait("the definition", lambda: plane.call("GET", REPORTS)[0] == 200)
    spec = plane.must("GET", f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/berth-scheduler")["spec"]
    pod = spec["template"]["spec"]
    kubeconfig = plane.kubeconfig_for("scheduler", token=plane.token_for(NAMESPACE, pod["serviceAccountName"]))
    files = plane.must("GET", f"/api/v1/namespaces/{NAMESPACE}/configmaps/{pod['volumes'][0]['configMap']['name']}")
    [stock, berth] = (container["command"] for container in pod["containers"])
    extender = Extender(plane, kubeconfig=kubeconfig).start().wait_ready()
    listen = berth[1].removeprefix("--listen=")
    text = files["data"][Path(stock[1]).name]
    assert f"http://{listen}" in text
    config = yaml.safe_load(text.replace(listen, f"127.0.0.1:{extender.port}"))
    config["clientConnection"] = dict(kubeconfig=str(kubeconfig))
    (plane.folder / "shipped.json").write_text(json.dumps(config))
    plane.start_server("kube-scheduler", "--config=shipped.json", "--secure-port=0")
    return extender


def test_as_shipped_it_explains_a_refusal_and_preempts_so_that_the_kubelet_admits(kube_bin):
    with ControlPlane() as plane, Kubelets(plane, [StandIn(plane.folder / "n")]) as kubelets:
        extender = start_as_shipped(plane)
        plane.start_agent(kubelets.nodes["n"])
        wait("the report", lambda: extender.metric("berth_scheduler_reports"))
        for name, value in dict(low=1, middle=2, high=3).items():
            plane.must("POST", "/apis/scheduling.k8s.io/v1/priorityclasses",
                       dict(metadata=dict(name=name), value=value))

        def create(name, gpus, priority):
            plane.must("POST", PODS, make_pod(name, gpus=gpus, schedulerName="berth", priorityClassName=priority))

        def run(*pod):
            create(*pod)
            wait(pod[0], lambda: (pod[0], "n") in kubelets.admitted)

        # NUMA node 0 gets a and c, and NUMA node 1 gets b and d.
        run("a", 3, "middle")
        run("b", 3, "high")
        create("pair", 2, "low")
        wait("the event", lambda: "1 berth: TopologyAffinityError (free example.com/gpu is spread over too many NUMA "
             "nodes)" in plane.kubectl("get", "events"))
        plane.must("DELETE", f"{PODS}/pair")
        run("c", 1, "low")
        run("d", 1, "low")
        # By the totals, c and d would have to go; but only a makes room on one NUMA node.
        run("urgent", 2, "high")
        kubelets.settle(1)
        assert [pod["metadata"]["name"] for pod in kubelets.having("Running")] == ["b", "c", "d", "urgent"]
        assert kubelets.rejected == []
        assert "forbidden" not in plane.log("kube-scheduler") + plane.log("berth-scheduler")
        extender.stop()


def resident_kib(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4


def test_no_pod_is_rejected_or_left_waiting_when_any_party_is_killed(kube_bin):
    """With BERTH_SOAK_SECONDS it goes on for so long, and prints berth-scheduler's memory."""
    with ControlPlane() as plane, gpu_nodes(plane, 4) as scene:
        extender = Extender(plane).start().wait_ready()
        plane.start_scheduler([extender.configuration()])

        def kill_extender():
            extender.process.kill()
            extender.process.wait()
            extender.start()

        def kill_agents():
            for name in scene.agents:
                scene.restart_agent(name)

        def kill_api_server():
            plane.kill_api_server()
            plane.start_api_server()

        kills, end, wave = [lambda: None, kill_extender, kill_agents, kill_api_server], time.time() + SOAK_SECONDS, 0
        while wave < len(kills) or time.time() < end:
            admitted = len(scene.kubelets.admitted)
            scene.play_wave(1, wave, kills[wave] if wave < len(kills) else random.Random(wave).choice(kills))
            wait("an admission", lambda: len(scene.kubelets.admitted) > admitted)
            wait("waiting pods to get free room", lambda: scene.kubelets.settle(1) or not scene.kubelets.starved())
            assert scene.kubelets.rejected == []
            print(f"wave {wave}: {len(scene.kubelets.admitted)} admitted, {resident_kib(extender.process)} KiB; "
                  f"an agent has {resident_kib(scene.agents['node-0'])} KiB")
            wave += 1
        extender.stop()


def test_the_demo_shows_rejections_without_berth_and_none_with_it(kube_bin):
    done = subprocess.run([sys.executable, SOURCE / "tests/cluster/demo.py", "--nodes=6", "--waves=1"], text=True,
                          capture_output=True, timeout=500)
    assert done.returncode == 0, done.stderr
    [row] = [line for line in done.stdout.splitlines() if line.startswith("pods rejected")]
    alone, with_berth = map(int, row.split()[-2:])
    assert alone > 0 and with_berth == 0


@needs_shared
@pytest.mark.parametrize("seed", [1, 2])
def test_no_pod_of_the_shared_cluster_is_rejected_or_left_waiting(kube_bin, seed):
    run_shared_cluster("--seed", seed)
