"""What a CSI driver is asked, and what a container then gets."""

import hashlib
import json
import os
import stat
from pathlib import Path

import pytest

from berth_cli import SOURCE, berth, berth_json, node, write
from csi_driver import (CSI, MOUNT_GROUP, MULTI_WRITER, PUBLISH, STAGE, STAGES, UNPUBLISH, UNSTAGE, CsiDriver, bound,
                        driver_object, volume_pod)
from live_node import AGENT, causes, in_background

GROUP = 4242 if os.getuid() == 0 else os.getgid()


def sha256(*strings):
    return hashlib.sha256("".join(strings).encode()).hexdigest()


def target(agent, uid, name="pv-data"):
    return f"{agent.root}/pods/{uid}/volumes/kubernetes.io~csi/{name}/mount"


def mounts(runtime):
    return [(mount.container_path, mount.host_path, mount.read_only) for mount in runtime.mounts]


def test_a_volume_of_two_pods_is_staged_once_and_unstaged_after_the_last_unpublish(agent, driver):
    agent.admit(*bound("data", csi=dict(fsType="xfs", readOnly=True, volumeAttributes=dict(tier="fast")),
                       mountOptions=["noatime"]), volume_pod("a", "data"), volume_pod("b", "data"))
    staging = f"{agent.root}/plugins/kubernetes.io/csi/{CSI}/{sha256('h-data')}/globalmount"
    stage = dict(volume_id="h-data", staging_target_path=staging, volume_context=dict(tier="fast"),
                 volume_capability=dict(mount=dict(fs_type="xfs", mount_flags=["noatime"]), access_mode=dict(mode=1)))
    assert driver.calls(STAGE) == [stage]
    assert driver.calls(PUBLISH) == [stage | dict(target_path=target(agent, uid)) for uid in "ab"]
    assert mounts(agent.add_container("b")) == [("/data", target(agent, "b"), False)]
    agent.remove("a")
    assert driver.sequence() == [STAGE, PUBLISH, PUBLISH, UNPUBLISH]
    agent.remove("b")
    assert driver.calls(UNSTAGE) == [dict(volume_id="h-data", staging_target_path=staging)]
    assert driver.is_clear() and not driver.faults
    assert not list((agent.root / "pods").iterdir()) and not Path(staging).parent.exists()


def test_pods_that_come_and_go_together_make_one_call_at_a_time(agent, driver):
    for method in STAGE, PUBLISH, UNPUBLISH, UNSTAGE:
        driver.delay(method, 0.005)

    def churn(name):
        for _ in range(4):
            assert agent.admit(volume_pod(name, "data"))[0]["admitted"]
            agent.remove(name)

    for done in [in_background(churn, name) for name in "abcd"]:
        done.result(60)
    assert driver.is_clear() and not driver.faults


def test_a_driver_that_does_not_stage_is_only_asked_to_publish(agent, start_driver):
    driver = start_driver(capabilities=[2, 99])
    agent.admit(volume_pod("a", "data"))
    agent.remove("a")
    assert driver.sequence() == [PUBLISH, UNPUBLISH] and "staging_target_path" not in driver.calls(PUBLISH)[0]


def test_an_inline_volume_is_only_published_with_the_pods_information(agent, driver):
    attributes = {"size": "1Gi", "csi.storage.k8s.io/pod.name": "forged"}
    agent.admit(driver_object(podInfoOnMount=True, attachRequired=True),
                volume_pod("a", scratch=dict(csi=dict(driver=CSI, readOnly=True, volumeAttributes=attributes))))
    info = {"pod.name": "a", "pod.namespace": "default", "pod.uid": "a", "serviceAccount.name": "default",
            "ephemeral": "true"}
    assert driver.calls(PUBLISH) == [dict(
        volume_id="csi-" + sha256("a", "scratch"), target_path=target(agent, "a", "scratch"), readonly=True,
        volume_capability=dict(mount={}, access_mode=dict(mode=1)),
        volume_context={f"csi.storage.k8s.io/{key}": value for key, value in info.items()} | dict(size="1Gi"))]
    assert mounts(agent.add_container("a")) == [("/scratch", target(agent, "a", "scratch"), True)]
    agent.remove("a")
    assert driver.sequence() == [PUBLISH, UNPUBLISH]


@pytest.mark.parametrize("capabilities", [[STAGES], []])
def test_a_block_volume_is_a_device_of_the_container(agent, start_driver, capabilities):
    driver = start_driver(capabilities=capabilities)
    agent.admit(*bound("raw", volumeMode="Block"), volume_pod("a", "raw", block=True))
    folder = agent.root / "plugins/kubernetes.io/csi/volumeDevices"
    assert driver.calls(PUBLISH) == [dict(
        volume_id="h-raw", staging_target_path=f"{folder}/staging/pv-raw", target_path=f"{folder}/publish/pv-raw/a",
        volume_capability=dict(block={}, access_mode=dict(mode=1)))]
    [device] = agent.add_container("a").device_nodes
    assert (device.container_path, device.permissions) == ("/raw", "rwm")
    assert device.host_path == f"{folder}/publish/pv-raw/a"
    agent.remove("a")
    assert driver.is_clear() and not list(folder.glob("*/*"))


