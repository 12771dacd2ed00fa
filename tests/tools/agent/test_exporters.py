"""What monitoring reads: the PodResources API and the metrics."""

import os
import re
import socket
import urllib.error
from pathlib import Path

import pytest

from berth_cli import DRIVER, GPU, claim_objects, pod
from device_plugin import DevicePlugin
from dra_driver import DraDriver
from grpc_wire import call, grpc
from live_node import GPU_NODES

SAMPLE = re.compile(r'([a-z_]+)(\{(?:[a-z_]+="(?:[^"\\\n]|\\[\\"n])*",?)+\})? ([0-9.]+)')


def nodes(message):
    return [node.id for node in message.topology.nodes]


def devices(owner):
    return [(entry.resource_name, *entry.device_ids, nodes(entry)) for entry in owner.devices]


def memory(owner):
    return [(block.memory_type, block.size, nodes(block)) for block in owner.memory]


def samples(agent):
    lines = [SAMPLE.fullmatch(line) for line in agent.metrics_page().splitlines() if not line.startswith("# ")]
    found = {line[1] + (line[2] or ""): float(line[3]) for line in lines}
    assert len(found) == len(lines)
    return found


def test_list_has_sidecars_and_app_containers_with_an_entry_for_each_device_and_numa_node(agent, peers):
    peers(DevicePlugin(agent.start().root, GPU, dict(both=[0, 1], nowhere=[])))
    agent.wait_healthy(GPU, 2)
    wanted = pod("a", gpus=1)
    small = dict(limits=dict(cpu="100m", memory="1Mi"))
    wanted["spec"]["initContainers"] = [dict(name="init", resources=small),
                                        dict(name="sidecar", restartPolicy="Always", resources=small)]
    agent.admit(wanted)
    [listed] = agent.pod_resources("List").pods
    sidecar, main = listed.containers
    assert (listed.namespace, listed.name, sidecar.name, list(sidecar.cpu_ids)) == ("default", "a", "sidecar", [])
    assert (list(main.cpu_ids), memory(main)) == ([1, 9], [("memory", 1 << 30, [0])])
    assert devices(main) == [(GPU, "both", [0]), (GPU, "both", [1])]
    assert agent.pod_resources("Get", pod_namespace="default", pod_name="a").pod == listed
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        agent.pod_resources("Get", pod_namespace="other", pod_name="a")


def test_v1alpha1_lists_only_the_devices_of_app_containers(agent, peers):
    peers(DevicePlugin(agent.start().root, GPU, dict(near=[1])))
    agent.wait_healthy(GPU, 1)
    wanted = pod("a", gpus=1)
    wanted["spec"]["initContainers"] = [
        dict(name="sidecar", restartPolicy="Always", resources=dict(limits=dict(cpu="100m", memory="1Mi")))]
    agent.admit(wanted)
    [listed] = call(agent.root / "pod-resources/kubelet.sock", "v1alpha1.PodResourcesLister/List").pods
    [main] = listed.containers
    assert (listed.namespace, listed.name, main.name) == ("default", "a", "main")
    assert (devices(main), list(main.cpu_ids), memory(main)) == ([(GPU, "near", [])], [], [])


def test_allocatable_has_what_is_in_use_but_not_what_is_reserved_or_unhealthy(agent, peers):
    peers(DevicePlugin(agent.start().root, GPU, dict(ill=[0], near=[1], nowhere=[]), unhealthy=["ill"]))
    agent.wait_healthy(GPU, 2)
    assert agent.admit(pod("a", gpus=1))[0]["admitted"]
    allocatable = agent.pod_resources("GetAllocatableResources")
    assert devices(allocatable) == [(GPU, "near", [1]), (GPU, "nowhere", [])]
    assert list(allocatable.cpu_ids) == [cpu for cpu in range(16) if cpu not in (0, 8)]
    assert memory(allocatable) == [("memory", (16 << 30) - (100 << 20), [0]), ("memory", 16 << 30, [1])]


