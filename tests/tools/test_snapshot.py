"""--snapshot."""

import json

import pytest

from berth_cli import EXAMPLES, MACHINE, POLICY, berth, berth_json, pod, refusal, write


def listed(document, **status):
    document["metadata"] |= dict(namespace="default", uid=document["metadata"]["name"])
    return document | dict(status=status)


@pytest.fixture
def snapshot(tmp_path):
    """A running pod has all of NUMA node 1. Two pods of 8 CPUs were rejected, and so were two that fit now."""
    failed = dict(phase="Failed", reason="TopologyAffinityError")
    pods = [listed(pod("running", cpu=8), phase="Running"), listed(pod("big-1", cpu=8), **failed),
            listed(pod("big-2", cpu=8), **failed), listed(pod("six", cpu=6), **failed),
            listed(pod("four", cpu=4), **failed)]
    folder = tmp_path / "node"
    folder.mkdir()
    (folder / "pods.json").write_text(json.dumps(dict(kind="List", apiVersion="v1", items=pods)))
    state = dict(policyName="static", defaultCpuSet="0-3,8-11", entries=dict(running=dict(main="4-7,12-15")))
    (folder / "cpu_manager_state").write_text(json.dumps(state))
    write(folder / "kubelet-config.yaml", {key: value for key, value in POLICY.items() if "emory" not in key})
    write(folder / "machine.yaml", MACHINE)
    return ["--snapshot", folder]


def test_without_files_each_kind_of_rejected_pod_is_tried_on_the_same_state(snapshot):
    decisions = berth_json("simulate", *snapshot, status=1)["decisions"]
    assert [(d["name"], d["admitted"], d["kubelet"]["sameVerdict"], d["kubelet"]["pods"]) for d in decisions] == [
        ("big-1", False, True, 2), ("six", True, False, 1), ("four", True, False, 1)]


def test_the_text_says_whether_the_verdict_is_the_same(snapshot):
    text = berth("explain", *snapshot, status=1).stdout
    assert "Same verdict: the kubelet rejected this pod and 1 like it with TopologyAffinityError." in text
    assert text.count("Different verdict") == 2


def test_pod_picks_one(snapshot):
    [decision] = berth_json("explain", *snapshot, "--pod", "default/big-2", status=1)["decisions"]
    assert decision["name"] == "big-2"
    assert [fix["pods"] for fix in decision["fixes"] if fix["kind"] == "removePods"] == [["default/running"]]
    assert "nobody" in refusal("explain", *snapshot, "--pod", "nobody")


def test_a_manifest_is_tried_beside_the_running_pods(snapshot, tmp_path):
    [decision] = berth_json("simulate", *snapshot, write(tmp_path / "new.yaml", pod("new", cpu=6)))["decisions"]
    assert decision["containers"][0]["cpus"] == "1-3,9-11"


def test_an_option_replaces_the_folders_policy(snapshot, tmp_path):
    clashing = write(tmp_path / "policy.yaml", dict(cpuManagerPolicy="static", reservedSystemCPUs="4"))
    assert "CPU 4" in refusal("simulate", *snapshot, "--policy", clashing)


def test_the_other_commands_start_from_it_too(snapshot, tmp_path):
    new = write(tmp_path / "new.yaml", pod("new", cpu=2))
    assert berth_json("capacity", *snapshot, new)["pods"][0]["copies"] == 3
    assert berth_json("compare", *snapshot, "--shuffles", 0)["pods"] == 3
    assert berth_json("check", *snapshot)["valid"]
    assert "default/running" in berth("topology", *snapshot, "-o", "svg").stdout


def test_the_page_names_the_running_pods(snapshot):
    page = berth("explain", *snapshot, "-o", "html", status=1).stdout
    assert "default/running" in page.split("Running at the start")[1].split("</nav>")[0]


def test_the_example_needs_no_other_file():
    [decision] = berth_json("explain", "--snapshot", EXAMPLES / "snapshots/gpu-server", status=1)["decisions"]
    assert decision["kubelet"]["sameVerdict"]


def test_a_file_that_holds_kubectls_error_says_so(snapshot):
    (snapshot[1] / "pods.json").write_text("Error from server (Forbidden): pods is forbidden\n")
    assert 'but found "Error from server (Forbidden)"' in refusal("explain", *snapshot)
    (snapshot[1] / "pods.json").write_text('Error from server (Forbidden): pods is forbidden: User "a" cannot list\n')
    assert "this is an error message of kubectl" in refusal("explain", *snapshot)


def test_a_renamed_copy_of_a_running_pod_does_not_pass_for_that_pod(snapshot, tmp_path):
    copy = pod("copy", cpu=8)
    copy["metadata"]["uid"] = "running"
    assert "remove its metadata.uid" in refusal("simulate", *snapshot, write(tmp_path / "copy.yaml", copy))


def test_a_running_pod_keeps_its_place_unless_its_manifest_has_changed(snapshot, tmp_path):
    same = write(tmp_path / "a.yaml", listed(pod("running", cpu=8)))
    [decision] = berth_json("simulate", *snapshot, same)["decisions"]
    assert decision["containers"][0]["cpus"] == "4-7,12-15"
    assert "has changed" in refusal("simulate", *snapshot, write(tmp_path / "b.yaml", listed(pod("running", cpu=2))))
