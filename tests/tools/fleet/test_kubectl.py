"""Reading a cluster through kubectl, for which a script stands in. tests/cluster/ has the real one."""

import json
import os
import stat
import sys

import pytest

from berth_cli import DRIVER, berth, berth_json, claim_objects, pod, refusal
from cluster_objects import bound, by_name, report, small_cluster

KUBECTL = """
import json, os, sys, urllib.parse
home = os.path.dirname(sys.argv[0])
cluster = json.load(open(f"{home}/cluster.json"))
print(*sys.argv[1:], file=open(f"{home}/calls", "a"))
sys.stdin.read()
if "config" in sys.argv:
    sys.exit(0)
url = urllib.parse.urlparse(sys.argv[-1])
query, last = dict(urllib.parse.parse_qsl(url.query)), url.path.split("/")[-1]
if last in cluster["failures"]:
    sys.exit("I0101 a line of its log\\n" + cluster["failures"][last])
items = [item for item in cluster["objects"] if last in (item["kind"].lower() + "s", item["kind"].lower() + "es")]
if last == "devicetaintrules" and not any(item["apiVersion"] in url.path for item in items):
    sys.exit("Error from server (NotFound): the server could not find the requested resource")
if field := query.get("fieldSelector"):
    key, value = field.split("=", 1)
    items = [item for item in items if item[key.split(".")[0]].get(key.split(".")[1]) == value]
if last == "apis":
    served = {"berth.internal": ["v1"], "resource.k8s.io": ["v1", "v1beta2", "v1alpha3"]}
    answer = dict(groups=[dict(name=group, preferredVersion=dict(groupVersion=f"{group}/v1"),
                               versions=[dict(groupVersion=f"{group}/{version}") for version in versions])
                          for group, versions in served.items()])
elif last == "events":
    answer = dict(items=[dict(message="the cause at the time")])
elif "/pods/" in url.path:
    answer, = (item for item in cluster["objects"] if item["metadata"]["name"] == last)
else:
    start = int(query.get("continue", "a+b/0")[4:])
    more = {"continue": f"a+b/{start + 2}"} if items[start + 2:] else {}
    answer = dict(kind=items[0]["kind"] + "List" if items else "List", metadata=more,
                  items=[{key: value for key, value in item.items() if key != "kind"}
                         for item in items[start:start + 2]])
print(json.dumps(answer))
"""


@pytest.fixture
def serve(tmp_path):
    def start(objects, **failures):
        (tmp_path / "kubectl").write_text(f"#!{sys.executable} -SI\n{KUBECTL}")
        (tmp_path / "kubectl").chmod(0o755)
        (tmp_path / "cluster.json").write_text(json.dumps(dict(objects=objects, failures=failures)))
        return dict(env=dict(PATH=f"{tmp_path}:{os.environ['PATH']}"), input="")
    return start


def test_every_page_is_read_and_a_pod_that_is_gone_is_free(serve, tmp_path):
    cluster = serve([item for item in small_cluster() if item["metadata"]["name"] != "left"])
    answer = berth_json("fleet", "--context", "lab", "-", **cluster | dict(input=json.dumps(pod("two", gpus=2))))
    assert [node["copies"] for node in answer["pods"][0]["nodes"]] == [2, 1, 1]
    assert all(line.startswith("--context lab get --raw /") for line in (tmp_path / "calls").read_text().splitlines())


def test_a_saved_cluster_answers_as_the_cluster_did(serve, tmp_path):
    cluster = serve([item for item in small_cluster() if item["metadata"]["name"] != "left"])
    berth("collect", "--cluster", tmp_path / "saved", **cluster)
    assert berth_json("fleet", "--cluster", tmp_path / "saved") == berth_json("fleet", **cluster)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "saved").iterdir()} == {0o600}
    assert "is not empty" in refusal("collect", "--cluster", tmp_path / "saved", **cluster)


def test_a_bound_pod_needs_only_its_node_read(serve, tmp_path):
    answer = berth_json("explain", "pod/late", status=1, **serve(small_cluster()))
    assert (answer["node"], answer["event"]) == ("split", "the cause at the time")
    lists = [line for line in (tmp_path / "calls").read_text().splitlines() if "limit=" in line]
    assert all("%3Dsplit" in line for line in lists if "resourceslices" not in line)


def test_without_the_right_to_list_pods_the_reports_stand(serve):
    cluster = serve(small_cluster(), pods="Error from server (Forbidden): pods is forbidden")
    done = berth("explain", "pod/late", status=1, **cluster)
    assert "pods are left out" in done.stderr and "Same verdict" in done.stdout


def test_a_report_too_deep_to_parse_spoils_only_its_node(serve):
    deep = report("deep") | dict(status=json.loads("[" * 200 + "]" * 200))
    nodes = by_name(berth_json("fleet", **serve([deep, report("good"), bound("p", "good")]))["nodes"])
    assert (nodes["deep"]["source"], nodes["good"]["pods"]) == ("none", 1)


def test_kubectls_failure_is_passed_on(serve, tmp_path):
    away = serve([], apis="The connection was refused")
    assert refusal("fleet", **away).endswith("kubectl: The connection was refused\n")
    assert "cannot run kubectl" in refusal("fleet", env=dict(PATH=str(tmp_path / "nothing")))


@pytest.mark.parametrize("version, copies", [("v1beta2", 1), ("v1alpha3", 1), (None, 2)])
def test_taint_rules_count_in_whichever_version_the_cluster_has_them(serve, version, copies):
    rule = dict(apiVersion=f"resource.k8s.io/{version}", kind="DeviceTaintRule", metadata=dict(name="drain"),
                spec=dict(deviceSelector=dict(driver=DRIVER, device="dev-0"), taint=dict(key="k", effect="NoSchedule")))
    node = report("here", policy=dict(kubeletVersion="1.36", featureGates=dict(DRADeviceTaintRules=True)))
    cluster = serve([node, *claim_objects(devices=2, count=1), *[rule] * bool(version)])
    answer = berth_json("fleet", "-", **cluster | dict(input=json.dumps(pod("p", claim="gpus"))))
    assert answer["pods"][0]["copies"] == copies


def test_a_cluster_that_stops_answering_is_not_saved_in_part(serve, tmp_path):
    assert "was lost" in refusal("collect", "--cluster", tmp_path / "saved",
                                 **serve(small_cluster(), pods="The connection was lost"))
    assert not (tmp_path / "saved").exists()
