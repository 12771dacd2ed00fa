"""berth-agent when descriptors run out, nobody reads its log, or its start fails."""

import configparser
import contextlib
import os
import pty
import re
import resource
import socket
import string
import subprocess
import time

import pytest

from berth_cli import ENVIRONMENT, GPU, SOURCE, pod, write
from device_plugin import DevicePlugin
from grpc_wire import wait_until
from live_node import AGENT, GPU_NODES, in_background, listens
from processes import cpu_seconds

SOCKETS = ["agent.sock", "device-plugins/kubelet.sock", "pod-resources/kubelet.sock"]


def test_without_descriptors_no_listener_spins_or_floods_the_log_and_all_recover(agent, peers):
    pid = agent.start("--metrics", "127.0.0.1:0").process.pid
    port = int(re.search(r":(\d+)/metrics", agent.log())[1])
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (40, 40))
    with contextlib.ExitStack() as connections:
        for _ in range(50):
            connections.enter_context(socket.create_connection(("127.0.0.1", port)))
        wait_until(lambda: len(os.listdir(f"/proc/{pid}/fd")) >= 40)
        for name in SOCKETS:
            connections.enter_context(socket.socket(socket.AF_UNIX)).connect(str(agent.root / name))
        peers(DevicePlugin(agent.root, GPU, GPU_NODES, route="registry"))
        before = cpu_seconds(pid)
        time.sleep(1)
        assert cpu_seconds(pid) - before < 0.1 and len(agent.log()) < 5000
    assert "berth_pods 0" in agent.metrics_page()
    agent.wait_healthy(GPU, 4)


@pytest.fixture(params=["pipe", "socket", "terminal"])
def unread(request, agent):
    """The reading end of a started agent's standard error, after more was logged than can be queued."""
    make = dict(pipe=os.pipe, terminal=pty.openpty, socket=lambda: [end.detach() for end in socket.socketpair()])
    reader, writer = make[request.param]()
    agent.process = subprocess.Popen(agent.command(), stderr=writer, env=ENVIRONMENT)
    os.close(writer)
    try:
        wait_until(lambda: listens(agent.root / SOCKETS[1]))
        pods = write(agent.folder / "pods.yaml", *(pod(f"{'n' * 240}{number}", cpu=12) for number in range(2500)))
        agent.berth("admit", "--dry-run", pods, status=1)
        yield reader
    finally:
        agent.process.kill()
        agent.process.wait()
        agent.process = None
        os.close(reader)


def test_an_unread_log_stops_neither_admissions_nor_sigterm(agent, unread):
    agent.berth("admit", write(agent.folder / "pod.yaml", pod("a")))
    agent.process.terminate()
    assert agent.process.wait(30) == 0


@pytest.mark.parametrize("unread", ["pipe"], indirect=True)
def test_a_reader_that_comes_back_gets_whole_lines_and_the_count_of_the_lost(agent, unread):
    with open(unread, closefd=False) as log:
        first = [log.readline() for _ in range(200)]
        rest = in_background(log.readlines)
        agent.process.terminate()
        lines = first + rest.result(30)
    lost = sum(int(count) for count in re.findall(r"no room for (\d+) lines", "".join(lines)))
    assert lost and lost + sum(line.startswith("dry run: rejected") for line in lines) == 2500
    assert lines[-1] == "stopping on SIGTERM\n"


@pytest.fixture
def unit():
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(SOURCE / "packaging/berth-agent.service")
    return parser


def test_systemd_goes_on_restarting_it_while_its_port_is_busy(agent, unit):
    with socket.create_server(("127.0.0.1", 0)) as other:
        agent.launch(agent.command("--metrics", f"127.0.0.1:{other.getsockname()[1]}"))
    status = agent.process.wait(30)
    agent.kill()
    assert status and str(status) not in unit["Service"].get("RestartPreventExitStatus", "").split()
    assert (unit["Service"]["Restart"], unit["Unit"].get("StartLimitIntervalSec")) == ("on-failure", "0")


def test_the_units_root_comes_from_its_environment_and_is_writable(agent, unit):
    line = string.Template(unit["Service"]["ExecStart"]).substitute(BERTH_ROOT_DIR=agent.root, BERTH_AGENT_OPTIONS="")
    agent.launch([AGENT, *line.replace("/etc/berth/policy.yaml", str(write(agent.folder / "p.yaml", {}))).split()[1:]])
    assert listens(agent.root / "agent.sock")
    assert unit["Service"]["Environment"] == "BERTH_ROOT_DIR=/var/lib/berth"
    assert unit["Service"]["ProtectSystem"] != "strict"
