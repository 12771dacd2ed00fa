"""berth run, on this machine's own CPUs and with a state folder of the test's."""

import fcntl
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from berth_cli import BERTH, ENVIRONMENT, GPU, berth, deletion, pod, write
from device_plugin import DevicePlugin, highest_ids
from dra_driver import UNPREPARE, DraDriver
from grpc_wire import wait_until
from live_node import AGENT, BUILD, DRIVER, claim, ids, user

ALLOWED = os.sched_getaffinity(0)
FIRST_CPU = ids(Path("/sys/devices/system/cpu/online").read_text().strip())[0]
INVENTORY = dict(resources={GPU: dict(idsEnv=["GPUS"], env=dict(ORDER="pci"), devices=["gpu0", "gpu1"])})
SHARING = dict(cpu="100m", memory="1Mi")

needs_a_spare_cpu = pytest.mark.skipif(ALLOWED <= {FIRST_CPU}, reason="the only CPU is the reserved one")


def state_and_parent(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].split()[:2]
    except OSError:
        return "Z", "0"


def is_alive(pid):
    return state_and_parent(pid)[0] != "Z"


def has_child(pid):
    return any(state_and_parent(other)[1] == str(pid) for other in os.listdir("/proc") if other.isdigit())


class Workstation:
    def __init__(self, folder):
        self.folder = folder
        self.options = ["--state-dir", folder / "state", "--devices", write(folder / "gpus.yaml", INVENTORY)]
        self.program = BERTH
        self.started = []

    def words(self, script, wants=SHARING, options=()):
        manifest = write(self.folder / f"pod-{len(self.started)}.yaml", pod("job", **wants))
        return ["run", *self.options, *options, manifest, "--", "sh", "-c", script]

    def run(self, script, wants=SHARING, options=(), **more):
        return berth(*self.words(script, wants, options), **more)

    def start(self, script="echo $$ $PPID; read line", wants=SHARING, wait=True, **more):
        """The run, with the words of its first line in `said`."""
        process = subprocess.Popen([self.program, *self.words(script, wants)], stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, text=True, **dict(env=ENVIRONMENT) | more)
        self.started.append(process)
        process.said = process.stdout.readline().split() if wait else None
        return process

    def pods(self):
        status = json.loads(berth("status", *self.options[:4], "-o", "json").stdout)
        return [held["decision"]["name"] for held in status["pods"]]

    def locks(self):
        return list(Path(self.options[1], "runs").iterdir())

    def end(self):
        for process in self.started:
            with process:
                process.kill()


@pytest.fixture
def box(tmp_path):
    made = Workstation(tmp_path)
    yield made
    made.end()


@pytest.fixture(params=["alone", "through an agent"])
def either(request, box, agent):
    if request.param != "alone":
        agent.launch([AGENT, "--root-dir", agent.root, *box.options[2:]])
        box.options = ["--root-dir", agent.root]
    return box


@needs_a_spare_cpu
def test_with_no_options_the_command_sees_its_cpu_and_its_memory_policy(tmp_path):
    script = ("import os; print(*os.sched_getaffinity(0), os.environ['BERTH_CPUS'], os.environ['BERTH_MEMORY_NODES']);"
              "maps = '/proc/self/numa_maps'; os.path.exists(maps) and print(open(maps).read().split()[1])")
    done = berth("run", write(tmp_path / "pod.yaml", pod("job", cpu=1, memory="64Mi")), "--", sys.executable, "-c",
                 script, env=dict(BERTH_STATE_DIR=str(tmp_path / "state")))
    cpu, told, node, *policy = done.stdout.split()
    assert cpu == told and int(cpu) in ALLOWED - {FIRST_CPU}
    if not policy:
        pytest.skip("this kernel has no NUMA, so the memory policy was not checked")
    assert policy == [f"bind:{node}"]


@needs_a_spare_cpu
def test_runs_keep_to_their_own_affinity_and_off_one_anothers_cpus(box):
    last = max(ALLOWED)
    narrow = dict(preexec_fn=lambda: os.sched_setaffinity(0, {last}))
    first = box.start("echo $BERTH_CPUS; read line", dict(cpu=1, memory="1Mi"), **narrow)
    assert first.said == [str(last)]
    assert "rejected" in box.run("true", dict(cpu=1, memory="1Mi"), status=1, **narrow).stderr
    if ALLOWED != {last}:
        assert set(ids(box.run("echo $BERTH_CPUS", dict(cpu=0)).stdout.strip())) == ALLOWED - {last}


@pytest.mark.skipif(FIRST_CPU not in ALLOWED or len(ALLOWED) < 2, reason="needs the first CPU and another")
def test_a_free_cpu_outside_the_affinity_is_not_given(box):
    done = box.run("true", dict(cpu=1, memory="1Mi"), status=1, preexec_fn=lambda: os.sched_setaffinity(0, {FIRST_CPU}))
    assert "cpus-outside-this-process" in done.stderr


