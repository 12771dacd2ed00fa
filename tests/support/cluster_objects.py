"""A cluster's objects, made up: BerthNodes of the small node of berth_cli, Nodes, and pods that are bound to them."""

import json

from berth_cli import GPU, POLICY, pod

ALL = "0-3,8-11", "4-7,12-15"


def report(name, *held, policy=(), gpus=4):
    """`held` has entries from `holding`."""
    machine = dict(cores=[f"{core},{core + 8}" for core in range(8)], sockets=dict(enumerate(ALL)),
                   numaNodes=[dict(id=i, cpus=cpus, memory="16Gi") for i, cpus in enumerate(ALL)])
    devices = [dict(numaNodes=str(i * 2 // gpus), ids=[f"gpu{i}"]) for i in range(gpus)]
    spec = dict(format=1, machine=machine, policy=POLICY | dict(policy), devices={GPU: devices} if gpus else {})
    return dict(apiVersion="berth.internal/v1", kind="BerthNode", metadata=dict(name=name), spec=spec,
                status=dict(pods=list(held)))


def holding(name, cpus, numa_node, *gpus):
    container = dict(name="main", cpus=cpus, memory={str(numa_node): dict(memory="1Gi")})
    return dict(uid=f"uid-{name}", name=f"default/{name}",
                containers=[container | (dict(devices={GPU: [f"gpu{i}" for i in gpus]}) if gpus else {})])


def node_object(name, labels=(), allocatable=(), **spec):
    amounts = dict(cpu="14", memory="32668Mi", pods="110") | dict(allocatable)
    return dict(apiVersion="v1", kind="Node", metadata=dict(name=name, labels=dict(labels)), spec=spec,
                status=dict(allocatable=amounts, capacity=amounts, nodeInfo=dict(kubeletVersion="v1.34.3")))


def bound(name, node, phase="Running", reason=None, **amounts):
    made = pod(name, **amounts)
    made["metadata"] |= dict(uid=f"uid-{name}", namespace="default")
    made["spec"] |= dict(nodeName=node) if node else {}
    return made | dict(status=dict(phase=phase) | (dict(reason=reason) if reason else {}))


def small_cluster():
    """`split` has one GPU free on each NUMA node, `empty` has all, and `loose` runs a pod that is not aligned."""
    return [report("split", holding("left", "1,9", 0, 0), holding("right", "4,12", 1, 2)), report("empty"),
            report("loose", holding("wide", "1-3,9-11", 0, 2), policy=dict(topologyManagerPolicy="best-effort")),
            node_object("split", dict(pool="a")), node_object("empty", dict(pool="b")),
            node_object("loose", dict(pool="b")),
            bound("left", "split", gpus=1), bound("right", "split", gpus=1), bound("wide", "loose", cpu=6, gpus=1),
            bound("late", "split", "Failed", "TopologyAffinityError", gpus=2),
            bound("waits", None, "Pending", cpu=12, gpus=4)]


def save(folder, *objects):
    """The arguments for a cluster of these objects."""
    folder.mkdir(exist_ok=True)
    (folder / "objects.json").write_text(json.dumps(dict(kind="List", items=objects)))
    return ["--cluster", folder]


def by_name(items):
    return {item["name"]: item for item in items}
