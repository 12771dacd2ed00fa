"""The manager and device plugins written with grpcio."""

import contextlib
import socket
import stat
import time
from pathlib import Path

import pytest

from device_plugin import DevicePlugin, highest_ids, many_devices
from grpc_peer import Killable
from grpc_wire import grpc, wait_until

GPU, NIC = "example.com/gpu", "example.com/nic"
TWO = {"a": [0], "b": [1]}
BOTH_ROUTES = pytest.mark.parametrize("route", ["direct", "registry"])


def bound_socket(path):
    path.parent.mkdir(exist_ok=True)
    made = socket.socket(socket.AF_UNIX)
    made.bind(str(path))
    return made


def threads_and_descriptors(manager):
    return [len(list(Path(f"/proc/{manager.process.pid}/{folder}").iterdir())) for folder in ("task", "fd")]


@BOTH_ROUTES
def test_lists_are_reported_whole_and_a_lost_stream_after_them(root, manager, route):
    with DevicePlugin(root, GPU, {"a": [0], "b": [73, 1], "c": []}, route=route) as plugin:
        assert plugin.wait_registered() == ""
        assert manager.wait("listed", name=GPU).devices == [["a", True, [0]], ["b", True, [1, 73]], ["c", True, []]]
        plugin.set_unhealthy(["b"])
        assert [healthy for _, healthy, _ in manager.wait("listed", 2).devices] == [True, False, True]
    manager.wait("lost", name=GPU)
    assert manager.do("options", GPU).value is None
    assert manager.do("allocate", GPU, ids=["a"]).status == "NOT_FOUND"


def test_an_allocation_has_all_that_the_plugin_said(root, manager):
    with DevicePlugin(root, GPU, TWO) as plugin:
        manager.wait("listed")
        assert manager.do("allocate", GPU, ids=["b", "a"]).value == {
            "envs": [["EXAMPLE_COM_GPU", "b,a"]],
            "mounts": [["/usr/lib/gpu", "/opt/gpu", True]],
            "nodes": [["/dev/b", "/dev/null", "rw"], ["/dev/a", "/dev/null", "rw"]],
            "annotations": [[GPU, "2"]],
            "cdi": [f"{GPU}=b", f"{GPU}=a"],
        }
        assert plugin.allocated() == [["b", "a"]]
    assert manager.wait("call", name=GPU, method="Allocate", outcome="done").nanoseconds > 0


def test_preference_and_pre_start_follow_the_options(root, manager):
    with DevicePlugin(root, GPU, TWO, prefer=highest_ids, pre_start=True) as gpu, DevicePlugin(root, NIC, TWO) as nic:
        manager.wait("listed", 2)
        assert manager.do("options", GPU).value == dict(pre_start=True, prefer=True)
        assert manager.do("options", NIC).value == dict(pre_start=False, prefer=False)
        assert manager.do("prefer", GPU, available=["a", "b", "c"], must_include=["a"], size=2).value == ["a", "c"]
        gpu.answer("GetPreferredAllocation", {})
        assert manager.do("prefer", GPU, available=["a"], size=1).value == []
        assert [manager.do("pre_start", name, ids=["a"]).status for name in (GPU, NIC)] == ["OK", "OK"]
        assert (gpu.calls("PreStartContainer"), nic.calls("PreStartContainer")) == ([{"ids": ["a"]}], [])


def test_ten_thousand_devices_are_listed_and_offered(root, manager):
    devices = many_devices(10000)
    with DevicePlugin(root, GPU, devices, prefer=highest_ids):
        assert manager.wait("listed").devices == [[one, True, nodes] for one, nodes in devices.items()]
        assert manager.do("prefer", GPU, available=list(devices), size=1).value == ["dev9999"]


def test_an_untidy_list_is_tidied_and_an_overlong_one_counts_as_a_loss(root, manager):
    with DevicePlugin(root, GPU, {"a": [-1], "": [0], "b": [1, 1, 2 ** 40]}) as plugin:
        assert manager.wait("listed").devices == [["a", True, []], ["b", True, [1, 2 ** 32 - 1]]]
        manager.wait_for_log("left out 1 of its devices")
        plugin.send_list([dict(id="a", health="Healthy"), dict(id="a", health="healthy")])
        assert manager.wait("listed", 2).devices == [["a", False, []]]
        plugin.send_list([{}] * 65537)
        manager.wait("lost")
        manager.wait_for_log("it has 65537 devices, and the limit is 65536")
        plugin.set_devices({})
        assert manager.wait("listed", 3).devices == []


def test_refusals_and_nonsense_are_errors_that_name_the_plugin(root, manager):
    with DevicePlugin(root, GPU, TWO) as plugin:
        manager.wait("listed")
        plugin.fail("Allocate", "100% \x1b[2J défaillant")
        refused = manager.do("allocate", GPU, ids=["a"])
        assert refused.status == "PLUGIN_ERROR"
        assert refused.message == f"{GPU}: Allocate failed: 100% \\x1b[2J défaillant (INTERNAL)"
        plugin.behave("Allocate")
        for answer, words in [({}, "answered for no container"), (b"\xff", "not a valid v1beta1.AllocateResponse")]:
            plugin.answer("Allocate", answer)
            assert words in manager.do("allocate", GPU, ids=["a"]).message
    assert [call.outcome for call in manager.events("call", method="Allocate")] == ["refused", "done", "uncertain"]


