"""Partitions, shares and extended resources of a class in each command, and the claims of a snapshot's pods."""

import json
import zlib

import pytest
import yaml

from berth_cli import DRIVER, EXAMPLES, MACHINE, berth, berth_json, deletion, node, pod, rows, write

HALF = "example.com/half-gpu"
OBJECTS = [document for document in yaml.safe_load_all((EXAMPLES / "claims/partitions.yaml").read_text())
           if document["apiVersion"].startswith("resource.k8s.io")]
WHOLE = dict(OBJECTS[0], metadata=dict(name="whole"), spec=dict(
    extendedResourceName="example.com/whole-gpu",
    selectors=[dict(cel=dict(expression=f"device.attributes['{DRIVER}'].?size.orValue('') == 'whole'"))]))


def asking(name, resource, count=1):
    document = pod(name)
    document["spec"]["containers"][0]["resources"]["limits"][resource] = count
    return document


def test_the_text_shows_a_shares_amounts_and_the_resource_that_a_claim_serves(tmp_path):
    text = berth("simulate", *node(tmp_path, *OBJECTS, asking("half", HALF), pod("model", claim="model"))).stdout
    assert f"{HALF} by claim: {DRIVER}/gpu-0-left" in text
    assert f"claim accel: {DRIVER}/gpu-1 (30Gi memory)" in text


@pytest.mark.parametrize("steps, words, blocker", [
    ([asking("half", HALF), asking("late", "example.com/whole-gpu")], "the shared counters", "half"),
    ([pod("first", claim="model"), pod("second", claim="model"), pod("late", claim="model")], "shares", "first"),
], ids=["counters", "shares"])
def test_explain_names_what_lacks_and_a_pod_whose_removal_helps(tmp_path, steps, words, blocker):
    late = berth_json("explain", *node(tmp_path, *OBJECTS, WHOLE, *steps), status=1)["decisions"][-1]
    assert late["reason"] == "Unschedulable" and late["retryable"]
    assert words in late["causes"][0]["message"] and f"default/{blocker}" in json.dumps(late["causes"])
    assert [len(fix["pods"]) for fix in late["fixes"] if fix["kind"] == "removePods"] == [1]


def test_explain_offers_the_amount_of_an_extended_resource_that_a_class_can_serve(tmp_path):
    [late] = berth_json("explain", *node(tmp_path, *OBJECTS, asking("late", HALF, 3)), status=1)["decisions"]
    assert late["causes"][0]["resource"] == HALF
    amounts = [(fix["resource"], fix["quantity"]) for fix in late["fixes"] if fix["kind"] == "setResource"]
    assert amounts == [(HALF, "2")]


def test_aligned_puts_the_cpus_beside_a_share_or_a_class_served_device(tmp_path):
    steps = pod("model", claim="model"), asking("half", HALF), pod("other", claim="model")
    decisions = berth_json("simulate", *node(tmp_path, *OBJECTS, *steps, topologyManagerPolicy="aligned"))["decisions"]
    assert [decision["containers"][0]["numaNodes"] for decision in decisions] == [[1], [0], [1]]


def test_capacity_counts_shares_and_partitions(tmp_path):
    arguments = node(tmp_path, *OBJECTS, pod("model", claim="model"), asking("half", HALF))
    model, half = berth_json("capacity", *arguments)["pods"]
    used = [{row["name"]: (row["perCopy"], row["freeAfter"]) for row in one["resources"]} for one in (model, half)]
    assert (model["copies"], used[0][f"{DRIVER} memory"]) == (2, (30 << 30, 20 << 30))
    assert (half["copies"], used[1][DRIVER]) == (2, (1, 1))
    assert [DRIVER, "memory", "(shares)", "30Gi", "80Gi", "20Gi"] in [
        row[:6] for row in rows(berth("capacity", *arguments).stdout)]


def test_the_picture_shows_shares_and_partitions_without_counters(tmp_path):
    steps = asking("half", HALF), pod("first", claim="model"), pod("second", claim="model")
    picture = berth("simulate", *node(tmp_path, *OBJECTS, *steps), "-o", "svg").stdout
    assert "gpu-1, 2 shares, 20Gi of 80Gi memory free" in picture
    assert "gpu-0, its counters are used up" in picture
    assert picture.count(f"<title>{DRIVER} memory") >= 2


def running(name, claim):
    document = pod(name, claim="model")
    document["metadata"] |= dict(namespace="default", uid=f"uid-{name}")
    claims = [dict(name="accel", resourceClaimName=claim)]
    return document | dict(status=dict(phase="Running", resourceClaimStatuses=claims))


def checkpoint(device, share):
    devices = [dict(PoolName="partitioned", DeviceName=device, ShareID=share, RequestNames=["gpu"], CDIDeviceIDs=None)]
    data = json.dumps(dict(kind="DRACheckpoint", ClaimInfoStateList=[dict(
        ClaimUID="uid-c", ClaimName="c", Namespace="default", PodUIDs={"uid-old": {}},
        DriverState={DRIVER: dict(Devices=devices)})]))
    return {"dra_manager_state": dict(Data=data, Checksum=zlib.crc32(data.encode()))}


