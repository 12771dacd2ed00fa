"""Resizes and pools on a live node: saved, reported, and given to the runtime."""

from berth_cli import burstable, modified, pod


def states(agent):
    return {held["decision"]["name"]: held["decision"].get("resize") for held in agent.status()["pods"]}


def test_the_queue_and_its_order_survive_a_crash(agent):
    agent.start().admit(burstable("a", 2), burstable("b", 2), burstable("x", 5), burstable("y", 5))
    assert [agent.admit(modified(burstable(name, 7)))[0]["resize"] for name in "ba"] == ["Deferred"] * 2
    agent.kill()
    agent.start().remove("x")
    assert states(agent) == dict(a="Deferred", b="Accepted", y=None)
    assert "resized default/b" in agent.log()
    agent.kill()
    assert states(agent.start()) == dict(a="Deferred", b="Accepted", y=None)
    assert [each["requested"] for each in agent.status()["resources"] if each["name"] == "cpu"] == [14000]


def test_new_cpus_are_saved_and_the_container_keeps_its_id(agent):
    agent.start(topologyManagerPolicy="aligned").admit(pod("a", 2), no_start=True)
    assert agent.add_container("a").cpus == [1, 9]
    assert agent.admit(modified(pod("a", 4)))[0]["containers"][0]["cpus"] == "1-2,9-10"
    agent.call("RemoveContainer", container_id="a-main")
    agent.kill()
    agent.start(topologyManagerPolicy="aligned")
    assert agent.add_container("a").cpus == [1, 2, 9, 10]
    assert agent.status()["sharedCpus"] == "0,3-8,11-15"
    assert agent.admit(pod("a", 4))[0]["resize"] == "Accepted"


def test_a_dry_run_resizes_only_a_copy(agent):
    agent.start().admit(burstable("a", 2))
    assert agent.admit(modified(burstable("a", 4)), dry_run=True)[0]["resize"] == "Accepted"
    assert states(agent) == dict(a=None)


def test_a_pool_is_saved_listed_and_given_to_the_containers_that_share_it(agent):
    def start():
        return agent.start("--kubelet-version", "1.36", topologyManagerScope="pod",
                           featureGates=dict(PodLevelResourceManagers=True))

    pooled = pod("a", 2)
    pooled["spec"]["containers"].append(dict(name="helper"))
    pooled["spec"]["resources"] = dict.fromkeys(["requests", "limits"], dict(cpu=4, memory="4Gi"))
    empty = start().status()
    agent.admit(pooled)
    before = agent.status()
    agent.kill()
    assert start().status() == before and before["freeCpus"] == "3-7,11-15"
    runtime = agent.add_container("a", "helper")
    assert (runtime.cpus, runtime.exclusive_cpus, runtime.memory_nodes) == ([2, 10], True, [0])
    [listed] = agent.pod_resources("List").pods
    assert [each.cpu_ids for each in listed.containers] == [[1, 9], [2, 10]]
    assert [block.size for each in listed.containers for block in each.memory] == [4 << 30]
    agent.remove("a")
    agent.kill()
    assert start().status() == empty
