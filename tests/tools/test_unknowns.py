"""Cannot tell, and the states that real kubelets write."""

import json
import re
import shutil

import pytest

from berth_cli import EXAMPLES, GPU, GPUS, HOSTILE, MACHINE, SOURCE, berth, berth_json, pod, refusal, write
from kubelet_host import lay_out, listed

REJECTED = dict(phase="Failed", reason="TopologyAffinityError")
STATIC = dict(cpuManagerPolicy="static", reservedSystemCPUs="0,8", topologyManagerPolicy="single-numa-node")
NUMA = {gpu["id"]: gpu["numaNodes"][0] for gpu in GPUS}


def checkpoint(healthy=NUMA, **held):
    entries = [dict(PodUID=uid, ContainerName="main", ResourceName=GPU, DeviceIDs={str(NUMA[gpu]): [gpu]})
               for uid, gpu in held.items()]
    return dict(Data=dict(PodDeviceEntries=entries, RegisteredDevices={GPU: list(healthy)}))


def allocatable(healthy=NUMA):
    return dict(devices=[dict(resourceName=GPU, deviceIds=[gpu], topology=dict(nodes=[dict(ID=NUMA[gpu])]))
                         for gpu in healthy])


@pytest.fixture
def snapshot(tmp_path):
    """Writes a snapshot in which "left" and "right" each hold one GPU, unless told otherwise. None drops a file."""
    def make(*more_pods, pods=..., devices=checkpoint(left="gpu0", right="gpu2"), inventory=allocatable(),
             policy=dict(topologyManagerPolicy="single-numa-node"), machine=MACHINE, name="node", **others):
        if pods is ...:
            pods = [listed(pod(each, gpus=1), phase="Running") for each in ("left", "right")] + list(more_pods)
        files = {"pods.json": pods, "kubelet_internal_checkpoint": devices, "allocatable.json": inventory,
                 "kubelet-config.yaml": policy, "machine.yaml": machine}
        files |= {key.replace("_json", ".json"): value for key, value in others.items()}
        shutil.rmtree(tmp_path / name, ignore_errors=True)
        return ["--snapshot", lay_out(tmp_path / name, {key: json.dumps(value) for key, value in files.items()
                                                        if value is not None})]
    return make


@pytest.fixture
def pods(tmp_path):
    return lambda *documents: write(tmp_path / "new.yaml", *documents)


def test_a_guess_keeps_its_fields_and_says_what_is_missing_and_how_to_supply_it(snapshot):
    words = snapshot(listed(pod("late", gpus=2), **REJECTED), inventory=None)
    [decision] = berth_json("explain", *words, status=3)["decisions"]
    assert (decision["certain"], decision["reason"]) == (False, "TopologyAffinityError")
    [unknown] = decision["unknowns"]
    assert f"2 free {GPU}" in unknown["message"] and "berth collect" in unknown["remedy"]
    assert decision["retryableUnknowns"] and {fix["certain"] for fix in decision["fixes"]} == {False}
    for form in ("text", "html", "svg"):
        shown = berth("explain", *words, "-o", form, status=3).stdout
        assert "cannot tell" in shown and "berth collect" in shown
        assert not [words for words in ("Retrying can", "Same verdict", "gets it admitted") if words in shown]


def test_a_certain_rejection_outranks_a_guess_and_other_pods_stay_certain(snapshot, pods):
    words = snapshot(inventory=None)
    assert "certain" not in berth_json("simulate", *words, pods(pod("plain")))["decisions"][0]
    decisions = berth_json("simulate", *words, pods(pod("three", gpus=3), pod("one", gpus=1)), status=1)["decisions"]
    assert [each.get("certain") for each in decisions] == [None, False]


def test_the_same_unknown_is_spelt_out_once(snapshot, pods):
    text = berth("simulate", *snapshot(inventory=None), pods(pod("a", gpus=1), pod("b", gpus=1)), status=3).stdout
    assert text.count("to settle it") == 1 and "as above" in text and "cannot tell for 2" in text


def test_unknown_alignment_counts_only_when_it_is_required(snapshot, pods):
    words = [*snapshot(inventory=None, policy={}), pods(pod("two", gpus=2))]
    assert berth_json("simulate", *words)["decisions"][0]["alignmentUnknowns"]
    assert not berth_json("simulate", *words, "--require-aligned", status=3)["decisions"][0]["certain"]


