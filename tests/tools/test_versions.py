"""The kubelet's version and gates, and pod-level resources. Kubernetes' own answers are in test_conformance.py."""

import json

import pytest

from berth_cli import GPU, berth, berth_json, deletion, hardware, node, pod, refusal, rows, write

POOLS = dict(kubeletVersion="1.36", featureGates=dict(PodLevelResourceManagers=True), topologyManagerScope="pod")
# Stable from 1.35, so only a later kubelet takes it with the beta options off.
FROM_1_35 = dict(cpuManagerPolicyOptions={"strict-cpu-reservation": "true"},
                 featureGates=dict(CPUManagerPolicyBetaOptions=False))


def container(name, cpu=None, memory="1Gi", **fields):
    return dict(name=name, resources=dict(limits=dict(cpu=cpu, memory=memory)) if cpu else {}, **fields)


def pod_level(name, cpu, *containers, memory="4Gi", init=()):
    amounts = dict(cpu=cpu, memory=memory)
    return pod(name) | dict(spec=dict(resources=dict(requests=amounts, limits=amounts),
                                      initContainers=list(init), containers=list(containers)))


def decisions(folder, *steps, status=0, command="simulate", **policy):
    return berth_json(command, *node(folder, *steps, **policy), status=status)["decisions"]


def snapshot(folder, pods, **files):
    folder.mkdir()
    write(folder / "pods.json", dict(kind="List", items=pods))
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize("version", ["1.35", "v1.36.3", "v1.35.6-eks-1a2b3c", "v1.35.2+k3s1", "1.35+"])
def test_a_version_may_be_spelt_as_a_node_has_it(version, tmp_path):
    berth("simulate", *node(tmp_path, pod("a"), **FROM_1_35), "--kubelet-version", version)


@pytest.mark.parametrize("version", ["latest", "36", "1.3", "2.36", "1.36x"])
def test_anything_else_is_refused_with_an_example(version, tmp_path):
    assert '"1.36"' in refusal("simulate", *node(tmp_path, pod("a")), "--kubelet-version", version)


def test_the_option_beats_the_key_which_beats_the_snapshot_which_beats_1_34(tmp_path):
    assert "CPUManagerPolicyBetaOptions" in refusal("simulate", *node(tmp_path, pod("a"), **FROM_1_35))
    folder = snapshot(tmp_path / "snapshot", [], **{"kubelet-config.yaml": dict(kubeletVersion="v1.36.1")})
    berth("simulate", *node(tmp_path, pod("a"), **FROM_1_35), "--snapshot", folder)
    with_key = [*node(tmp_path, pod("a"), kubeletVersion="1.33", **FROM_1_35), "--snapshot", folder]
    assert "CPUManagerPolicyBetaOptions" in refusal("simulate", *with_key)
    berth("simulate", *with_key, "--kubelet-version", "1.35")


@pytest.mark.parametrize("command", ["check", "topology", "capacity", "compare", "explain"])
def test_each_command_that_reads_a_policy_takes_the_version(command, tmp_path):
    steps = [] if command in ("check", "topology") else [pod("a")]
    berth(command, *node(tmp_path, *steps, **FROM_1_35), "--kubelet-version", "1.36")


@pytest.mark.parametrize("version, words", [("1.41", "as 1.36, the newest"), ("v1.28.9", "as 1.30, the oldest")])
def test_a_version_that_berth_does_not_know_is_decided_as_the_nearest(version, words, tmp_path):
    assert words in berth("simulate", *node(tmp_path, pod("a"), kubeletVersion=version)).stderr


