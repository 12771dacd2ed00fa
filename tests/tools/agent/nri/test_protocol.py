"""The plugin on the wire, against both generations of runtime."""

import struct
import subprocess

import pytest

from cluster import make_pod
from cluster.pinning import MANAGERS_OFF
from cluster.runtime import NEW, OLD
from grpc_wire import wait_until
from pinned_node import ALL_CPUS


def test_messages_may_come_byte_by_byte_and_configure_before_the_registrations_response(make_node, generation):
    node = make_node(generation=generation, piece=1, early_configure=True)
    assert len(node.run(make_pod("train", cpus=4)).cpu_set()) == 4


def test_synchronize_in_parts_is_answered_once_in_frames_that_a_runtime_takes(make_node, generation):
    node = make_node(generation=generation, part_size=70, start=False)
    sandbox = node.sandbox(make_pod("many", cpus="100m"))
    shared = [node.runtime.start_container(sandbox, spec=dict(name=f"debug-{i}")) for i in range(300)]
    pinned = node.run(make_pod("train", cpus=4))
    node.start_agent()
    assert len(node.runtime.last_updates) == 301 and len(pinned.cpu_set()) == 4
    assert all(container.cpu_set() == ALL_CPUS - pinned.cpu_set() for container in shared)


def test_unknown_methods_and_events_without_a_subject_keep_the_connection(make_node):
    node = make_node()
    connection = node.runtime.connection
    assert connection.call_raw("ValidateContainerAdjustment").status.code == 12
    for method in ("CreateContainer", "StopContainer", "StateChange", "UpdatePodSandbox", "RunPodSandbox"):
        assert connection.call_raw(method).status.code == 0
    assert node.run(make_pod("train")).cpus and node.runtime.synchronizations == 1


def test_a_newer_runtime_may_fall_back_on_state_change(make_node):
    node = make_node(generation=NEW)
    node.runtime.generation = OLD
    first = node.run(make_pod("first", cpus=4))
    node.delete(first.sandbox)
    assert node.run(make_pod("second", cpus=4)).cpus == first.cpus


@pytest.mark.parametrize("header, words", [(struct.pack(">IIBB", 5 << 20, 9, 1, 0), "over ttrpc's limit"),
                                           (struct.pack(">IIBB", 1, 9, 1, 0) + b"\xff", "not a valid")])
def test_after_a_broken_message_it_starts_over(make_node, header, words):
    node = make_node()
    node.runtime.connection.peer.sendall(struct.pack(">II", 1, len(header)) + header)
    node.runtime.await_plugin(after=1)
    wait_until(lambda: words in node.log())
    assert node.run(make_pod("train")).cpus


def test_a_container_that_missed_an_update_is_corrected_unsolicited_only_where_that_is_safe(node, generation):
    slow = node.runtime.begin_container(node.sandbox(make_pod("web", cpus="500m")))
    pinned = node.run(make_pod("train", cpus=4))
    assert slow.cpu_set() == ALL_CPUS
    node.runtime.finish_container(slow)
    if generation == NEW:
        wait_until(lambda: [slow.id] in node.runtime.unsolicited)
    else:
        node.run(make_pod("next", cpus="100m"))
    assert slow.cpu_set() == ALL_CPUS - pinned.cpu_set()


def test_an_unsolicited_update_that_lands_after_a_newer_reply_is_sent_again(make_node):
    node = make_node(generation=NEW)
    slow = node.runtime.begin_container(node.sandbox(make_pod("web", cpus="500m")))
    first = node.run(make_pod("first", cpus=4))
    with node.runtime.lock:  # the update waits for it, while events are answered
        node.runtime.finish_container(slow)
        second = node.run(make_pod("second", cpus=4))
    wait_until(lambda: len(node.runtime.unsolicited) >= 2)
    assert slow.cpu_set() == ALL_CPUS - first.cpu_set() - second.cpu_set()


@pytest.mark.parametrize("manager, words", [(dict(cpuManagerPolicy="static"), "CPU manager is on"),
                                            (dict(memoryManagerPolicy="Static"), "memory manager is on")])
def test_it_refuses_to_pin_while_the_kubelet_does_and_begins_when_that_ends(make_node, manager, words):
    node = make_node(kubelet=manager)
    container = node.run(make_pod("train", cpus=4))
    assert (container.cpus, container.mems, container.quota_lifted) == ("", "", False)
    assert words in node.event("PinningRefused") and words in node.log()
    node.delete(container.sandbox)
    node.kubelet.restart(**MANAGERS_OFF)
    node.runtime.await_plugin(after=1)
    assert len(node.run(make_pod("next", cpus=4)).cpu_set()) == 4


def test_it_changes_nothing_of_the_kubelets(make_node):
    node = make_node(start=False)
    sandbox = node.sandbox(make_pod("train", gpus=1))

    def files():
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in node.kubelet.root.rglob("*")}
    before = files()
    node.start_agent()
    node.await_saved(node.runtime.start_container(sandbox))
    assert files() == before


def test_mistakes_in_starting_it_are_named(make_node):
    node = make_node()

    def complaint(words):
        done = subprocess.run(words, capture_output=True, text=True, timeout=60)
        assert done.returncode == 2
        return done.stderr
    assert "another agent pins from" in complaint(node.command)
    assert "--nri needs --policy" in complaint(node.command[:-2])
    assert "--nri needs --beside-kubelet" in complaint([node.command[0], *node.command[8:]])
    assert "this policy pins nothing" in complaint([*node.command[:-1], node.kubelet.root / "policy.json"])
