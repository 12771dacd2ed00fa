"""Notes on an admitted pod, and warnings where a stock kubelet breaks."""

import itertools
import random

import pytest

from berth_cli import GPU, berth, berth_json, claim_objects, node, pod

WIDE = dict(numaNodesPerSocket=16, coresPerNumaNode=2)
WIDE_OPTIONS = {"max-allowable-numa-nodes": "32"}
DISTRIBUTED = {"full-pcpus-only": "true", "distribute-cpus-across-numa": "true"}


def notes(*arguments, command="explain", **options):
    decision = berth_json(command, *arguments, **options)["decisions"][-1]
    return [(note["kind"], note.get("container"), note["message"]) for note in decision.get("notes", [])]


def with_resources(**resources):
    document = pod("a")
    document["spec"]["containers"][0]["resources"] = resources
    return document


def with_spec(**spec):
    return pod("a") | dict(spec=pod("a")["spec"] | spec)


@pytest.mark.parametrize("document, words", [
    (pod("a", cpu="1500m"), "its cpu request of 1500m is not a whole number"),
    (with_resources(limits=dict(cpu=2)), "it has no memory limit, which makes the pod Burstable"),
    (with_resources(requests=dict(cpu=1), limits=dict(cpu=2, memory="1Gi")), "a cpu request of 1 and a limit of 2"),
    (with_resources(), "BestEffort"),
    (with_spec(initContainers=[dict(name="fetch")]),
     "the init container fetch has no cpu limit, which makes the pod Burstable"),
    (with_spec(resources=dict(limits=dict(cpu=2, memory="1Gi"))), "the pod has spec.resources"),
])
def test_explain_says_why_a_container_is_not_pinned(tmp_path, document, words):
    kind, container, message = notes(*node(tmp_path, document))[-1]
    assert (kind, container) == ("notPinned", "main") and words in message


def test_there_is_no_note_where_the_pod_is_pinned_or_the_policy_pins_nothing(tmp_path):
    assert notes(*node(tmp_path, pod("a", gpus=1))) == []
    assert notes(*node(tmp_path, pod("a", cpu="500m"), cpuManagerPolicy="none", memoryManagerPolicy="None")) == []


def test_a_numa_node_that_gives_gpus_and_no_cpu_is_noted(tmp_path):
    [(kind, _, message)] = notes(*node(tmp_path, pod("a", gpus=4), topologyManagerPolicy="best-effort"))
    assert kind == "devicesWithoutCpus" and f"NUMA node 1 gives it 2 {GPU} and no CPU" in message
    [(_, _, message)] = notes(*node(tmp_path, *claim_objects(2, 2), pod("a", claim="gpus")))
    assert "NUMA node 1 gives it 1 device of the claim accel and no CPU" in message


