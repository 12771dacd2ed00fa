"""The API client and the agent against a real server that goes away."""

import base64
import signal

from api_driver import Watch, call
from cluster import make_pod, wait
from cluster.control_plane import make_certificate, write_kubeconfig

MAPS = "/api/v1/namespaces/default/configmaps"


def test_a_client_certificate_logs_in_from_files_or_from_the_kubeconfig(plane):
    files = {"client-certificate": "client.crt", "client-key": "client.key"}
    data = {f"{key}-data": base64.b64encode((plane.folder / name).read_bytes()).decode() for key, name in files.items()}
    for user in (files, data):
        assert "NodeList" in call(plane.kubeconfig_for("certificate", **user), "GET", "/api/v1/nodes")
    assert "401" in call(plane.kubeconfig_for("stranger", token="wrong"), "GET", "/api/v1/nodes", status=2)


def test_the_agent_refuses_a_server_with_the_wrong_certificate(beside, plane):
    agent = beside()
    make_certificate(plane.folder, "other")
    cluster = {"server": f"https://127.0.0.1:{plane.port}", "certificate-authority": "other.crt"}
    kubeconfig = write_kubeconfig(plane.folder / "other.kubeconfig", cluster, dict(token=plane.token))
    agent.process = plane.start_agent(agent.node, kubeconfig=kubeconfig)
    wait("the refusal", lambda: "certificate" in agent.log())
    assert agent.report() is None


def test_what_happens_around_a_restart_of_the_server_is_caught_up_with(beside, plane):
    agent = beside().start()
    gone, stays = agent.play(make_pod("gone")), agent.play(make_pod("stays"))
    agent.wait_reported(gone, stays)
    plane.must("POST", MAPS, dict(metadata=dict(name="gone")))
    with Watch(plane.kubeconfig) as watch:
        assert watch.told(2) == ["changed default/gone", "current"]
        plane.must("POST", MAPS, dict(metadata=dict(name="stays")))
        assert watch.told(1) == ["changed default/stays"]
        for process in (agent.process, watch.process):
            process.send_signal(signal.SIGSTOP)
        plane.kill_api_server()
        plane.start_api_server()
        plane.must("DELETE", f"{MAPS}/gone")
        plane.must("POST", MAPS, dict(metadata=dict(name="new")))
        agent.end(gone)
        new, doomed = agent.play(make_pod("new")), agent.play(make_pod("doomed", gpus=5))
        for process in (agent.process, watch.process):
            process.send_signal(signal.SIGCONT)
        assert watch.told(4) == ["behind", "changed default/new", "deleted default/gone", "current"]
    agent.wait_reported(stays, new)
    agent.explanation(doomed)


def test_an_agent_that_starts_while_the_server_is_away_waits_for_it(beside, plane):
    agent = beside()
    plane.kill_api_server()
    agent.process = plane.start_agent(agent.node)
    wait("the complaint", lambda: "cannot follow pods" in agent.log())
    plane.start_api_server()
    agent.wait_reported()
    assert agent.log().count("cannot follow pods") == 1