def test_capacity_and_compare_say_that_they_guess(snapshot, pods):
    words = [*snapshot(inventory=None), pods(pod("one", gpus=1))]
    [answer] = berth_json("capacity", *words, status=3)["pods"]
    assert (answer["copies"], answer["certain"], len(answer["unknowns"])) == (2, False, 1)
    assert len(berth_json("compare", *words, "--shuffles", 1, status=3)["unknowns"]) == 1
    assert "rests on a guess" in berth("compare", *words, "--shuffles", 0, "-o", "html", status=3).stdout


def test_check_and_topology_list_the_unknowns_and_succeed(snapshot):
    for command in ("check", "topology"):
        assert len(berth_json(command, *snapshot(inventory=None))["unknowns"]) == 1
        assert "unknowns" not in berth_json(command, *snapshot())


def test_a_folders_name_stays_text(snapshot):
    words = snapshot(listed(pod("late", gpus=2), **REJECTED), inventory=None, name=HOSTILE.replace("/", ""))
    assert "\x1b" not in berth("explain", *words, status=3).stdout
    assert "<script>document" not in berth("explain", *words, "-o", "html", status=3).stdout


def test_without_a_pod_list_no_pod_is_known_to_be_rejected(snapshot):
    assert "kubectl get pods" in berth_json("explain", *snapshot(pods=None), status=3)["unknowns"][0]["remedy"]


def test_without_a_machine_this_one_is_not_taken(snapshot):
    assert "lstopo" in refusal("explain", *snapshot(machine=None))


def test_without_a_policy_the_state_still_loads_and_every_verdict_is_a_guess(tmp_path):
    shutil.copytree(EXAMPLES / "snapshots/gpu-server", tmp_path / "node")
    (tmp_path / "node/kubelet-config.yaml").unlink()
    [decision] = berth_json("explain", "--snapshot", tmp_path / "node", status=3)["decisions"]
    assert "nodes/gpu-07/proxy/configz" in decision["unknowns"][0]["remedy"] and decision["containers"][0]["cpus"]
    assert "--policy" in refusal("compare", "--snapshot", tmp_path / "node")


def test_an_inventory_that_lacks_some_of_the_plugins_devices_is_in_doubt(snapshot, pods, tmp_path):
    partial = write(tmp_path / "devices.yaml", dict(kind="DeviceInventory", resources={GPU: GPUS[:3]}))
    berth("simulate", *snapshot(), "--devices", partial, pods(pod("one", gpus=1)), status=3)


def test_a_held_device_that_turned_unhealthy_stays_so_when_its_pod_leaves(snapshot, pods):
    healthy = ["gpu1", "gpu2", "gpu3"]
    for inventory in (allocatable(healthy), None):
        words = snapshot(devices=checkpoint(healthy, left="gpu0", right="gpu2"), inventory=inventory)
        devices = {each["id"]: each for each in berth_json("topology", *words)["devices"]}
        assert (devices["gpu0"]["healthy"], devices["gpu0"]["held"]) == (False, True)
    berth("simulate", *words, pods(dict(type="DELETED", object=pod("left")), pod("three", gpus=3)), status=1)


@pytest.mark.parametrize("registered", [[], NUMA], ids=["forgotten", "still listed"])
def test_a_resource_whose_plugin_is_down_rejects_pods(snapshot, pods, registered):
    words = snapshot(pods=[], devices=checkpoint(registered), inventory={})
    [decision] = berth_json("explain", *words, pods(pod("one", gpus=1)), status=1)["decisions"]
    assert decision["causes"][0]["kind"] == "plugin"
    assert decision["retryable"] if registered else decision["retryableUnknowns"]


def test_workload_partitioning_has_its_resource_and_its_shared_pool(snapshot, pods):
    platform = pod("dns")
    platform["spec"]["containers"][0]["resources"] = dict(limits={"management.workload.openshift.io/cores": 50})
    words = snapshot(pods=[listed(platform, phase="Running")], devices=None, policy=STATIC,
                     cpu_manager_state=dict(policyName="static", defaultCpuSet="1-7,9-15"))
    done = berth("capacity", *words, "-o", "json", pods(platform))
    [cores] = [each for each in json.loads(done.stdout)["pods"][0]["resources"] if "management" in each["name"]]
    assert cores["freeBefore"] == 16000 - 50 and done.stderr == ""


