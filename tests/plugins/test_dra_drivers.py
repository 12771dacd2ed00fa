"""The manager and DRA drivers written with grpcio."""

import shutil

import pytest

from dra_driver import PREPARE, UNPREPARE, DraDriver
from grpc_peer import Killable
from grpc_wire import wait_until

NAME = "gpu.example.com"


@pytest.fixture
def driver(root, manager):
    with DraDriver(root, NAME) as started:
        assert started.wait_registered() == ""
        yield started


def outcomes(result):
    return result.status, [claim["outcome"] for claim in result.value]


def test_a_batch_is_one_call_with_a_result_for_each_claim(manager, driver):
    manager.wait("driver", name=NAME)
    prepared = manager.do("prepare", NAME, claims=["b", "a"])
    assert outcomes(prepared) == ("OK", ["done", "done"])
    assert prepared.value[0]["devices"] == [[[], "pool", "for-b", [f"{NAME}/claim=b"]]]
    assert driver.calls(PREPARE) == [{"claims": [dict(namespace="team", uid=f"uid-{n}", name=n) for n in "ba"]}]
    assert outcomes(manager.do("unprepare", NAME, claims=["a"])) == ("OK", ["done"])
    assert driver.prepared() == {"uid-b": "b"}


@pytest.mark.parametrize("verb, method", [("prepare", PREPARE), ("unprepare", UNPREPARE)])
def test_failed_missing_and_extra_results_are_errors(manager, driver, verb, method):
    driver.fail_claim(method, "b", "no firmware")
    driver.omit_claim(method, "c")
    result = manager.do(verb, NAME, claims=["a", "b", "c"])
    assert outcomes(result) == ("PLUGIN_ERROR", ["done", "refused", "uncertain"])
    assert result.message == f"{NAME}: {method} failed for claim team/b: no firmware"
    assert manager.do(verb, NAME, claims=["c"]).message.endswith("team/c: the answer has no result for it")

    driver.add_result(method, "stray")
    result = manager.do(verb, NAME, claims=["a"])
    assert outcomes(result) == ("PLUGIN_ERROR", ["done"])
    assert 'not asked about: UID "stray"' in result.message

    driver.answer(method, b"\x0a\x07\x0a\x05uid-a")  # an entry with a key and no value
    assert outcomes(manager.do(verb, NAME, claims=["a"])) == ("OK", ["done"])
    driver.fail(method)
    assert outcomes(manager.do(verb, NAME, claims=["a", "b"])) == ("PLUGIN_ERROR", ["refused", "refused"])


def test_a_hang_is_uncertain(root, open_manager):
    manager = open_manager(timeout_ms=150)
    with DraDriver(root, NAME) as driver:
        manager.wait("driver")
        driver.hold(PREPARE, after=True)
        assert outcomes(manager.do("prepare", NAME, claims=["a"])) == ("PLUGIN_ERROR", ["uncertain"])


@pytest.mark.parametrize("lists", [["v1beta1"], ["v1", "v1beta1"]])
def test_callers_never_know_of_the_older_service(root, manager, lists):
    with DraDriver(root, NAME, serves=["v1beta1"], lists=lists) as driver:
        driver.wait_registered()
        assert [manager.do(verb, NAME, claims=["a"]).status for verb in ("prepare", "unprepare")] == ["OK", "OK"]
        assert driver.batches(PREPARE) == driver.batches(UNPREPARE) == [["a"]]
    assert [call.outcome for call in manager.events("call", method=PREPARE)] == ["done"]


def test_the_newest_socket_that_takes_a_call_is_used_and_the_driver_goes_with_the_last(root, manager, driver):
    with Killable(DraDriver, root, NAME, socket="update/next.sock") as newer:
        newer.wait_registered()
        manager.do("prepare", NAME, claims=["a"])
        assert newer.batches(PREPARE) == [["a"]]
        newer.crash_at(PREPARE)
        assert outcomes(manager.do("prepare", NAME, claims=["b"])) == ("PLUGIN_ERROR", ["uncertain"])
    assert manager.do("has_driver", NAME).value
    manager.do("prepare", NAME, claims=["c"])
    assert driver.batches(PREPARE) == [["c"]]
    driver.stop()
    assert not manager.do("has_driver", NAME).value
    assert outcomes(manager.do("prepare", NAME, claims=["d"])) == ("NOT_FOUND", ["refused"])


