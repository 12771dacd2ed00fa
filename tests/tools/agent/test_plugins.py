"""The agent with device plugins, good and bad."""

import pytest

from berth_cli import GPU, burstable, modified, pod
from device_plugin import DevicePlugin, highest_ids, many_devices
from grpc_peer import Killable
from live_node import GPU_NODES, causes, in_background


@pytest.fixture
def plug(agent, peers):
    def start(devices=GPU_NODES, policy=(), **options):
        agent.start(**dict(policy))
        plugin = peers(DevicePlugin(agent.root, GPU, devices, **options))
        agent.wait_healthy(GPU, len(devices))
        return plugin
    return start


def gpus(decision):
    return decision["containers"][0]["devices"][GPU]


@pytest.mark.parametrize("route", ["direct", "registry"])
def test_a_healthy_plugins_answer_reaches_the_runtime(agent, plug, route):
    plugin = plug(route=route, pre_start=True)
    assert gpus(agent.admit(pod("a", gpus=2), no_start=True)[0]) == ["gpu0", "gpu1"]
    runtime = agent.add_container("a")
    assert (list(runtime.cpus), runtime.exclusive_cpus, list(runtime.memory_nodes)) == ([1, 9], True, [0])
    assert [(pair.key, pair.value) for pair in runtime.environment] == [("EXAMPLE_COM_GPU", "gpu0,gpu1")]
    assert [node.container_path for node in runtime.device_nodes] == ["/dev/gpu0", "/dev/gpu1"]
    assert (runtime.mounts[0].host_path, runtime.mounts[0].read_only) == ("/opt/gpu", True)
    assert list(runtime.cdi_devices) == [f"{GPU}=gpu0", f"{GPU}=gpu1"]
    assert plugin.allocated() == [["gpu0", "gpu1"]] and len(plugin.calls("PreStartContainer")) == 1


def test_its_preference_and_its_devices_health_are_followed(agent, plug):
    plugin = plug(prefer=highest_ids)
    assert gpus(agent.admit(pod("a", gpus=1))[0]) == ["gpu1"]
    plugin.set_unhealthy(["gpu0", "gpu3"])
    agent.wait_healthy(GPU, 2)
    assert gpus(agent.admit(pod("b", gpus=1))[0]) == ["gpu2"]
    assert f"Unhealthy: {GPU} gpu0, {GPU} gpu3" in agent.berth("status").stdout


def test_a_slow_plugin_delays_only_its_own_pod_whose_plan_stays_reserved(agent, plug):
    plugin = plug()
    plugin.hold("Allocate")
    waiting = in_background(agent.admit, pod("slow", cpu=6, gpus=1))
    plugin.wait_for("Allocate")
    quick, large = agent.admit(pod("quick"), pod("large", cpu=8))
    assert quick["containers"][0]["numaNodes"] == [1] and not large["admitted"] and not waiting.done()
    plugin.release("Allocate")
    assert waiting.result(30)[0]["containers"][0]["cpus"] == "1-3,9-11"
    assert set(agent.pods()) == {"slow", "quick"}


def test_a_resize_that_waits_for_a_reserved_pod_is_accepted_when_that_is_rolled_back(agent, plug):
    plugin = plug(pre_start=True)
    agent.admit(burstable("a", 2))
    plugin.hold("Allocate")
    plugin.fail("PreStartContainer")
    waiting = in_background(agent.admit, pod("slow", cpu=6, gpus=1))
    plugin.wait_for("Allocate")
    assert agent.admit(modified(burstable("a", 10)))[0]["resize"] == "Deferred"
    plugin.release("Allocate")
    assert not waiting.result(30)[0]["admitted"]
    assert [held["decision"]["resize"] for held in agent.status()["pods"]] == ["Accepted"]


@pytest.mark.parametrize("method, key", [("GetPreferredAllocation", "preferredAllocation"), ("Allocate", "allocate"),
                                         ("PreStartContainer", "preStart")])
def test_a_hanging_call_meets_its_deadline_and_the_pod_is_rolled_back(agent, plug, method, key):
    plug(policy=dict(pluginTimeouts={key: "100ms"}), prefer=highest_ids, pre_start=True).hold(method)
    [decision] = agent.admit(pod("a", gpus=1))
    assert decision["reason"] == "UnexpectedAdmissionError" and method in causes(decision)
    assert agent.pods() == {}


def test_a_plugin_that_crashes_in_mid_call_costs_that_pod_alone(agent, peers):
    plugin = peers(Killable(DevicePlugin, agent.start().root, GPU, GPU_NODES))
    agent.wait_healthy(GPU, 4)
    agent.admit(pod("running", gpus=1))
    before = agent.pods()
    plugin.crash_at("Allocate")
    assert agent.admit(pod("a", gpus=1))[0]["reason"] == "UnexpectedAdmissionError"
    agent.wait_healthy(GPU, 0)
    assert agent.pods() == before
    peers(DevicePlugin(agent.root, GPU, GPU_NODES))
    agent.wait_healthy(GPU, 4)
    assert gpus(agent.admit(pod("a", gpus=1))[0]) == ["gpu1"]


@pytest.mark.parametrize("answer, expected", [(["stranger", "gpu7"], ["gpu0", "gpu1"]), (["gpu3"], ["gpu0", "gpu3"]),
                                              (["gpu2", "gpu2"], ["gpu0", "gpu2"]), ([], ["gpu0", "gpu1"])])
def test_a_preference_of_wrong_or_too_few_devices_is_made_up_with_the_lowest(agent, plug, answer, expected):
    plug(many_devices(8, prefix="gpu"), prefer=lambda *_: answer)
    assert gpus(agent.admit(pod("a", gpus=2))[0]) == expected


@pytest.mark.parametrize("answer", [dict(containers=[]), b"\xff\xff"])
def test_an_allocation_without_an_answer_for_the_container_rejects_the_pod(agent, plug, answer):
    plug().answer("Allocate", answer)
    assert "Allocate" in causes(agent.admit(pod("a", gpus=1))[0])
    assert agent.pods() == {}


def test_ten_thousand_devices_are_listed_allocated_and_saved(agent, plug):
    plug(many_devices(10000), prefer=highest_ids)
    assert gpus(agent.admit(pod("a", gpus=2000))[0]) == [f"dev{i}" for i in range(3000, 5000)]
    assert len(agent.pod_resources("GetAllocatableResources").devices) == 10000
    before = agent.pods()
    agent.kill()
    assert agent.start().pods() == before and len(agent.add_container("a").device_nodes) == 2000


def test_pods_survive_a_restart_before_their_plugin_is_back(agent, plug):
    plugin = plug()
    agent.admit(pod("running", gpus=1))
    before = agent.pods(), agent.add_container("running")
    plugin.stop()
    agent.kill()
    assert (agent.start().pods(), agent.add_container("running")) == before
    [early] = agent.admit(pod("early", gpus=1), fixes=True)
    assert early["causes"][0]["kind"] == "plugin" and early["retryable"]
    plugin.start()
    agent.wait_healthy(GPU, 4)
    assert gpus(agent.admit(pod("early", gpus=1))[0]) == ["gpu1"]
    assert plugin.allocated() == [["gpu0"], ["gpu1"]]
