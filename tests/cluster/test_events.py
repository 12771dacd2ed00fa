"""The agent beside a kubelet: its Events on rejected pods, and its replay of admissions."""

import signal

from cluster import make_pod, wait

SPLIT = "TopologyAffinityError"


def split_gpus(agent):
    """Leaves one GPU free on each NUMA node."""
    pods = [agent.play(make_pod(name, gpus=3)) for name in ("left", "right")]
    agent.wait_reported(*pods)
    return pods


def test_kubectl_describe_has_the_cause_and_the_fix(beside, plane):
    agent = beside().start()
    split_gpus(agent)
    late = agent.play(make_pod("late", gpus=2))
    message = agent.explanation(late)
    assert "wants 2 example.com/gpu" in message and "Fix: " in message
    assert message in plane.kubectl("describe", "pod", late["metadata"]["name"])
    assert agent.replays() == [3, 0, 0]


def test_the_cause_is_that_of_the_moment_though_a_pod_has_left_since(beside):
    agent = beside().start()
    left, _ = split_gpus(agent)
    late = agent.bind(make_pod("late", gpus=2))
    assert agent.node.admit(late) == SPLIT
    agent.end(left)
    agent.play(make_pod("next", gpus=1))
    wait("the replay", lambda: agent.replays()[0] == 3)
    assert "wants 2 example.com/gpu" in agent.explanation(agent.tell(late, SPLIT))
    assert agent.replays() == [4, 0, 0]


def test_statuses_may_arrive_in_another_order_than_the_admissions(beside):
    agent = beside().start()
    pods = [agent.bind(make_pod(name, gpus=gpus)) for name, gpus in (("left", 3), ("right", 3), ("late", 2))]
    reasons = [agent.node.admit(pod) for pod in pods]
    agent.process.send_signal(signal.SIGSTOP)
    for pod, reason in reversed(list(zip(pods, reasons))):
        agent.tell(pod, reason)
    agent.process.send_signal(signal.SIGCONT)
    assert "wants 2 example.com/gpu" in agent.explanation(pods[2])
    wait("the replays", lambda: sum(agent.replays()) == 3)
    assert agent.replays() == [3, 0, 0]


def test_a_kubelet_that_decides_otherwise_is_counted_and_logged(beside):
    agent = beside().start()
    assert "finds no cause" in agent.explanation(agent.tell(agent.bind(make_pod("fits")), SPLIT))
    moved = agent.bind(make_pod("moved"))
    agent.node.admit(moved, save=False)
    agent.node.running[moved["metadata"]["uid"]][1]["containers"][0]["cpus"] = "9,41"
    agent.node.save()
    agent.tell(moved)
    wait("the replays", lambda: agent.replays() == [0, 2, 0] and "cpus=9" in agent.log())
    assert f"the kubelet rejected it with {SPLIT}; berth admitted it" in agent.log()
    assert "the kubelet gave main cpus=9,41 memory=0; berth gave main cpus=1,33 memory=0" in agent.log()


def test_a_rejection_that_is_not_about_resources_is_no_disagreement(beside):
    agent = beside().start()
    assert "not about free CPUs" in agent.explanation(agent.tell(agent.bind(make_pod("port")), "NodePorts"))
    failed = agent.tell(agent.bind(make_pod("plugin", gpus=1)), "UnexpectedAdmissionError",
                        message="Pod was rejected: Allocate failed due to rpc error: code = Unknown")
    assert "kubelet's own message" in agent.explanation(failed) and agent.replays() == [0, 0, 2]


def test_a_pods_claims_are_left_to_the_scheduler(beside):
    agent = beside().start()
    pod = make_pod("claims", resourceClaims=[dict(name="accel", resourceClaimName="elsewhere")])
    pod["spec"]["containers"][0]["resources"]["claims"] = [dict(name="accel")]
    bound = agent.bind(pod)
    agent.node.admit(bound | dict(spec=make_pod("claims")["spec"]))
    agent.wait_reported(agent.tell(bound))
    wait("the replay", lambda: agent.replays() == [1, 0, 0])


def test_a_rejection_while_the_agent_was_away_gets_one_event_and_an_old_one_none(beside):
    agent = beside()
    agent.tell(agent.bind(make_pod("old", gpus=5)), SPLIT, startTime="2020-01-01T00:00:00Z")
    missed = agent.play(make_pod("missed", gpus=5))
    assert agent.start().explanation(missed).startswith("As the node is now: ")
    agent.stop()
    agent.start().explanation(agent.play(make_pod("new", gpus=5)))
    assert len(agent.events()) == 2 and sum(agent.replays()) == 1


def test_hundreds_of_doomed_pods_get_a_few_events_and_leave_room_for_another(beside):
    agent = beside().start()
    for number in range(200):
        agent.tell(agent.bind(make_pod(f"doomed-{number}", gpus=5)), SPLIT)
    assert "40 CPUs" in agent.explanation(agent.play(make_pod("other", cpus=40)))
    wait("the replays", lambda: agent.replays() == [201, 0, 0])
    messages = [event["message"] for event in agent.events()]
    assert 25 < len(messages) < 50 and any("only some get this Event" in message for message in messages)
    assert agent.metric("berth_events_suppressed_total") > 150 and agent.metric("berth_report_writes_total") == 1
