"""A live node with DRA drivers: prepare, unprepare, and calls whose outcome is uncertain."""

import pytest

from dra_driver import PREPARE, UNPREPARE, DraDriver
from grpc_wire import wait_until
from live_node import DRY_RUN, Failed, claim, container, offer, pod, template

GPUS, NICS = "gpu.example.com", "nic.example.com"


@pytest.fixture
def drive(root, running):
    def start(node, name=GPUS, count=3, **options):
        driver = running(DraDriver(root, name, **options))
        assert driver.wait_registered() == ""
        node.play(*offer(name, count))
        return driver

    return start


def test_each_driver_gets_one_call_with_all_of_the_pods_claims_for_it(node, drive):
    gpus, nics = drive(node), drive(node, NICS, serves=["v1beta1"])
    documents = claim("x", GPUS), claim("y", GPUS, NICS), claim("z", NICS), pod("a", claims="xyz")
    node.admit(*documents, flags=DRY_RUN)
    node.admit(*documents)
    node.admit(pod("a", claims="xyz"))
    assert (gpus.batches(PREPARE), nics.batches(PREPARE)) == ([["x", "y"]], [["y", "z"]])
    assert node.add("a").cdi == [f"{GPUS}/claim=x", f"{GPUS}/claim=y", f"{NICS}/claim=y", f"{NICS}/claim=z"]
    assert node.do("prepared", uid="a")[2] == ["y", NICS, "pool", "for-y", [f"{NICS}/claim=y"]]
    node.remove("a")
    assert [list(map(sorted, one.batches(UNPREPARE))) for one in (gpus, nics)] == [[["x", "y"]], [["y", "z"]]]
    assert (gpus.prepared(), nics.prepared(), node.held()) == ({}, {}, [])


def test_a_shared_claim_is_prepared_once_and_unprepared_by_its_last_user(node, drive):
    driver = drive(node)
    driver.hold(PREPARE)
    first = node.begin_play(claim("x", GPUS), pod("a", claims="x"))
    driver.wait_for(PREPARE)
    second = node.begin_play(pod("b", claims="x"))
    wait_until(lambda: len(node.view().reserved) == 2)
    driver.release(PREPARE)
    assert first.result(30).claims == second.result(30).claims == [["d0"]]
    node.admit(pod("stranger"))
    node.remove("stranger")
    node.remove("a")
    assert (driver.batches(PREPARE), driver.batches(UNPREPARE)) == ([["x"]], [])
    node.remove("b")
    assert driver.prepared() == {}


def test_a_container_that_names_a_request_gets_its_devices_and_those_of_none(node, drive):
    names = {"first": ["r0"], "second": ["r1/alternative"], "any": []}
    drive(node, devices=lambda *_: [dict(request_names=names[one], cdi_device_ids=[f"a/b={one}"]) for one in names])
    node.admit(claim("x", GPUS, GPUS), pod("a", container(claims=["x/r1"]), container("none"), claims="x"))
    assert (node.add("a").cdi, node.add("a", "none").cdi) == (["a/b=second", "a/b=any"], [])


@pytest.mark.parametrize("skip, sent", [(False, ["x", "y"]), (True, ["x"])])
def test_a_claim_that_no_container_uses_is_prepared_unless_the_policy_says_not(open_node, drive, skip, sent):
    node = open_node(skipUnusedClaims=skip)
    driver = drive(node)
    node.admit(claim("x", GPUS), claim("y", GPUS), pod("a", container(claims="x"), claims="xy"))
    assert (driver.batches(PREPARE), node.held()) == ([sent], ["d0", "d1"])
    node.close()
    node = open_node(skipUnusedClaims=not skip)
    driver.wait_registered(2)
    node.remove("a")
    assert list(map(sorted, driver.batches(UNPREPARE))) == [sent]


@pytest.mark.parametrize("misbehave, words", [
    (lambda driver: driver.fail_claim(PREPARE, "y", "no firmware"), "default/y: no firmware"),
    (lambda driver: driver.omit_claim(PREPARE, "y"), "no result"),
    (lambda driver: driver.add_result(PREPARE, "stray"), "not asked about"),
    (lambda driver: driver.hold(PREPARE, after=True), "DEADLINE_EXCEEDED"),
], ids=["failed", "missing", "extra", "hang"])
def test_a_prepare_that_goes_wrong_rejects_the_pod_and_is_undone_at_every_driver(open_node, drive, misbehave, words):
    node = open_node(pluginTimeouts=dict(prepare="1s"))
    gpus, nics = drive(node), drive(node, NICS)
    misbehave(nics)
    decision = node.play(claim("x", GPUS), claim("y", NICS), pod("a", claims="xy"))
    assert (decision.reason, decision.blames_plugin, decision.resource) == ("UnexpectedAdmissionError", True, NICS)
    assert words in decision.detail
    wait_until(lambda: node.held() == [])
    assert (gpus.prepared(), nics.prepared(), node.view().pods) == ({}, {}, [])


