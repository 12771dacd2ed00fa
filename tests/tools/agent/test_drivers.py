"""The agent with DRA drivers. After each test, no driver has anything prepared that no pod uses."""

import json
import threading

import pytest

from berth_cli import DRIVER, EXAMPLES, claim_objects, pod
from dra_driver import PREPARE, UNPREPARE, DraDriver
from grpc_wire import wait_until
from live_node import causes, claim, in_background, user

NETWORK = "net.example.com"


@pytest.fixture
def drive(agent, peers):
    drivers = []

    def start(name=DRIVER, policy=(), **options):
        if not agent.process:
            agent.start(**dict(policy))
        drivers.append(peers(DraDriver(agent.root, name, **options)))
        assert drivers[-1].wait_registered() == ""
        return drivers[-1]
    yield start
    agent.call("KeepPods")
    wait_until(lambda: not any(driver.prepared() for driver in drivers))


def restart(agent, driver):
    agent.kill()
    agent.start()
    driver.wait_registered(2)


def test_three_claims_of_two_drivers_take_one_call_for_each_driver(agent, drive):
    gpus, network = drive(), drive(NETWORK)
    agent.admit(claim("one"), claim("link", NETWORK), claim("two"), user("a", "one", "link", "two"))
    assert (gpus.batches(PREPARE), network.batches(PREPARE)) == ([["one", "two"]], [["link"]])
    assert set(agent.add_container("a").cdi_devices) == {
        f"{DRIVER}/claim=one", f"{DRIVER}/claim=two", f"{NETWORK}/claim=link"}
    agent.berth("remove", "a")
    assert (gpus.prepared(), network.prepared()) == ({}, {})
    assert ([sorted(batch) for batch in gpus.batches(UNPREPARE)], network.batches(UNPREPARE)) == (
        [["one", "two"]], [["link"]])


def test_a_shared_claim_is_prepared_by_its_first_user_and_unprepared_by_its_last(agent, drive):
    driver = drive()
    agent.admit(claim("shared"), claim("own"), user("a", "shared"), user("b", "shared", "own"))
    assert driver.batches(PREPARE) == [["shared"], ["own"]]
    agent.remove("b")
    assert driver.batches(UNPREPARE) == [["own"]]
    agent.remove("a")
    assert driver.batches(UNPREPARE) == [["own"], ["shared"]]


def explain_and_admit(agent, *documents):
    """The explanation of a pod's rejection, once an admission is found to agree with it."""
    [explained] = agent.admit(*documents, dry_run=True, fixes=True)
    [decided] = agent.admit(*documents)
    assert (explained["reason"], causes(explained)) == (decided["reason"], causes(decided))
    return explained


def test_explain_misses_a_driver_as_admit_does_and_offers_no_fix_that_would_not_help(agent, drive):
    drive()
    explained = explain_and_admit(agent, claim("link", NETWORK), user("a", "link"))
    assert f"{NETWORK} is not registered" in causes(explained) and explained["retryable"]
    too_large = user("b", "link")
    too_large["spec"]["containers"][0]["resources"].update(pod("b", cpu="64")["spec"]["containers"][0]["resources"])
    explained = explain_and_admit(agent, too_large)
    assert "64 CPUs" in causes(explained) and "not registered" in causes(explained) and not explained["fixes"]
    drive(NETWORK)
    assert agent.admit(user("a", "link"), dry_run=True)[0]["admitted"]


def test_explain_lets_a_pod_share_a_prepared_claim_while_its_driver_is_away(agent, drive):
    driver = drive()
    agent.admit(claim("shared"), claim("own"), user("a", "shared"))
    driver.stop()
    assert agent.admit(user("b", "shared"), dry_run=True)[0]["admitted"]
    assert "not registered" in causes(explain_and_admit(agent, user("c", "own")))
    driver.start()