def test_a_bad_registration_is_refused_with_the_reason(root, manager):
    for fields, words in [
        (dict(version="v1alpha"), 'version "v1alpha" is not supported; use v1beta1'),
        (dict(resource_name="gpu"), "it needs a domain"),
        *[(dict(endpoint=name), "must be the file name") for name in ("", "..", "sub/a.sock", "kubelet.sock")],
    ]:
        with pytest.raises(grpc.RpcError) as refusal:
            DevicePlugin(root, GPU, TWO).register(**fields)
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert words in refusal.value.details()
    with DevicePlugin(root, GPU, TWO, route="registry", info=dict(supported_versions=["v2"])) as plugin:
        assert "does not list the version v1beta1" in plugin.wait_registered()
    assert not manager.events("listed")


def test_a_plugin_may_serve_only_after_it_has_registered(root, manager):
    plugin = DevicePlugin(root, GPU, TWO, route=None)
    plugin.register()
    time.sleep(0.05)
    with plugin:
        manager.wait("listed", name=GPU)


def test_the_end_of_a_replaced_plugin_loses_nothing(root, manager):
    with DevicePlugin(root, GPU, {"old": []}) as old:
        manager.wait("listed")
        with DevicePlugin(root, GPU, {"new": []}) as new:
            manager.wait("listed", 2)
            old.set_unhealthy(["old"])
            old.stop()
            new.register()
            manager.wait("listed", 3)
            assert manager.do("allocate", GPU, ids=["new"]).status == "OK"
            manager.close()
    assert [event.devices[0][0] for event in manager.events("listed")] == ["old", "new", "new"]
    assert not manager.events("lost")


def test_a_slow_earlier_registration_does_not_displace_a_later_one(root, manager):
    slow = DevicePlugin(root, GPU, {"old": []})
    slow.hold("ListAndWatch")
    with slow:
        slow.wait_for("ListAndWatch")
        with DevicePlugin(root, GPU, {"new": []}) as new:
            manager.wait("listed")
            _, descriptors = threads_and_descriptors(manager)
            slow.release("ListAndWatch")
            wait_until(lambda: threads_and_descriptors(manager)[1] <= descriptors - 2)
            manager.do("allocate", GPU, ids=["new"])
            assert (new.allocated(), len(manager.events("listed")), manager.events("lost")) == ([["new"]], 1, [])


def test_a_crash_in_mid_call_is_uncertain_and_the_plugin_can_come_back(root, manager):
    with Killable(DevicePlugin, root, GPU, TWO, socket="gpu.sock") as plugin:
        manager.wait("listed")
        plugin.crash_at("Allocate")
        assert "the connection was lost" in manager.do("allocate", GPU, ids=["a"]).message
    manager.wait("call", method="Allocate", outcome="uncertain")
    manager.wait("lost")
    with DevicePlugin(root, GPU, TWO, socket="gpu.sock"):
        manager.wait("listed", 2)
        assert manager.do("allocate", GPU, ids=["a"]).status == "OK"


@BOTH_ROUTES
@pytest.mark.parametrize("code", ["OK", "CANCELLED", "INTERNAL"])
def test_a_lost_stream_is_redialled_without_a_new_registration(root, manager, route, code):
    class Dropping(DevicePlugin):
        def _lists(self, context):
            if len(self.calls("ListAndWatch")) > 2:
                yield from super()._lists(context)
            yield self._list
            if code != "OK":
                context.abort(grpc.StatusCode[code], "dropped")

    with Dropping(root, GPU, TWO, route=route):
        manager.wait("listed", 3)
        assert len(manager.events("lost")) == 2
        assert manager.do("allocate", GPU, ids=["a"]).status == "OK"


def test_a_plugin_that_serves_its_socket_anew_is_redialled(root, manager):
    with DevicePlugin(root, GPU, TWO, route=None) as plugin:
        plugin.register()
        manager.wait("listed")
        plugin.stop()
        manager.wait("lost")
        plugin.start()
        manager.wait("listed", 2)


def test_a_redial_does_not_keep_a_socket_that_another_resource_has_taken(root, manager):
    with DevicePlugin(root, GPU, TWO, socket="same.sock"):
        manager.wait("listed")
    manager.wait("lost")
    with DevicePlugin(root, NIC, TWO, socket="same.sock"):
        manager.wait("listed", name=NIC)
        wait_until(lambda: manager.do("options", GPU).value is None)