def test_a_shared_cpu_that_no_numa_node_has_is_near_no_device(tmp_path):
    system = tmp_path / "host/sys/devices/system"
    files = {"cpu/online": "0-4", "node/online": "0-1", "node/node0/cpulist": "0-1", "node/node1/cpulist": "2-3"}
    files |= {f"node/node{numa}/meminfo": f"Node {numa} MemTotal: 8388608 kB" for numa in range(2)}
    for cpu in range(5):
        files |= {f"cpu/cpu{cpu}/topology/core_cpus_list": cpu, f"cpu/cpu{cpu}/topology/physical_package_id": cpu // 2}
    for name, text in files.items():
        (system / name).parent.mkdir(parents=True, exist_ok=True)
        (system / name).write_text(f"{text}\n")
    arguments = node(tmp_path, pod("fills-0"), pod("a", cpu="500m", gpus=1), gpus=[dict(id="gpu0", numaNodes=[0])],
                     reservedSystemCPUs="2")
    arguments[1] = tmp_path / "host"
    assert f"NUMA node 0 gives it 1 {GPU} and no CPU; the shared pool is on NUMA node 1" in notes(*arguments)[-1][2]


def test_a_stall_is_noted_once_and_only_under_the_kubelets_policies(tmp_path):
    arguments = node(tmp_path, pod("a"), pod("b"), machine=WIDE, topologyManagerPolicyOptions=WIDE_OPTIONS)
    assert berth("simulate", *arguments).stdout.count("would stall") == 1
    assert [note[0] for note in notes(*arguments, command="simulate")] == ["kubeletStalls"]
    assert "would stall" in berth("check", *arguments[:-1]).stderr
    assert notes(*node(tmp_path, pod("a"), machine=WIDE, topologyManagerPolicy="aligned")) == []


def test_on_eight_numa_nodes_a_stall_takes_a_policy_that_merges_wide_hints(tmp_path):
    gpus = [dict(id=f"gpu{i}", numaNodes=[i]) for i in range(8)]
    document = pod("a", gpus=1)
    document["spec"]["containers"][0]["resources"]["limits"]["hugepages-1Gi"] = "1Gi"
    machine = dict(numaNodesPerSocket=4, hugepagesPerNumaNode={"1Gi": 2})
    assert notes(*node(tmp_path, document, machine=machine, gpus=gpus)) == []
    [(_, _, message)] = notes(*node(tmp_path, document, machine=machine, gpus=gpus, topologyManagerPolicy="restricted"))
    assert "minutes" in message


def test_no_fix_advises_a_stalling_policy_without_saying_so(tmp_path):
    arguments = node(tmp_path, pod("a", cpu=6), machine=WIDE, topologyManagerPolicyOptions=WIDE_OPTIONS)
    fixes = [fix for fix in berth_json("explain", *arguments, status=1)["decisions"][0]["fixes"]
             if fix["kind"] == "setPolicy"]
    assert {(fix["needsBerth"], "would stall" in fix["message"]) for fix in fixes} == {(True, False), (False, True)}


def test_compare_says_of_each_policy_that_it_stalls(tmp_path):
    arguments = [*node(tmp_path, pod("a"), machine=WIDE, topologyManagerPolicyOptions=WIDE_OPTIONS), "--shuffles", 0]
    answer = berth_json("compare", *arguments)
    assert all(bool(policy["kubeletWarnings"]) != policy["needsBerth"] for policy in answer["policies"])
    assert "would stall" in answer["bestStock"]["kubeletWarnings"][0]
    assert "would stall" in berth("compare", *arguments, "-o", "html").stdout
    assert "would stall" in berth("compare", *arguments, "--write-policy", tmp_path / "best.yaml").stderr


def kubelet_would_hang(free, count, per_node):
    """Tries every set of members and of takers, as the kubelet does, with two threads to a core."""
    for width in range(-(-count // per_node), min(count // 2, len(free)) + 1):
        share = count // width // 2 * 2
        rest = count - share * width
        choices = [[cpus - share for cpus in members if cpus - share >= 2]
                   for members in itertools.combinations(free, width)
                   if min(members) >= share and sum(cpus // 2 * 2 for cpus in members) >= count]
        if choices:
            return any(sum(takers) >= rest > sum(cpus // 2 * 2 for cpus in takers)
                       for left in choices for size in range(len(left)) for takers in itertools.combinations(left,
                                                                                                             size + 1))
    return False


def test_a_hang_is_noted_exactly_where_the_kubelets_enumeration_has_one(tmp_path):
    generator, hangs = random.Random(1), 0
    for _ in range(12):
        halves = [generator.choice([1, 1, 1, 3]) for _ in range(6)]
        reserved = ",".join(str(8 * numa + core) for numa, count in enumerate(halves) for core in range(count))
        counts = range(2, 96 - 2 * sum(halves) + 1, 2)
        arguments = node(tmp_path, *(pod(f"p{count}", cpu=count) for count in counts), topologyManagerPolicy="none",
                         machine=dict(numaNodesPerSocket=3, coresPerNumaNode=8), reservedSystemCPUs=reserved,
                         cpuManagerPolicyOptions=DISTRIBUTED)
        noted = [any(note["kind"] == "kubeletHangs" for note in decision.get("notes", []))
                 for decision in berth_json("simulate", "--each", *arguments)["decisions"]]
        assert noted == [kubelet_would_hang([16 - half for half in halves], count, 16) for count in counts]
        hangs += sum(noted)
    assert hangs


def test_the_pod_that_empties_the_shared_pool_is_noted(tmp_path):
    strict = dict(cpuManagerPolicyOptions={"strict-cpu-reservation": "true"})
    assert notes(*node(tmp_path, pod("a", cpu=8), pod("b", cpu=4), **strict)) == []
    assert notes(*node(tmp_path, pod("a", cpu=8), pod("b", cpu=6))) == []
    assert "copy 7: this pod empties the shared pool" in berth("capacity", *node(tmp_path, pod("a"), **strict)).stderr
    assert [note[0]
            for note in notes(*node(tmp_path, pod("a", cpu=8), pod("b", cpu=6), **strict))] == ["kubeletEmptiesPool"]


def test_cores_of_unequal_size_are_noted_for_a_pod_that_takes_cpus(tmp_path):
    system = tmp_path / "host/sys/devices/system"
    for cpu, core in enumerate(["0-1", "0-1", "2", "3"]):
        (system / f"cpu/cpu{cpu}/topology").mkdir(parents=True)
        (system / f"cpu/cpu{cpu}/topology/core_cpus_list").write_text(core)
        (system / f"cpu/cpu{cpu}/topology/physical_package_id").write_text("0")
    (system / "node/node0").mkdir(parents=True)
    (system / "node/node0/cpulist").write_text("0-3")
    (system / "node/node0/meminfo").write_text("Node 0 MemTotal: 16777216 kB\n")
    for cpu, kinds in ((1, ["kubeletGivesTakenCpus"]), ("500m", [])):
        arguments = node(tmp_path, pod("a", cpu=cpu), reservedSystemCPUs="0")[4:]
        assert [note[0] for note in notes("-m", tmp_path / "host", *arguments, command="simulate")] == kinds
