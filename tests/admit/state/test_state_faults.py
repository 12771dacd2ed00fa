"""Each system call on the state fails in turn, and the process is killed at each in turn."""

import contextlib
import glob
import itertools
import shutil

import pytest

from csi_driver import PUBLISH, STAGE, UNPUBLISH, UNSTAGE, CsiDriver, bound, driver_object, volume_pod
from dra_driver import DraDriver
from grpc_wire import wait_until
from live_node import Died, Failed, Node, claim, container, offer, pod

DRIVER = "gpu.example.com"
INVENTORY = "{kind: DeviceInventory, resources: {example.com/gpu: [{id: gpu0}, {id: gpu1}]}}"


def steps(node):
    """Dropping the long container id has the file compacted."""
    return [
        lambda: node.admit(pod("a", init=[container("init", memory="8Gi")], cpu=2, gpu=1), flags=0),
        lambda: node.do("add", uid="a", container="main", container_id="x" * 70000),
        lambda: node.do("add", uid="a", container="main", container_id="short"),
        lambda: node.admit(pod("b", gpu=1)),
        lambda: node.remove("a"),
    ]


def opened(root, **options):
    return contextlib.closing(Node(root, inventory=INVENTORY, **options))


def view_after_restart(root):
    with opened(root) as node:
        node.opened.result(30)
        return node.view()


def rehearse(root):
    """The view before each step and after the last, and the system calls that they took."""
    with opened(root, faults=dict(STATE_FAULT_LOG=str(root / "calls"))) as node:
        node.opened.result(30)
        views = [node.view()]
        for step in steps(node):
            step()
            views.append(node.view())
    return views, (root / "calls").read_text().split()


def run_until_fault(node, views):
    """Returns the views that a restart may show."""
    done = 0
    try:
        node.opened.result(30)
        for step in steps(node):
            step()
            done += 1
    except Failed as failure:
        assert "a system call failed" in str(failure) and "/state" in str(failure)
        assert node.opened.exception() or node.view() == views[done]
    except Died:
        node.kill()
        return views[done:done + 2]
    return [views[done]]


@pytest.mark.parametrize("fault", ["fail", "full", "kill"])
def test_a_fault_at_any_system_call_leaves_what_was_acknowledged_and_nothing_else(root, fault):
    views, calls = rehearse(root)
    assert calls.count("renameat") >= 2, "the steps are to reach a compaction"
    for at in [at for at, call in enumerate(calls, 1) if fault != "full" or call == "pwrite"]:
        shutil.rmtree(root / "state")
        with opened(root, faults=dict(STATE_FAULT=fault, STATE_FAULT_AT=str(at))) as node:
            allowed = run_until_fault(node, views)
        assert view_after_restart(root) in allowed, f"call {at}, {calls[at - 1]}"


@pytest.mark.parametrize("fault", ["fail", "kill"])
def test_a_fault_while_a_torn_file_is_read_and_mended_loses_nothing(root, fault):
    views, _ = rehearse(root)
    torn = (root / "state/journal").read_bytes() + b"\x40\0\0\0torn"
    log = root / "calls"
    for at in itertools.count(1):
        (root / "state/journal").write_bytes(torn)
        log.unlink()
        with opened(root, faults=dict(STATE_FAULT=fault, STATE_FAULT_AT=str(at), STATE_FAULT_LOG=str(log))) as node:
            if isinstance(node.opened.exception(30), Died):
                node.kill()
        assert view_after_restart(root) == views[-1]
        if "!" not in log.read_text():
            break
    assert {"pread", "renameat"} <= set(log.read_text().split())


