"""explain pod/NAME, the commands that start from a node of a cluster, and impact over all nodes."""

import json

import jsonschema
import pytest

from berth_cli import DEFINITIONS, GPU, POLICY, berth, berth_json, pod, refusal, write
from cluster_objects import bound, by_name, node_object, save, small_cluster


@pytest.fixture
def cluster(tmp_path):
    return save(tmp_path / "cluster", *small_cluster())


def test_a_rejected_pod_is_explained_on_its_node(cluster):
    answer = berth_json("explain", "-n", "default", *cluster, "pod/late", status=1)
    decision, = answer["decisions"]
    assert answer["node"] == "split" and decision["reason"] == "TopologyAffinityError"
    assert decision["kubelet"]["sameVerdict"] and decision["retryable"]
    assert decision["fixes"][0]["pods"] in (["default/left"], ["default/right"])
    assert "Node split rejected it." in berth("explain", *cluster, "pod/late", status=1).stdout
    assert "default/late is rejected" in berth("explain", "-o", "svg", *cluster, "pod/late", status=1).stdout


def test_a_running_pod_shows_what_it_holds(cluster):
    decision, = berth_json("explain", *cluster, "pod/wide")["decisions"]
    assert decision["containers"][0]["cpus"] == "1-3,9-11" and not decision["aligned"]
    assert "It runs on node loose" in berth("explain", *cluster, "--require-aligned", "pod/wide", status=1).stdout


def test_a_pending_pod_is_tried_on_every_node(cluster):
    answer = berth_json("explain", *cluster, "pod/waits", status=1)
    assert [node["admitted"] for node in answer["pods"][0]["nodes"]] == [False] * 3
    assert answer["node"] == "loose" and answer["decisions"][0]["retryable"]
    assert "none of 3 nodes admits it now" in berth("explain", *cluster, "pod/waits", status=1).stdout


def test_a_pod_that_is_absent_ambiguous_or_over_says_so(tmp_path):
    twin = bound("left", "empty")
    twin["metadata"] |= dict(namespace="other", uid="twin")
    cluster = save(tmp_path, *small_cluster(), twin, bound("done", "empty", "Succeeded"))
    assert "no pod left in the namespace third" in refusal("explain", *cluster, "-n", "third", "pod/left")
    assert "several namespaces" in refusal("explain", *cluster, "pod/left")
    assert "has ended" in refusal("explain", *cluster, "pod/done")
    assert "whose report lacks it" in berth("explain", *cluster, "-n", "other", "pod/left").stdout


def test_each_command_can_start_from_a_node(cluster, tmp_path):
    arguments = [*cluster, "--node", "split", write(tmp_path / "pod.yaml", pod("one", gpus=1))]
    decision, = berth_json("simulate", *arguments)["decisions"]
    assert decision["containers"][0]["devices"] == {GPU: ["gpu1"]}
    assert berth_json("capacity", *arguments)["pods"][0]["copies"] == 2
    names = [policy["name"] for policy in berth_json("compare", "--shuffles", 0, *arguments)["policies"]]
    assert "single-numa-node, as given" in names
    assert by_name(berth_json("topology", *arguments[:-1])["resources"])[GPU]["free"] == 2
    write(tmp_path / "pod.yaml", pod("two", gpus=2))
    berth("explain", *arguments, status=1)
    berth("explain", *arguments, "-p", write(tmp_path / "p.yaml", POLICY | dict(topologyManagerPolicy="none")))
    assert "--node picks one" in refusal("simulate", *cluster, arguments[-1])
    assert 'no node "other"' in refusal("simulate", *cluster, "--node", "other", arguments[-1])
    assert "--devices does not go" in refusal("simulate", *arguments, "--devices", "x")


def test_a_nodes_own_resources_last_through_every_what_if(tmp_path):
    cluster = save(tmp_path / "c", node_object("bare", allocatable={"example.com/licence": "3", "cpu": "7"}))
    asked = pod("p", cpu=1)
    asked["spec"]["containers"][0]["resources"]["limits"]["example.com/licence"] = 1
    answer = berth_json("capacity", *cluster, write(tmp_path / "pod.yaml", asked), status=3)["pods"][0]
    assert answer["copies"] == 3 and by_name(answer["resources"])["cpu"]["freeBefore"] == 7000


def test_impact_covers_every_node_or_those_of_a_selector(tmp_path):
    cluster = save(tmp_path / "cluster", *small_cluster(), node_object("bare"))
    tight = write(tmp_path / "new.yaml", POLICY | dict(reservedSystemCPUs="0-1,4-5,8-9,12-13"))
    answer = json.loads(berth("impact", "-o", "json", *cluster, "-p", tight, status=1).stdout)
    jsonschema.Draft202012Validator({"$defs": DEFINITIONS, "$ref": "#/$defs/cluster-impact"}).validate(answer)
    nodes = by_name(answer["nodes"])
    assert [[pod["comesBack"] for pod in nodes[name]["pods"]] for name in ("loose", "split")] == [[False], [True, True]]
    assert "Node alone" in nodes["bare"]["unknown"]
    assert "On 1 node with 2 running pods, 0 could not" in berth("impact", *cluster, "-l", "pool=a", "-p", tight).stdout
    wrong = write(tmp_path / "wrong.yaml", POLICY | dict(reservedSystemCPUs="99"))
    assert "1 kubelet would not start" in berth("impact", *cluster, "--node", "empty", "-p", wrong, status=1).stdout
