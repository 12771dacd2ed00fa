"""berth fleet, with and without a workload."""

import base64
import json
import re
import zlib

import pytest

from berth_cli import GPU, HOSTILE, POLICY, berth, berth_json, claim_objects, pod, refusal, rows, write
from cluster_objects import bound, by_name, holding, node_object, report, save, small_cluster


def answers(tmp_path, objects, workload, status=0):
    arguments = save(tmp_path / "cluster", *objects)
    return berth_json("fleet", *arguments, write(tmp_path / "pod.yaml", *workload), status=status)["pods"]


def test_like_nodes_are_grouped_with_what_is_free_by_numa_node(tmp_path):
    text = berth("fleet", *save(tmp_path, *small_cluster())).stdout
    assert "3 nodes of 2 kinds, with 3 pods." in text
    assert "2 nodes: 2 sockets, 2 NUMA nodes, 8 cores, 16 CPUs, 4 example.com/gpu\nPolicy single-numa-node" in text
    assert ["split", "2", "4|6", "14.9Gi|15Gi", "1|1"] in rows(text)
    assert "2 example.com/gpu on 1 node: loose" in text
    assert "default/wide on loose: " in text


def test_json_has_each_node(tmp_path):
    nodes = by_name(berth_json("fleet", *save(tmp_path, *small_cluster()))["nodes"])
    assert by_name(nodes["split"]["resources"])[GPU] == dict(
        name=GPU, allocatable=4, requested=2, free=2, allocatableByNumaNode=[2, 2], freeByNumaNode=[1, 1])
    assert nodes["split"]["group"] == nodes["empty"]["group"] != nodes["loose"]["group"]
    assert nodes["loose"]["stranded"] == {GPU: 2} and nodes["loose"]["misaligned"][0]["pod"] == "default/wide"


def test_equal_rows_of_a_large_group_are_folded(tmp_path):
    text = berth("fleet", *save(tmp_path, *(report(f"n{i}") for i in range(2, 40)))).stdout
    assert "n2 and 37 like it" in text


def test_a_workload_gets_its_nodes_copies_and_causes(tmp_path):
    arguments = [*save(tmp_path / "cluster", *small_cluster()), write(tmp_path / "pod.yaml", pod("two", gpus=2))]
    answer, = berth_json("fleet", *arguments)["pods"]
    nodes = by_name(answer["nodes"])
    assert answer["copies"] == 3 and [nodes[name]["copies"] for name in ("empty", "loose", "split")] == [2, 1, 0]
    assert (nodes["split"]["reason"], nodes["split"]["cause"]) == ("TopologyAffinityError", "split")
    assert nodes["empty"]["aligned"] and not nodes["loose"]["aligned"]
    text = berth("fleet", *arguments).stdout
    assert "2 of 3 nodes admit it now; 3 copies fit in all." in text
    assert f"1 node TopologyAffinityError (split: {GPU}): split" in text
    assert berth("fleet", "-l", "pool=a", *arguments, status=1).stdout.startswith("default/two: none of 1 node")
    assert "no node has the labels" in refusal("fleet", "-l", "pool=c", *arguments)


def doubted(described, **unknown):
    described["status"]["unknowns"] = [dict(message="MISSING") | unknown]
    return described


def test_a_count_of_copies_is_a_guess_if_any_copy_is_and_the_verdict_stays_certain(tmp_path):
    objects = doubted(report("a"), kind="more", resources=GPU), report("b")
    guessed, sure = answers(tmp_path, objects, [pod("two", gpus=2)])[0]["nodes"]
    assert guessed.pop("copyUnknowns") == [dict(kind="more", message="MISSING")]
    assert guessed | dict(name="b") == sure == dict(name="b", admitted=True, aligned=True, copies=2)
    text = berth("fleet", "--cluster", tmp_path / "cluster", tmp_path / "pod.yaml").stdout
    assert "For 1 node the number of copies is a guess." in " ".join(text.split())
    assert "? a: MISSING" in text and "perhaps" not in text


@pytest.mark.parametrize("unknown, status", [(dict(kind="amount"), 3), (dict(kind="more"), 3), (dict(kind="held"), 1),
                                             (dict(kind="amount", margin=1), 1)])
def test_a_node_that_may_have_other_devices_does_not_reject_them_for_certain(tmp_path, unknown, status):
    described = doubted(report("a", gpus=0), resources="other-devices", **unknown)
    node, = answers(tmp_path, [described], [pod("two", gpus=2)], status)[0]["nodes"]
    assert (node["admitted"], node.get("certain", True)) == (False, status == 1)


def test_a_template_is_asked_once_and_a_running_pods_manifest_counts_as_one_more(tmp_path):
    deployment = dict(apiVersion="apps/v1", kind="Deployment", metadata=dict(name="d"),
                      spec=dict(replicas=50, template=dict(spec=pod("d")["spec"])))
    again = bound("left", None, gpus=2)
    found = answers(tmp_path, small_cluster()[:1], [deployment, again], status=1)
    assert [answer["copies"] for answer in found] == [5, 0]


def term(**requirement):
    terms = [{"matchFields" if requirement["key"] == "metadata.name" else "matchExpressions": [requirement]}]
    required = dict(nodeSelectorTerms=terms)
    return dict(affinity=dict(nodeAffinity=dict(requiredDuringSchedulingIgnoredDuringExecution=required)))