@pytest.mark.parametrize("capabilities, wanted", [([], [1, 1, 3, 5]), ([MULTI_WRITER], [7, 6, 3, 5])])
def test_the_mode_is_the_first_of_the_persistent_volumes(agent, start_driver, capabilities, wanted):
    driver = start_driver(capabilities=capabilities)
    for i, mode in enumerate(["ReadWriteOnce", "ReadWriteOncePod", "ReadOnlyMany", "ReadWriteMany"]):
        agent.admit(*bound(f"v{i}", [mode, "ReadWriteMany"]), volume_pod(f"p{i}", f"v{i}"))
    assert [call["volume_capability"]["access_mode"]["mode"] for call in driver.calls(PUBLISH)] == wanted


def test_the_attachment_for_this_node_gives_the_publish_context(agent, start_driver):
    def attachment(node_name, attached=True):
        return dict(kind="VolumeAttachment", metadata=dict(name="csi-" + sha256("h-data", CSI, node_name)),
                    status=dict(attached=attached, attachmentMetadata=dict(device=node_name)))

    agent.start("--node-name", "here")
    driver = start_driver()
    agent.admit(dict(type="DELETED", object=driver_object()))
    assert "has no VolumeAttachment" in causes(*agent.admit(attachment("there"), volume_pod("a", "data")))
    assert "is not attached yet" in causes(*agent.admit(attachment("here", False), volume_pod("a", "data")))
    agent.admit(attachment("here"), volume_pod("a", "data"))
    for method in STAGE, PUBLISH:
        assert [call["publish_context"] for call in driver.calls(method)] == [dict(device="here")]


def test_each_container_gets_its_own_mounts_of_a_volume_that_is_published_once(agent, driver):
    made = volume_pod("a", "data", again=dict(persistentVolumeClaim=dict(claimName="data", readOnly=True)))
    made["spec"]["volumes"].append(dict(name="unused", persistentVolumeClaim=dict(claimName="missing")))
    made["spec"]["initContainers"] = [
        dict(name="init", volumeMounts=[dict(name="data", mountPath="/in", readOnly=True)])]
    agent.admit(made, no_start=True)
    assert driver.sequence() == [STAGE, PUBLISH] and "readonly" not in driver.calls(PUBLISH)[0]
    path = target(agent, "a")
    assert mounts(agent.add_container("a", "init")) == [("/in", path, True)]
    assert mounts(agent.add_container("a")) == [("/data", path, False), ("/again", path, True)]


def test_the_pods_of_a_stateful_set_have_a_claim_each(agent, driver):
    spec = dict(containers=volume_pod("", "data")["spec"]["containers"])
    agent.admit(*bound("data-db-0"), *bound("data-db-1"), dict(
        apiVersion="apps/v1", kind="StatefulSet", metadata=dict(name="db"),
        spec=dict(replicas=2, template=dict(spec=spec), volumeClaimTemplates=[dict(metadata=dict(name="data"))])))
    assert sorted(driver.published.values()) == ["h-data-db-0", "h-data-db-1"]


def test_a_pod_keeps_its_volume_through_a_resize_and_a_restart(agent, driver):
    made = volume_pod("a", "data")
    made["spec"]["containers"][0]["resources"] = requests = dict(requests=dict(cpu="100m"))
    [admitted] = agent.admit(made)
    requests["requests"]["cpu"] = "200m"
    [resized] = agent.admit(dict(type="MODIFIED", object=made))
    assert (resized["resize"], resized["volumes"]) == ("Accepted", admitted["volumes"])
    agent.stop()
    assert mounts(agent.start().add_container("a")) == [("/data", target(agent, "a"), False)]
    assert UNPUBLISH not in driver.sequence()


class Filled(CsiDriver):
    top_is_right = False

    def mount(self, request):
        top = Path(request.target_path)
        (top / "folder").mkdir(0o700, parents=True)
        (top / "folder/file").touch(0o400)
        (self._root / "outside").touch(0o600)
        (top / "link").symlink_to(self._root / "outside")
        if self.top_is_right:
            os.chown(top, -1, GROUP)
            top.chmod(0o2770)


@pytest.mark.parametrize("policy, fs_type, modes, read_only, applied", [
    (None, "ext4", ["ReadWriteMany", "ReadWriteOnce"], False, True),
    (None, "", ["ReadWriteOnce"], False, False),
    (None, "ext4", ["ReadWriteMany"], False, False),
    ("File", "", ["ReadWriteMany"], False, True),
    ("File", "ext4", ["ReadWriteOnce"], True, False),
    ("None", "ext4", ["ReadWriteOnce"], False, False)])