def test_of_runs_that_start_at_once_each_gpu_goes_to_one(either):
    words = [BERTH, *either.words("echo $GPUS $ORDER; read line", SHARING | dict(gpus=1))]
    runs = [subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            for _ in range(5)]
    either.started += runs
    assert sorted(run.stdout.readline() for run in runs) == ["", "", "", "gpu0 pci\n", "gpu1 pci\n"]
    complaints = [run.communicate("\n", 30)[1] for run in runs]
    assert sorted(run.returncode for run in runs) == [0, 0, 1, 1, 1]
    assert sum(GPU in complaint for complaint in complaints) == 3
    assert (either.pods(), either.locks()) == ([], [])


def test_input_output_and_the_exit_status_are_the_commands(either):
    done = either.run("cat; echo $BERTH_POD >&2; exit 42", status=42, input="text")
    assert done.stdout == "text" and done.stderr.startswith("default/job-")
    either.run("kill -USR1 $$", status=-signal.SIGUSR1)
    assert "cannot run /absent" in berth(*either.words("")[:-3], "/absent", status=127).stderr
    assert either.pods() == []


@pytest.mark.parametrize("name", ["TERM", "HUP", "USR2"])
def test_a_signal_reaches_the_command(box, name):
    number = signal.Signals[f"SIG{name}"]
    run = box.start(f"trap 'exit 7' {name}; echo up; sleep 60 & wait",
                    preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    run.send_signal(number)
    assert run.wait(30) == 7 and box.pods() == []


def test_the_command_has_the_terminal_and_its_interrupt(box):
    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.close(os.open(os.ttyname(0), os.O_RDWR))
    keyboard, terminal = pty.openpty()
    words = box.words("trap 'exit 9' INT; read line; echo $line; read line")
    with subprocess.Popen([BERTH, *words], stdin=terminal, stdout=subprocess.PIPE, start_new_session=True,
                          preexec_fn=take_terminal) as run:
        os.write(keyboard, b"typed\n")
        assert run.stdout.readline() == b"typed\n"
        os.write(keyboard, b"\x03")
        assert run.wait(30) == 9
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_after_sigkill_all_that_the_command_started_ends_and_the_pod_is_released(either, kill):
    run = either.start("setsid sleep 60 & echo $$ $!; wait", start_new_session=True)
    assert either.pods() == [f"job-{run.pid}"]
    kill(run.pid, signal.SIGKILL)
    wait_until(lambda: not either.locks())
    assert either.pods() == [] and not any(map(is_alive, run.said))


def test_what_a_command_leaves_behind_ends_with_it(box):
    assert not is_alive(box.run("sleep 60 & echo $!").stdout.strip())


def test_when_the_supervisor_is_killed_all_that_the_command_started_ends_before_the_release(either):
    run = either.start("setsid sleep 60 & echo $$ $PPID $!; wait")
    os.kill(int(run.said[1]), signal.SIGKILL)
    assert run.wait(30) == -signal.SIGKILL and not any(map(is_alive, run.said))
    assert either.locks() == [] and either.pods() == []


def test_a_child_that_berth_inherited_is_spared_when_the_supervisor_is_killed(box):
    words = ["sh", "-c", 'sleep 60 & echo $!; exec "$@"', "sh", BERTH, *box.words("echo $PPID; exec sleep 60")]
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=ENVIRONMENT) as run:
        inherited, supervisor = int(run.stdout.readline()), int(run.stdout.readline())
        os.kill(supervisor, signal.SIGKILL)
        assert run.wait(30) == -signal.SIGKILL and is_alive(inherited)
    os.kill(inherited, signal.SIGKILL)


def kill_both(run):
    run.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, run.pid, os.WSTOPPED)
    os.kill(int(run.said[1]), signal.SIGKILL)
    run.kill()
    wait_until(lambda: not any(map(is_alive, [run.pid, *run.said[:2]])))


def test_a_process_that_survives_both_of_berths_keeps_the_gpus(either):
    wants = SHARING | dict(gpus=2)
    run = either.start("sleep 60 & echo $$ $PPID $!; wait", wants)
    kill_both(run)
    either.run("true", wants, status=1)
    os.kill(int(run.said[2]), signal.SIGKILL)
    wait_until(lambda: not is_alive(run.said[2]))
    either.run("true", wants)