def test_a_containers_claims_are_listed_with_the_prepared_devices_of_its_requests(agent, peers):
    prepared = [dict(request_names=requests, pool_name="pool", device_name=name, cdi_device_ids=[f"cdi={name}"])
                for name, requests in dict(own=["gpu"], others=["other"], common=[]).items()]
    peers(DraDriver(agent.start().root, DRIVER, devices=lambda *_: prepared)).wait_registered()
    wanted = pod("a", claim="gpus")
    wanted["spec"]["containers"][0]["resources"]["claims"][0]["request"] = "gpu"
    wanted["spec"]["containers"].append(dict(name="bystander"))
    agent.admit(*claim_objects(4, 2), wanted)
    main, bystander = agent.pod_resources("List").pods[0].containers
    [used] = main.claims
    assert used.claim_name.startswith("a-accel") and used.claim_namespace == "default" and not bystander.claims
    assert [(each.driver_name, each.pool_name, each.device_name, each.cdi_devices[0].name)
            for each in used.resources] == [(DRIVER, "pool", name, f"cdi={name}") for name in ("own", "common")]


def test_metrics_count_decisions_calls_and_what_is_free(agent, peers):
    agent.start("--metrics", "127.0.0.1:0")
    plugin = peers(DevicePlugin(agent.root, GPU, GPU_NODES, unhealthy=["gpu3"]))
    peers(DraDriver(agent.root, DRIVER)).wait_registered()
    agent.wait_healthy(GPU, 3)
    agent.admit(*claim_objects(4, 1), pod("a", gpus=1, claim="gpus"), pod("large", cpu=12))
    agent.admit(pod("dry"), dry_run=True)
    plugin.fail("Allocate")
    agent.admit(pod("failed", gpus=1))
    expected = {
        'berth_admissions_total{result="admitted",reason=""}': 1,
        'berth_admissions_total{result="rejected",reason="TopologyAffinityError"}': 1,
        'berth_admission_duration_seconds_bucket{result="admitted",reason="",le="60"}': 1,
        f'berth_plugin_calls_total{{plugin="{GPU}",method="Allocate",outcome="done"}}': 1,
        f'berth_plugin_calls_total{{plugin="{GPU}",method="Allocate",outcome="refused"}}': 1,
        f'berth_plugin_calls_total{{plugin="{DRIVER}",method="NodePrepareResources",outcome="done"}}': 1,
        'berth_numa_free{resource="cpu",numa_node="0"}': 4,
        'berth_numa_free{resource="memory",numa_node="1"}': 16 << 30,
        f'berth_numa_free{{resource="{GPU}",numa_node="0"}}': 1,
        f'berth_devices{{resource="{GPU}",state="unhealthy"}}': 1,
        f'berth_claim_devices{{driver="{DRIVER}",state="free"}}': 3,
        "berth_claims": 1,
        "berth_pods": 1,
    }
    found = samples(agent)
    assert {key: found.get(key) for key in expected} == expected
    with pytest.raises(urllib.error.HTTPError, match="404"):
        agent.metrics_page("/other")


def test_a_name_stays_within_its_label(agent):
    objects = claim_objects(1, 1)
    objects[1]["spec"]["driver"] = 'a"}\\b'
    agent.start("--metrics", "localhost:0").admit(*objects)
    assert samples(agent)['berth_claim_devices{driver="a\\"}\\\\b",state="free"}'] == 1


@pytest.mark.parametrize("start", [b"GET /", b"GET /metrics HTTP/1.1\r\nName: ",
                                   b"POST /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"],
                         ids=["path", "header", "size of a chunk"])
def test_a_line_without_end_is_not_kept(agent, start):
    port = re.search(r"metrics are at \S+:(\d+)", agent.start("--metrics", "127.0.0.1:0").log())[1]
    with socket.create_connection(("127.0.0.1", port), timeout=30) as peer, pytest.raises(ConnectionError):
        peer.sendall(start + b"0" * (24 << 20))
    assert "berth_pods" in agent.metrics_page()


def test_no_port_is_open_unless_asked_for(agent):
    def open_ports():
        process = Path(f"/proc/{agent.process.pid}")
        tables = [path.read_text() for path in process.glob("net/tcp*")]
        inodes = {f"socket:[{line.split()[9]}]" for table in tables for line in table.splitlines()[1:]}
        return sum(os.path.realpath(descriptor).split("/")[-1] in inodes for descriptor in (process / "fd").iterdir())
    assert agent.start() and open_ports() == 0
    agent.stop()
    assert agent.start("--metrics", "127.0.0.1:0") and open_ports() == 1


@pytest.mark.parametrize("address, message", [("0.0.0.0:0", "not a loopback"), ("[::]:0", "not a loopback"),
                                              ("9477", "as in 127.0.0.1:9477"), ("127.0.0.1:65536", "as in")])
def test_metrics_are_served_on_a_loopback_address_only(agent, address, message):
    assert message in agent.refusal("--metrics", address)
    assert not agent.root.exists()