def test_a_dead_socket_is_redialled_only_until_the_resource_has_a_new_plugin(root, manager):
    def plugin_threads():
        tasks = Path(f"/proc/{manager.process.pid}/task").iterdir()
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return sum((task / "comm").read_text() == "berth-plugin\n" for task in tasks)

    with Killable(DevicePlugin, root, GPU, TWO):
        manager.wait("listed")
    manager.wait("call", method="GetDevicePluginOptions", outcome="refused")
    with DevicePlugin(root, GPU, TWO):
        manager.wait("listed", 2)
        wait_until(lambda: plugin_threads() == 1)


@BOTH_ROUTES
def test_failed_options_are_asked_for_again(root, manager, route):
    plugin = DevicePlugin(root, GPU, TWO, route=route)
    plugin.fail("GetDevicePluginOptions")
    with plugin:
        plugin.wait_for("GetDevicePluginOptions", 2)
        plugin.behave("GetDevicePluginOptions")
        manager.wait("listed")


def test_endpoints_under_the_kubelets_root_are_mapped_to_the_managers(root, manager):
    endpoint = "/var/lib/kubelet/device-plugins/worker.sock"
    with DevicePlugin(root, GPU, TWO, route=None, socket="worker.sock") as worker:
        worker.register(endpoint=endpoint)
        with DevicePlugin(root, NIC, {"own": []}, route="registry", info=dict(endpoint=endpoint)):
            for name in (GPU, NIC):
                assert [device[0] for device in manager.wait("listed", name=name).devices] == list(TWO)


def test_hanging_plugins_delay_neither_others_nor_closing(root, manager):
    mute = DevicePlugin(root, "example.com/mute", TWO)
    mute.hold("GetDevicePluginOptions")
    with mute, DevicePlugin(root, GPU, TWO) as gpu:
        manager.wait("listed")
        gpu.hold("Allocate")
        waiting = [manager.begin("allocate", GPU, ids=[one]) for one in TWO]
        gpu.wait_for("Allocate", 2)
        with DevicePlugin(root, NIC, TWO):
            manager.wait("listed", name=NIC)
            assert manager.do("allocate", NIC, ids=["a"]).status == "OK"
        manager.close()
    assert all("CANCELLED" in result().message for result in waiting)


def test_calls_end_at_their_deadline_and_a_mute_plugin_is_asked_again(root, open_manager):
    manager = open_manager(timeout_ms=150)
    plugin = DevicePlugin(root, GPU, TWO)
    plugin.hold("GetDevicePluginOptions")
    plugin.hold("Allocate")
    with plugin:
        manager.wait("call", method="GetDevicePluginOptions", outcome="uncertain")
        plugin.release("GetDevicePluginOptions")
        manager.wait("listed")
        assert "DEADLINE_EXCEEDED" in manager.do("allocate", GPU, ids=["a"]).message


@BOTH_ROUTES
def test_plugins_come_back_to_a_new_manager_however_long_the_root(root, open_manager, route):
    deep = root / ("d" * 100) / "new"
    with DevicePlugin(deep, GPU, TWO, route=route):
        for _ in range(2):
            manager = open_manager(deep)
            manager.wait("listed", name=GPU)
            manager.close()


def test_serving_clears_sockets_only_and_makes_a_private_one(root, open_manager):
    folder = root / "device-plugins"
    for name in ("kubelet.sock", "stale.sock"):
        bound_socket(folder / name).close()
    (folder / "checkpoint").touch()
    manager = open_manager(serve=False)
    assert (folder / "stale.sock").exists()
    assert "another manager is using" in open_manager(serve=False).opened.message
    assert manager.do("serve").status == "OK"
    assert sorted(file.name for file in folder.iterdir()) == ["checkpoint", "kubelet.sock"]
    assert stat.S_IMODE((folder / "kubelet.sock").stat().st_mode) == 0o600


def test_a_root_with_a_listening_manager_is_refused_untouched(root, open_manager):
    bound_socket(root / "device-plugins/plugin.sock").close()
    with bound_socket(root / "device-plugins/kubelet.sock") as other:
        other.listen()
        before = sorted(root.rglob("*"))
        opened = open_manager(serve=False).opened
        assert (opened.status, sorted(root.rglob("*"))) == ("CONFLICT", before)
        assert "another manager is listening on" in opened.message


def test_an_idle_manager_never_wakes_and_keeps_nothing_of_plugins_that_left(root, open_manager):
    manager = open_manager(timeout_ms=500)

    def switches():
        tasks = Path(f"/proc/{manager.process.pid}/task").iterdir()
        own = [task for task in tasks if (task / "comm").read_text().startswith("berth-")]
        return [line for task in own for line in (task / "status").read_text().splitlines() if "ctxt" in line]

    def sleeps_through_a_while():
        try:
            before = switches()
            time.sleep(0.6)
            return before and before == switches()
        except (FileNotFoundError, ProcessLookupError):
            return False

    threads, descriptors = threads_and_descriptors(manager)
    with DevicePlugin(root, GPU, TWO), DevicePlugin(root, NIC, TWO, route="registry"):
        manager.wait("listed", 2)
        wait_until(sleeps_through_a_while)
    wait_until(lambda: (now := threads_and_descriptors(manager))[0] <= threads and now[1] <= descriptors)
