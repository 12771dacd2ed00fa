"""Restarts of each party, events that are lost or out of order, and others that are away."""

import os
import threading

from cluster import make_pod
from cluster.workload import container
from grpc_wire import wait_until
from pinned_node import ALL_CPUS, NUMA


def test_a_restarted_container_keeps_its_cpus_whenever_its_predecessors_events_come(node):
    first = node.run(make_pod("train", cpus=4))
    node.runtime.stop_container(first)
    assert not node.run(make_pod("other", cpus=4)).cpu_set() & first.cpu_set()
    second = node.runtime.start_container(first.sandbox)
    assert second.cpus == first.cpus
    node.runtime.stop_container(second, silently=True)
    third = node.runtime.start_container(first.sandbox)
    node.runtime.event("StopContainer", second)
    for late in (first, second):
        node.runtime.remove_container(late)
    node.runtime.event("PostStartContainer", first)
    assert third.cpus == first.cpus
    assert node.run(make_pod("web", cpus="100m")).cpu_set().isdisjoint(third.cpu_set())


def test_a_new_sandbox_reruns_init_containers_and_outlasts_the_end_of_the_old(node):
    pod = make_pod("train", cpus=4, initContainers=[container("fetch", 8, 1)])
    old = node.run(pod)
    other = node.run(make_pod("other", cpus=8))
    had = old.cpus
    node.runtime.stop_container(old, silently=True)
    again = node.runtime.start_containers(node.runtime.run_sandbox(pod))
    node.runtime.end_sandbox(old.sandbox)
    assert again["main"].cpus == had and len(again["fetch"].cpu_set() - other.cpu_set()) == 8
    assert node.run(make_pod("web", cpus="100m")).cpu_set() == ALL_CPUS - again["main"].cpu_set() - other.cpu_set()


def test_an_init_container_still_follows_the_pool_after_a_sidecar_has_restarted(make_node):
    node = make_node()
    first = [container("proxy", "100m", 1) | dict(restartPolicy="Always"), container("fetch", "100m", 1)]
    sandbox = node.sandbox(make_pod("train", cpus="100m", initContainers=first))
    proxy, fetch = (node.runtime.start_container(sandbox, name) for name in ("proxy", "fetch"))
    node.runtime.stop_container(proxy)
    node.runtime.start_container(sandbox, "proxy")
    other = node.run(make_pod("other", cpus=4))
    assert fetch.cpu_set() == ALL_CPUS - other.cpu_set()


def test_after_kill_9_containers_stay_and_those_that_slipped_through_are_repaired(node):
    web, gap = node.run(make_pod("web", cpus="500m")), node.run(make_pod("gap", cpus=4))
    kept = node.run(make_pod("kept", cpus=4, gpus=1))
    down = node.run(make_pod("down", cpus=4, initContainers=[container("fetch", 10, 1)]))
    node.delete(gap.sandbox)
    node.runtime.stop_container(down)
    node.await_saved(down)
    had = kept.cpus
    node.kill_agent()
    slipped, slipped_shared = node.run(make_pod("slipped", cpus=12, gpus=4)), node.run(make_pod("log", cpus="100m"))
    assert not slipped.cpus
    node.start_agent()
    assert kept.cpus == had and kept.id not in node.runtime.last_updates
    assert slipped.cpu_set() < NUMA[1] and slipped.mems == "1" and slipped.quota_lifted
    assert web.cpus == slipped_shared.cpus and len(web.cpu_set()) == 64 - 20 and not node.runtime.overlaps()
    assert not node.run(make_pod("new", cpus=12)).cpu_set() & down.cpu_set()
    assert node.runtime.start_container(down.sandbox).cpus == down.cpus


def test_what_a_kubelet_pinned_is_adopted_if_it_is_valid(make_node):
    node = make_node(start=False)
    places = dict(valid="20-21", twin="21-22", reserved="0-1", wrong_size="5-9")
    containers = {name: node.run(make_pod(name.replace("_", "-"), cpus=2)) for name in places}
    for name, cpus in places.items():
        containers[name].cpus = cpus
    node.start_agent()
    assert [name for name in places if containers[name].cpus == places[name]] == ["valid"]
    assert all(len(each.cpu_set()) == 2 and each.quota_lifted for each in containers.values())
    assert not node.runtime.overlaps()


def test_of_two_running_containers_of_one_name_the_later_has_the_cpus(make_node):
    node = make_node()
    first = node.run(make_pod("train", cpus=4))
    had = first.cpus
    node.kill_agent()
    second = node.runtime.start_container(first.sandbox)
    second.cpus = had
    node.runtime.containers = dict(reversed(node.runtime.containers.items()))
    node.start_agent()
    assert second.cpus == had and first.cpu_set() == ALL_CPUS - second.cpu_set()


