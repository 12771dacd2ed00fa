"""Operators' kinds, folders, --each, and objects that berth cannot turn into pods."""

import pytest

from berth_cli import EXAMPLES, GPU, berth, berth_json, claim_objects, deletion, node, pod, refusal, write

MIB, GIB = 1 << 20, 1 << 30
LARGE = dict(coresPerNumaNode=16, hugepagesPerNumaNode={"1Gi": 8}, memoryPerNumaNode="128Gi")


def document(api_version, kind, name, spec, **metadata):
    return dict(apiVersion=api_version, kind=kind, metadata=dict(name=name, **metadata), spec=spec)


def instance(domain, **spec):
    return document("kubevirt.io/v1", "VirtualMachineInstance", "vm", dict(domain=domain, **spec))


def train_job(**trainer):
    return document("trainer.kubeflow.org/v1alpha1", "TrainJob", "t", dict(runtimeRef=dict(name="r"), trainer=trainer))


def runtime(policy, *jobs):
    def job(name):
        template = dict(spec=dict(containers=[dict(name="node", resources=dict(limits=dict(cpu=1)))]))
        return dict(name=name, template=dict(spec=dict(template=template)))

    return document("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", "r",
                    dict(mlPolicy=policy, template=dict(spec=dict(replicatedJobs=[job(name) for name in jobs]))))


def deployment(name, replicas, **amounts):
    return document("apps/v1", "Deployment", name,
                    dict(replicas=replicas, template=dict(spec=pod(name, **amounts)["spec"])))


def requests(tmp_path, *documents):
    answer = berth_json("capacity", *node(tmp_path, *documents, machine=LARGE, topologyManagerPolicy="none"))["pods"][0]
    return {each["name"]: each["perCopy"] for each in answer["resources"] if each["perCopy"] and each["name"] != "pods"}


def names(*arguments, **options):
    return [decision["name"] for decision in berth_json("simulate", *arguments, **options)["decisions"]]


def gpus_of(decisions):
    return [len(decision["containers"][0]["devices"].get(GPU, [])) for decision in decisions]


@pytest.mark.parametrize("domain, expected", [
    (dict(cpu=dict(cores=2), memory=dict(guest="2Gi")), dict(cpu=200, memory=2 * GIB + 280 * MIB)),
    (dict(resources=dict(requests=dict(cpu=3, memory="2Gi"), overcommitGuestOverhead=True)),
     dict(cpu=3000, memory=2 * GIB)),
    (dict(cpu=dict(cores=2, threads=2, dedicatedCpuPlacement=True, isolateEmulatorThread=True),
          memory=dict(guest="2Gi", hugepages=dict(pageSize="1Gi"))),
     {"cpu": 5000, "memory": 396 * MIB, "hugepages-1Gi": 2 * GIB}),
    (dict(memory=dict(guest="1Gi"), devices=dict(gpus=[dict(name=name, deviceName=GPU) for name in "ab"])),
     {"cpu": 100, "memory": 2 * GIB + 270 * MIB, GPU: 2}),
])
def test_a_virtual_machine_asks_for_what_its_launcher_pod_does(tmp_path, domain, expected):
    assert requests(tmp_path, instance(domain)) == expected


def test_an_emulator_thread_is_completed_to_a_whole_core_on_request(tmp_path):
    guest = instance(dict(cpu=dict(cores=4, dedicatedCpuPlacement=True, isolateEmulatorThread=True),
                          memory=dict(guest="1Gi")))
    guest["metadata"]["annotations"] = {"alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity": ""}
    assert requests(tmp_path, guest)["cpu"] == 6000


def test_the_example_machines_get_their_network_and_their_instancetype(tmp_path):
    devices = {"openshift.io/fronthaul": [dict(id="vf0")], "nvidia.com/gpu": [dict(id="gpu0")]}
    arguments = node(tmp_path, machine=LARGE)
    write(tmp_path / "devices.yaml", dict(kind="DeviceInventory", resources=devices))
    router, desktop = berth_json("simulate", *arguments, EXAMPLES / "workloads/virtual-machine.yaml")["decisions"]
    assert [(c["name"], bool(c["cpus"]), c["devices"]) for c in router["containers"]] == [
        ("compute", True, {"openshift.io/fronthaul": ["vf0"]}), ("volumeroot", False, {})]
    assert desktop["containers"][0]["devices"] == {"nvidia.com/gpu": ["gpu0"]}
    assert "is an estimate" in berth("simulate", *arguments, EXAMPLES / "workloads/virtual-machine.yaml").stderr