@pytest.mark.parametrize("method", ["GetPreferredAllocation", "Allocate", "PreStartContainer"])
def test_sigterm_ends_a_run_whose_plugin_hangs_and_the_pod_is_released_later(box, agent, peers, method):
    agent.launch([AGENT, "--root-dir", agent.root])
    plugin = peers(DevicePlugin(agent.root, GPU, dict(gpu0=[], gpu1=[]), prefer=highest_ids, pre_start=True))
    agent.wait_healthy(GPU, 2)
    plugin.hold(method)
    box.options = ["--root-dir", agent.root]
    run = box.start(f"touch {box.folder}/ran", SHARING | dict(gpus=1), wait=False)
    plugin.wait_for(method)
    run.terminate()
    run.communicate(timeout=20)
    assert run.returncode == -signal.SIGTERM and len(box.locks()) == 1
    plugin.release(method)
    wait_until(lambda: not box.locks())
    assert box.pods() == [] and not (box.folder / "ran").exists()


def test_sigterm_ends_a_run_whose_driver_hangs_in_the_release(box, agent, peers):
    agent.launch([AGENT, "--root-dir", agent.root])
    driver = peers(DraDriver(agent.root, DRIVER))
    driver.wait_registered()
    driver.hold(UNPREPARE)
    manifest = write(box.folder / "pod.yaml", claim("c"), user("job", "c"))
    box.started.append(run := subprocess.Popen([BERTH, "run", "--root-dir", agent.root, manifest, "--", "false"]))
    driver.wait_for(UNPREPARE)
    run.terminate()
    assert run.wait(20) == 1
    driver.release(UNPREPARE)
    wait_until(lambda: not list((agent.root / "runs").iterdir()))


def test_the_next_run_reaps_one_that_had_no_chance_to_clean_up(either):
    bystander, dead = either.start(), either.start(wants=SHARING | dict(gpus=2))
    kill_both(dead)
    assert len(either.locks()) == 2
    assert either.run("echo $GPUS", SHARING | dict(gpus=2)).stdout == "gpu0,gpu1\n"
    assert either.pods() == [f"job-{bystander.pid}"]


def test_a_run_waits_for_its_turn_and_can_be_interrupted_meanwhile(box):
    box.run("true")
    lock = os.open(box.folder / "state/runs", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    patient, impatient = box.start("echo ran", wait=False), box.start("echo ran", wait=False)
    wait_until(lambda: has_child(patient.pid) and has_child(impatient.pid))
    impatient.terminate()
    assert impatient.wait(30) == -signal.SIGTERM and impatient.stdout.read() == "" and patient.poll() is None
    os.close(lock)
    assert patient.communicate(timeout=30)[0] == "ran\n"


def test_the_policy_may_change_only_between_runs(box):
    other = ["--policy", write(box.folder / "policy.yaml", {})]
    run = box.start()
    assert "the same machine, policy" in box.run("true", options=other, status=2).stderr
    run.communicate("\n", 30)
    box.run("true", options=other)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run as two other users")
def test_two_users_share_a_folder_whatever_their_umask():
    with tempfile.TemporaryDirectory() as name:
        box = Workstation(folder := Path(name))
        (folder / "state").mkdir()
        box.program = shutil.copy(BERTH, folder)
        shutil.copy(BUILD / "libberth.so.1", folder)
        for path in (folder, folder / "state"):
            path.chmod(0o777)
        try:
            runs = [box.start("echo $GPUS; read line", SHARING | dict(gpus=1), user=uid, group=uid, extra_groups=[],
                              umask=0o077, env=ENVIRONMENT | dict(LD_LIBRARY_PATH=name)) for uid in (60001, 60002)]
            assert [run.said for run in runs] == [["gpu0"], ["gpu1"]]
            for run in runs:
                run.communicate("\n", 30)
            assert box.locks() == []
        finally:
            box.end()


def test_through_an_agent_a_real_plugin_sets_the_chosen_containers_environment(agent, peers, tmp_path):
    agent.launch([AGENT, "--root-dir", agent.root])
    peers(DevicePlugin(agent.root, GPU, dict(gpu0=[])))
    agent.wait_healthy(GPU, 1)
    wanted = pod("job", **SHARING)
    wanted["spec"]["containers"].append(dict(name="worker", resources=dict(limits={GPU: 1})))
    words = [write(tmp_path / "pod.yaml", wanted), "--", "sh", "-c", "echo $EXAMPLE_COM_GPU"]
    assert agent.berth("run", *words).stdout == "\n"
    assert agent.berth("run", "-c", "worker", *words).stdout == "gpu0\n"
    assert "no container other" in agent.berth("run", "-c", "other", *words, status=2).stderr
    assert "use --root-dir" in berth("run", "--state-dir", agent.root, *words, status=2).stderr
    assert agent.status()["pods"] == []


@pytest.mark.parametrize("documents, command, message", [
    ([pod("a")], [], "POD.yaml -- COMMAND"),
    ([pod("a"), pod("b")], ["--", "true"], "holds 2 pods"),
    ([], ["--", "true"], "holds 0 pods"),
    ([deletion("other"), pod("a")], ["--", "true"], "deletion"),
])
def test_a_mistake_is_named(box, documents, command, message):
    assert message in berth("run", *box.options, write(box.folder / "p.yaml", *documents), *command, status=2).stderr
