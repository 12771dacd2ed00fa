"""The agent beside a kubelet, and its BerthNode."""

import json
import re
import time
from pathlib import Path

from berth_cli import rows
from cluster import PODS, REPORTS, make_pod, wait
from cluster.control_plane import MERGE_PATCH
from cluster.stand_in import CHECKPOINTS, KUBELET


def contents(root):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*")}


def test_the_report_follows_the_pods_and_has_nothing_private(beside, plane):
    agent = beside().start()
    pod = make_pod("train", cpus=4, gib=8, gpus=1)
    pod["spec"]["containers"][0] |= dict(env=[dict(name="KEY", value="hush")], command=["hush"])
    pod = agent.play(pod)
    report = agent.wait_reported(pod)
    assert not re.search("hush|c2VjcmV0", json.dumps(report))
    assert report["metadata"]["ownerReferences"][0]["uid"] == agent.object["metadata"]["uid"]
    headings, row = rows(plane.kubectl("get", "berthnode", agent.name))
    assert headings[1:3] == ["POLICY", "VERSION"] and row[1:5] == ["single-numa-node", "1.34", "1", "0"]
    assert "gpu 3|4" in " ".join(row) and agent.metric('berth_numa_free{resource="example.com/gpu",numa_node="0"}') == 3
    agent.end(pod)
    agent.wait_reported()


def test_a_pod_is_reported_whole_or_not_at_all(beside):
    agent = beside().start()
    first = agent.play(make_pod("first"))
    agent.wait_reported(first)
    half = agent.bind(make_pod("half", gpus=1))
    agent.node.admit(half, save=False)
    agent.node.save(CHECKPOINTS[:1])
    agent.plane.must("DELETE", f"{PODS}/{first['metadata']['name']}?gracePeriodSeconds=0")
    agent.node.release(first["metadata"]["uid"], save=False)
    assert "gpu 4|4" in agent.wait_reported()["status"]["summary"]["free"]
    agent.node.save()
    agent.tell(half)
    assert "gpu 3|4" in agent.wait_reported(half)["status"]["summary"]["free"]


def test_a_terminating_pod_leaves_the_report_when_the_kubelet_has_freed_it(beside):
    agent = beside().start()
    pod = agent.play(make_pod("slow"))
    agent.plane.must("DELETE", f"{PODS}/{pod['metadata']['name']}")
    other = agent.play(make_pod("other"))
    agent.wait_reported(pod, other)
    agent.node.release(pod["metadata"]["uid"])
    agent.wait_reported(other)


def test_an_idle_agent_writes_nothing_and_changes_nothing_on_the_node(beside, plane):
    agent = beside()
    pods = [agent.play(make_pod(f"p{number}", cpus="100m")) for number in range(10)]
    before = contents(agent.node.root)
    version = agent.start().wait_reported(*pods)["metadata"]["resourceVersion"]
    assert contents(agent.node.root) == before
    for _ in range(5):
        agent.node.save()
        plane.set_status(f"/api/v1/nodes/{agent.name}", dict(conditions=[dict(type="Ready", status=str(time.time()))]))
        agent.tell(pods[0], message=str(time.time()))
        time.sleep(0.1)
    assert agent.metric("berth_report_writes_total") == 1 and agent.events() == []
    status = Path(f"/proc/{agent.process.pid}/status").read_text()
    is_sanitized = int(re.search(r"VmSize:\s+(\d+)", status)[1]) > 1 << 30
    assert is_sanitized or int(re.search(r"VmRSS:\s+(\d+)", status)[1]) < 24 << 10
    agent.process.kill()
    assert agent.start().report()["metadata"]["resourceVersion"] == version


def test_a_report_that_someone_changes_or_deletes_is_put_right_and_keeps_its_labels(beside, plane):
    agent = beside().start()
    path, whole = f"{REPORTS}/{agent.name}", agent.report()
    plane.must("PATCH", path, dict(metadata=dict(labels=dict(team="a")), spec=dict(junk=1), status=None), MERGE_PATCH)
    wait("the repair", lambda: agent.report()["spec"] == whole["spec"])
    assert (agent.report()["status"], agent.report()["metadata"]["labels"]) == (whole["status"], dict(team="a"))
    plane.must("DELETE", path)
    assert wait("a new report", agent.report)["status"] == whole["status"]
    # Within the agent's pause after a repair, as by `kubectl replace --force`.
    plane.must("DELETE", path)
    plane.must("PATCH", f"{path}?fieldManager=test&force=true",
               whole | dict(metadata=dict(name=agent.name), spec=dict(junk=1)), "application/apply-patch+yaml")
    wait("the repair of its replacement", lambda: agent.report()["spec"] == whole["spec"])