def test_a_machine_counts_once_beside_its_instance_and_its_pod(tmp_path):
    def owned(by):
        return [dict(kind=by, name="vm", controller=True)]

    guest, launcher = instance(dict(memory=dict(guest="1Gi"))), pod("virt-launcher-vm")
    machine = document("kubevirt.io/v1", "VirtualMachine", "vm", dict(template=dict(spec=guest["spec"])))
    guest["metadata"]["ownerReferences"] = owned("VirtualMachine")
    launcher["metadata"]["ownerReferences"] = owned("VirtualMachineInstance")
    assert names(*node(tmp_path, machine, guest, launcher)) == ["virt-launcher-vm"]


@pytest.mark.parametrize("domain, words", [
    (dict(cpu=dict(cores=2)), "has no memory"),
    (dict(memory=dict(guest="1GB")), "1Gi"),
    (dict(cpu=dict(cores=1000, sockets=1000), memory=dict(guest="1Gi")), "limit of 100000 virtual CPUs"),
    (dict(memory=dict(guest="1Gi"), devices=dict(gpus=[dict(name="a")])), "needs a deviceName"),
])
def test_a_faulty_virtual_machine_is_refused_with_its_place(tmp_path, domain, words):
    message = refusal("simulate", *node(tmp_path, instance(domain)))
    assert "pods.yaml:2: " in message and words in message


@pytest.mark.parametrize("runtime_first", [True, False])
def test_a_train_job_takes_its_runtime_from_any_file(tmp_path, runtime_first):
    files = [write(tmp_path / "job.yaml", train_job(numNodes=2, resourcesPerNode=dict(limits={GPU: 2}))),
             write(tmp_path / "runtime.yaml", runtime(dict(numNodes=1), "dataset-initializer", "node"))]
    decisions = berth_json("simulate", *node(tmp_path), *(files[::-1] if runtime_first else files))["decisions"]
    assert [d["name"] for d in decisions] == ["t-trainjob-dataset-initializer-0", "t-trainjob-node-0",
                                              "t-trainjob-node-1"]
    assert gpus_of(decisions) == [0, 2, 2]


@pytest.mark.parametrize("as_node, expected", [(True, [1, 1, 1]), (False, [0, 1, 1, 1])])
def test_an_mpi_launcher_may_be_one_of_the_nodes(tmp_path, as_node, expected):
    documents = (runtime(dict(mpi=dict(runLauncherAsNode=as_node)), "launcher", "node"),
                 train_job(numNodes=3, resourcesPerNode=dict(limits={GPU: 1})))
    assert gpus_of(berth_json("simulate", *node(tmp_path, *documents))["decisions"]) == expected


def test_a_runtime_is_no_pod_by_itself(tmp_path):
    assert names(*node(tmp_path, runtime({}, "node"))) == []


def test_a_train_job_without_its_runtime_is_a_guess(tmp_path):
    arguments = node(tmp_path, train_job(resourcesPerNode=dict(limits={GPU: 1})))
    [decision] = berth_json("simulate", *arguments, status=3)["decisions"]
    assert decision["admitted"] and "ClusterTrainingRuntime r" in decision["unknowns"][0]["message"]


def test_resources_that_no_job_of_the_runtime_takes_are_not_dropped(tmp_path):
    documents = runtime({}, "other"), train_job(resourcesPerNode=dict(limits={GPU: 1}))
    assert "no job of its runtime" in berth("simulate", *node(tmp_path, *documents), status=3).stdout


UNREAD = [
    train_job(numNodes=2),
    document("kubevirt.io/v1", "VirtualMachine", "vm",
             dict(instancetype=dict(name="u1"), template=dict(spec=dict(domain={})))),
    document("serving.kserve.io/v1beta1", "InferenceService", "m",
             dict(predictor=dict(resources=dict(limits={GPU: 8})))),
    document("sparkoperator.k8s.io/v1beta2", "SparkApplication", "s", dict(driver=dict(cores=1, memory="512m"))),
    dict(apiVersion="template.openshift.io/v1", kind="Template", metadata=dict(name="t"), objects=[pod("a")]),
]


