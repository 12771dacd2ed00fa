"""berth collect, on a host's root that the test lays out."""

import json
import os
import stat

import pytest
import yaml

from berth_cli import GPU, POLICY, SHARED, berth, berth_json, needs_shared, pod, refusal, split_gpus, write
from device_plugin import DevicePlugin
from kubelet_host import check_the_readmes_recipe, hardware_files, lay_out
from live_node import GPU_NODES

CASES = [json.loads(line) for path in SHARED.glob("conformance/snapshots.jsonl")
         for line in path.read_text().splitlines()]
CPU_STATE = '{"policyName":"none","defaultCpuSet":"","checksum":1}'


def contents(root):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*")}


@pytest.fixture
def host(tmp_path):
    return lay_out(tmp_path / "host", hardware_files())


def collect(host, *options, **more):
    done = berth("collect", "--host-root", host, *options, host.parent / "out", **more)
    return host.parent / "out", done.stderr


def test_a_snapshot_of_the_agent_needs_no_other_argument_and_predicts_what_it_does(agent, peers, host, tmp_path):
    peers(DevicePlugin(agent.start().root, GPU, GPU_NODES))
    agent.wait_healthy(GPU, 4)
    *running, late = split_gpus()
    agent.admit(*running)
    before = contents(agent.root)
    snapshot, _ = collect(host, "--root-dir", agent.root)
    assert contents(agent.root) == before
    assert {path.name for path in snapshot.iterdir()} == {
        "machine.xml", "kubelet-config.yaml", "allocatable.json", "podresources.json"}
    assert json.loads((snapshot / "allocatable.json").read_text())["devices"][3] == dict(
        resourceName=GPU, deviceIds=["gpu3"], topology=dict(nodes=[dict(ID="1")]))
    pods = write(tmp_path / "pods.yaml", late, pod("fits", gpus=1))
    predicted = berth_json("simulate", "--snapshot", snapshot, pods, status=3)["decisions"]
    assert ([{key: value for key, value in each.items() if key not in ("certain", "unknowns")} for each in predicted]
            == json.loads(agent.berth("admit", "-o", "json", pods, status=1).stdout)["decisions"])


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_kubelets_files_give_the_same_decisions_once_collected(tmp_path, case):
    given = lay_out(tmp_path / "given", case["snapshot"])
    host = tmp_path / "host"
    lay_out(host / "var/lib/kubelet", case["snapshot"] | {"config.yaml": json.dumps(case["policy"])})
    machine = SHARED / "conformance/machines" / case["machine"]
    before = contents(host)
    snapshot, _ = collect(host, "--machine", machine, "--pods", next(given.glob("pods.*")))
    assert contents(host) == before
    words = ["--devices", write(tmp_path / "devices.yaml", case["devices"]), write(tmp_path / "steps", *case["steps"])]
    status = int(not all(decision["admitted"] for decision in case["expected"]))
    collected = berth_json("simulate", "--snapshot", snapshot, *words, status=status)
    assert [each["admitted"] for each in collected["decisions"]] == [each["admitted"] for each in case["expected"]]
    assert collected == berth_json("simulate", "--snapshot", given, "--machine", machine, *words, "--policy",
                                   host / "var/lib/kubelet/config.yaml", status=status)


def test_a_running_kubelets_flags_name_its_folder_and_override_its_file(host):
    flags = ["/usr/bin/kubelet", "--root-dir", "/data/kubelet", "--config=/etc/kubelet.conf", "--max-pods=30",
             "--topology-manager-policy=restricted", "--kube-reserved=cpu=1,memory=1Gi", "--eviction-hard",
             "memory.available<1Gi", "--reserved-memory=0:memory=1Gi", "--reserved-memory", "1:memory=1Gi",
             "--feature-gates=CPUManagerPolicyAlphaOptions=true", "--cpu-manager-policy-options=align-by-socket=true"]
    secret = dict(staticPodURLHeader=dict(Authorization=["hush"]))
    lay_out(host, {"proc/1/cmdline": "/sbin/init\0", "proc/2/cmdline": "", "proc/77/cmdline": "\0".join(flags) + "\0",
                   "etc/kubelet.conf": json.dumps(POLICY | secret), "data/kubelet/cpu_manager_state": CPU_STATE})
    snapshot, warnings = collect(host)
    assert (snapshot / "cpu_manager_state").read_text() == CPU_STATE and "PodResources gave no answer" in warnings
    text = (snapshot / "kubelet-config.yaml").read_text()
    config = yaml.safe_load(text)
    assert [config["topologyManagerPolicy"], config["cpuManagerPolicy"]] == ["restricted", "static"]
    assert config["maxPods"] == 30
    assert [entry["numaNode"] for entry in config["reservedMemory"]] == [0, 1] and "hush" not in text
    berth("check", "--machine", snapshot / "machine.xml", "--policy", snapshot / "kubelet-config.yaml")


def test_kubectl_is_asked_for_a_named_nodes_pods(host, tmp_path):
    lay_out(host, {"var/lib/kubelet/cpu_manager_state": CPU_STATE})
    programs = lay_out(tmp_path / "bin", {"kubectl": '#!/bin/sh\necho "$*"\ncase "$*" in *=n1) ;; *) exit 1;; esac\n'})
    (programs / "kubectl").chmod(0o755)
    path = dict(PATH=str(programs))
    assert "kubectl could not" in collect(host, "--node-name", "n2", env=path, status=2)[1]
    snapshot, warnings = collect(host, "--node-name", "n1", env=path)
    assert "spec.nodeName=n1" in (snapshot / "pods.json").read_text() and "configz" in warnings
    assert stat.S_IMODE(os.stat(snapshot / "pods.json").st_mode) == 0o600


def test_nothing_is_written_without_a_kubelet_into_its_folder_or_over_an_earlier_snapshot(host):
    snapshot, message = collect(host, status=2)
    assert "no kubelet's checkpoint" in message and not snapshot.exists()
    lay_out(host, {"var/lib/kubelet/cpu_manager_state": CPU_STATE})
    for inside in ("out", "new/folders/out"):
        assert "kubelet's own folder" in refusal("collect", "--host-root", host, host / "var/lib/kubelet" / inside)
    collect(host)
    before = contents(snapshot)
    assert "already" in collect(host, status=2)[1] and contents(snapshot) == before


def test_the_device_checkpoint_is_in_the_usual_folder_whatever_the_root_dir(host):
    devices = "device-plugins/kubelet_internal_checkpoint"
    lay_out(host, {"proc/7/cmdline": "kubelet\0--root-dir=/data/kubelet\0", "data/kubelet/cpu_manager_state": CPU_STATE,
                   f"var/lib/kubelet/{devices}": '{"Data": {}}'})
    snapshot, _ = collect(host, "--kubelet-version", "v1.35.6-eks-1a2b3c")
    assert (snapshot / devices).read_text() == '{"Data": {}}'
    assert yaml.safe_load((snapshot / "kubelet-config.yaml").read_text())["kubeletVersion"] == "v1.35.6-eks-1a2b3c"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_under_sudo_the_snapshot_belongs_to_the_user(host):
    lay_out(host, {"var/lib/kubelet/device-plugins/kubelet_internal_checkpoint": '{"Data": {}}'})
    snapshot, _ = collect(host, env=dict(SUDO_UID="1234", SUDO_GID="99"))
    assert {(path.stat().st_uid, path.stat().st_gid) for path in [snapshot, *snapshot.rglob("*")]} == {(1234, 99)}


def test_the_readmes_recipe_works(tmp_path):
    check_the_readmes_recipe(os.environ["BERTH_BUILD"], tmp_path)
