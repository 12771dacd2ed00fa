"""berth-scheduler's verbs against a real API server. These tests play the scheduler's and the kubelets' parts."""

import time
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster import PODS, make_pod, wait
from cluster.control_plane import BUILD, MERGE_PATCH
from cluster.scheduling import Extender


@pytest.fixture
def extender(plane):
    made = []
    yield lambda *options: made.append(Extender(plane, *options).start().wait_ready()) or made[-1]
    made[-1].stop()


def create(agent, name, **amounts):
    return agent.plane.must("POST", PODS, make_pod(f"{agent.name}-{name}", **amounts))


def current(plane, pod):
    return plane.must("GET", f"{PODS}/{pod['metadata']['name']}")


def bind(berth, agent, pod):
    meta = pod["metadata"]
    return berth.call("bind", PodName=meta["name"], PodNamespace="default", PodUID=meta["uid"],
                      Node=agent.name)["Error"]


def passes(berth, agent, pod):
    return berth.call("filter", Pod=pod, NodeNames=[agent.name])["NodeNames"] == [agent.name]


def test_of_binds_for_the_same_room_one_goes_through(beside, extender, plane):
    agent = beside().start()
    agent.wait_reported(agent.play(make_pod("first", gpus=3)))
    berth = extender("--bind-wait=60", "--report-wait=100")
    pods = [create(agent, name, gpus=3) for name in "abc"]
    with ThreadPoolExecutor() as threads:
        errors = [threads.submit(bind, berth, agent, pod) for pod in pods]
        [winner] = wait("a binding", lambda: [pod for pod in pods if "nodeName" in current(plane, pod)["spec"]])
        agent.tell(winner, agent.node.admit(winner))
    assert [error.result() == "" for error in errors] == [pod is winner for pod in pods]
    assert all("TopologyAffinityError" in error.result() for error in errors if error.result())
    assert berth.metric('berth_scheduler_binds_total{outcome="refused"}') == 2


def test_a_binding_in_conflict_is_refused_and_its_pod_counts_once(beside, extender, plane):
    agent, berth = beside().start(), extender("--report-wait=0")
    pod = create(agent, "twice", gpus=4)
    assert bind(berth, agent, pod) == ""
    assert "409" in wait("the watch", lambda: "being bound" not in (error := bind(berth, agent, pod)) and error)
    assert passes(berth, agent, create(agent, "other", gpus=4))
    assert not passes(berth, agent, create(agent, "large", gpus=5))


def test_a_pod_that_came_by_another_way_counts_before_it_is_reported(beside, extender):
    agent, berth = beside().start(), extender()
    pod = create(agent, "new", gpus=2)
    assert passes(berth, agent, pod)
    for name in "ab":
        agent.bind(make_pod(name, gpus=3))
    wait("the pods to count", lambda: not passes(berth, agent, pod))


def test_a_quiet_agent_holds_up_its_node_for_a_while_only(beside, extender, plane):
    agent = beside().start()
    agent.stop()
    agent.process, berth = None, extender("--bind-wait=1", "--report-wait=5")
    first, second, third, fourth = (create(agent, name, gpus=gpus) for name, gpus in zip("abcd", (3, 3, 2, 1)))
    assert bind(berth, agent, first) == ""
    assert "has not yet reported" in bind(berth, agent, second)
    wait("the node to open", lambda: bind(berth, agent, second) == "")
    assert "TopologyAffinityError" in bind(berth, agent, third)
    assert bind(berth, agent, fourth) == ""
    assert berth.metric("berth_scheduler_quiet_nodes") == 1


def test_a_pod_without_pinned_resources_waits_for_no_report(beside, extender, plane):
    agent, berth = beside().start(), extender("--bind-wait=30", "--report-wait=100")
    assert bind(berth, agent, create(agent, "pinned")) == ""
    small = make_pod(f"{agent.name}-small", containers=[dict(name="main", image="app")])
    assert bind(berth, agent, plane.must("POST", PODS, small)) == ""


def test_a_terminating_pod_counts_until_it_is_gone(beside, extender, plane):
    agent = beside().start()
    pods = [agent.play(make_pod(name, gpus=3)) for name in "ab"]
    agent.wait_reported(*pods)
    plane.must("DELETE", f"{PODS}/{pods[0]['metadata']['name']}")
    berth, new = extender("--bind-wait=30"), create(agent, "new", gpus=2)
    assert "TopologyAffinityError" in bind(berth, agent, new)
    agent.end(pods[0])
    wait("room", lambda: bind(berth, agent, new) == "")
    assert agent.node.admit(new) is None


@pytest.mark.parametrize("restarts", [False, True])
def test_a_refused_pod_is_annotated_once_there_is_room(beside, extender, plane, restarts):
    agent = beside().start()
    pods = [agent.play(make_pod(name, gpus=3)) for name in "ab"]
    agent.wait_reported(*pods)
    waiting = create(agent, "waiting", gpus=2)
    berth = extender()
    [message] = berth.call("filter", Pod=waiting, NodeNames=[agent.name])["FailedAndUnresolvableNodes"].values()
    time.sleep(1)
    assert "annotations" not in current(plane, waiting)["metadata"]
    if restarts:
        berth.process.kill()
        condition = dict(type="PodScheduled", status="False", message=f"0/1 nodes are available: 1 {message}.")
        plane.must("PATCH", f"{PODS}/{waiting['metadata']['name']}/status", dict(status=dict(conditions=[condition])),
                   MERGE_PATCH)
    agent.end(pods[0])
    if restarts:
        extender()
    wait("the annotation", lambda: "berth/retry" in current(plane, waiting)["metadata"].get("annotations", {}))


def test_it_is_not_ready_and_passes_nothing_until_it_has_caught_up(plane):
    berth = Extender(plane, kubeconfig=plane.kubeconfig_for("wrong", token="wrong")).start()
    wait("its port", lambda: berth.fetch(berth.metrics_port, "/livez"))
    with pytest.raises(urllib.error.HTTPError, match="503"):
        berth.fetch(berth.port, "/readyz")
    assert "caught up" in berth.call("filter", Pod=make_pod("any"), NodeNames=["any"])["Error"]
    with pytest.raises(urllib.error.HTTPError, match="40[45]"):
        berth.fetch(berth.metrics_port, "/bind", b"")
    with pytest.raises(OSError, match="413|Broken pipe|reset"):
        berth.fetch(berth.port, "/filter", b" " * (33 << 20))
    berth.stop()


def test_the_verbs_are_refused_any_address_but_loopback(plane):
    process = plane.start("open", BUILD / "berth-scheduler", "--listen=0.0.0.0:0", "--kubeconfig", plane.kubeconfig)
    assert process.wait(60) == 2 and "loopback" in plane.log("open")