def test_pods_that_the_list_lacks_hold_what_pod_resources_says(snapshot, pods):
    reported = dict(podResources=[dict(name="du", namespace="ran", containers=[dict(name="c", cpuIds=[1, 9])])])
    words = snapshot(pods=[], devices=None, policy=STATIC, podresources_json=reported)
    [decision] = berth_json("simulate", *words, pods(pod("new")), status=3)["decisions"]
    assert decision["containers"][0]["cpus"] == "2,10" and "ran/du" in decision["unknowns"][0]["message"]


def test_the_pod_list_of_another_node_is_refused(snapshot):
    words = snapshot(node_json=dict(kind="Node", metadata=dict(name="gpu-08")))
    assert "has no pod of gpu-08" in refusal("explain", *words)


def memory_state(gib):
    nodes = {str(numa): dict(memoryMap=dict(memory=dict(allocatable=(each << 30) - (100 << 20) * (numa == 0))))
             for numa, each in enumerate(gib)}
    return dict(policyName="Static", machineState=nodes)


@pytest.mark.parametrize("policy, file, state, cause", [
    (STATIC, "cpu_manager_state", dict(policyName="none"), "was written under"),
    (dict(memoryManagerPolicy="Static", reservedMemory=[dict(numaNode=0, limits=dict(memory="100Mi"))]),
     "memory_manager_state", memory_state([17, 15]), "moves at a reboot"),
    (STATIC | dict(cpuManagerPolicyOptions={"strict-cpu-reservation": "true"}), "cpu_manager_state",
     dict(policyName="static", defaultCpuSet="", entries=dict(gone=dict(main="1-7,9-15"))), "empty shared pool")])
def test_a_checkpoint_on_which_the_kubelet_would_not_start_has_its_remedy(snapshot, policy, file, state, cause):
    words = snapshot(pods=[], policy=policy, **{file: state})
    problems = " ".join(berth_json("check", *words, status=2)["problems"])
    assert cause in problems and "would not start" in problems and f"delete {file}" in problems
    assert "would not start" in berth("explain", *words, status=0 if "empty" in cause else 2).stderr


def ended(name, start, end):
    terminated = dict(terminated=dict(finishedAt=f"2026-12-25T{end}:00Z"))
    return listed(pod(name, gpus=1), phase="Succeeded", startTime=f"2026-12-25T{start}:00Z",
                  containerStatuses=[dict(name="main", state=terminated)])


@pytest.mark.parametrize("others, held, blockers", [
    ([ended("job", "09:00", "10:20")], dict(job="gpu2"), ["default/job"]),
    ([ended("job", "09:00", "10:20"), ended("idle", "09:00", "10:20")], dict(job="gpu2", idle="gpu1"), ["default/job"]),
    ([ended("a", "09:00", "10:20"), ended("b", "09:30", "10:20")], {}, ["default/a", "default/b"]),
    ([], dict(deleted="gpu2"), ["unknown/deleted"]),
    ([ended("job", "09:00", "09:59")], dict(job="gpu2"), None),
    ([ended("job", "10:01", "10:20")], dict(job="gpu2"), None)],
    ids=["finished", "beside one that is not to blame", "by times alone", "deleted", "too early", "too late"])
def test_the_pods_that_were_in_the_way_are_named(snapshot, others, held, blockers):
    late = listed(pod("late", gpus=2), startTime="2026-12-25T10:00:00Z", **REJECTED)
    words = snapshot(pods=[listed(pod("left", gpus=1), phase="Running"), late, *others],
                     devices=checkpoint(left="gpu0", **held))
    [decision] = berth_json("explain", *words)["decisions"]
    assert decision["admitted"] and decision["kubelet"].get("then", {}).get("pods") == blockers


@pytest.mark.parametrize("others, held, words", [
    ([ended("a", "09:00", "10:20"), ended("b", "09:30", "10:30")], {},
     "at the rejection (2026-12-25T10:00:00Z) the node still held default/a (until 2026-12-25T10:20:00Z) and "
     "default/b (until 2026-12-25T10:30:00Z); beside them, "),
    ([], dict(deleted="gpu2"), "probably still held a pod that is deleted now (uid deleted); beside it, ")])
def test_the_sentence_on_them_says_until_when_they_ran(snapshot, others, held, words):
    late = listed(pod("late", gpus=2), startTime="2026-12-25T10:00:00Z", **REJECTED)
    pods = [listed(pod("left", gpus=1), phase="Running"), late, *others]
    [decision] = berth_json("explain", *snapshot(pods=pods, devices=checkpoint(left="gpu0", **held)))["decisions"]
    assert decision["kubelet"]["then"]["message"].endswith(words + "berth rejects the pod with TopologyAffinityError")


