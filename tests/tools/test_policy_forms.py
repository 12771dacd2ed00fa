"""The configuration in force: layers, the files of distributions, and fixes in their terms."""

import json

import pytest
from berth_cli import GPU, SOURCE, berth, berth_json, hardware, pod, refusal, write

FORMS = SOURCE / "tests/kube/config/forms"
WIDE = {"COLUMNS": "999"}
GIB, MIB = 1 << 30, 1 << 20
KIND = dict(apiVersion="kubelet.config.k8s.io/v1beta1", kind="KubeletConfiguration")
STATIC = dict(cpuManagerPolicy="static", reservedSystemCPUs="0,8")
BOOTSTRAP = "#!/bin/sh\n/etc/eks/bootstrap.sh x \\\n--kubelet-extra-args '--cpu-manager-policy=static --max-pods=6'\n"


def allocatable(folder, policy, **machine):
    """By resource, on a machine of 16 CPUs and 32Gi."""
    answer = berth_json("topology", *hardware(folder, machine), f"--policy={policy}")
    return {resource["name"]: resource["allocatable"] for resource in answer["resources"]}


def kept_memory(folder, policy):
    return (32 * GIB - allocatable(folder, policy)["memory"]) / MIB


def summary(folder, policy):
    return berth("topology", *hardware(folder), f"--policy={policy}", env=WIDE).stdout.splitlines()[1]


def policy_fixes(folder, policy, *pods):
    file = write(folder / "pods.yaml", *pods)
    answer = berth_json("explain", *hardware(folder), f"--policy={policy}", file, status=1)
    return [fix["message"] for fix in answer["decisions"][-1]["fixes"] if fix["kind"] == "setPolicy"]


def profile(folder, **spec):
    cpu = dict(reserved="0,8", isolated="1-3,9-11")
    return write(folder / "profile.yaml", dict(kind="PerformanceProfile", spec=dict(cpu=cpu) | spec))


@pytest.mark.parametrize("name, memory, words", [
    ("kubeadm-flags.env", 100, "write --cpu-manager-policy-options="),
    ("systemd.conf", 1124, "write --cpu-manager-policy-options="),
    ("kubeadm.yaml", 100, "write --cpu-manager-policy-options="),
    ("eks-user-data.txt", 1124, "write cpuManagerPolicyOptions: {} in spec.kubelet.config"),
    ("eksctl.yaml", 1124, "write cpuManagerPolicyOptions: {} in kubeletExtraConfig"),
    ("k3s.yaml", 0, "write cpu-manager-policy-options= under kubelet-arg"),
    ("talos.yaml", 484, "write cpuManagerPolicyOptions: {} in machine.kubelet.extraConfig"),
    ("profile.yaml", 1100, '{"cpuManagerPolicyOptions":{"full-pcpus-only":"false"}} in the annotation'),
])
def test_each_form_gives_its_keys_and_its_products_defaults_and_gets_fixes_in_its_terms(tmp_path, name, memory, words):
    assert "single-numa-node, scope container; CPU manager static" in summary(tmp_path, FORMS / name)
    assert allocatable(tmp_path, FORMS / name)["cpu"] == 14000
    assert kept_memory(tmp_path, FORMS / name) == memory
    assert words in policy_fixes(tmp_path, FORMS / name, pod("odd", cpu=3))[0]