def test_explain_counts_a_device_as_held_until_it_is_unprepared(agent, drive):
    driver = drive()
    agent.admit(*claim_objects(1, 1), pod("a", claim="gpus"))
    driver.fail(UNPREPARE)
    agent.remove("a")
    explained = explain_and_admit(agent, pod("b", claim="gpus"))
    assert (explained["reason"], explained["retryable"], explained["fixes"]) == ("Unschedulable", True, [])
    assert "has yet to unprepare" in causes(explain_and_admit(agent, pod("a", claim="gpus")))
    driver.behave(UNPREPARE)
    wait_until(lambda: agent.admit(pod("b", claim="gpus"), dry_run=True)[0]["admitted"])


def test_the_refusal_of_a_claim_that_berth_allocated_says_that_the_driver_may_need_an_api_server(agent, drive):
    drive().fail(PREPARE, "retrieve claim: not found", "UNKNOWN")
    [own] = agent.admit(*claim_objects(4, 2), pod("a", claim="gpus"))
    assert all(words in causes(own) for words in ("retrieve claim: not found", "API server", "arrive allocated"))
    [arrived] = agent.admit(claim("one"), user("b", "one"))
    assert "retrieve claim: not found" in causes(arrived) and "API server" not in causes(arrived)


@pytest.mark.parametrize("fault, word", [
    (lambda driver: driver.omit_claim(PREPARE, "bad"), "bad"),
    (lambda driver: driver.add_result(PREPARE, "uid-stranger"), "uid-stranger"),
    (lambda driver: driver.fail_claim(PREPARE, "bad", "no firmware"), "no firmware"),
], ids=["missing", "extra", "failed"])
def test_a_wrong_result_rejects_the_pod_and_all_its_claims_are_unprepared(agent, drive, fault, word):
    fault(driver := drive())
    [decision] = agent.admit(claim("good"), claim("bad"), user("a", "good", "bad"))
    assert decision["reason"] == "UnexpectedAdmissionError" and word in causes(decision)
    wait_until(lambda: driver.prepared() == {})
    assert agent.status()["pods"] == []


def test_a_prepare_that_hangs_after_its_work_is_undone(agent, drive):
    driver = drive(policy=dict(pluginTimeouts=dict(prepare="500ms")))
    driver.hold(PREPARE, after=True)
    assert PREPARE in causes(agent.admit(claim("c"), user("a", "c"))[0])
    driver.wait_for(UNPREPARE)
    wait_until(lambda: driver.prepared() == {})


def test_a_failed_unprepare_is_sent_again_until_it_succeeds(agent, drive):
    driver = drive()
    agent.admit(claim("c"), user("a", "c"))
    driver.fail_claim(UNPREPARE, "c")
    agent.remove("a")
    assert driver.prepared() == {"uid-c": "c"}
    driver.behave(UNPREPARE)
    wait_until(lambda: driver.prepared() == {})


def test_a_pod_whose_driver_is_absent_is_rejected_before_any_call(agent, drive):
    driver = drive()
    assert NETWORK in causes(agent.admit(claim("c"), claim("link", NETWORK), user("a", "c", "link"))[0])
    assert driver.calls(PREPARE) == []


@pytest.mark.parametrize("lists", [["v1beta1"], ["v1", "v1beta1"]])
def test_a_driver_with_only_the_older_service_is_served(agent, drive, lists):
    driver = drive(serves=["v1beta1"], lists=lists)
    assert agent.admit(claim("c"), user("a", "c"))[0]["admitted"]
    assert driver.prepared() == {"uid-c": "c"}


def test_a_claim_made_again_under_its_old_name_is_another_claim(agent, drive):
    driver = drive()
    agent.admit(claim("c", uid="old"), user("a", "c"))
    agent.admit(claim("c", uid="new"), user("b", "c"))
    assert set(driver.prepared()) == {"old", "new"}
    agent.remove("a")
    assert set(driver.prepared()) == {"new"}


