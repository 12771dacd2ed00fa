"""Why a pod cannot have its volumes, and the pods and state that volumes leave alone."""

import struct

import pytest

import grpc_wire
from berth_cli import pod, refusal, write
from csi_driver import CSI, PUBLISH, STAGE, UNPUBLISH, bound, driver_object, secret, volume_pod
from live_node import causes

grpc_wire.load("admit/state/state.proto")


def test_all_reasons_come_at_once_and_a_dry_run_gives_the_same_without_a_call(agent, start_driver):
    driver = start_driver(limit=2)
    pending = bound("pending")[1] | dict(status=dict(phase="Pending"))
    agent.admit(*bound("solo", ["ReadWriteOncePod"]), volume_pod("first", "solo", "data"), pending, *bound("third"),
                *bound("far", csi=dict(driver="away.example.com")))
    calls = len(driver.calls("NodeGetCapabilities")), driver.sequence()
    wanting = volume_pod("a", "pending", "missing", "far", "solo", "third", "data")
    [decision] = agent.admit(wanting)
    assert decision["reason"] == "FailedMount" and {cause["kind"] for cause in decision["causes"]} == {"volume"}
    wanted = [("pending", "default/pending is unbound"), ("missing", "default/missing is missing"),
              ("far", "away.example.com is not registered"), ("far", "has no VolumeAttachment"),
              ("solo", "ReadWriteOncePod, and in use by default/first"), (CSI, "volume limit for that driver is 2")]
    assert len(decision["causes"]) == len(wanted)
    for cause, (resource, words) in zip(decision["causes"], wanted):
        assert cause["resource"] == resource and words in cause["message"]
    assert agent.admit(wanting, dry_run=True) == [decision]
    assert agent.admit(wanting, dry_run=True, fixes=True)[0]["causes"] == decision["causes"]
    assert (len(driver.calls("NodeGetCapabilities")), driver.sequence()) == calls


def test_retrying_helps_with_a_volume_in_use_or_a_driver_that_is_away_but_not_with_a_missing_claim(agent, driver):
    agent.admit(*bound("solo", ["ReadWriteOncePod"]), volume_pod("first", "solo"),
                driver_object("away.example.com"), *bound("far", csi=dict(driver="away.example.com")))
    found = agent.admit(*(volume_pod(name, name) for name in ["solo", "far", "missing"]), dry_run=True, fixes=True)
    assert [decision["retryable"] for decision in found] == [True, True, False]
    assert [fix["kind"] for fix in found[0]["fixes"]] == ["removePods"]


def test_they_come_with_the_pods_other_causes(agent, driver):
    made = volume_pod("a", "missing")
    made["spec"]["containers"][0]["resources"] = dict(requests=dict(cpu=999))
    [decision] = agent.admit(made)
    assert (decision["reason"], [cause["kind"] for cause in decision["causes"]]) == ("OutOfcpu", ["shortage", "volume"])


def test_a_dry_run_counts_its_own_pods_and_keeps_nothing(agent, driver):
    steps = [*bound("solo", ["ReadWriteOncePod"]), volume_pod("a", "solo"), volume_pod("b", "solo")]
    first, second = agent.admit(*steps, dry_run=True)
    assert first["volumes"][0]["handle"] == "h-solo" and "in use by default/a" in causes(second)
    assert "is missing" in causes(*agent.admit(steps[-1])) and driver.sequence() == []
    assert not (agent.root / "pods").exists()


def test_the_limit_counts_distinct_persistent_volumes_until_they_are_let_go(agent, start_driver):
    driver = start_driver(limit=1)
    inline = dict(csi=dict(driver=CSI))
    agent.admit(*bound("data", ["ReadWriteOncePod"]), *bound("other"))
    assert agent.admit(volume_pod("a", "data", scratch=inline))[0]["admitted"]
    driver.fail(UNPUBLISH)
    agent.remove("a")
    assert "volume limit" in causes(*agent.admit(volume_pod("b", "other")))
    assert "for an earlier pod" in causes(*agent.admit(volume_pod("b", "data")))
    driver.behave(UNPUBLISH)
    grpc_wire.wait_until(lambda: agent.admit(volume_pod("b", "other"))[0]["admitted"])


def changed(document, part, **fields):
    return document | {part: document[part] | fields}