def test_fs_group_is_applied_as_the_policy_says_and_follows_no_link(agent, start_driver, policy, fs_type, modes,
                                                                    read_only, applied):
    start_driver(Filled)
    source = dict(persistentVolumeClaim=dict(claimName="data", readOnly=read_only))
    agent.admit(driver_object(fsGroupPolicy=policy), *bound("data", modes, csi=dict(fsType=fs_type)),
                volume_pod("a", data=source, security=dict(fsGroup=GROUP)))
    top = Path(target(agent, "a"))
    found = [(stat.S_IMODE(path.stat().st_mode), path.stat().st_gid)
             for path in (top / "folder", top / "folder/file", agent.root / "outside")]
    own = os.getgid()
    assert found == [*([(0o2770, GROUP), (0o660, GROUP)] if applied else [(0o700, own), (0o400, own)]), (0o600, own)]
    agent.remove("a")
    assert (top / "folder/file").exists(), "what the driver left is not berth's to remove"


@pytest.mark.parametrize("top_is_right, mode", [(True, 0o400), (False, 0o660)])
def test_on_root_mismatch_skips_a_tree_whose_top_is_right(agent, start_driver, top_is_right, mode):
    start_driver(Filled).top_is_right = top_is_right
    agent.admit(driver_object(fsGroupPolicy="File"),
                volume_pod("a", "data", security=dict(fsGroup=GROUP, fsGroupChangePolicy="OnRootMismatch")))
    assert stat.S_IMODE(Path(target(agent, "a"), "folder/file").stat().st_mode) == mode


def test_a_driver_that_takes_the_group_gets_it_and_berth_changes_no_file(agent, start_driver):
    driver = start_driver(Filled, capabilities=[STAGES, MOUNT_GROUP])
    agent.admit(driver_object(fsGroupPolicy="File"), volume_pod("a", "data", security=dict(fsGroup=7)),
                volume_pod("b", "data", security=dict(fsGroup=0)))
    assert [call["volume_capability"]["mount"]["volume_mount_group"]
            for call in driver.calls(STAGE) + driver.calls(PUBLISH)] == ["7", "7", "0"]
    assert stat.S_IMODE(Path(target(agent, "a"), "folder/file").stat().st_mode) == 0o400


def test_the_commands_show_the_volume_and_write_it_into_a_bundle(agent, driver, tmp_path):
    for words in ["admit", write(tmp_path / "a", volume_pod("a", "data"))], ["status"]:
        assert f"volume data: pv-data from {CSI}" in agent.berth(*words).stdout
    assert berth_json("status", "--root-dir", agent.root)["pods"][0]["decision"]["volumes"] == [dict(
        name="data", driver=CSI, handle="h-data", persistentVolume="pv-data", volumeMode="Filesystem", readOnly=False,
        hostPath=target(agent, "a"))]
    (config := tmp_path / "config.json").write_text('{"ociVersion": "1.0.2"}')
    agent.berth("add-container", "a", "main", "--oci-config", config)
    assert json.loads(config.read_text())["mounts"] == [
        dict(destination="/data", type="bind", source=target(agent, "a"), options=["rbind", "rprivate", "rw"])]


def test_a_run_is_told_where_the_examples_volumes_are(agent, peers):
    agent.launch([AGENT, "--root-dir", agent.root])
    driver = peers(CsiDriver(agent.root))
    driver.wait_registered()
    done = agent.berth("run", SOURCE / "examples/volumes/database.yaml", "--", "sh", "-c",
                       'ls -d "$BERTH_MOUNT_VAR_LIB_DB" "$BERTH_MOUNT_SCRATCH"')
    assert sorted(done.stdout.split()) == sorted(call["target_path"] for call in driver.calls(PUBLISH))
    assert driver.is_clear() and done.stderr == ""


def test_the_simulator_leaves_volumes_alone(tmp_path):
    broken = dict(apiVersion="v1", kind="PersistentVolume", metadata=dict(name="x"), spec=dict(csi={}))
    made = volume_pod("a", "missing", scratch=dict(csi=dict(driver=CSI)), mount=dict(subPath=".."))
    done = berth("simulate", "-o", "json", *node(tmp_path, broken, made))
    assert "volumes" not in json.loads(done.stdout)["decisions"][0] and "skipped" in done.stderr


def test_registration_needs_version_1_a_free_name_and_node_get_info(agent, driver, peers):
    def verdict(folder, version):
        return peers(CsiDriver(agent.root, versions=[version], folder=folder)).wait_registered()

    assert "lists no version 1.x" in verdict("old", "0.3.0")
    assert "is already registered" in verdict("twin", "1.0.0")
    failing = CsiDriver(agent.root, name="other.example.com", folder="failing")
    failing.fail("NodeGetInfo", "no metadata")
    assert "NodeGetInfo failed: no metadata" in peers(failing).wait_registered()
    assert verdict("newer", "v1.10.0") == ""
    assert agent.admit(volume_pod("a", "data"))[0]["admitted"] and driver.sequence() == []
