"""deploy/nri/ on a real API server: its command, policy and permissions, with a stand-in runtime."""

from berth_cli import SOURCE
from cluster import PODS, REPORTS, Kubelets, make_pod, wait
from cluster.control_plane import BUILD
from cluster.pinning import Pinned

NAMESPACE = "berth-system"


def start_as_deployed(plane, node):
    template = plane.must("GET", f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/berth-agent-nri")["spec"]["template"]
    template["metadata"]["name"], template["spec"]["nodeName"] = "agent", node.name
    [container] = template["spec"]["containers"]
    plane.must("POST", f"/api/v1/namespaces/{NAMESPACE}/pods", template)
    kubeconfig = plane.kubeconfig_for("agent", token=plane.token_for(NAMESPACE, "berth-agent", "agent"))
    folders = dict(host=node.root, nri=node.root, state=plane.folder / "state", policy=SOURCE / "deploy/nri")
    words = [word.replace("$(NODE_NAME)", node.name).replace(":9477", "127.0.0.1:0") for word in container["args"]]
    for mount in container["volumeMounts"]:
        words = [word.replace(f"={mount['mountPath']}", f"={folders[mount['name']]}") for word in words]
    return plane.start("agent", BUILD / "berth-agent", *words, "--kubeconfig", kubeconfig)


def test_the_overlays_agent_pins_reports_and_records_events_under_its_own_account(plane):
    for folder in ("deploy", "deploy/nri"):
        assert "Warning" not in plane.kubectl("apply", "-k", SOURCE / folder)
    node = Pinned(plane.folder / "n0")
    with Kubelets(plane, [node]):
        agent = start_as_deployed(plane, node)
        node.runtime.await_plugin()
        uids = []
        for name, cpus in (("big", 29), ("late", 4)):
            uids.append(plane.must("POST", PODS, make_pod(name, cpus, gpus=1, nodeName="n0"))["metadata"]["uid"])
            wait("its containers", lambda: uids[-1] in node.started)
        big = node.started[uids[0]]["main"]
        assert len(big.cpu_set()) == 29 and big.mems == "0" and not node.runtime.overlaps()
        [event] = wait("an Event", lambda: plane.must("GET", "/api/v1/namespaces/default/events")["items"])
        assert (event["reason"], event["involvedObject"]["name"]) == ("NotAligned", "late")
        wait("the report", lambda: "cpu 0|30," in str(plane.call("GET", f"{REPORTS}/n0")[1]))
        assert "aligned" in plane.kubectl("get", "berthnodes")
        token = plane.token_for(NAMESPACE, "berth-agent", "agent")
        assert plane.call("GET", "/apis/resource.k8s.io/v1/resourceslices", token=token)[0] == 200
        agent.terminate()
        assert agent.wait(30) == 0 and not node.runtime.faults