def test_a_driver_that_is_not_registered_fails_before_anything_is_saved_or_called(root, node, drive):
    gpus = drive(node)
    node.play(*offer(NICS, 1), claim("x", GPUS), claim("y", NICS))
    saved = (root / "state/journal").read_bytes()
    assert "is not registered" in node.play(pod("a", claims="xy"), flags=DRY_RUN).detail
    assert "is not registered" in node.play(pod("a", claims="xy")).detail
    assert ((root / "state/journal").read_bytes(), gpus.calls(PREPARE), node.held()) == (saved, [], [])


def test_a_failed_unprepare_keeps_its_devices_and_is_retried_alone_across_a_restart(open_node, drive):
    node = open_node()
    driver = drive(node)
    node.admit(claim("x", GPUS), claim("y", GPUS), pod("a", claims="xy"))
    driver.fail_claim(UNPREPARE, "y")
    node.remove("a")
    assert (driver.prepared(), node.held()) == ({"y": "y"}, ["d1"])
    driver.wait_for(UNPREPARE, 2)
    assert driver.batches(UNPREPARE)[1] == ["y"]
    node.kill()
    driver.stop()
    node = open_node()
    assert node.held() == ["d1"]
    driver.behave(UNPREPARE)
    driver.start()
    wait_until(lambda: node.held() == [])
    assert driver.prepared() == {}


def test_a_driver_whose_unprepare_hangs_delays_no_other(node, drive):
    gpus, nics = drive(node, count=6), drive(node, NICS)
    for name in "abcdef":
        node.admit(claim(name, GPUS), pod(name, claims=name))
    node.admit(claim("n", NICS), pod("n", claims="n"))
    gpus.hold(UNPREPARE)
    removals = [node.begin("remove", uid=name) for name in "abcdef"]
    gpus.wait_for(UNPREPARE, 4)
    node.remove("n")
    assert nics.prepared() == {} and not any(removal.done() for removal in removals)
    gpus.release(UNPREPARE)
    assert [removal.result(30) for removal in removals] == [None] * 6 and gpus.prepared() == {}


@pytest.mark.parametrize("entries", [dict(claims="x"), dict(templates="x")], ids=["claim", "template"])
def test_a_prepare_waits_for_an_unprepare_of_the_same_claim(node, drive, entries):
    driver = drive(node, count=1)
    node.admit(claim("x", GPUS), template("x", GPUS), pod("a", **entries))
    driver.hold(UNPREPARE)
    removal = node.begin("remove", uid="a")
    driver.wait_for(UNPREPARE)
    again = node.begin_play(pod("a", **entries))
    node.admit(pod("bystander"))
    assert len(driver.calls(PREPARE)) == 1
    driver.release(UNPREPARE)
    assert (removal.result(30), again.result(30).claims) == (None, [["d0"]])
    assert (len(driver.calls(PREPARE)), len(driver.calls(UNPREPARE)), len(driver.prepared())) == (2, 1, 1)


def test_a_removal_returns_when_a_new_user_takes_the_place_of_its_retry(node, drive):
    driver = drive(node)
    node.admit(claim("x", GPUS), pod("a", claims="x"))
    driver.fail_claim(UNPREPARE, "x")
    driver.hold(UNPREPARE)
    removal = node.begin("remove", uid="a")
    driver.wait_for(UNPREPARE)
    updated = drive(node)
    admission = node.begin_play(pod("b", claims="x"))
    wait_until(lambda: node.view().reserved)
    driver.release(UNPREPARE)
    assert (removal.result(30), admission.result(30).reason) == (None, None)
    assert (updated.prepared(), updated.calls(UNPREPARE)) == ({"x": "x"}, [])


def test_a_pod_of_the_same_uid_is_told_while_its_earlier_claim_stays_prepared(node, drive):
    driver = drive(node)
    node.admit(template("x", GPUS), pod("a", templates="x"))
    driver.fail(UNPREPARE)
    node.remove("a")
    assert "has yet to unprepare" in node.play(pod("a", templates="x"), flags=DRY_RUN).detail
    assert "has yet to unprepare" in node.play(pod("a", templates="x")).detail
    driver.behave(UNPREPARE)
    assert node.admit(pod("a", templates="x")).claims == [["d0"]]


def test_a_claim_made_again_under_its_old_name_is_another_claim(node, drive):
    driver = drive(node)
    node.admit(claim("x", GPUS, uid="old"), pod("a", claims="x"))
    assert node.admit(claim("x", GPUS, uid="new"), pod("b", claims="x")).claims == [["d1"]]
    node.remove("a")
    assert driver.prepared() == {"new": "x"}