def test_drop_ins_are_merged_in_order_over_the_file_and_flags_come_last(tmp_path):
    (tmp_path / "d/sub").mkdir(parents=True)
    write(tmp_path / "config.yaml", KIND | dict(cpuManagerPolicy="static", maxPods=1, kubeReserved=dict(memory="1Gi")))
    write(tmp_path / "d/10.conf", KIND | dict(maxPods=2, topologyManagerScope="pod", kubeReserved=dict(cpu="3")))
    write(tmp_path / "d/sub/20.conf", KIND | dict(maxPods=3, topologyManagerScope=None))
    write(tmp_path / "d/zz.yaml", KIND | dict(maxPods=4))
    flags = tmp_path / "flags"
    flags.write_text("kubelet --config=/etc/elsewhere/config.yaml --config-dir d")
    assert allocatable(tmp_path, flags) == {"pods": 3, "cpu": 13000, "memory": 31 * GIB - 100 * MIB, GPU: 4}
    assert "scope container" in summary(tmp_path, flags)
    flags.write_text(flags.read_text() + " --kube-reserved=cpu=1 --kube-reserved=pid=5 --max-pods=9 --max-pods=5")
    assert allocatable(tmp_path, flags) == {"pods": 5, "cpu": 15000, "memory": 32 * GIB - 100 * MIB, GPU: 4}
    assert allocatable(tmp_path, tmp_path / "d")["pods"] == 3


def test_a_problem_and_a_fix_name_the_layer_that_has_the_key(tmp_path):
    (tmp_path / "d").mkdir()
    flags = f"--config={write(tmp_path / 'c.yaml', KIND | STATIC)} --config-dir={tmp_path}/d"
    (tmp_path / "d/a.conf").write_text("kind: KubeletConfiguration\ntopologyManagerPolicy: strict\n")
    assert "d/a.conf:2: unknown topologyManagerPolicy" in refusal("topology", *hardware(tmp_path), f"--policy={flags}")
    assert "restricted" in summary(tmp_path, flags + " --topology-manager-policy=restricted")
    (tmp_path / "d/a.conf").write_text("kind: KubeletConfiguration\ntopologyManagerPolicy: single-numa-node\n")
    assert policy_fixes(tmp_path, flags, pod("wide", cpu=10))[0].endswith("d/a.conf")


@pytest.mark.parametrize("file, drop_in, flags, mebibytes", [
    (None, None, "--max-pods=5", 0),
    ({}, None, "", 100),
    ({}, None, "--eviction-hard=", 0),
    ({}, None, "--eviction-hard='nodefs.available<5%'", 0),
    (dict(mergeDefaultEvictionSettings=True), None, "--eviction-hard='nodefs.available<5%'", 0),
    (dict(mergeDefaultEvictionSettings=True, evictionHard={"nodefs.available": "5%"}), None, "", 100),
    ({}, dict(evictionHard={"nodefs.available": "5%"}), "", 100),
    ({}, dict(evictionHard=None), "", 0),
    ({}, None, "--experimental-allocatable-ignore-eviction", 0),
])
def test_the_default_eviction_thresholds_come_with_the_file(tmp_path, file, drop_in, flags, mebibytes):
    if file is not None:
        flags += f" --config={write(tmp_path / 'c.yaml', KIND | file)}"
    if drop_in:
        flags += f" --config-dir={write(tmp_path / 'a.conf', KIND | drop_in).parent}"
    assert kept_memory(tmp_path, flags.strip()) == mebibytes


def test_feature_gates_add_to_the_files(tmp_path):
    file = write(tmp_path / "c.yaml", KIND | STATIC | dict(featureGates=dict(CPUManagerPolicyAlphaOptions=True)))
    flags = f"--config={file} --cpu-manager-policy-options=align-by-socket=true --feature-gates="
    assert "static" in summary(tmp_path, flags + "Other=true")
    assert "needs" in refusal("topology", *hardware(tmp_path), f"--policy={flags}CPUManagerPolicyAlphaOptions=false")


def test_kubeadms_flags_are_layered_over_the_config_beside_them(tmp_path):
    write(tmp_path / "config.yaml", KIND | dict(maxPods=7))
    (tmp_path / "kubeadm-flags.env").write_text((FORMS / "kubeadm-flags.env").read_text())
    assert allocatable(tmp_path, tmp_path / "kubeadm-flags.env")["pods"] == 7


