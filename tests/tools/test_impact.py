"""berth impact."""

import json

import pytest

from berth_cli import GPU, GPUS, MACHINE, berth, berth_json, pod, refusal, write

PINNING = dict(cpuManagerPolicy="static", reservedSystemCPUs="0,8")


def running(name, hour, **amounts):
    document = pod(name, **amounts)
    document["metadata"] |= dict(uid=name, creationTimestamp=f"2026-01-01T{hour:02}:00:00Z")
    return document | dict(status=dict(phase="Running"))


@pytest.fixture
def impact(tmp_path):
    """`wide` has CPUs on both NUMA nodes, and the younger `gpu` has its CPUs beside its GPU."""
    folder = tmp_path / "node"
    (folder / "device-plugins").mkdir(parents=True)
    pods = [running("gpu", 2, cpu=4, gpus=1), running("wide", 1, cpu=10)]
    held = dict(PodUID="gpu", ContainerName="main", ResourceName=GPU, DeviceIDs={"1": ["gpu2"]})
    files = {
        "pods.json": dict(kind="List", items=pods),
        "cpu_manager_state": dict(policyName="static", defaultCpuSet="0,8",
                                  entries=dict(gpu=dict(main="6-7,14-15"), wide=dict(main="1-5,9-13"))),
        "device-plugins/kubelet_internal_checkpoint": dict(Data=dict(
            PodDeviceEntries=[held], RegisteredDevices={GPU: [gpu["id"] for gpu in GPUS]})),
        "kubelet-config.yaml": PINNING | dict(topologyManagerPolicy="best-effort"),
        "machine.yaml": MACHINE,
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    devices = write(tmp_path / "devices.yaml", dict(kind="DeviceInventory", resources={GPU: GPUS}))
    return lambda **policy: ["-s", folder, "-d", devices, "-p", write(tmp_path / "new.yaml", policy)]


def fates(*arguments, **options):
    return {each["pod"]: each["comesBack"] and each["loses"]
            for each in berth_json("impact", *arguments, **options)["pods"]}


def test_a_pod_that_could_not_come_back_is_named_with_its_cause(impact):
    arguments = impact(**PINNING, topologyManagerPolicy="single-numa-node")
    assert fates(*arguments, status=1) == {"default/wide": False, "default/gpu": []}
    text = berth("impact", *arguments, status=1).stdout
    assert "default/wide could not come back: TopologyAffinityError" in text and "default/gpu" not in text


def test_lost_pinning_is_listed_and_fails_only_on_request(impact):
    arguments = impact(cpuManagerPolicy="none")
    assert fates(*arguments) == {"default/wide": ["exclusiveCpus"], "default/gpu": ["exclusiveCpus"]}
    assert "comes back, but loses its exclusive CPUs" in berth("impact", "--require-aligned", *arguments,
                                                               status=1).stdout


def test_lost_alignment_is_listed(impact):
    options = {"distribute-cpus-across-numa": "true"}
    assert fates(*impact(**PINNING, cpuManagerPolicyOptions=options))["default/gpu"] == ["alignment"]


def test_pods_come_back_the_oldest_first(impact):
    assert list(fates(*impact(cpuManagerPolicy="static", reservedSystemCPUs="0-1,8-9"), status=1).items()) == [
        ("default/wide", []), ("default/gpu", False)]


def test_without_a_pod_list_it_cannot_tell(impact, tmp_path):
    (tmp_path / "node/pods.json").unlink()
    assert berth_json("impact", *impact(**PINNING), status=3)["unknowns"]


def test_it_needs_a_policy_that_a_kubelet_starts_with(impact):
    assert "new.yaml" in refusal("impact", *impact(cpuManagerPolicy="static", reservedSystemCPUs="99"))
