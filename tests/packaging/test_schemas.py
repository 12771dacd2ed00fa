"""The schemas of policies and inventories agree with the readers."""

import json
import re

import jsonschema
import pytest
import yaml

from shipping import BUILD, SHARED, SOURCE, run

POLICY = json.loads((SOURCE / "schemas/policy.schema.json").read_text())
INVENTORY = json.loads((SOURCE / "schemas/inventory.schema.json").read_text())
KEYS = POLICY["properties"]
BUILT_IN = POLICY["$defs"]["builtInPolicy"]["properties"]
MACHINE = SOURCE / "examples/machines/gpu-server.yaml"


def faults(schema, document):
    return [fault.message for fault in jsonschema.Draft202012Validator(schema).iter_errors(document)]


def table(file, start):
    """The first word in quotes of each row of the C table that follows `start`."""
    rows = re.search(re.escape(start) + r".*?= \{(.*?)\};", (SOURCE / file).read_text(), re.S)[1]
    return set(re.findall(r'\{"([^"]+)"' if "{" in rows else r'"([^"]+)"', rows))


def names(schema):
    return set(schema["properties"] if "properties" in schema else schema.get("propertyNames", schema)["enum"]) - {""}


@pytest.mark.parametrize("path", sorted(SOURCE.glob("schemas/*.json")), ids=lambda path: path.name)
def test_each_schema_is_a_schema(path):
    jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))


@pytest.mark.parametrize("schema, pattern", [
    (POLICY, "policies/*.yaml"), (POLICY, "examples/policies/*.yaml"), (POLICY, "tests/kube/config/every-key.yaml"),
    (POLICY, "examples/snapshots/*/kubelet-config.yaml"), (INVENTORY, "examples/inventories/*.yaml"),
    (INVENTORY, "tests/devicemgr/inventory/samples/every-form.yaml")])
def test_the_examples_are_valid(schema, pattern):
    documents = [document for path in SOURCE.glob(pattern) for document in yaml.safe_load_all(path.read_text())]
    assert documents and [fault for document in documents for fault in faults(schema, document)] == []


def test_a_suggested_inventory_is_valid():
    inventory = yaml.safe_load(run(BUILD / "berth", "topology", "--machine", MACHINE, "--inventory"))
    assert inventory["resources"] and faults(INVENTORY, inventory) == []


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not there")
def test_what_kubernetes_accepted_is_valid():
    cases = [json.loads(line) for path in SHARED.glob("conformance/*.jsonl") for line in path.read_text().splitlines()]
    accepted = [case for case in cases if not case.get("refused")]
    assert accepted
    for case in accepted:
        assert faults(POLICY, case["policy"]) + faults(INVENTORY, case.get("devices") or {}) == [], case["name"]


@pytest.mark.parametrize("schema, file, start", [
    (POLICY, "kube/config/keys.c", "} keys[]"),
    (BUILT_IN["topologyManagerPolicy"], "kube/config/keys.c", "read_topology_policy("),
    (KEYS["topologyManagerScope"], "kube/config/keys.c", "const scopes[]"),
    (KEYS["kubeletTopologyManager"], "kube/config/keys.c", "read_kubelet_topology_manager("),
    (KEYS["cpuManagerPolicy"], "kube/config/keys.c", "read_cpu_policy("),
    (KEYS["memoryManagerPolicy"], "kube/config/keys.c", "read_memory_policy("),
    (POLICY["$defs"]["topologyOptions"], "policies/aligned.c", "} known_options[]"),
    (POLICY["$defs"]["reservation"], "kube/config/reservations.c", "resources[]"),
    (KEYS["evictionHard"], "kube/config/reservations.c", "signals[]"),
    (KEYS["reservedMemory"]["items"], "kube/config/reservations.c", "fields[]"),
    (KEYS["pluginTimeouts"], "kube/config/own_keys.c", "} calls[]"),
    (KEYS["claimTopologyAttributes"], "kube/config/own_keys.c", "const names[]"),
    (INVENTORY["$defs"]["device"], "devicemgr/inventory/device_inventory.c", "read_device_fields("),
    (INVENTORY["$defs"]["resource"], "devicemgr/inventory/device_inventory.c", "read_resource("),
    (INVENTORY["$defs"]["selector"], "devicemgr/inventory/device_inventory.c", "selector_keys[]")])
def test_a_schema_has_exactly_the_keys_of_the_readers_table(schema, file, start):
    assert names(schema) == table(file, start)


def test_the_schema_has_exactly_the_cpu_options_that_the_reader_offers(tmp_path):
    (tmp_path / "bad.yaml").write_text("{cpuManagerPolicy: static, cpuManagerPolicyOptions: {xyz: 'true'}}")
    said = run(BUILD / "berth", "simulate", "--machine", MACHINE, "--policy", tmp_path / "bad.yaml",
               SOURCE / "examples/pods/dpdk.yaml", status=2)
    assert names(KEYS["cpuManagerPolicyOptions"]) == set(re.findall(r"[a-z]+(?:-[a-z]+)+", said.split("xyz")[1]))


@pytest.mark.parametrize("schema, flag, text", [
    *((POLICY, "--policy", text) for text in [
        "topologyManagerPolicy: strict", "topologyManagerScope: node", "memoryManagerPolicy: static", "maxPods: -1",
        "kubeReserved: {memory: 1GB}", "kubeReserved: {hugepages-1Gi: 1Gi}", "reservedSystemCPUs: [0, 1]",
        "pluginTimeouts: {allocate: 30}", "topologyManagerPolicyPlugin: a.so", "kubeletconfig: {maxPods: many}",
        "{topologyManagerPolicy: aligned, topologyManagerPolicyOptions: {alignment: die}}",
        "{topologyManagerPolicy: restricted, topologyManagerPolicyOptions: {max-allowable-numa-nodes: '4'}}"]),
    *((INVENTORY, "--devices", text) for text in [
        "kind: Inventory", "resources: {gpu: [a]}", "resources: {a.b/c: [{healthy: true}]}",
        "resources: {a.b/c: [{pciAddress: 3b}]}", "resources: {a.b/c: {pci: {}}}",
        "resources: {a.b/c: {pci: {vendor: '10'}}}", "resources: {a.b/c: {devices: [a], idsEnv: A-B}}",
        "resources: {a.b/c: {devices: [a], pci: {class: '03'}}}"])])
def test_schema_and_reader_both_refuse(schema, flag, text, tmp_path):
    (tmp_path / "bad.yaml").write_text(text)
    assert faults(schema, yaml.safe_load(text))
    assert "bad.yaml:1" in run(BUILD / "berth", "simulate", "--machine", MACHINE, flag, tmp_path / "bad.yaml",
                               SOURCE / "examples/pods/dpdk.yaml", status=2)
