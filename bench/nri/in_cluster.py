"""Pinning through NRI beside the kubelet's own policies, with a real API server and scheduler, berth-scheduler, real
agents and stand-in nodes. Each wave ends half the running pods, and offers more than the nodes have room for.

    KUBE_BIN=... in_cluster.py [--seeds 2] [--nodes 4] [--waves 5]
"""

import argparse
import collections
import importlib
import math
import random
import urllib.request
from typing import Any

# Imported by name, since they have no types.
cluster, control_plane, hardware, pinning, stand_in = (
    importlib.import_module(f"cluster{part}") for part in ("", ".control_plane", ".hardware", ".pinning", ".stand_in"))

MODES = ("restricted", "best-effort", "NRI, nearest", "NRI, wait")
Counts = collections.Counter[str]


def make_node(plane: Any, mode: str, number: int) -> Any:
    """Half have two NUMA nodes, and half four."""
    root, machine = plane.folder / f"n{number}", cluster.Hardware(numa_nodes=4 if number % 2 else 2)
    if mode.startswith("NRI"):
        return pinning.Pinned(root, mode.split()[1], hardware=machine)
    return cluster.StandIn(root, machine, topologyManagerPolicy=mode)


def start_berth(plane: Any, nodes: list[Any]) -> None:
    plane.define_reports()
    for node in nodes:
        plane.start_agent(node, *getattr(node, "agent_options", []))
    cluster.wait("the reports", lambda: sum(not report["status"]["unknowns"]
                                            for report in plane.must("GET", cluster.REPORTS)["items"]) == len(nodes))
    address = f"127.0.0.1:{cluster.free_port()}"
    plane.start("berth-scheduler", control_plane.BUILD / "berth-scheduler", "--listen", address,
                "--kubeconfig", plane.kubeconfig)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    cluster.wait("berth-scheduler", lambda: opener.open(f"http://{address}/readyz"))
    verbs = {f"{verb}Verb": verb for verb in ("filter", "prioritize", "preempt", "bind")}
    plane.start_scheduler([dict(urlPrefix=f"http://{address}", nodeCacheCapable=True, weight=1, httpTimeout="30s",
                                **verbs)])


def is_aligned(node: Any, pod: dict[str, Any], got: dict[str, Any], cpus: str, mems: list[int]) -> bool:
    """Whether a container lies on no more NUMA nodes than its widest request needs. berth has no say in this."""
    count = node.hardware.numa_nodes
    own = set(hardware.parse_ids(cpus))
    used = {numa for numa in range(count) if own & set(node.hardware.cpus(count, numa))}
    used |= set(mems or range(count))
    shares = [len(own) / len(node.hardware.cpus()), stand_in.memory_of(pod, got["name"]) / (node.hardware.gib << 30)]
    for resource, names in got["devices"].items():
        used |= {node.devices[resource][name] for name in names}
        shares.append(len(names) / len(node.devices[resource]))
    return 0 not in own and len(used) <= math.ceil(max(shares) * count)


def count_pod(node: Any, uid: str) -> Counts:
    pod, decision = node.running[uid]
    lasting = [got for got in decision["containers"] if got["role"] != "init"]
    if not isinstance(node, pinning.Pinned):
        places = [(got["cpus"], got["memoryNodes"]) for got in lasting]
    elif uid in node.started:
        started = [node.started[uid][got["name"]] for got in lasting]
        places = [(each.cpus, hardware.parse_ids(each.mems)) for each in started]
    else:
        return Counts(waiting=1)
    aligned = all(is_aligned(node, pod, got, *place) for got, place in zip(lasting, places))
    gpus = sum(len(got["devices"].get(cluster.GPU, [])) for got in lasting)
    return Counts(running=1, aligned=aligned, gpus=gpus, aligned_gpus=aligned * gpus)


def play(mode: str, seed: int, node_count: int, waves: int) -> Counts:
    """The sum of what is on the nodes at the end of each wave."""
    counts, rng = Counts(), random.Random(seed)
    with cluster.ControlPlane() as plane:
        nodes = [make_node(plane, mode, number) for number in range(node_count)]
        with cluster.Kubelets(plane, nodes) as kubelets:
            start_berth(plane, nodes)
            for wave in range(waves):
                running = kubelets.having("Running")
                for pod in kubelets.having("Pending") + rng.sample(running, len(running) // 2):
                    plane.call("DELETE", f"{cluster.PODS}/{pod['metadata']['name']}")
                kubelets.settle(1.5)
                for number in range(node_count * 4):
                    pod = cluster.random_pod(random.Random(f"{seed}/{wave}/{number}"), f"p{wave}-{number}")
                    plane.must("POST", cluster.PODS, pod)
                cluster.wait("the scheduler", lambda: kubelets.admitted)
                kubelets.settle(4)
                for node in nodes:
                    counts["all_gpus"] += len(node.devices[cluster.GPU])
                    for uid in list(node.running):
                        counts += count_pod(node, uid)
            counts["rejected"] = len(kubelets.rejected)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("seeds", 2), ("nodes", 4), ("waves", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    print(f"{'':14}{'seed':>5}{'rejected':>10}{'waiting':>9}{'running':>9}{'aligned':>9}{'GPU use':>9}{'aligned':>9}")
    for mode in MODES:
        rows = {str(seed): play(mode, seed, options.nodes, options.waves) for seed in range(options.seeds)}
        for label, row in (rows | dict(all=sum(rows.values(), Counts()))).items():
            print(f"{mode:14}{label:>5}{row['rejected']:10}{row['waiting']:9}{row['running']:9}{row['aligned']:9}"
                  f"{row['gpus'] / row['all_gpus']:9.0%}{row['aligned_gpus'] / row['all_gpus']:9.0%}", flush=True)


if __name__ == "__main__":
    main()