@pytest.mark.parametrize("flags, words", [("--config=/nowhere/kubelet.yaml", "kubelet.yaml, which is not here"),
                                          ("--max-pods=9 $MORE_ARGS", "$MORE_ARGS")])
def test_flags_that_lead_to_what_is_not_here_cannot_tell(tmp_path, flags, words):
    pods = write(tmp_path / "p.yaml", pod("p"))
    answer = berth_json("simulate", *hardware(tmp_path), f"--policy={flags}", pods, status=3)
    assert words in answer["decisions"][0]["unknowns"][0]["message"]


@pytest.mark.parametrize("flags, words", [
    ("--kube-reserved=cpu", "write it as --kube-reserved=name=value"),
    ("--eviction-hard=memory.available=1Gi", "memory.available<100Mi"),
    ("--reserved-memory=memory=1Gi", "0:memory=1Gi"),
    ("--feature-gates=A=yes", "Name=true"),
    ("--cpu-manager-policy=static", "; write --reserved-cpus=0"),
    ("--cpu-manager-policy=static --reserved-cpus=0 --cpu-manager-policy-options=align-by-socket=true",
     "; write --feature-gates=CPUManagerPolicyAlphaOptions=true"),
    ("--max-pods", "--max-pods=110"),
    ("--max-pods=many", "maxPods must be a whole number"),
    ("--reserved-cpus=0 --kube-reserved-cgroup=/k", "refuses kubeReservedCgroup together with"),
])
def test_a_flag_that_the_kubelet_refuses_is_refused(tmp_path, flags, words):
    assert words in refusal("topology", *hardware(tmp_path), f"--policy={flags}", env=WIDE)


@pytest.mark.parametrize("text", [
    "--v=1 " * 1000001,
    "".join(f"---\nkind: NodeConfig\nspec: {{kubelet: {{config: {{featureGates: {{G{i}: true}}}}}}}}\n"
            for i in range(2000)),
], ids=["flags", "layers"])
def test_the_limit_on_values_is_named(tmp_path, text):
    (tmp_path / "policy").write_text(text)
    assert "limit of 1000000" in refusal("topology", *hardware(tmp_path), "-p", tmp_path / "policy", env=WIDE)


def test_a_misspelt_flag_gets_a_warning(tmp_path):
    assert "did you mean --max-pods?" in berth("topology", *hardware(tmp_path), "--policy=--max-pod=5").stderr


MIME = 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="P"\n\n--P\n%s\n\n%s\n--P--\n'


@pytest.mark.parametrize("text, pods", [
    ("[Unit]\nDescription=kubelet: The Node Agent\n[Service]\nExecStart=/bin/kubelet --max-pods=7\n", 7),
    ("[Service]\nExecStart=/bin/kubelet --max-pods=7\n ;ExecStart=/bin/kubelet --max-pods=8\n", 7),
    ("ExecStart=/bin/kubelet \\\r\n --max-pods=7\r\nExecStart=\r\nExecStart=/bin/kubelet --v=2\r\n", 110),
    ('Environment="KUBELET_A=--v=2 --max-pods=7"\nEnvironment="KUBELET_A=--v=3"\n', 110),
    ('Environment="KUBELET_A=--v=2" "KUBELET_B=--max-pods=7"\nEnvironment="KUBELET_A="\n', 7),
    ('KUBELET_A="--max-pods=7"\nKUBELET_A="--v=2 ${KUBELET_A} --v=3"\n', 7),
    ("KUBELET_A=--v=2\ntrue ; kubelet --max-pods=7\nKUBELET_A=--v=3\n", 7),
    ("#!/bin/sh\ncat > motd <<END\nrole: worker\nEND\n/etc/eks/bootstrap.sh x --kubelet-extra-args --max-pods=7\n", 7),
    (MIME % ("Content-Type:text/x-shellscript", BOOTSTRAP), 6),
    ("kubelet-arg: ['--kube-reserved=pid=5, cpu=1', --pods-per-core=1]\n", 16),
])
def test_only_the_flags_that_reach_the_kubelet_count(tmp_path, text, pods):
    (tmp_path / "policy").write_text(text)
    left = allocatable(tmp_path, tmp_path / "policy")
    assert left["pods"] == pods
    assert "cpu=1" not in text or left["cpu"] == 15000