@pytest.mark.parametrize("version, policy, words", [
    ("1.31", dict(cpuManagerPolicyOptions={"strict-cpu-reservation": "true"}), "came with 1.32"),
    ("1.32", dict(cpuManagerPolicyOptions={"distribute-cpus-across-numa": "true"}), "CPUManagerPolicyAlphaOptions"),
    ("1.32", dict(cpuManagerPolicyOptions={"full-pcpus-only": "true"}, featureGates=dict(AllBeta=False)), "BetaOpt"),
    ("1.30", dict(topologyManagerPolicyOptions={"max-allowable-numa-nodes": "9"}), "came with 1.31"),
    ("1.35", dict(topologyManagerPolicyOptions={"prefer-closest-numa-nodes": "true"},
                  featureGates=dict(TopologyManagerPolicyOptions=False)), '"TopologyManagerPolicyOptions: true"'),
    ("1.33", dict(featureGates=dict(SidecarContainers=False)), "locked"),
    ("1.36", dict(featureGates=dict(NodeDeclaredFeatures=False)), "needs NodeDeclaredFeatures"),
])
def test_options_and_gates_are_checked_as_that_version_has_them(version, policy, words, tmp_path):
    assert words in refusal("simulate", *node(tmp_path, pod("a"), kubeletVersion=version, **policy))


def test_a_gate_that_berth_does_not_follow_bears_only_on_the_pods_that_it_concerns(tmp_path):
    with_sidecar = pod("b")
    with_sidecar["spec"]["initContainers"] = [container("proxy", "1", restartPolicy="Always")]
    plain, guessed = decisions(tmp_path, pod("a"), with_sidecar, status=3, kubeletVersion="1.31",
                               featureGates=dict(SidecarContainers=False))
    assert "certain" not in plain and "SidecarContainers off" in guessed["unknowns"][0]["message"]


def test_a_later_kubelets_gate_without_a_version_is_not_ignored(tmp_path):
    plain, guessed = decisions(tmp_path, pod("a"), pod_level("b", 2, container("main")), status=3,
                               featureGates=POOLS["featureGates"])
    assert "certain" not in plain and "came with kubelet 1.36" in guessed["unknowns"][0]["message"]


@pytest.mark.parametrize("version, cpus", [("1.33", "1,9"), ("1.34", ""), ("1.36", "")])
def test_only_an_old_kubelet_pins_the_containers_of_a_pod_level_pod(version, cpus, tmp_path):
    [decision] = decisions(tmp_path, pod_level("a", 4, container("main", 2)), kubeletVersion=version,
                           featureGates=dict(PodLevelResources=True))
    assert decision["containers"][0]["cpus"] == cpus


@pytest.mark.parametrize("version, cpus", [("1.34", "1,9"), ("1.35", "1-2,9-10")])
def test_up_to_1_34_the_managers_read_the_allocated_amounts_of_the_status(version, cpus, tmp_path):
    status = dict(containerStatuses=[dict(name="main", allocatedResources=dict(cpu="2", memory="1Gi"))])
    [decision] = decisions(tmp_path, pod("a", 4) | dict(status=status), kubeletVersion=version)
    assert decision["containers"][0]["cpus"] == cpus


def test_the_qos_class_of_the_status_is_believed_with_a_warning(tmp_path):
    done = berth("simulate", "-o", "json", *node(tmp_path, pod("a") | dict(status=dict(qosClass="Burstable"))))
    assert json.loads(done.stdout)["decisions"][0]["containers"][0]["cpus"] == ""
    assert "believes the status" in done.stderr


@pytest.mark.parametrize("version, cpus", [("1.32", "1-2,9"), ("1.33", "2-3,10")])
def test_an_old_kubelet_takes_no_odd_count_from_a_cache(version, cpus, tmp_path):
    """Up to 1.32 no cache matches, so the count is packed across two."""
    policy = dict(cpuManagerPolicyOptions={"prefer-align-cpus-by-uncorecache": "true"}, topologyManagerPolicy="none",
                  featureGates=dict(CPUManagerPolicyAlphaOptions=True), kubeletVersion=version)
    machine = dict(sockets=1, coresPerNumaNode=8, coresPerCache=2, distances=None)
    [decision] = decisions(tmp_path, pod("a", 3), machine=machine, gpus=[], **policy)
    assert decision["containers"][0]["cpus"] == cpus


