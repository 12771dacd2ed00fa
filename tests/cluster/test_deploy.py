"""deploy/ on a real API server, and the agent under its own service account."""

import shutil
import subprocess

import pytest

from berth_cli import SOURCE
from cluster import REPORTS, make_pod, wait
from cluster.control_plane import BUILD, MERGE_PATCH

NAMESPACE = "berth-system"


@pytest.fixture(scope="module", autouse=True)
def deployed(plane):
    assert "Warning" not in plane.kubectl("apply", "-k", SOURCE / "deploy")
    token = plane.token_for(NAMESPACE, "berth-agent")
    wait("the policy to take effect", lambda: "a pod on a node" in str(plane.call(
        "POST", f"{REPORTS}?dryRun=All", report_of("any"), token=token)[1]))


def report_of(name):
    return dict(apiVersion="berth.internal/v1", kind="BerthNode", metadata=dict(name=name))


def start_daemon_pod(plane, agent):
    """As the DaemonSet's controller would. Returns the pod, and the token that its volume would have."""
    template = plane.must("GET", f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/berth-agent")["spec"]["template"]
    template["metadata"]["generateName"] = "agent-"
    template["spec"]["nodeName"] = agent.name
    pod = plane.must("POST", f"/api/v1/namespaces/{NAMESPACE}/pods", template)
    return pod, plane.token_for(NAMESPACE, "berth-agent", pod["metadata"]["name"])


def test_the_daemon_sets_command_works_with_the_pods_service_account(beside, plane):
    private = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /var/run && exec "$@"', "sh"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("only root can give the agent a /var/run of its own")
    agent = beside()
    pod, token = start_daemon_pod(plane, agent)
    [container] = pod["spec"]["containers"]
    [mount] = [each for each in container["volumeMounts"] if each["name"] == "host"]
    [account] = [each["mountPath"] for each in container["volumeMounts"] if each is not mount]
    assert mount["readOnly"] and container["command"] == ["berth-agent"]
    volume = plane.folder / "volume"
    volume.mkdir()
    (volume / "token").write_text(token)
    shutil.copy(plane.folder / "tls.crt", volume / "ca.crt")
    words = [word.replace("$(NODE_NAME)", agent.name).replace(f"={mount['mountPath']}", f"={agent.node.root}")
             .replace(":9477", "127.0.0.1:0") for word in container["args"]]
    agent.process = plane.start(
        f"agent-{agent.name}", *private, "sh", "-c", f'mkdir -p {account} && cp volume/* {account} && exec "$@"', "sh",
        "env", "KUBERNETES_SERVICE_HOST=127.0.0.1", f"KUBERNETES_SERVICE_PORT={plane.port}",
        BUILD / "berth-agent", *words)
    agent.wait_reported()
    wait("readiness", lambda: agent.page(container["readinessProbe"]["httpGet"]["path"]) == "ok\n")
    agent.wait_reported(agent.play(make_pod("fits")))
    agent.explanation(agent.play(make_pod("doomed", gpus=5)))
    assert "warning" not in agent.log()


def test_an_agent_may_write_for_its_own_node_only_and_nothing_else(beside, plane):
    own, other = beside(), beside().start()
    token = start_daemon_pod(plane, own)[1]

    def code(*request):
        return plane.call(*request, token=token)[0]

    def event_from(host):
        return dict(metadata=dict(generateName="e"), involvedObject=dict(kind="Node", name=host),
                    source=dict(host=host))

    assert code("POST", REPORTS, report_of(own.name)) == 201
    assert code("POST", "/api/v1/namespaces/default/events", event_from(own.name)) == 201
    assert code("POST", REPORTS, report_of("new")) == 403
    assert code("PATCH", f"{REPORTS}/{other.name}", dict(spec={"a": 1}), MERGE_PATCH) == 403
    assert code("DELETE", f"{REPORTS}/{other.name}") == 403
    assert code("POST", "/api/v1/namespaces/default/events", event_from(other.name)) == 403
    assert code("PATCH", f"/api/v1/nodes/{own.name}", {}, MERGE_PATCH) == 403
    assert code("GET", "/api/v1/secrets") == 403


def test_an_agent_with_another_nodes_token_says_why_it_cannot_write_until_the_token_is_replaced(beside, plane):
    agent, token = beside(), plane.folder / "token"
    token.write_text(start_daemon_pod(plane, beside())[1])
    agent.process = plane.start_agent(agent.node, kubeconfig=plane.kubeconfig_for("file", tokenFile=str(token)))
    wait("the refusal", lambda: "its own node only" in agent.log())
    assert agent.report() is None
    token.write_text(start_daemon_pod(plane, agent)[1])
    agent.wait_reported()