def test_the_endpoint_may_be_another_socket_and_the_driver_goes_with_its_registration(root, manager):
    with DraDriver(root / "elsewhere", NAME) as worker:
        with DraDriver(root, NAME, info=dict(endpoint=str(worker.socket()))) as registrar:
            registrar.wait_registered()
            manager.do("prepare", NAME, claims=["a"])
            assert (worker.batches(PREPARE), registrar.batches(PREPARE)) == ([["a"]], [])
        wait_until(lambda: not manager.do("has_driver", NAME).value)


def test_an_endpoint_under_the_kubelets_root_is_mapped_to_the_managers(root, manager):
    with DraDriver(root, NAME, socket="../plugins/gpu/dra.sock") as worker:
        with DraDriver(root, NAME, info=dict(endpoint="/var/lib/kubelet/plugins/gpu/dra.sock")) as registrar:
            assert registrar.wait_registered() == ""
            assert manager.do("prepare", NAME, claims=["a"]).status == "OK"
            assert (worker.batches(PREPARE), registrar.batches(PREPARE)) == ([["a"]], [])


@pytest.mark.parametrize("code", ["INTERNAL", "UNKNOWN", "UNAVAILABLE"])
def test_a_failed_get_info_is_tried_again_and_logged_once(root, manager, code):
    driver = DraDriver(root, NAME)
    driver.fail("GetInfo", "not ready", code)
    with driver:
        driver.wait_for("GetInfo", 3)
        driver.behave("GetInfo")
        assert driver.wait_registered() == ""
        manager.wait("driver", name=NAME)
    assert sum("not ready" in line.message for line in manager.events("log")) == 1


def test_the_scan_finds_sockets_in_subfolders_but_not_hidden_ones(root, open_manager):
    with DraDriver(root, "hidden", socket=".a.sock"), DraDriver(root, "hidden", socket=".sub/a.sock"):
        with DraDriver(root, NAME, socket="one/two/a.sock"):
            manager = open_manager()
            manager.wait("driver", name=NAME)
            assert [event.name for event in manager.events("driver")] == [NAME]


def test_a_socket_or_the_whole_registry_may_be_made_anew(root, manager):
    for make_way in (lambda: None, lambda: None, lambda: shutil.rmtree(root / "plugins_registry")):
        make_way()
        with DraDriver(root, NAME, socket="same.sock") as driver:
            assert driver.wait_registered() == ""
            assert manager.do("prepare", NAME, claims=["a"]).status == "OK"


def test_a_socket_that_hangs_does_not_delay_other_registrations(root, manager):
    mute = DraDriver(root, "mute.example.com")
    mute.hold("GetInfo")
    with mute:
        mute.wait_for("GetInfo")
        with DraDriver(root, NAME) as driver:
            assert driver.wait_registered() == ""
        manager.wait("driver", name=NAME)
        assert len(manager.events("call", method="GetInfo")) == 1


@pytest.mark.parametrize("info, words", [
    (dict(type="CNIPlugin"), 'the type "CNIPlugin" is not'),
    (dict(name=""), "is no driver name"),
    (dict(supported_versions=["v1alpha3.Node"]), "lists neither v1.DRAPlugin nor v1beta1.DRAPlugin"),
    (dict(endpoint="a.sock"), "must be empty or an absolute path"),
])
def test_a_wrong_answer_to_get_info_is_reported_back(root, manager, info, words):
    with DraDriver(root, NAME, info=info) as driver:
        assert words in driver.wait_registered()
        assert manager.do("prepare", NAME, claims=["a"]).message.endswith("the driver is not registered (UNAVAILABLE)")