@pytest.mark.parametrize("policy", ["single-numa-node", "aligned"])
def test_a_pool_is_divided_and_held_whole_until_the_pod_is_removed(policy, tmp_path):
    pooled = pod_level("a", 8, container("main", 2), container("helper"), init=[container("setup")])
    first, second, third = decisions(tmp_path, pooled, pod("b", 8), deletion("a"), pod("c", 8), status=1,
                                     topologyManagerPolicy=policy, **POOLS)
    assert (first["podCpus"], first["podMemoryNodes"], first["aligned"]) == ("4-7,12-15", [1], True)
    assert [(each["cpus"], each.get("podSharedCpus"), each["memoryNodes"]) for each in first["containers"]] == [
        ("", "4-7,12-15", [1]), ("4,12", None, [1]), ("", "5-7,13-15", [1])]
    assert second["causes"][0]["holders"][0] == dict(pod="default/a", amount=8000, numaNodes=[1])
    assert third["containers"][0]["cpus"] == "4-7,12-15"


def test_under_aligned_a_pool_goes_where_the_pods_devices_are(tmp_path):
    pooled = pod_level("a", 4, dict(name="main", resources=dict(limits={GPU: 2})))
    [decision] = decisions(tmp_path, pooled, gpus=[dict(id=f"gpu{i}", numaNodes=[1]) for i in range(2)],
                           topologyManagerPolicy="aligned", **POOLS)
    assert (decision["podCpus"], decision["podMemoryNodes"]) == ("4-5,12-13", [1])


@pytest.mark.parametrize("policy, reason", [("restricted", "TopologyAffinityError"),
                                            ("best-effort", "EmptyPodSharedPoolError"),
                                            ("aligned", "EmptyPodSharedPoolError")])
def test_a_starved_pool_names_the_container_that_is_left_with_nothing(policy, reason, tmp_path):
    [decision] = decisions(tmp_path, pod_level("a", 2, container("main", 2), container("helper")), status=1,
                           command="explain", topologyManagerPolicy=policy, **POOLS)
    [cause] = decision["causes"]
    assert (decision["reason"], cause["kind"]) == (reason, "podLevelResources")
    assert "pool of 2 CPUs" in cause["message"] and "container helper" in cause["message"]


def test_a_pool_that_is_too_wide_is_blamed_on_the_pod(tmp_path):
    [decision] = decisions(tmp_path, pod_level("a", 10, container("one"), container("two")), status=1, **POOLS)
    assert decision["causes"][0]["message"].startswith("a: wants 10 CPUs")


def test_a_container_that_does_not_stand_alone_fails_on_a_null_hint(tmp_path):
    [decision] = decisions(tmp_path, pod_level("a", 4, container("helper")), status=1,
                           **POOLS | dict(topologyManagerScope="container"))
    assert decision["reason"] == "UnexpectedAdmissionError" and "has no NUMA nodes" in decision["causes"][0]["message"]


def test_text_and_pictures_show_the_pool(tmp_path):
    arguments = node(tmp_path, pod_level("a", 4, container("main", 2), container("helper")), **POOLS)
    assert rows(berth("simulate", *arguments).stdout)[1:4] == [
        ["default/a", "(pool)", "0", "1-2,9-10", "node", "0", "-"], ["main", "0", "1,9", "node", "0", "-"],
        ["helper", "0", "shares", "2,10", "node", "0", "-"]]
    pooled = berth("simulate", "-o", "svg", *arguments).stdout
    assert pooled == berth("simulate", "-o", "svg", *node(tmp_path, pod("a", 4, "4Gi"), **POOLS)).stdout


@pytest.fixture
def pool_state():
    return dict(policyName="static", defaultCpuSet="0-3,8-11", entries=dict(u1=dict(main="4,12")),
                podEntries=dict(u1=dict(cpuSet="4-7,12-15")))


def test_a_checkpoints_pool_is_held_even_without_the_pods_spec(pool_state, tmp_path):
    folder = tmp_path / "snapshot"
    folder.mkdir()
    (folder / "cpu_manager_state").write_text(json.dumps(pool_state))
    answer = berth_json("simulate", *hardware(tmp_path), "-s", folder, write(tmp_path / "pod.yaml", pod("b", 8)),
                        status=3)
    assert answer["decisions"][0]["causes"][0]["holders"][0]["amount"] == 8000


def test_a_kubelet_without_the_gate_would_not_start_on_pools(pool_state, tmp_path):
    folder = snapshot(tmp_path / "snapshot", [], cpu_manager_state=pool_state)
    assert "PodLevelResourceManagers: true" in refusal("simulate", *node(tmp_path, pod("b")), "-s", folder)