@pytest.mark.parametrize("capacity, status", [(0, 3), (2 << 30, 0)])
def test_hugepages_that_the_kubelet_did_not_count_call_for_its_restart(snapshot, capacity, status):
    document = pod("late")
    document["spec"]["containers"][0]["resources"]["limits"]["hugepages-1Gi"] = "1Gi"
    message = f"Node didn't have enough resource: hugepages-1Gi, requested: 1073741824, used: 0, capacity: {capacity}"
    words = snapshot(listed(document, phase="Failed", reason="OutOfhugepages-1Gi", message=message),
                     machine=MACHINE | dict(hugepagesPerNumaNode={"1Gi": 1}))
    assert ("restart the kubelet" in berth("explain", *words, status=status).stdout) == bool(status)


def test_the_kubelets_word_on_ephemeral_storage_makes_its_size_an_unknown(snapshot, pods):
    document = pod("late")
    document["spec"]["containers"][0]["resources"]["limits"]["ephemeral-storage"] = "1Ti"
    berth("simulate", *snapshot(), pods(document))
    words = snapshot(listed(document, phase="Failed", reason="OutOfephemeral-storage"))
    assert "ephemeralStorageCapacity" in berth("explain", *words, status=3).stdout


def test_a_reason_that_berth_does_not_check_is_not_put_down_to_other_pods(snapshot):
    text = berth("explain", *snapshot(listed(pod("late"), phase="Failed", reason="NodePorts"))).stdout
    assert "berth does not check" in text and "other pods" not in text


@pytest.mark.parametrize("more, unknown", [(1, True), (2, False)], ids=["one more", "their siblings"])
def test_cpus_that_an_export_lacks_are_unknown_unless_smt_is_off(tmp_path, pods, more, unknown):
    xml = (SOURCE / "tests/conformance/machines/no-smt.xml").read_text()
    present = xml.count('type="PU"')
    complete = (1 << (2 * present if more == 2 else present + 1)) - 1
    mask = ",".join(f"0x{complete >> shift & 0xffffffff:08x}" for shift in (96, 64, 32, 0))
    (tmp_path / "m.xml").write_text(re.sub(r'complete_cpuset="[^"]*"', f'complete_cpuset="{mask}"', xml, count=1))
    berth_json("simulate", "-m", tmp_path / "m.xml", pods(pod("all", cpu=present + 1)), status=3 if unknown else 1)
    assert ("--disallowed" in berth("simulate", "-m", tmp_path / "m.xml", pods(pod("small"))).stderr) == unknown


def test_an_inventory_by_pci_is_unknown_on_a_machine_without_pci_devices(tmp_path, pods):
    devices = write(tmp_path / "d.yaml", dict(kind="DeviceInventory", resources={GPU: dict(pci=dict(vendor="10de"))}))
    berth("simulate", "-m", write(tmp_path / "m.yaml", MACHINE), "-d", devices, pods(pod("one", gpus=1)), status=3)


def test_without_a_list_pods_with_like_memory_are_not_mistaken_for_each_other(snapshot):
    block = dict(type="memory", size=1 << 30, numaAffinity=[0])
    memory = [dict(memoryType="memory", size=1 << 30, topology=dict(nodes=[{}]))]
    reported = [dict(name="small", namespace="n", containers=[dict(name="a", memory=memory)]),
                dict(name="large", namespace="n",
                     containers=[dict(name="a", memory=memory), dict(name="b", cpuIds=[1])])]
    words = snapshot(pods=None, devices=None, policy=None, podresources_json=dict(podResources=reported),
                     cpu_manager_state=dict(policyName="static", defaultCpuSet="0,2-15",
                                            entries=dict(first={}, second=dict(b="1"))),
                     memory_manager_state=dict(policyName="Static",
                                               entries=dict(first=dict(a=[block]), second=dict(a=[block]))))
    assert "n/large" in berth("topology", *words, "-o", "svg").stdout


def test_a_running_pod_whose_cpus_no_file_shows_is_not_said_to_be_in_the_shared_pool(snapshot):
    words = snapshot(policy=STATIC)
    [decision] = berth_json("explain", *words, "--pod", "right", status=3)["decisions"]
    assert "default/right" in decision["unknowns"][0]["message"]
