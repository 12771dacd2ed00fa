"""Where containers go, as pods come, change and leave."""

import json
import subprocess

import pytest

from cluster import make_pod
from cluster.control_plane import BUILD
from cluster.runtime import Refused
from cluster.workload import container
from grpc_wire import wait_until
from pinned_node import ALL_CPUS, NUMA


def test_cpus_and_memory_lie_beside_the_devices_that_the_kubelet_chose(node):
    web = node.run(make_pod("web", cpus="500m"))
    assert web.cpu_set() == ALL_CPUS and not web.quota_lifted
    first, second = (node.run(make_pod(name, cpus=4, gpus=3)) for name in ("first", "second"))
    assert first.cpu_set() < NUMA[0] and second.cpu_set() < NUMA[1] and (first.mems, second.mems) == ("0", "1")
    assert first.quota_lifted and web.cpu_set() == ALL_CPUS - first.cpu_set() - second.cpu_set()
    assert not node.api.events


def test_what_the_kubelets_managers_reject_is_aligned(make_node):
    node = make_node()
    six = node.run(make_pod("six", cpus=8, gpus=6))
    assert len(six.cpu_set()) == 8 and all(six.cpu_set() & cpus for cpus in NUMA)
    node.delete(six.sandbox)
    wide = node.run(make_pod("wide", cpus=2, gib=200))
    assert len(wide.cpu_set()) == 2 and wide.mems == "0-1"
    node.delete(wide.sandbox)
    node.run(make_pod("neighbour", cpus=2, gpus=4))
    pod = make_pod("train", cpus=30, gpus=4, initContainers=[container("fetch", 2, 1)])
    started = node.runtime.start_containers(node.sandbox(pod))
    assert started["fetch"].cpu_set() < started["main"].cpu_set() < NUMA[1]
    assert not node.api.events


def test_the_whole_pod_is_planned_at_its_sandbox(node):
    sandbox = node.sandbox(make_pod("train", cpus=30, gpus=1))
    assert node.run(make_pod("quick", cpus=8)).cpu_set() < NUMA[1]
    assert node.runtime.start_container(sandbox).cpu_set() < NUMA[0]


def test_cpus_go_beside_a_claimed_device(make_node):
    node = make_node(start=False)
    node.api.put("resourceslices", dict(metadata=dict(name="gpus", uid="1"), spec=dict(
        driver="gpu.example.com", nodeName="n0", pool=dict(name="n0", generation=1, resourceSliceCount=1),
        devices=[dict(name=f"card-{numa}", attributes=dict(numaNode=dict(int=numa))) for numa in (0, 1)])))
    node.start_agent()
    wait_until(lambda: "resourceslices" in node.api.watched)
    for numa in (1, 0):
        pod = make_pod(f"train-{numa}")
        node.admit(pod, in_api=False)
        node.kubelet.claimed[pod["metadata"]["name"]] = [
            dict(driver_name="gpu.example.com", pool_name="n0", device_name=f"card-{numa}")]
        pod["spec"]["resourceClaims"] = [dict(name="gpu", resourceClaimName=f"gpu-{numa}")]
        pod["spec"]["containers"][0]["resources"]["claims"] = [dict(name="gpu")]
        node.api.put("pods", pod)
        assert node.runtime.start_container(node.runtime.run_sandbox(pod)).cpu_set() < NUMA[numa]


def test_without_an_aligned_place_a_pod_gets_the_nearest_and_an_event(node):
    node.run(make_pod("big", cpus=29, gpus=1))
    late = node.run(make_pod("late", cpus=4, gpus=1))
    assert [len(late.cpu_set() & cpus) for cpus in NUMA] == [2, 2] and late.mems == "0"
    message = node.event("NotAligned")
    assert "nearest placement" in message and late.cpus in message and "4 CPUs" in message


def test_a_name_stays_text_in_an_event(node):
    node.run(make_pod("big", cpus=29, gpus=1))
    late = make_pod("late", cpus=4, gpus=1)
    late["spec"]["containers"][0]["name"] = 'a"\x1b[31m\n\u202e'
    node.run(late)
    assert r'a"\x1b[31m\x0a\xe2\x80\xae: CPUs' in node.event("NotAligned")


def test_a_pod_that_waits_gets_errors_until_there_is_room(make_node, generation):
    node = make_node(generation=generation, policy=dict(unalignedPods="wait"))
    big = node.run(make_pod("big", cpus=29, gpus=1))
    sandbox = node.sandbox(make_pod("late", cpus=4, gpus=1))
    for _ in range(2):
        with pytest.raises(Refused, match="waits for an aligned place.*4 CPUs"):
            node.runtime.start_container(sandbox)
    assert node.event("WaitingForAlignment")
    node.delete(big.sandbox)
    assert node.runtime.start_container(sandbox).cpu_set() < NUMA[0]