def test_user_data_in_base64_cannot_tell(tmp_path):
    headers = "Content-Type: text/x-shellscript\nContent-Transfer-Encoding: base64"
    (tmp_path / "policy").write_text(MIME % (headers, "IyE="))
    pods = write(tmp_path / "p.yaml", pod("p"))
    answer = berth_json("simulate", *hardware(tmp_path), "-p", tmp_path / "policy", pods, status=3)
    assert "in base64" in answer["decisions"][0]["unknowns"][0]["message"]


@pytest.mark.parametrize("text, words", [
    ("kubelet --v=2 \u2013max-pods=7", "two hyphens, as --max-pods"),
    ("kubelet --v=2 -max-pods 7", "two hyphens, as --max-pods"),
    ("kubeletConfig: {topologymanager: {policy: restricted}}", 'did you mean "topologyManager"'),
    ("kubeletConfig: {memoryManager: {Policy: Static}}", 'did you mean "policy"'),
    ("{kind: NodeConfig, spec: {Kubelet: {}}}", 'did you mean "kubelet"'),
    (MIME % ("Content-Type: application/node.eks.aws", "spec: {kubelet: {Config: {}}}"), 'did you mean "config"'),
    ("{kind: EC2NodeClass, spec: {userdata: x}}", 'did you mean "userData"'),
    ("machine: {kubelet: {extraconfig: {}}}", 'did you mean "extraConfig"'),
    ("{node-label: [], kubelet-args: []}", 'did you mean "kubelet-arg'),
])
def test_a_slip_that_would_lose_a_setting_gets_one_warning(tmp_path, text, words):
    (tmp_path / "policy").write_text(text, encoding="utf-8")
    assert berth("topology", *hardware(tmp_path), "-p", tmp_path / "policy", env=WIDE).stderr.count(words) == 1


def test_a_list_in_place_of_a_distributions_map_is_refused(tmp_path):
    policy = write(tmp_path / "eks.yaml", dict(kind="NodeConfig", spec=dict(kubelet=[dict(config=dict(maxPods=7))])))
    assert "kubelet must be a map" in refusal("topology", *hardware(tmp_path), "-p", policy, env=WIDE)


def test_gke_reserves_by_its_formula_and_gets_only_fixes_that_its_file_can_hold(tmp_path):
    left = allocatable(tmp_path, FORMS / "gke.yaml")
    assert (left["cpu"], left["hugepages-2Mi"]) == (16000 - 60 - 10 - 10 - 30, 2 * GIB)
    assert left["memory"] == 30 * GIB - (1024 + 819 + 819 + 983 + 100) * MIB
    fixes = policy_fixes(tmp_path, FORMS / "gke.yaml", pod("wide", cpu=10))
    assert "kubeletConfig.topologyManager.policy: restricted" in fixes[0]
    crowd = [pod(f"p{i}", cpu="1m", memory="1Mi") for i in range(111)]
    assert policy_fixes(tmp_path, FORMS / "gke.yaml", *crowd) == []


def test_what_eks_takes_from_the_instance_type_bears_only_near_the_limit(tmp_path):
    policy = write(tmp_path / "eks.yaml", dict(kind="NodeConfig", spec={}))
    assert kept_memory(tmp_path, policy) == 255 + 11 * 110 + 100
    for memory, status in (("1Gi", 0), ("29Gi", 3), ("50Gi", 1)):
        pods = write(tmp_path / "p.yaml", pod("p", memory=memory))
        berth("simulate", *hardware(tmp_path), "-p", policy, pods, status=status)