def test_a_new_configuration_counts_once_the_kubelet_has_restarted(beside):
    agent = beside().start()
    agent.node.put(f"{KUBELET}/config.yaml", json.dumps(agent.node.policy | dict(topologyManagerPolicy="restricted")))
    pod = agent.play(make_pod("a"))
    assert agent.wait_reported(pod)["status"]["summary"]["policy"] == "single-numa-node"
    agent.node.stop()
    agent.node.start()
    wait("the new policy", lambda: agent.report()["status"]["summary"]["policy"] == "restricted")
    agent.wait_reported(pod)


def test_a_restart_counts_even_if_the_machine_cannot_be_read_just_then(beside):
    agent = beside().start()
    agent.node.put(f"{KUBELET}/config.yaml", json.dumps(agent.node.policy | dict(topologyManagerPolicy="restricted")))
    (agent.node.root / "sys").rename(agent.node.root / "later")
    agent.node.stop()
    agent.node.start()
    agent.wait_reported(unknowns=1)
    (agent.node.root / "later").rename(agent.node.root / "sys")
    assert agent.wait_reported()["status"]["summary"]["policy"] == "restricted"


def test_a_node_that_cannot_be_read_is_reported_as_unknown_until_it_can(beside, plane):
    agent = beside().start()
    pod = agent.play(make_pod("a"))
    agent.wait_reported(pod)
    agent.node.put(f"{KUBELET}/cpu_manager_state", '{"policyName":"sta')
    [unknown] = agent.wait_reported(unknowns=1)["status"]["unknowns"]
    assert unknown["kind"] == "anything" and "cpu_manager_state" in unknown["message"]
    assert "delete that file" in wait("the warning", lambda: agent.events(agent.name))[0]["message"]
    agent.node.save()
    agent.wait_reported(pod)


def test_an_agent_may_start_before_its_kubelet_ever_has(beside):
    agent = beside()
    agent.node.stop()
    (agent.node.root / "var").rename(agent.node.root / "later")
    agent.start().wait_reported(unknowns=1)
    (agent.node.root / "later").rename(agent.node.root / "var")
    agent.node.start()
    assert agent.wait_reported()["status"]["summary"]["policy"] == "single-numa-node"


def test_the_node_is_warned_of_a_checkpoint_on_which_the_kubelet_would_not_start(beside, plane):
    agent = beside().start()
    agent.node.put(f"{KUBELET}/config.yaml", json.dumps(agent.node.policy | dict(cpuManagerPolicy="none")))
    wait("the warning", lambda: agent.events(agent.name))
    described = plane.kubectl("describe", "node", agent.name)
    assert "KubeletWouldNotStart" in described and f" /{KUBELET}/cpu_manager_state" in described
    assert agent.metric("berth_kubelet_would_not_start") == 1 and agent.report()["status"]["unknowns"] == []
    agent.node.put(f"{KUBELET}/config.yaml", json.dumps(agent.node.policy))
    wait("the end of it", lambda: agent.metric("berth_kubelet_would_not_start") == 0)
    assert len(agent.events()) == 1


def test_a_deleted_node_gets_no_new_report_until_it_is_back(beside, plane):
    agent = beside().start()
    plane.must("DELETE", f"/api/v1/nodes/{agent.name}")
    agent.play(make_pod("a"))
    wait("the replay", lambda: sum(agent.replays()))
    plane.must("DELETE", f"{REPORTS}/{agent.name}")
    time.sleep(1.5)
    assert agent.report() is None
    node = plane.must("POST", "/api/v1/nodes", agent.node.node_object())
    assert wait("the report", agent.report)["metadata"]["ownerReferences"][0]["uid"] == node["metadata"]["uid"]