@pytest.mark.parametrize("allowed", [True, False])
def test_an_annotation_pins_a_container_of_a_burstable_pod_where_the_policy_allows(make_node, allowed):
    node = make_node(policy=dict(allowPinAnnotation=allowed))
    pod = make_pod("router", containers=[container("main", 4, 1), dict(name="logs", image="app")])
    pod["metadata"]["annotations"] = {"berth/pin-containers": "main"}
    started = node.runtime.start_containers(node.sandbox(pod))
    main = started["main"]
    assert (len(main.cpu_set()), main.mems) == ((4, "0") if allowed else (64, ""))
    assert started["logs"].cpu_set() == (ALL_CPUS - main.cpu_set() if allowed else ALL_CPUS)


def test_a_resize_is_followed_and_the_quota_stays_lifted(node):
    web, train = node.run(make_pod("web", cpus="500m")), node.run(make_pod("train", cpus=4, gpus=1))
    had = train.cpu_set()
    node.runtime.resize(train, memory="8Gi")
    assert train.cpu_set() == had and train.quota_lifted
    node.runtime.resize(train, cpu="8")
    grown = train.cpu_set()
    assert had < grown < NUMA[0] and len(grown) == 8 and web.cpu_set() == ALL_CPUS - grown and train.quota_lifted
    node.runtime.resize(train, cpu="2")
    assert train.cpu_set() < grown and web.cpu_set() == ALL_CPUS - train.cpu_set()
    node.runtime.resize(train, cpu="1500m")
    assert train.cpu_set() == web.cpu_set() == ALL_CPUS and not train.quota_lifted


def test_a_resize_that_must_wait_is_refused_and_changes_nothing(make_node):
    node = make_node(policy=dict(unalignedPods="wait"))
    train, big = node.run(make_pod("train", cpus=4, gpus=1)), node.run(make_pod("big", cpus=26, gpus=1))
    had = train.cpus
    with pytest.raises(Refused, match="too few CPUs"):
        node.runtime.resize(train, cpu="8")
    node.runtime.resize(train, memory="2Gi")
    assert train.cpus == had
    node.delete(big.sandbox)
    node.runtime.resize(train, cpu="8")
    assert len(train.cpu_set()) == 8


def test_the_pool_widens_in_the_reply_to_a_jobs_last_stop_and_narrows_if_it_comes_back(node):
    web, job = node.run(make_pod("web", cpus="500m")), node.run(make_pod("job", cpus=4, restartPolicy="OnFailure"))
    node.runtime.stop_container(job)
    assert web.cpu_set() == ALL_CPUS
    other = node.run(make_pod("other", cpus=4))
    assert node.runtime.start_container(job.sandbox).cpus == job.cpus
    assert web.cpu_set() == ALL_CPUS - job.cpu_set() - other.cpu_set()


def test_the_pool_is_never_empty(make_node):
    node = make_node(policy=dict(cpuManagerPolicyOptions={"strict-cpu-reservation": "true"}))
    web = node.run(make_pod("web", containers=[dict(name="main", image="app")]))
    assert web.cpu_set() == ALL_CPUS - {0}
    node.run(make_pod("all", cpus=63))
    assert web.cpus == "0"


def test_a_static_pod_is_pinned_and_an_ephemeral_container_shares(make_node):
    node = make_node()
    pod = make_pod("etcd-n0", cpus=2)
    pod["metadata"]["annotations"] = {"kubernetes.io/config.source": "file"}
    pinned = [node.run(pod, in_api=False), node.run(make_pod("train", cpus=2))]
    for main in pinned:
        had = main.cpus
        debugger = node.runtime.start_container(main.sandbox, spec=dict(name="debugger"))
        assert main.cpus == had and debugger.cpu_set() == ALL_CPUS - pinned[0].cpu_set() - pinned[1].cpu_set()
    assert [len(main.cpu_set()) for main in pinned] == [2, 2] and not node.api.events


def test_the_report_has_the_mode_and_predicts_both_steps(make_node, tmp_path):
    node = make_node(policy=dict(unalignedPods="wait"))
    big = node.run(make_pod("big", cpus=29, gpus=1))
    node.admit(make_pod("without-sandbox", cpus=20))
    report = wait_until(lambda: [each for each in node.api.reports[-1:] if len(each["status"]["pods"]) == 2])[0]
    assert report["spec"]["mode"] == "nri" and big.cpus in json.dumps(report) and not report["status"]["unknowns"]
    assert report["spec"]["policy"]["kubeletTopologyManager"]["policy"] == "best-effort"
    assert report["status"]["summary"]["free"].startswith("cpu 2|12,")
    (tmp_path / "cluster").mkdir()
    (tmp_path / "cluster/report.json").write_text(json.dumps(report))
    (tmp_path / "cluster/node.json").write_text(json.dumps(node.kubelet.node_object()))
    for pod in node.api.objects["pods"].values():
        (tmp_path / f"cluster/{pod['metadata']['name']}.json").write_text(json.dumps(pod))

    def is_admitted(pod):
        done = subprocess.run([BUILD / "berth", "fleet", "--cluster", tmp_path / "cluster", "-o", "json", "-"],
                              input=json.dumps(pod), capture_output=True, text=True)
        return json.loads(done.stdout)["pods"][0]["nodes"][0]["admitted"]
    # The kubelet would take a single GPU from NUMA node 0, where two CPUs are left, and four from NUMA node 1.
    assert [is_admitted(make_pod("p", cpus=4, gpus=gpus)) for gpus in (1, 4)] == [False, True]