def pod_resources(device, share):
    devices = [dict(driverName=DRIVER, poolName="partitioned", deviceName=device, shareId=share)]
    claims = [dict(claimName="c", claimNamespace="default", claimResources=devices)]
    container = dict(name="main", dynamicResources=claims)
    return {"podresources.json": dict(podResources=[dict(name="old", namespace="default", containers=[container])])}


def snapshot(folder, files):
    (folder / "node").mkdir()
    for name, content in ({"pods.json": running("old", "c"), "machine.yaml": MACHINE,
                           "kubelet-config.yaml": dict(maxPods=110)} | files).items():
        (folder / "node" / name).write_text(json.dumps(content))
    return ["--snapshot", folder / "node"]


def allocated(**result):
    results = [dict(request="gpu", driver=DRIVER, pool="partitioned", **result)]
    return dict(apiVersion="resource.k8s.io/v1", kind="ResourceClaim", metadata=dict(name="c", uid="uid-c"),
                status=dict(allocation=dict(devices=dict(results=results))))


@pytest.mark.parametrize("witness", [checkpoint, pod_resources])
def test_a_running_pod_holds_its_claimed_device_until_it_is_removed(tmp_path, witness):
    steps = write(tmp_path / "in.yaml", *OBJECTS, asking("early", HALF, 2), deletion("old"), asking("late", HALF, 2))
    early, late = berth_json("explain", *snapshot(tmp_path, witness("gpu-0-left", None)), steps, status=1)["decisions"]
    assert (early["admitted"], early.get("certain", True), late["admitted"]) == (False, True, True)
    assert dict(kind="removePods", pods=["default/old"]).items() <= early["fixes"][0].items()


@pytest.mark.parametrize("witness", [checkpoint, pod_resources, lambda *_: {}], ids=["checkpoint", "list", "neither"])
def test_a_running_pods_share_is_unknown_until_its_claim_is_given_and_then_counts_once(tmp_path, witness):
    arguments = snapshot(tmp_path, witness("gpu-1", "s"))
    pods = pod("first", claim="model"), pod("second", claim="model")
    berth("simulate", *arguments, write(tmp_path / "in.yaml", *OBJECTS, *pods), status=3)
    claim = allocated(device="gpu-1", shareID="s", consumedCapacity=dict(memory="40Gi"))
    arguments.append(write(tmp_path / "in.yaml", *OBJECTS, claim, *pods))
    decisions = berth_json("explain", *arguments, status=1)["decisions"]
    assert [(one["admitted"], one.get("certain", True)) for one in decisions] == [(True, True), (False, True)]
    assert berth_json("capacity", *arguments)["pods"][0]["copies"] == 1


def test_without_a_pod_list_each_user_of_the_checkpoints_claims_is_one_pod(tmp_path):
    claims = [dict(ClaimUID=name, ClaimName=name, Namespace="default", PodUIDs=dict.fromkeys(users, {}),
                   DriverState={DRIVER: dict(Devices=[dict(PoolName="p", DeviceName=name)] * 2)})
              for name, users in [("c", "ab"), ("d", "be"), ("c", "a")]]
    data = json.dumps(dict(ClaimInfoStateList=claims))
    arguments = snapshot(tmp_path, {"dra_manager_state": dict(Data=data, Checksum=zlib.crc32(data.encode())),
                                    "podresources.json": dict(podResources=[])})
    (tmp_path / "node/pods.json").unlink()
    assert berth_json("fleet", "--cluster", arguments[1])["nodes"][0]["pods"] == 3


def test_a_claim_on_a_snapshot_is_a_guess_until_slices_are_given(tmp_path):
    arguments, new = snapshot(tmp_path, checkpoint("gpu-0-left", None)), pod("new", claim="model")
    [decision] = berth_json("explain", *arguments, write(tmp_path / "in.yaml", new), status=3)["decisions"]
    assert "no ResourceSlices" in decision["unknowns"][0]["message"]
    berth("explain", *arguments, write(tmp_path / "in.yaml", *OBJECTS, new))


def test_a_checkpoint_whose_checksum_is_wrong_gets_a_warning(tmp_path):
    files = checkpoint("gpu-0", None)
    files["dra_manager_state"]["Checksum"] += 1
    assert "checksum" in berth("simulate", *snapshot(tmp_path, files), write(tmp_path / "in.yaml", pod("new"))).stderr


def test_a_prepared_claim_has_no_more_devices_than_a_claim_can(tmp_path):
    files = pod_resources("d", None)
    devices = files["podresources.json"]["podResources"][0]["containers"][0]["dynamicResources"][0]["claimResources"]
    devices += [devices[0] | dict(deviceName=f"d{i}") for i in range(32)]
    assert "default/c has more than the limit of 32" in berth("topology", *snapshot(tmp_path, files), status=2).stderr
