"""In-place resize through the command line. Kubernetes' own verdicts are in test_conformance.py."""

import json
import random

import pytest

from berth_cli import berth, berth_json, burstable, deletion, modified, node, pod, refusal, rows
from test_versions import POOLS, container, decisions, pod_level, snapshot

ALIGNED = dict(topologyManagerPolicy="aligned")


def reporting(document, cpu):
    return document | dict(status=dict(containerStatuses=[dict(name="main", resources=dict(requests=dict(cpu=cpu)))]))


def verdicts(answer):
    return [decision["resize"] for decision in answer if "resize" in decision]


def cpus(decision):
    return [each["cpus"] for each in decision["containers"]]


def test_a_resize_that_waits_names_the_other_holders_and_is_accepted_when_one_ends(tmp_path):
    steps = [burstable("a", 4), burstable("b", 8), modified(burstable("a", 10)), deletion("b")]
    [cause] = decisions(tmp_path, *steps)[2]["causes"]
    assert "it would request 10 CPUs, but the node has only 6 left for it" in cause["message"]
    assert cause["holders"] == [dict(pod="default/b", amount=8000)]
    shown = rows(berth("simulate", *node(tmp_path, *steps)).stdout)
    assert shown.index(["default/a", "resize:", "Deferred"]) < shown.index(["default/b", "removed"]) < shown.index(
        ["default/a", "resize:", "Accepted"])


@pytest.mark.parametrize("policy, count", [({}, 1), (dict(kubeletVersion="1.34"), 2)])
def test_an_event_that_changes_no_amount_gets_a_decision_only_with_a_version(policy, count, tmp_path):
    assert len(decisions(tmp_path, pod("a"), modified(pod("a")), **policy)) == count


def test_a_rejected_pod_is_not_resized(tmp_path):
    assert len(decisions(tmp_path, burstable("a", 99), modified(burstable("a", 1)), status=1)) == 1


def test_a_shrunk_pod_makes_room_only_once_its_status_says_so(tmp_path):
    answer = decisions(tmp_path, burstable("a", 10), burstable("b", 4), modified(burstable("b", 8)),
                       modified(reporting(burstable("a", 2), 10)), modified(burstable("b", 8)),
                       modified(reporting(burstable("a", 2), 2)), modified(burstable("b", 8)))
    assert verdicts(answer) == ["Deferred", "Accepted", "Deferred", "Accepted", "Accepted"]


def with_init(cpu):
    return burstable("a", 1, initContainers=[dict(name="setup", resources=dict(requests=dict(cpu=cpu)))])


def with_limit(cpu):
    return pod_level("a", cpu, dict(name="main", resources=dict(requests=dict(cpu=1))))


NO_MEMORY = dict(memoryManagerPolicy="None")


@pytest.mark.parametrize("before, after, policy, expected, words", [
    (pod("a", 2), pod("a", 4), {}, "Infeasible", "from 2 to 4 CPUs: the pod is Guaranteed"),
    (pod("a"), pod("a", memory="2Gi"), {}, "Infeasible", "memoryManagerPolicy Static"),
    (pod("a"), pod("a", memory="2Gi"), NO_MEMORY, "Accepted", None),
    (pod("a"), pod("a", memory="2Gi"), NO_MEMORY | dict(kubeletVersion="1.33"), "Infeasible", "no Guaranteed pod"),
    (burstable("a", 1), burstable("a", 2), dict(kubeletVersion="1.32"), "Infeasible", "InPlacePodVerticalScaling off"),
    (burstable("a", 1), burstable("a", 99), dict(kubeletVersion="1.35"), "Infeasible", "even when empty"),
    (burstable("a", 1), burstable("a", 99), dict(kubeletVersion="1.36"), "Deferred", "even when empty"),
    (with_init(1), with_init(2), dict(kubeletVersion="1.35"), "Infeasible", "no init container"),
    (with_init(1), with_init(2), dict(kubeletVersion="1.36"), "Accepted", None),
    (with_limit(2), with_limit(3), dict(kubeletVersion="1.35"), "Infeasible", "no pod with spec.resources"),
    (with_limit(2), with_limit(3), dict(kubeletVersion="1.36"), "Accepted", None),
    (pod_level("a", 2, container("main")), pod_level("a", 4, container("main")), POOLS, "Deferred", "shares its CPU"),
    (pod("a", 2), pod("a", "2500m"), ALIGNED, "Infeasible", "cannot move to the shared pool"),
    (pod("a", "500m"), pod("a", 1), ALIGNED, "Infeasible", "cannot move to CPUs of its own"),
    (pod("a", "500m"), pod("a", "1500m"), ALIGNED, "Accepted", None),
    (pod("a", 2), pod("a", 9), ALIGNED, "Infeasible", "stays on NUMA node"),
    (pod("a", 2), pod("a", 3), ALIGNED | dict(cpuManagerPolicyOptions={"full-pcpus-only": "true"}), "Infeasible",
     "whole cores"),
    (pod_level("a", 2, container("main")), pod_level("a", 4, container("main")), POOLS | ALIGNED, "Infeasible",
     "pool keeps its size"),
])
def test_the_verdict_follows_the_version_and_the_policy(before, after, policy, expected, words, tmp_path):
    admitted, resized = decisions(tmp_path, before, modified(after), command="explain", **policy)
    assert resized["resize"] == expected and cpus(resized) == cpus(admitted)
    assert words in resized["causes"][0]["message"] if words else "causes" not in resized


