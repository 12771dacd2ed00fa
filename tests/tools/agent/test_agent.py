"""berth-agent as a program: starting, refusing to, and stopping."""

import ctypes.util
import re
import shutil
import socket
import stat
import subprocess

import pytest

from berth_cli import GPU, SOURCE, berth, pod
from device_plugin import DevicePlugin
from dra_driver import PREPARE, DraDriver
from live_node import AGENT, BUILD, DRIVER, GPU_NODES, claim, in_background, user


def run(*words, program=AGENT):
    return subprocess.run([program, *words], capture_output=True, text=True, timeout=60)


def listing(folder):
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in [folder, *folder.rglob("*")]}


def test_it_needs_a_root_directory_but_not_to_say_what_it_is():
    assert (run().returncode, "--root-dir DIR is required" in run().stderr) == (2, True)
    assert run("--version").stdout.split() == ["berth-agent", berth("--version").stdout.split()[1]]


@pytest.mark.parametrize("words, message", [
    ("--beside-kubelet", "needs --node-name"),
    ("--beside-kubelet --node-name a/b", "cannot be a Node's name"),
    ("--beside-kubelet --node-name a --devices d.yaml", "--devices does not go with --beside-kubelet"),
    ("--beside-kubelet --node-name a --kubeconfig /absent", "/absent: No such file"),
    ("--root-dir r --kubeconfig k", "--kubeconfig needs --beside-kubelet"),
])
def test_a_mistake_in_the_options_of_the_mode_beside_a_kubelet_is_named(words, message):
    done = run(*words.split())
    assert done.returncode == 2 and message in done.stderr


def test_help_the_man_page_and_the_manual_have_every_option():
    options = set(re.findall(r"--[a-z-]*[a-z]\b", run("--help").stdout)) - {"--help"}
    pages = [run("--manual").stdout.replace("\\&", "").replace("\\-", "-"),
             "".join((SOURCE / f"docs/{name}.md").read_text() for name in ("agent", "cluster", "nri"))]
    assert "--metrics" in options
    assert [option for option in options for page in pages if option not in page] == []


def test_the_library_is_loaded_and_not_linked(agent):
    assert "libberth" not in run("-d", AGENT, program="readelf").stdout
    assert "cannot load the library" in agent.refusal("--library", agent.folder / "absent.so")
    assert "no berth_hook" in agent.refusal("--library", ctypes.util.find_library("m"))
    copy = shutil.copy(BUILD / "libberth.so", agent.folder / "other.so")
    agent.start("--library", copy)
    with open(f"/proc/{agent.process.pid}/maps") as maps:
        assert str(copy) in maps.read()


def test_its_sockets_are_for_its_own_user_and_go_with_it(agent):
    def sockets():
        return {str(path.relative_to(agent.root)): stat.S_IMODE(path.stat().st_mode)
                for path in agent.root.rglob("*") if path.is_socket()}
    agent.start()
    assert sockets() == {"agent.sock": 0o600, "device-plugins/kubelet.sock": 0o600, "pod-resources/kubelet.sock": 0o600}
    agent.stop()
    assert sockets() == {}


def test_a_second_agent_is_refused_and_disturbs_nothing(agent):
    agent.start().admit(pod("a"))
    before = listing(agent.root)
    assert "another manager is listening" in agent.refusal()
    assert listing(agent.root) == before
    assert list(agent.pods()) == ["a"]


@pytest.mark.parametrize("folder", ["device-plugins", "pod-resources"])
def test_a_folder_where_another_kind_of_manager_listens_is_left_alone(agent, folder):
    (agent.root / folder).mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(agent.root / folder / "kubelet.sock"))
        other.listen()
        before = listing(agent.root)
        assert "another manager is listening" in agent.refusal()
        assert listing(agent.root) == before


def test_a_bad_policy_is_named_before_anything_is_made(agent):
    assert "topologyManagerPolicy" in agent.refusal(topologyManagerPolicy="strict")
    assert not agent.root.exists()


def test_another_policy_or_a_damaged_file_is_refused_and_the_state_is_kept(agent):
    agent.start().admit(pod("a"))
    before = agent.pods()
    agent.stop()
    assert "policy has changed" in agent.refusal(reservedSystemCPUs="1,9")
    journal = agent.root / "state/journal"
    saved = journal.read_bytes()
    journal.write_bytes(saved[:-1] + bytes([saved[-1] ^ 1]))
    assert "damaged" in agent.refusal()
    journal.write_bytes(saved)
    assert agent.start().pods() == before


def test_another_policy_is_accepted_on_request_unless_it_takes_what_a_pod_holds(agent):
    agent.start().admit(pod("a"))
    before = agent.pods()
    agent.stop()
    assert "which the policy reserves" in agent.refusal("--accept-changes", reservedSystemCPUs="1,9")
    assert agent.start("--accept-changes", topologyManagerPolicy="aligned").pods() == before


def test_sigterm_ends_it_while_a_plugin_and_a_driver_hang(agent, peers):
    agent.start()
    plugin, driver = peers(DevicePlugin(agent.root, GPU, GPU_NODES)), peers(DraDriver(agent.root, DRIVER))
    agent.wait_healthy(GPU, 4)
    driver.wait_registered()
    plugin.hold("Allocate")
    driver.hold(PREPARE)
    waiting = [in_background(agent.admit, pod("a", gpus=1)), in_background(agent.admit, claim("c"), user("b", "c"))]
    plugin.wait_for("Allocate")
    driver.wait_for(PREPARE)
    agent.stop()
    assert all(each.exception(30) or not each.result()[0]["admitted"] for each in waiting)
    assert agent.start().pods() == {}


def test_systemd_is_told_when_it_is_ready(agent):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(agent.folder / "notify"))
        systemd.settimeout(30)
        agent.start(env=dict(NOTIFY_SOCKET=str(agent.folder / "notify")))
        assert systemd.recv(100) == b"READY=1"


def test_each_decision_is_one_line_of_the_log(agent):
    agent.start().admit(pod("small"), pod("large", cpu=12))
    agent.remove("small")
    admitted, rejected, removed = agent.log().splitlines()[-3:]
    assert admitted.startswith("admitted default/small ") and admitted.endswith("; main numa=0 cpus=1,9 memory=0")
    assert rejected.startswith("rejected default/large ") and "reason=TopologyAffinityError; " in rejected
    assert removed == "removed default/small"


def test_a_resource_that_the_node_never_had_is_rejected_unless_it_is_to_be_ignored(agent):
    assert not agent.start().admit(pod("a", gpus=1))[0]["admitted"]
    agent.stop()
    agent.start("--ignore-unknown-resources")
    report = agent.call("Admit", documents=[dict(text=str(pod("a", gpus=1)))])
    assert report.decisions[0].admitted and GPU in report.notes[0].message