def test_on_eks_reserved_memory_tells_what_was_reserved(tmp_path):
    config = dict(memoryManagerPolicy="Static", reservedMemory=[dict(numaNode=0, limits=dict(memory="3Gi"))])
    policy = write(tmp_path / "eks.yaml", dict(kind="NodeConfig", spec=dict(kubelet=dict(config=config))))
    assert kept_memory(tmp_path, policy) == 3072


@pytest.mark.parametrize("text", [
    BOOTSTRAP,
    BOOTSTRAP.replace("\n", "\r"),
    f'MIME-Version: 1.0\n\n--//\nContent-Type: text/x-shellscript\n\n{BOOTSTRAP}\n--//--\n',
    json.dumps(dict(kind="EC2NodeClass", spec=dict(userData=BOOTSTRAP))),
])
def test_bootstrap_sh_gets_the_reservations_of_eks(tmp_path, text):
    (tmp_path / "user-data").write_text(text)
    left = allocatable(tmp_path, tmp_path / "user-data")
    assert (left["pods"], left["cpu"]) == (6, 16000 - 110)


def test_user_data_that_edits_the_kubelets_file_cannot_tell(tmp_path):
    file = tmp_path / "user-data"
    file.write_text(BOOTSTRAP + "sed -i s/none/static/ /etc/kubernetes/kubelet/config.json\n")
    berth("simulate", *hardware(tmp_path), "-p", file, write(tmp_path / "p.yaml", pod("p")), status=3)


def test_a_key_that_is_spelt_like_its_flag_gets_a_warning(tmp_path):
    file = write(tmp_path / "c.yaml", KIND | dict(reservedCpus="0"))
    assert '"reservedSystemCPUs"?' in berth("topology", *hardware(tmp_path), "-p", file).stderr


def test_a_name_picks_one_of_several_node_groups_or_objects(tmp_path):
    script = "#!/bin/bash\n/etc/eks/bootstrap.sh lab --kubelet-extra-args '--max-pods=6 --v=2'\n"
    node_config = "kind: NodeConfig\nspec: {kubelet: {config: {maxPods: 7}}}\n"
    groups = [dict(name="a", maxPodsPerNode=5), dict(name="b", overrideBootstrapCommand=script),
              dict(name="c", overrideBootstrapCommand=node_config)]
    cluster = dict(apiVersion="eksctl.io/v1alpha5", kind="ClusterConfig", managedNodeGroups=groups)
    file = write(tmp_path / "c.yaml", cluster)
    assert "FILE#NAME: a, b, c" in refusal("topology", *hardware(tmp_path), "-p", file, env=WIDE)
    assert [allocatable(tmp_path, f"{file}#{name}")["pods"] for name in "abc"] == [5, 6, 7]
    write(file, *(dict(kind="KubeletConfig", metadata=dict(name=f"n{n}"), spec=dict(kubeletConfig=dict(maxPods=n)))
                  for n in (8, 9)))
    assert allocatable(tmp_path, f"{file}#n9")["pods"] == 9


def test_talos_has_a_document_of_its_own_for_the_kubelet(tmp_path):
    file = write(tmp_path / "t.yaml", dict(version="v1alpha1", machine=dict(type="controlplane")))
    assert kept_memory(tmp_path, file) == 612
    own = dict(apiVersion="v1alpha1", kind="KubeletConfig", config=dict(systemReserved=dict(cpu="1")),
               extraArgs={"max-pods": "4"})
    write(file, dict(version="v1alpha1", machine=dict(type="controlplane")), own)
    assert (kept_memory(tmp_path, file), allocatable(tmp_path, file)["pods"]) == (100, 4)


