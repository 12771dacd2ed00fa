"""Whatever fails, the driver ends with nothing staged or published that no pod uses."""

import glob
import shutil
import struct
import zlib
from pathlib import Path

import pytest

from csi_driver import CSI, PUBLISH, STAGE, UNPUBLISH, UNSTAGE, bound, driver_object, volume_pod
from grpc_wire import grpc, wait_until
from live_node import causes, in_background

UNCERTAIN = ["CANCELLED", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED", "ABORTED", "UNAVAILABLE"]
FINAL = [code.name for code in grpc.StatusCode if code.name not in ["OK", *UNCERTAIN]]
USER = volume_pod("a", "data")


def wait_settled(agent, driver):
    """Until the agent has had the answer to its last undo, and has removed that volume's folders."""
    wait_until(lambda: driver.is_clear() and not glob.glob(f"{agent.root}/plugins/*/csi/*/*")
               and not glob.glob(f"{agent.root}/pods/*"))


@pytest.mark.parametrize("method, codes, wanted", [
    (STAGE, FINAL, [STAGE]),
    (STAGE, UNCERTAIN, [STAGE, UNSTAGE]),
    (PUBLISH, FINAL, [STAGE, PUBLISH, UNSTAGE]),
    (PUBLISH, UNCERTAIN, [STAGE, PUBLISH, UNPUBLISH, UNSTAGE])])
def test_a_call_is_undone_after_an_uncertain_code_and_not_after_a_final_one(agent, driver, method, codes, wanted):
    for count, code in enumerate(codes, 1):
        driver.fail(method, "no", code)
        assert f"CSI driver {CSI}: {method} failed: no ({code}), for volume data" in causes(*agent.admit(USER))
        wait_settled(agent, driver)
        assert driver.sequence() == wanted * count
    assert agent.pods() == {} and not driver.faults


def test_a_failure_rolls_back_the_pods_other_volumes_and_its_cpus(agent, driver):
    driver.before(PUBLISH, lambda request, context: request.volume_id == "h-last" and context.abort(
        grpc.StatusCode.NOT_FOUND, "gone"))
    made = volume_pod("b", "data", "own", "last")
    made["spec"]["containers"][0]["resources"] = dict(limits=dict(cpu=2, memory="1Gi"))
    assert "gone" in causes(agent.admit(*bound("own"), *bound("last"), USER, made)[1])
    wait_until(lambda: [*driver.staged.values(), *driver.published.values()] == ["h-data"] * 2)
    assert list(agent.pods()) == ["a"]


def test_a_publish_whose_fs_group_cannot_be_applied_is_undone(agent, driver):
    driver.mount = lambda request: None
    made = volume_pod("a", "data", security=dict(fsGroup=7))
    assert "fsGroup cannot be applied" in causes(*agent.admit(driver_object(fsGroupPolicy="File"), made))
    wait_settled(agent, driver)
    assert driver.sequence() == [STAGE, PUBLISH, UNPUBLISH, UNSTAGE]


@pytest.mark.parametrize("method", [STAGE, PUBLISH])
def test_a_call_that_finishes_after_its_deadline_is_undone(agent, start_driver, method):
    agent.start(pluginTimeouts=dict(volume="2s"))
    driver = start_driver()
    go_on = driver.stall(method)
    assert "DEADLINE_EXCEEDED" in causes(*agent.admit(USER))
    wait_until(lambda: len(driver.faults) >= 2)
    go_on.set()
    driver.wait_for(UNSTAGE)
    wait_settled(agent, driver)
    assert set(driver.faults) == {f"{UNPUBLISH if method == PUBLISH else UNSTAGE} overlaps"}


def test_a_removal_during_a_publish_waits_for_it_and_then_undoes_it(agent, driver):
    go_on = driver.stall(PUBLISH)
    admission = in_background(agent.admit, USER)
    driver.wait_for(PUBLISH)
    removal = in_background(agent.berth, "remove", "a")
    assert agent.admit(*bound("other"), volume_pod("b", "other"))[0]["admitted"]
    agent.remove("b")
    assert not removal.done()
    go_on.set()
    assert admission.result(30)[0]["admitted"] and removal.result(30)
    assert driver.is_clear() and not driver.faults and agent.pods() == {}


def test_the_unstage_waits_until_the_unpublish_has_succeeded(agent, driver):
    agent.admit(USER)
    driver.fail(UNPUBLISH, code="NOT_FOUND")
    driver.fail(UNSTAGE)
    agent.remove("a")
    driver.wait_for(UNPUBLISH, 2)
    assert not driver.calls(UNSTAGE)
    driver.behave(UNPUBLISH)
    driver.wait_for(UNSTAGE)
    driver.behave(UNSTAGE)
    wait_settled(agent, driver)
    assert not driver.faults


def test_a_new_user_repeats_an_uncertain_call_and_a_final_error_then_does_not_clear_it(agent, driver):
    driver.fail(STAGE, code="UNAVAILABLE")
    driver.fail(UNSTAGE)
    agent.admit(USER)
    driver.fail(STAGE, code="INVALID_ARGUMENT")
    assert "INVALID_ARGUMENT" in causes(*agent.admit(USER))
    driver.wait_for(UNSTAGE, len(driver.calls(UNSTAGE)) + 1)
    driver.behave(STAGE)
    assert agent.admit(USER)[0]["admitted"] and len(driver.calls(STAGE)) == 3 and not driver.faults


def test_a_pod_takes_over_the_publish_that_it_left_only_if_it_is_unchanged(agent, driver):
    changed = volume_pod("a", data=dict(persistentVolumeClaim=dict(claimName="data", readOnly=True)))
    agent.admit(USER)
    driver.fail(UNPUBLISH)
    agent.remove("a")
    assert "has yet to unpublish" in causes(*agent.admit(changed))
    assert agent.admit(USER)[0]["admitted"] and len(driver.calls(PUBLISH)) == 2
    agent.remove("a")
    driver.behave(UNPUBLISH)
    assert agent.admit(changed)[0]["admitted"] and driver.calls(PUBLISH)[-1]["readonly"]


def test_the_teardown_waits_for_a_driver_that_restarts(agent, driver):
    agent.admit(USER, volume_pod("b", "data"))
    driver.stop()
    wait_until(lambda: "is gone" in agent.log())
    assert agent.add_container("b").mounts
    assert "is not registered" in causes(*agent.admit(volume_pod("c", "data")))
    agent.remove("a", "b")
    assert len(driver.published) == 2
    driver.start()
    wait_settled(agent, driver)
    assert driver.sequence() == [STAGE, PUBLISH, PUBLISH, UNPUBLISH, UNPUBLISH, UNSTAGE]


@pytest.mark.parametrize("after", [False, True], ids=["before the work", "after the work"])
@pytest.mark.parametrize("method", [STAGE, PUBLISH, UNPUBLISH, UNSTAGE])
def test_after_kill_9_in_a_call_all_is_undone_even_without_its_folders(agent, driver, method, after):
    """tests/admit/state/ also kills at each write of the state."""
    driver.hold(method, after)
    in_background(lambda: (agent.admit(USER), agent.remove("a")))
    driver.wait_for(method)
    wait_until(lambda: not after or {STAGE: driver.staged, PUBLISH: driver.published, UNPUBLISH: not driver.published,
                                     UNSTAGE: not driver.staged}[method])
    agent.kill()
    before = len(driver.sequence())
    for folder in "pods", "plugins/kubernetes.io":
        shutil.rmtree(agent.root / folder, ignore_errors=True)
    agent.start()
    driver.release(method)
    wait_until(lambda: UNSTAGE in driver.sequence()[before:] and driver.is_clear())
    assert driver.sequence()[before:] == ([UNSTAGE] if method in (STAGE, UNSTAGE) else [UNPUBLISH, UNSTAGE])
    assert agent.pods() == {}


def test_after_a_restart_the_objects_and_volumes_stay_and_their_calls_are_repeated_once(agent, driver):
    [decision] = agent.admit(USER)
    agent.kill()
    agent.start()
    driver.wait_registered(2)
    assert agent.admit(USER) == [decision] and agent.add_container("a").mounts
    assert agent.admit(volume_pod("b", "data"))[0]["admitted"]
    agent.remove("a", "b")
    assert driver.sequence() == [STAGE, PUBLISH, STAGE, PUBLISH, PUBLISH, UNPUBLISH, UNPUBLISH, UNSTAGE]


def pretend_reboot(journal):
    """Gives the saved results another boot's id."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
    saved, at = bytearray(journal.read_bytes().replace(boot, b"0" * len(boot))), 24
    while at < len(saved):
        end = at + 8 + struct.unpack_from("<I", saved, at)[0]
        struct.pack_into("<I", saved, at + 4, zlib.crc32(saved[at:at + 4] + saved[at + 8:end]))
        at = end
    journal.write_bytes(saved)


def test_after_a_reboot_no_container_starts_until_its_volume_is_published_again(agent, driver):
    agent.admit(USER)
    agent.stop()
    driver.stop()
    pretend_reboot(agent.root / "state/journal")
    with pytest.raises(grpc.RpcError, match=f"CSI driver {CSI} is not registered, for volume data"):
        agent.start().add_container("a")
    driver.start().wait_registered(2)
    assert agent.add_container("a").mounts and driver.sequence() == [STAGE, PUBLISH] * 2