VOLUME, CLAIM = bound("data")
USER = volume_pod("a", "data")
REFUSALS = [
    ([driver_object(tokenRequests=[dict(audience="x")]), USER], "tokenRequests"),
    ([driver_object(requiresRepublish=True), USER], "requiresRepublish"),
    ([driver_object(seLinuxMount=True), USER], "seLinuxMount"),
    ([volume_pod("a", "data", mount=dict(subPathExpr="$(X)"))], "subPathExpr"),
    ([volume_pod("a", "data", mount=dict(mountPropagation="Bidirectional"))], "mountPropagation"),
    ([volume_pod("a", "data", block=True)], "must list it under volumeMounts"),
    ([changed(VOLUME, "spec", volumeMode="Block"), USER], "must list it under volumeDevices"),
    ([changed(CLAIM, "metadata", uid="another"), USER], "whose claimRef needs"),
    ([changed(CLAIM, "metadata", deletionTimestamp="2026-01-01T00:00:00Z"), USER], "is being deleted"),
    ([dict(type="DELETED", object=VOLUME), USER], "pv-data, which is missing"),
    ([driver_object(volumeLifecycleModes=[]), volume_pod("a", x=dict(csi=dict(driver=CSI)))], "lists Ephemeral"),
    ([driver_object(volumeLifecycleModes=["Ephemeral"]), USER], "lists Persistent"),
    ([*bound("a-x"), volume_pod("a", x=dict(ephemeral={}))], "was not made for this pod"),
    ([volume_pod("a", "data", **{"pv-data": dict(csi=dict(driver=CSI))})], "would share a folder"),
    ([changed(USER, "metadata", uid="..")], "cannot be . or .."),
    ([*bound("data", csi=dict(nodeStageSecretRef=dict(name="key", namespace="vault"))), USER], "Secret vault/key"),
    ([secret("key", data=dict(raw="/wA=")),
      volume_pod("a", x=dict(csi=dict(driver=CSI, nodePublishSecretRef=dict(name="key"))))], "is not UTF-8"),
]


def test_each_refusal_names_its_cause(agent, driver):
    for steps, words in REFUSALS:
        assert words in causes(*agent.admit(driver_object(), VOLUME, CLAIM, *steps))
    assert driver.sequence() == []


def test_an_ephemeral_volume_is_the_claim_that_the_pod_owns(agent, driver):
    volume, claim = bound("a-x")
    owned = changed(claim, "metadata", ownerReferences=[dict(kind="Pod", name="a", uid="a", controller=True)])
    agent.admit(volume, owned, volume_pod("a", x=dict(ephemeral={})))
    assert list(driver.published.values()) == ["h-a-x"]


def test_bad_input_names_its_place_and_changes_nothing(agent, driver, tmp_path):
    for document, words in [
            (volume_pod("a", "data", mount=dict(subPath="in/../../out")), 'a relative path without ".."'),
            (volume_pod("a", "data", mount=dict(subPath="/etc")), "subPath must be a relative path"),
            (changed(VOLUME, "spec", accessModes=["RWO"]), 'an access mode is "RWO", but must be ReadWriteOnce,'),
            (changed(VOLUME, "spec", csi=dict(driver="../x", volumeHandle="h")), "is no driver name"),
            (changed(VOLUME, "spec", csi=dict(driver=CSI, volumehandle="h")), "did you mean volumeHandle?")]:
        message = refusal("admit", "--root-dir", agent.root, write(tmp_path / "in.yaml", USER, document))
        assert "in.yaml" in message and words in message
    assert driver.sequence() == []


def test_a_held_pod_cannot_come_again_with_other_volumes(agent, driver):
    assert agent.admit(USER) == agent.admit(USER) and driver.sequence() == [STAGE, PUBLISH]
    with pytest.raises(grpc_wire.grpc.RpcError, match="with other volumes"):
        agent.admit(*bound("other"), volume_pod("a", "other"))


def test_volumes_of_other_types_are_left_alone(agent, driver):
    local = changed(VOLUME, "spec", csi=None, hostPath=dict(path="/srv"))
    [decision] = agent.admit(local, volume_pod("a", "data", cache=dict(emptyDir={}), keys=dict(secret={})))
    assert decision["admitted"] and "volumes" not in decision and not agent.add_container("a").mounts


def saved_keys(journal):
    """Each key that any frame sets or deletes."""
    frames, delta = journal.read_bytes()[24:], grpc_wire.message_type("saved.Delta")
    while frames:
        end = 8 + struct.unpack_from("<I", frames)[0]
        yield from (change.key for change in delta.FromString(frames[8:end]).changes)
        frames = frames[end:]


def test_a_node_that_never_had_a_volume_keeps_a_state_that_the_first_release_opens(agent, start_driver):
    """That release opens version 1 unless a key is of another kind than these. Of settings it reads only one."""
    known = {"setting", "pod", "progress", "memory", "resource", "object", "spent", "prepared"}
    journal = agent.root / "state/journal"
    assert agent.start().admit(volume_pod("untold", "missing"))[0]["admitted"]
    start_driver()
    assert [each["admitted"] for each in agent.admit(secret("key"), pod("plain"), volume_pod("b", "missing"))] == [
        True, False]
    assert journal.read_bytes()[:12] == b"berthst\n\1\0\0\0"
    assert {"setting", "pod"} <= {key.split("/")[0] for key in saved_keys(journal)} <= known
    agent.admit(USER)
    assert {key.split("/")[0] for key in saved_keys(journal)} - known == {"staged", "published"}