def test_the_remedy_for_too_many_numa_nodes_is_in_the_profiles_terms(tmp_path):
    answer = berth_json("check", *hardware(tmp_path, dict(sockets=9)), profile(tmp_path), status=2)
    assert '{"max-allowable-numa-nodes":"9"}} in the annotation kubeletconfig.experimental' in answer["problems"][0]


def test_a_profile_takes_cpus_offline(tmp_path):
    file = profile(tmp_path, cpu=dict(reserved="0,8", isolated="1-3,9-11", offlined="4-7,12-15,99"))
    assert allocatable(tmp_path, file)["cpu"] == 6000
    berth("simulate", *hardware(tmp_path), "-p", file, write(tmp_path / "p.yaml", pod("p", cpu=8)), status=1)


def test_hugepages_that_a_profile_does_not_list_are_in_doubt(tmp_path):
    wants = pod("p")
    wants["spec"]["containers"][0]["resources"]["limits"]["hugepages-2Mi"] = "2Mi"
    arguments = [*hardware(tmp_path, dict(hugepagesPerNumaNode={"2Mi": 8})), write(tmp_path / "p.yaml", wants), "-p"]
    berth("simulate", *arguments, profile(tmp_path))
    pages = dict(defaultHugepagesSize="1G", pages=[dict(size="1G", count=2)])
    berth("simulate", *arguments, profile(tmp_path, hugepages=pages), status=3)
    pages["pages"].append(dict(size="2M", count=0))
    berth("simulate", *arguments, profile(tmp_path, hugepages=pages), status=1)


@pytest.mark.parametrize("spec, words", [
    (dict(cpu=dict(reserved="0")), "needs spec.cpu.isolated"),
    (dict(cpu=dict(reserved="0", isolated="1", offlined="1")), "CPU 1 is in both cpu.offlined and cpu.isolated"),
    (dict(hugepages=dict(pages=[dict(size="1G", count=1)])), "needs hugepages.defaultHugepagesSize"),
    (dict(hugepages=dict(defaultHugepagesSize="4M")), 'size "4M" is not valid'),
    (dict(hugepages=dict(defaultHugepagesSize="1G", pages=[dict(size="1G", count=1)] * 2)), "the same size and node"),
    (dict(numa=dict(topologyPolicy="aligned")), "only the kubelet's four"),
    (dict(workloadHints=dict(mixedCpus=True)), "needs cpu.shared"),
    (dict(workloadHints=dict(highPowerConsumption=True, perPodPowerManagement=True)), "exclude each other"),
    (dict(workloadHints=dict(realTime=False), realTimeKernel=dict(enabled=True)), "realTime is false"),
    (dict(nodeSelector=dict(a="", b="")), "only one label"),
])
def test_a_profile_that_its_operator_refuses_is_a_problem(tmp_path, spec, words):
    answer = berth_json("check", *hardware(tmp_path), profile(tmp_path, **spec), status=2)
    assert len(answer["problems"]) == 1 and words in answer["problems"][0], json.dumps(answer)


def test_missing_distances_and_caches_count_only_under_options_that_use_them(tmp_path):
    machine = tmp_path / "lscpu.txt"
    nodes = "".join(f"NUMA node{n} CPU(s): {4 * n}-{4 * n + 3}\nnode {n} size: 4096 MB\n" for n in range(3))
    machine.write_text("Thread(s) per core: 1\nSocket(s): 1\nOn-line CPU(s) list: 0-11\n" + nodes)
    flags = "--policy=--topology-manager-policy=restricted --cpu-manager-policy=static --reserved-cpus=0"
    pods = write(tmp_path / "p.yaml", pod("p"))
    berth("simulate", "-m", machine, flags, pods)
    for option, words in (("--topology-manager-policy-options=prefer-closest-numa-nodes=true", "numactl -H"),
                          ("--cpu-manager-policy-options=prefer-align-cpus-by-uncorecache=true", "lscpu -e")):
        assert words in json.dumps(berth_json("simulate", "-m", machine, f"{flags} {option}", pods, status=3))