def test_a_container_that_synchronize_missed_is_taken_up_at_its_start(node):
    node.kill_agent()
    late = node.runtime.begin_container(node.sandbox(make_pod("train", cpus=4)))
    node.start_agent()
    node.runtime.finish_container(late)
    node.run(make_pod("next", cpus="100m"))
    wait_until(lambda: len(late.cpu_set()) == 4)


def test_pods_that_go_without_an_event_after_a_restart_of_the_runtime_are_released(node):
    during, after = node.run(make_pod("during", cpus=30)), node.run(make_pod("after", cpus=30))
    had = after.cpus
    node.runtime.stop()
    node.delete(during.sandbox)
    node.runtime.start()
    node.runtime.await_plugin(after=1)
    assert after.cpus == had and node.run(make_pod("first", cpus=30)).cpus == during.cpus
    node.delete(after.sandbox, silently=True)
    assert node.run(make_pod("second", cpus=30)).cpus == had


def test_a_pod_that_is_deleted_by_force_makes_room_and_runs_on_in_the_pool(make_node):
    node = make_node()
    doomed = node.run(make_pod("doomed", cpus=40))
    node.kubelet.release(doomed.sandbox.pod["metadata"]["uid"])
    node.api.put("pods", doomed.sandbox.pod, deleted=True)
    heir = node.run(make_pod("heir", cpus=40))
    assert len(heir.cpu_set()) == 40 and doomed.cpu_set() == ALL_CPUS - heir.cpu_set()


def test_a_spec_that_arrives_just_after_the_sandbox_is_used(make_node):
    node = make_node()
    pod = make_pod("train", cpus=4, initContainers=[container("fetch", 2, 1)])
    sandbox = node.sandbox(pod, in_api=False)
    node.api.put("pods", pod)
    wait_until(lambda: any(report["status"]["pods"] for report in node.api.reports))
    started = node.runtime.start_containers(sandbox)
    assert started["fetch"].cpu_set() < started["main"].cpu_set() and not node.api.events


def test_without_the_api_server_it_goes_by_what_the_runtime_tells_and_says_so(make_node, generation):
    node = make_node(generation=generation, start=False)
    node.api.set_away(True)
    node.start_agent()
    node.run(make_pod("neighbour", cpus=2, gpus=4))
    web = node.run(make_pod("web", cpus="500m"))
    train = node.run(make_pod("train", cpus=30, gpus=1, initContainers=[container("fetch", 8, 1)]))
    had = train.cpus
    assert train.cpu_set() < NUMA[1] and len(train.cpu_set()) == 30 and len(web.cpu_set()) == 32
    node.api.set_away(False)
    assert "has not given its spec" in node.event("PinnedWithoutSpec")
    node.runtime.stop_container(train)
    assert node.runtime.start_container(train.sandbox).cpus == had


def test_while_pod_resources_hangs_it_goes_by_the_environment_and_says_so(make_node):
    node = make_node()
    wait_until(lambda: node.api.reports)
    node.run(make_pod("neighbour", cpus=2, gpus=4))
    pod, answered = make_pod("train", cpus=4, gpus=1), []
    node.admit(pod)

    def start():
        answered.append(node.runtime.start_container(node.runtime.run_sandbox(pod), env=["VISIBLE=gpu-04"]))
    with node.kubelet.lock:  # which its PodResources needs
        thread = threading.Thread(target=start)
        thread.start()
        thread.join(10)
        assert answered and answered[0].cpu_set() < NUMA[1]
    assert "that its environment names" in node.event("PinnedWithoutDevices")


def test_without_the_kubelet_it_pins_all_the_same(make_node):
    node = make_node()
    pod = make_pod("train", cpus=4, gpus=1)
    node.admit(pod)
    node.kubelet.stop()
    assert len(node.runtime.start_container(node.runtime.run_sandbox(pod)).cpu_set()) == 4
    assert "without regard to devices" in node.event("PinnedWithoutDevices")


def test_a_disk_that_hangs_delays_no_reply(make_node, tmp_path):
    node = make_node(start=False)
    node.command = ["env", f"LD_PRELOAD={os.environ['BERTH_BUILD']}/tests/tools/agent/nri/libslow_disk.so",
                    "ASAN_OPTIONS=verify_asan_link_order=0", *node.command]
    (tmp_path / "state").mkdir()
    node.start_agent()
    assert len({node.run(make_pod(f"pod-{i}")).cpus for i in range(3)}) == 3
    assert not (tmp_path / "state/pinned.json").exists()
    node.kill_agent()


def test_a_damaged_state_costs_only_a_warning(make_node, tmp_path):
    node = make_node()
    train = node.run(make_pod("train", cpus=4))
    node.await_saved(train)
    node.kill_agent()
    (tmp_path / "state/pinned.json").write_text('{"format": 1, "containers": [{"podUID"')
    node.start_agent()
    assert node.runtime.last_updates == []
    wait_until(lambda: "not by the saved state" in node.log())