def test_the_gate_for_exclusive_cpus_leaves_the_verdict_a_guess(tmp_path):
    answer = decisions(tmp_path, pod("a", 2), modified(pod("a", 4)), status=3,
                       featureGates=dict(InPlacePodVerticalScalingExclusiveCPUs=True))
    assert "ExclusiveCPUs is on" in answer[1]["unknowns"][0]["message"]


@pytest.mark.parametrize("before, after, words", [
    (pod("a"), burstable("a", 2), "QoS class"),
    (burstable("a", 1) | dict(spec=dict(containers=[container("main", 1), container("other")])),
     burstable("a", 1) | dict(spec=dict(containers=[burstable("", 1)["spec"]["containers"][0], container("other")])),
     "drop the cpu limit of main"),
])
def test_a_change_that_the_api_server_refuses_is_bad_input(before, after, words, tmp_path):
    message = berth("simulate", *node(tmp_path, before, modified(after)), status=2).stderr
    assert "pods.yaml: default/a" in message and words in message


def test_a_change_of_anything_else_is_not_followed(tmp_path):
    done = berth("simulate", "-o", "json", *node(tmp_path, pod("a"), modified(pod("a", gpus=1))))
    assert "more than cpu and memory" in done.stderr and len(json.loads(done.stdout)["decisions"]) == 1


def test_a_removal_is_no_fix_if_a_waiting_resize_takes_the_room(tmp_path):
    answer = decisions(tmp_path, burstable("a", 6), burstable("b", 4), burstable("c", 4), modified(burstable("c", 8)),
                       burstable("new", 4), command="explain", status=1)
    assert [fix["pods"] for fix in answer[-1]["fixes"] if fix["kind"] == "removePods"] == [["default/c"]]


def test_under_aligned_cpus_grow_and_shrink_on_their_numa_node(tmp_path):
    answer = decisions(tmp_path, pod("a", 2), pod("b", 2), modified(pod("a", 4)), modified(pod("a", 6)),
                       deletion("b"), modified(pod("a", 6)), modified(pod("a", 2)), pod("c", 4), **ALIGNED)
    assert verdicts(answer) == ["Accepted", "Deferred", "Accepted", "Accepted"]
    assert [cpus(each)[0] for each in answer] == [
        "1,9", "2,10", "1,3,9,11", "1,3,9,11", "1-3,9-11", "1,9", "2-3,10-11"]
    assert answer[3]["causes"][0]["holders"] == [dict(pod="default/b", amount=2000, numaNodes=[0])]


def test_under_aligned_one_container_takes_what_another_gives_up(tmp_path):
    def two(first, second):
        return pod("a") | dict(spec=dict(containers=[container("one", first), container("two", second)]))

    answer = decisions(tmp_path, two(2, 6), modified(two(6, 2)), topologyManagerScope="pod", **ALIGNED)
    assert [cpus(each) for each in answer] == [["4,12", "5-7,13-15"], ["4,6-7,12,14-15", "5,13"]]


def running(document, uid):
    return document | dict(metadata=document["metadata"] | dict(uid=uid), spec=document["spec"] | dict(nodeName="n"))


def allocated(**cpu_by_uid):
    entries = {uid: dict(ContainerResources=dict(main=dict(requests=dict(cpu=cpu)))) for uid, cpu in cpu_by_uid.items()}
    return dict(data=json.dumps(dict(entries=entries)), checksum=1)


def test_explain_says_why_a_snapshots_resize_waits(tmp_path):
    folder = snapshot(tmp_path / "snapshot", [running(burstable("a", 10), "u1"), running(burstable("b", 8), "u2")],
                      allocated_pods_state=allocated(u1="2"))
    [decision] = berth_json("explain", *node(tmp_path), "-s", folder, "--pod", "a")["decisions"]
    assert decision["resize"] == "Deferred" and "only 6 left" in decision["causes"][0]["message"]
    assert "Its resize is Deferred" in berth("explain", *node(tmp_path), "-s", folder, "--pod", "a").stdout
    berth("simulate", *node(tmp_path, burstable("fits", 4)), "-s", folder)


@pytest.mark.parametrize("state, words", [
    (dict(checksum=1), "data is missing"), (dict(data="[1]"), "JSON object"), (allocated(u1="lots"), "not a quantity")])
def test_a_damaged_allocated_pods_state_is_named(state, words, tmp_path):
    folder = snapshot(tmp_path / "snapshot", [], allocated_pods_state=state)
    message = refusal("simulate", *node(tmp_path, pod("a")), "-s", folder)
    assert "allocated_pods_state" in message and words in message


@pytest.mark.parametrize("seed", range(4))
def test_under_aligned_no_cpu_is_ever_given_twice(seed, tmp_path):
    draw = random.Random(seed)
    steps, wanted = [pod(name, 2) for name in "abcde"], dict.fromkeys("abcde", 2)
    for _ in range(30):
        name = draw.choice("abcde")
        wanted[name] = draw.randint(1, 7)
        steps.append(modified(pod(name, wanted[name])))
    answer = decisions(tmp_path, *steps, *(modified(pod(name, cpu)) for name, cpu in wanted.items()),
                       kubeletVersion="1.36", **ALIGNED)
    held = []
    for first, last in zip(answer, answer[-5:]):
        ranges = [[*map(int, part.split("-"))] for part in cpus(last)[0].split(",")]
        own = [cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)]
        assert {cpu % 8 // 4 for cpu in own} == set(first["containers"][0]["numaNodes"])
        assert (len(own) == wanted[last["name"]]) == (last["resize"] == "Accepted")
        held += own
    assert len(held) == len(set(held)) and not {0, 8} & set(held)
