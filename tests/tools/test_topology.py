"""berth topology."""

import json

import pytest
import yaml

from berth_cli import EXAMPLES, GPU, SHARED, berth, berth_json, needs_shared, node, pod, refusal, rows, write

SERVER = EXAMPLES / "machines/gpu-server.yaml"
REAL = sorted(path for path in SHARED.glob("real-machines/*.xml") if ".v3." not in path.name)


def test_it_has_the_nodes_what_is_allocatable_and_the_devices(tmp_path):
    answer = berth_json("topology", *node(tmp_path))
    assert answer["numaNodes"][1] == dict(id=1, sockets=[1], cpus="4-7,12-15", memory=dict(memory=16 << 30),
                                          distances=[21, 10])
    resources = {resource["name"]: resource for resource in answer["resources"]}
    assert resources["memory"]["allocatableByNumaNode"] == [(16 << 30) - (100 << 20), 16 << 30]
    assert (answer["reservedCpus"], resources["cpu"]["allocatable"], len(answer["devices"])) == ("0,8", 14000, 4)


def test_the_tables_say_the_same(tmp_path):
    text = berth("topology", *node(tmp_path)).stdout
    assert "2 sockets, 2 NUMA nodes, 8 cores, 16 CPUs" in text
    for row in (["1", "1", "4", "4-7,12-15", "16Gi"], ["1", "21", "10"], [GPU, "gpu2", "1", "-", "free"]):
        assert row in rows(text)


def test_distances_of_a_wide_machine_fit_a_terminal(tmp_path):
    machine = write(tmp_path / "wide.yaml", dict(
        kind="Machine", sockets=8, numaNodesPerSocket=8, coresPerNumaNode=1,
        memoryPerNumaNode="1Gi", distances=dict(sameSocket=12, otherSocket=32)))
    assert "10 to 9; 12 to 8,10-15; 32 to 0-7,16-63" in berth("topology", "-m", machine).stdout


def test_this_machine_is_the_default():
    assert berth_json("topology")["cpus"]


def test_the_suggested_inventory_can_be_used(tmp_path):
    suggested = berth("topology", "-m", SERVER, "--inventory").stdout
    (tmp_path / "devices.yaml").write_text(suggested)
    answer = berth_json("topology", "-m", SERVER, "-d", tmp_path / "devices.yaml")
    assert len(answer["devices"]) == len(answer["pciDevices"]) == 16
    assert json.loads(berth("topology", "-m", SERVER, "--inventory", "-o", "json").stdout) == yaml.safe_load(suggested)


@needs_shared
@pytest.mark.parametrize("machine", REAL, ids=lambda path: path.stem)
def test_a_real_machine_admits_a_pinned_pod(tmp_path, machine):
    found = json.loads(berth("topology", "-m", machine, "-o", "json").stdout)
    first = next(numa["id"] for numa in found["numaNodes"] if numa["memory"]["memory"] > 100 << 20)
    policy = write(tmp_path / "policy.yaml", dict(
        topologyManagerPolicy="best-effort", topologyManagerPolicyOptions={"max-allowable-numa-nodes": "64"},
        cpuManagerPolicy="static", reservedSystemCPUs=str(found["cpus"][0]["id"]), memoryManagerPolicy="Static",
        reservedMemory=[dict(numaNode=first, limits=dict(memory="100Mi"))]))
    pinned = write(tmp_path / "pod.yaml", pod("pinned", cpu=1, memory="64Mi"))
    [container] = berth_json("simulate", "-m", machine, "-p", policy, pinned)["decisions"][0]["containers"]
    assert container["cpus"].isdigit() and len(container["memoryNodes"]) == 1
    assert berth("topology", "-m", machine, "-o", "svg").stdout.count(">NUMA ") == len(found["numaNodes"])


@needs_shared
def test_version_three_xml_gets_the_command_that_exports_version_two():
    assert "lstopo" in refusal("topology", "-m", SHARED / "real-machines/nvidiaDGX2.v3.xml")


def test_another_word_for_a_devices_numa_nodes_gets_a_warning(tmp_path):
    warnings = berth("topology", *node(tmp_path, gpus=[dict(id="a", numa=1)])).stderr
    assert 'unknown key "numa" is ignored; did you mean "numaNodes"?' in warnings


@pytest.mark.parametrize("text", [
    'Warning: Permanently added a host\n<?xml version="1.0"?>\n<topology/>\n',
    "processor: 0\nvendor_id: GenuineIntel\n",
    "bash: lscpu: command not found\n",
])
def test_text_that_is_taken_for_a_machine_gets_advice(text):
    advice = "`lstopo --of xml` with nothing before it"
    assert advice in refusal("topology", "--machine", "-", input=text)