@pytest.mark.parametrize("spec, rules", [
    ({}, [None, "taint", "cordon"]),
    (dict(tolerations=[dict(operator="Exists")]), [None, None, None]),
    (dict(tolerations=[dict(key="gpu", value="yes", effect="NoSchedule")]), [None, None, "cordon"]),
    (dict(tolerations=[dict(key="gpu", value="no")]), [None, "taint", "cordon"]),
    (dict(nodeName="b"), ["nodeName", None, "nodeName"]),
    (dict(nodeSelector=dict(size="9")), ["nodeSelector", "taint", "cordon"]),
    (term(key="size", operator="Gt", values=["7"]), [None, "taint", "cordon"]),
    (term(key="size", operator="NotIn", values=["8"]), ["nodeAffinity", "taint", "cordon"]),
    (term(key="absent", operator="DoesNotExist"), [None, "taint", "cordon"]),
    (term(key="metadata.name", operator="In", values=["z"]), ["nodeAffinity", "taint", "cordon"]),
])
def test_the_schedulers_rules_keep_a_pod_off_nodes(tmp_path, spec, rules):
    soft, hard = (dict(key="gpu", value="yes", effect=effect) for effect in ("PreferNoSchedule", "NoSchedule"))
    objects = [node_object("a", dict(size="8"), taints=[soft]), node_object("b", taints=[hard]),
               node_object("c", unschedulable=True), *map(report, "abc")]
    asked = pod("p")
    asked["spec"] |= spec
    answer, = answers(tmp_path, objects, [asked], status=int(None not in rules))
    assert [node.get("rule") for node in answer["nodes"]] == rules
    assert [node["admitted"] for node in answer["nodes"]] == [rule is None for rule in rules]


def test_rules_that_are_not_modelled_are_named(tmp_path):
    asked = pod("p")
    asked["spec"] |= dict(affinity=dict(podAntiAffinity=dict(requiredDuringSchedulingIgnoredDuringExecution=[{}])),
                          topologySpreadConstraints=[dict(whenUnsatisfiable="ScheduleAnyway")])
    asked["spec"]["containers"][0]["ports"] = [dict(containerPort=80, hostPort=80)]
    assert answers(tmp_path, [report("a")], [asked])[0]["unmodelledRules"] == ["podAntiAffinity", "hostPort"]
    assert "Not modelled" in berth("fleet", "--cluster", tmp_path / "cluster", tmp_path / "pod.yaml").stdout


def test_a_nodes_own_slices_and_allocated_claims_count(tmp_path):
    device_class, slice_, template = claim_objects(devices=4, count=2)
    results = [dict(request="gpu", driver=slice_["spec"]["driver"], pool="pool", device="dev-0")]
    here = dict(nodeSelectorTerms=[dict(matchFields=[dict(key="metadata.name", operator="In", values=["here"])])])
    taken = dict(apiVersion="resource.k8s.io/v1", kind="ResourceClaim", metadata=dict(name="taken", uid="c1"),
                 spec=template["spec"]["spec"],
                 status=dict(allocation=dict(devices=dict(results=results), nodeSelector=here)))
    objects = [report("here"), report("there"), device_class, slice_, taken]
    answer, = answers(tmp_path, objects, [template, pod("p", claim="gpus")])
    assert [(node["copies"], node.get("reason")) for node in answer["nodes"]] == [(1, None), (0, "Unschedulable")]


def test_a_malformed_report_spoils_only_its_node(tmp_path):
    objects = [report("good"), report("bad", holding("p", "99", 0))]
    answer, = answers(tmp_path, objects, [pod("p")])
    bad, good = answer["nodes"]
    assert good["admitted"] and "certain" not in good
    assert bad["certain"] is False and "CPU 99" in bad["unknowns"][0]["message"]
    berth("fleet", "--cluster", tmp_path / "cluster", write(tmp_path / "big.yaml", pod("p", cpu=99)), status=3)


def test_names_stay_text(tmp_path):
    arguments = save(tmp_path, report(HOSTILE))
    assert "\x1b" not in berth("fleet", *arguments).stdout
    assert berth_json("fleet", *arguments)["nodes"][0]["name"] == HOSTILE
    assert "<script>document" not in berth("fleet", "-o", "html", *arguments).stdout


@pytest.mark.parametrize("words", ["split|loose", "left|wide", "gpu[0-3]", "MISSING|REMEDY"])
def test_a_clusters_text_stays_text_in_every_answer(tmp_path, words):
    objects = small_cluster()
    objects[0]["status"]["unknowns"] = [dict(kind="amount", resources="cpu", message="MISSING", remedy="REMEDY")]
    text = re.sub(words, lambda found: found[0] + json.dumps(HOSTILE)[1:-1], json.dumps(objects))
    cluster = save(tmp_path / "cluster", *json.loads(text))
    policy = write(tmp_path / "policy.yaml", POLICY)
    shown = ""
    for command, status in [(["fleet"], 0), (["explain", "pod/late"], 3), (["impact", "-p", policy], 3)]:
        answer = berth(*command, *cluster, status=status)
        shown += answer.stdout + answer.stderr
    pages = berth("fleet", "-o", "html", *cluster).stdout
    for picture in re.findall("data-picture='([^']+)'", pages):
        pages += zlib.decompress(base64.b64decode(picture)).decode()
    pages += berth("explain", "pod/late", "-o", "html", *cluster, status=3).stdout
    assert "&lt;script&gt;document" in pages and "<script>document" not in pages
    assert not set(shown + pages) & set("\x1b\u202e")


def test_a_folder_without_nodes_says_so(tmp_path):
    assert "has no Node, BerthNode" in refusal("fleet", *save(tmp_path, pod("p")))
    assert "No such file" in refusal("fleet", "--cluster", tmp_path / "absent")