def test_after_a_restart_a_claim_is_sent_once_more_and_its_saved_answer_serves_meanwhile(open_node, drive):
    node = open_node()
    driver = drive(node)
    node.admit(claim("x", GPUS), pod("a", claims="x"))
    node.kill()
    driver.stop()
    node = open_node()
    assert node.add("a").cdi == [f"{GPUS}/claim=x"]
    driver.start().wait_registered(2)
    driver.fail(PREPARE, "not yet")
    with pytest.raises(Failed, match="not yet"):
        node.add("a")
    driver.behave(PREPARE)
    node.add("a")
    node.admit(pod("b", claims="x"))
    assert (driver.batches(PREPARE), driver.calls(UNPREPARE)) == ([["x"]] * 3, [])


@pytest.mark.parametrize("after", [False, True], ids=["before its work", "after its work"])
def test_a_crash_during_a_prepare_is_followed_by_the_unprepare(open_node, drive, after):
    node = open_node()
    driver = drive(node)
    driver.hold(PREPARE, after)
    node.begin_play(claim("x", GPUS), pod("a", claims="x"))
    wait_until(lambda: driver.prepared() if after else driver.calls(PREPARE))
    node.kill()
    node = open_node()
    wait_until(lambda: node.held() == [])
    assert (driver.batches(UNPREPARE), driver.prepared(), node.view().pods) == ([["x"]], {}, [])


def test_objects_survive_a_restart_as_they_stood(open_node, drive):
    def allocated(name, device):
        result = dict(request="r0", driver=GPUS, pool="pool", device=device)
        return claim(name, GPUS, status=dict(allocation=dict(devices=dict(results=[result]))))

    node = open_node()
    driver = drive(node, count=4)
    listed = {key: value for key, value in template("t", GPUS).items() if key not in ("kind", "apiVersion")}
    node.admit(dict(apiVersion="resource.k8s.io/v1", kind="ResourceClaimTemplateList", items=[listed]),
               allocated("waiting", "d0"), allocated("used", "d1"), allocated("gone", "d2"), pod("a", claims=["used"]))
    node.remove("a")
    node.play(dict(type="DELETED", object=claim("gone", GPUS)))
    assert node.held() == ["d0"]
    node.close()
    node = open_node()
    driver.wait_registered(2)
    assert node.held() == ["d0"]
    assert node.admit(pod("b", templates="t")).claims == [["d1"]]


def test_a_pod_that_is_only_reserved_is_not_shown_as_placed_and_is_kept(node, drive):
    driver = drive(node)
    driver.hold(PREPARE)
    admission = node.begin_play(claim("x", GPUS), pod("a", claims="x"))
    driver.wait_for(PREPARE)
    node.do("keep_none")
    view = node.view()
    assert (view.pods, [one.name for one in view.reserved], node.held()) == ([], ["a"], ["d0"])
    with pytest.raises(Failed, match="holds no pod"):
        node.do("prepared", uid="a")
    driver.release(PREPARE)
    assert ([admission.result(30)], []) == (node.view().pods, node.view().reserved)


def naming(*names, pool="pool"):
    return [dict(pool_name=pool, device_name=name, cdi_device_ids=[f"a/b={name}"]) for name in names]


@pytest.mark.parametrize("prepared", [naming("d2"), naming("d1", "d2"), naming("d0"), naming("d2", pool="")],
                         ids=["free", "one too many", "another claim's", "no pool"])
def test_a_driver_that_prepares_another_device_rejects_the_pod(node, drive, prepared):
    driver = drive(node, devices=lambda _, asked: prepared if asked.name == "y" else naming("d0"))
    node.admit(claim("x", GPUS), pod("a", claims="x"))
    decision = node.play(claim("y", GPUS), pod("b", claims="y"))
    assert (decision.reason, decision.resource) == ("UnexpectedAdmissionError", GPUS)
    assert f"/{prepared[-1]['device_name']} for claim default/y, which was allocated other" in decision.detail
    wait_until(lambda: (list(driver.prepared()), node.held()) == (["x"], ["d0"]))


def test_a_container_does_not_get_another_device_that_is_prepared_after_a_restart(node, open_node, drive):
    answer = naming("d0")
    driver = drive(node, devices=lambda *_: answer)
    node.admit(claim("x", GPUS), pod("a", claims="x"))
    node.close()
    node = open_node()
    driver.wait_registered(2)
    answer[:] = naming("d1")
    with pytest.raises(Failed, match="prepared device pool/d1"):
        node.add("a")
    answer[:] = naming("d0")
    assert node.add("a").cdi == ["a/b=d0"]