@pytest.mark.parametrize("command", ["simulate", "explain", "capacity", "compare"])
@pytest.mark.parametrize("unread", UNREAD, ids=lambda unread: unread["kind"])
def test_an_object_that_asks_for_resources_and_gives_no_pod_cannot_be_told(tmp_path, command, unread):
    done = berth(command, *node(tmp_path, unread), status=3)
    assert f"pods.yaml:2: {unread['kind']} " in done.stdout + done.stderr and "no bearing" not in done.stderr


def test_a_certain_rejection_outweighs_an_unread_object(tmp_path):
    assert len(berth_json("simulate", *node(tmp_path, UNREAD[2], UNREAD[2], pod("a", cpu=99)),
                          status=1)["unknowns"]) == 1


def test_an_unread_object_whose_pods_are_listed_is_complete(tmp_path):
    made = pod("a")
    made["metadata"]["ownerReferences"] = [dict(kind="InferenceService", name="m", controller=True)]
    assert names(*node(tmp_path, UNREAD[2], made)) == ["a"]


@pytest.mark.parametrize("other", [
    document("v1", "PersistentVolumeClaim", "c", dict(resources=dict(requests=dict(storage="1Gi")))),
    document("v1", "ResourceQuota", "q", dict(hard={"requests.cpu": 4})),
    document("scheduling.volcano.sh/v1beta1", "PodGroup", "g", dict(minResources=dict(cpu=4))),
    document("karpenter.sh/v1", "NodePool", "p", dict(limits=dict(cpu=1000))),
    document("autoscaling/v2", "HorizontalPodAutoscaler", "h", dict(metrics=[dict(resource=dict(name="cpu"))])),
], ids=lambda other: other["kind"])
def test_what_only_mentions_resources_has_no_bearing(tmp_path, other):
    assert "no bearing" in berth("simulate", *node(tmp_path, other)).stderr


def test_a_compute_domain_makes_its_template(tmp_path):
    channel_class, resource_slice, _ = claim_objects(1, 1)
    channel_class["metadata"]["name"] = "compute-domain-default-channel.nvidia.com"
    domain = document("resource.nvidia.com/v1beta1", "ComputeDomain", "d",
                      dict(channel=dict(resourceClaimTemplate=dict(name="t"))))
    [decision] = berth_json("simulate",
                            *node(tmp_path, channel_class, resource_slice, domain, pod("a", claim="t")))["decisions"]
    assert decision["claims"][0]["devices"][0]["request"] == "channel"


def test_only_in_a_folder_do_dra_objects_count_for_the_pods_above_them(tmp_path):
    folder = tmp_path / "deploy"
    folder.mkdir()
    files = write(folder / "a.yaml", pod("a", claim="gpus")), write(folder / "b.yaml", *claim_objects(2, 1))
    berth("simulate", *node(tmp_path), folder)
    berth("simulate", *node(tmp_path), *files, status=1)


def test_a_renamed_copy_of_an_exported_pod_is_another_pod(tmp_path):
    original, copy = pod("a", cpu=4), pod("b", cpu=6)
    original["metadata"]["uid"] = copy["metadata"]["uid"] = "u1"
    arguments = node(tmp_path, original, copy, dict(type="DELETED", object=copy), pod("c", cpu=8), pod("d", cpu=4))
    assert [d["admitted"] for d in berth_json("simulate", *arguments, status=1)["decisions"]] == [True, True, True,
                                                                                                  False]
    assert "pod default/b has the UID of default/a, and gets a new one" in berth("simulate", *arguments,
                                                                                 status=1).stderr


def test_each_judges_one_pod_of_every_template_from_the_same_start(tmp_path):
    documents = deployment("many", 50, gpus=2), deployment("none", 0, gpus=2), pod("a", claim="gpus"), deletion("a")
    assert names("--each", *node(tmp_path, *documents, *claim_objects(2, 1))) == ["many-deployment-0",
                                                                                  "none-deployment-0", "a"]


def test_each_has_fixes_and_can_require_alignment(tmp_path):
    [decision] = berth_json("simulate", "--each", *node(tmp_path, deployment("w", 3, gpus=3)), status=1)["decisions"]
    assert "2" in [fix.get("quantity") for fix in decision["fixes"]]
    loose = node(tmp_path, deployment("w", 3, cpu=8, gpus=1), topologyManagerPolicy="none")
    berth("simulate", "--each", *loose)
    berth("simulate", "--each", "--require-aligned", *loose, status=1)