def test_a_prepare_waits_for_the_unprepare_of_the_same_claim(agent, drive):
    driver = drive()
    agent.admit(claim("c"), user("a", "c"))
    driver.hold(UNPREPARE)
    removal = in_background(agent.remove, "a")
    driver.wait_for(UNPREPARE)
    overtaken = threading.Event()
    driver.before(PREPARE, lambda *_: overtaken.set())
    admission = in_background(agent.admit, user("b", "c"))
    assert not overtaken.wait(0.3)
    driver.release(UNPREPARE)
    assert removal.result(30) == ["a"] and admission.result(30)[0]["admitted"]
    assert driver.prepared() == {"uid-c": "c"} and len(driver.calls(PREPARE)) == 2


@pytest.mark.parametrize("worked", [False, True], ids=["between saving and calling", "between calling and saving"])
def test_a_prepare_that_a_crash_left_uncertain_is_undone_after_the_restart(agent, drive, worked):
    driver = drive()
    driver.hold(PREPARE, after=worked)
    admission = in_background(agent.admit, claim("c"), user("a", "c"))
    wait_until(driver.prepared if worked else lambda: driver.calls(PREPARE))
    restart(agent, driver)
    assert admission.exception(30) and agent.status()["pods"] == []
    driver.wait_for(UNPREPARE)
    wait_until(lambda: driver.prepared() == {})


def test_an_unprepare_that_a_crash_cut_short_is_sent_again(agent, drive):
    driver = drive()
    agent.admit(claim("c"), user("a", "c"))
    driver.hold(UNPREPARE)
    removal = in_background(agent.remove, "a")
    driver.wait_for(UNPREPARE)
    restart(agent, driver)
    driver.release(UNPREPARE)
    wait_until(lambda: driver.prepared() == {})
    assert removal.exception(30) and len(driver.calls(UNPREPARE)) == 2


def test_a_running_pods_claim_is_prepared_once_more_after_a_restart(agent, drive):
    driver = drive()
    agent.admit(claim("c"), user("a", "c"))
    restart(agent, driver)
    assert [list(agent.add_container("a").cdi_devices) for _ in range(2)] == [[f"{DRIVER}/claim=c"]] * 2
    assert (len(driver.calls(PREPARE)), driver.calls(UNPREPARE)) == (2, [])


def test_a_pod_that_is_only_reserved_is_shown_as_neither_placed_nor_removed(agent, drive):
    driver = drive()
    driver.hold(PREPARE)
    admission = in_background(agent.admit, claim("one"), user("a", "one"))
    driver.wait_for(PREPARE)
    assert not agent.call("KeepPods").pods and not agent.pod_resources("List").pods
    status = agent.status()
    assert (status["pods"], [each["decision"]["name"] for each in status["reservedPods"]]) == ([], ["a"])
    assert "Being admitted: default/a" in agent.berth("status").stdout
    removal = in_background(agent.remove, "a")
    driver.release(PREPARE)
    assert (admission.result(60)[0]["admitted"], removal.result(60), agent.status()["pods"]) == (True, ["a"], [])


def test_shares_and_a_class_served_resource_outlast_a_restart_and_are_reported(agent, drive):
    driver = drive(devices=lambda *_: [dict(pool_name="partitioned", device_name="any", share_id="s1")])
    example = EXAMPLES / "claims/partitions.yaml"
    decisions = json.loads(agent.berth("admit", "-o", "json", example).stdout)["decisions"]
    assert len(driver.prepared()) == 3
    restart(agent, driver)
    assert json.loads(agent.berth("admit", "-o", "json", example).stdout)["decisions"] == decisions
    assert "shares" in causes(agent.admit(pod("third", claim="model"))[0])
    reported = {pod.name: pod.containers[0].claims[0] for pod in agent.pod_resources("List").pods}
    assert reported["notebook"].claim_name.startswith("notebook-extended-resources-")
    assert {used.resources[0].share_id for used in reported.values()} == {"s1"}