@pytest.mark.parametrize("crash", ["within a frame", "before the header was updated"])
def test_a_torn_file_opens_on_a_full_disk(root, crash):
    journal = root / "state/journal"
    with opened(root) as node:
        node.opened.result(30)
        header = journal.read_bytes()[:24]
        node.admit(pod("a", gpu=1))
        view = node.view()
    whole = journal.read_bytes()
    journal.write_bytes(whole + b"\x40\0\0\0torn" if crash == "within a frame" else header + whole[24:])
    with opened(root, faults=dict(STATE_FAULT="full", STATE_FAULT_AT="1")) as node:
        node.opened.result(30)
        with pytest.raises(Failed, match="cannot save"):
            node.admit(pod("b", gpu=1))
        assert node.view() == view
    assert journal.stat().st_size == len(whole) and view_after_restart(root) == view


@pytest.mark.parametrize("fault", ["fail", "kill"])
def test_after_a_fault_at_any_write_the_driver_has_prepared_just_what_pods_use(root, running, fault):
    driver = running(DraDriver(root, DRIVER))
    registrations = itertools.count(1)
    log = root / "calls"

    @contextlib.contextmanager
    def with_driver(**options):
        with opened(root, **options) as node:
            node.opened.result(30)
            driver.wait_registered(next(registrations))
            yield node

    with with_driver() as node:
        node.play(*offer(DRIVER, 1), claim("x", DRIVER))
    with with_driver(faults=dict(STATE_FAULT_LOG=str(log))):
        calls_to_open = len(log.read_text().split())
    for at in itertools.count(calls_to_open + 1):
        log.unlink()
        with with_driver(faults=dict(STATE_FAULT=fault, STATE_FAULT_AT=str(at), STATE_FAULT_LOG=str(log))) as node:
            with contextlib.suppress(Failed, Died):
                node.admit(pod("a", claims="x"))
                node.remove("a")
            node.kill()
        with with_driver() as node:
            wait_until(lambda: len(driver.prepared()) == len(node.view().pods) == len(node.held()))
            node.remove("a")
            assert driver.prepared() == {}
        if "!" not in log.read_text():
            break
    assert log.read_text().split().count("fdatasync") == 5, "intent, result, pod, removal, and the intent struck out"


@pytest.mark.parametrize("fault", ["fail", "kill"])
def test_after_a_fault_at_any_write_the_driver_has_staged_and_published_just_what_pods_use(root, running, fault):
    driver = running(CsiDriver(root))
    log, sequences = root / "calls", set()

    @contextlib.contextmanager
    def with_driver(**options):
        with opened(root, **options) as node:
            node.opened.result(30)
            wait_until(lambda: "has registered" in node.log())
            yield node

    with with_driver() as node:
        node.play(driver_object())
    with with_driver(faults=dict(STATE_FAULT_LOG=str(log))):
        calls_to_open = len(log.read_text().split())
    first_state = (root / "state/journal").read_bytes()
    for at in itertools.count(calls_to_open + 1):
        log.unlink()
        (root / "state/journal").write_bytes(first_state)
        before = len(driver.sequence())
        with with_driver(faults=dict(STATE_FAULT=fault, STATE_FAULT_AT=str(at), STATE_FAULT_LOG=str(log))) as node:
            with contextlib.suppress(Failed, Died):
                node.admit(*bound("x"), volume_pod("a", "x"))
                node.remove("a")
            node.kill()
        with with_driver() as node:
            wait_until(lambda: len(driver.staged) == len(driver.published) == len(node.view().pods))
            node.remove("a")
            wait_until(lambda: driver.is_clear() and not glob.glob(f"{root}/plugins/*/csi/*/*"))
            sequences.add(tuple(driver.sequence()[before:]))
        if "!" not in log.read_text():
            break
    assert log.read_text().split().count("fdatasync") == 10, "two objects; two intents, results and ends; pod, removal"
    assert all(each.endswith("overlaps") for each in driver.faults)
    if fault == "kill":
        assert (STAGE, UNPUBLISH, UNSTAGE) in sequences, "between saving and calling"
        assert (STAGE, PUBLISH, UNPUBLISH, UNSTAGE) in sequences
