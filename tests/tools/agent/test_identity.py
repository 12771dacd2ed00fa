"""The same documents leave the same pods: in one call, in many, and with restarts between."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from berth_cli import GPU, GPUS, berth_json, node, pod, refusal, write


def with_metadata(document, **metadata):
    return document | dict(metadata=document["metadata"] | metadata)


def event(type, document, **metadata):
    return dict(type=type, object=with_metadata(document, **metadata))


def workload(replicas, cpu=1, name="w", kind="Deployment"):
    return dict(apiVersion="apps/v1", kind=kind, metadata=dict(name=name),
                spec=dict(replicas=replicas, template=dict(spec=pod("", cpu)["spec"])))


def network(resource):
    return dict(apiVersion="k8s.cni.cncf.io/v1", kind="NetworkAttachmentDefinition",
                metadata=dict(name="net", annotations={"k8s.v1.cni.cncf.io/resourceName": resource}))


def attached(name):
    return with_metadata(pod(name), annotations={"k8s.v1.cni.cncf.io/networks": "net"})


def runtime_class(cpu):
    return dict(apiVersion="node.k8s.io/v1", kind="RuntimeClass", metadata=dict(name="vm"),
                overhead=dict(podFixed=dict(cpu=cpu)))


def sandboxed(name):
    return pod(name) | dict(spec=pod(name)["spec"] | dict(runtimeClassName="vm"))


GENERATED = pod("") | dict(metadata=dict(generateName="job-"))
DB = pod("db")
EARLY, LATE = dict(creationTimestamp="2026-01-01T00:00:00Z"), dict(creationTimestamp="2026-01-02T00:00:00Z")
OWNED = dict(ownerReferences=[dict(kind="Deployment", name="w", controller=True)])

# The documents, and the pods that they leave: by UID where one is given, else by name.
STORIES = {
    "generated names": ([pod("job-00001"), GENERATED, GENERATED], ["job-00000", "job-00001", "job-00002"]),
    "late events": ([event("ADDED", DB, uid="u2"), event("MODIFIED", DB, uid="u1"), event("DELETED", DB, uid="u1"),
                     event("MODIFIED", DB | dict(status=dict(phase="Succeeded")), uid="u1")], ["u2"]),
    "the newer pod wins": ([event("ADDED", DB, uid="u1", **EARLY), event("MODIFIED", DB, uid="u2", **LATE),
                            event("ADDED", DB, uid="u1", **EARLY)], ["u2"]),
    "a new uid replaces": ([with_metadata(DB, uid="u1"), with_metadata(DB, uid="u2")], ["u2"]),
    "a deletion with another pod's uid": ([with_metadata(DB, uid="u1"), event("DELETED", pod("b"), uid="u1")], ["u1"]),
    "a finished pod": ([DB, DB | dict(status=dict(phase="Succeeded"))], []),
    "a rejection is final": ([pod("a", 8), event("ADDED", pod("b", 8)), event("DELETED", pod("a")),
                              event("MODIFIED", pod("b", 8))], []),
    "scaled and deleted": ([event("ADDED", workload(3)), event("MODIFIED", workload(2)),
                            dict(type="DELETED", object=dict(kind="Deployment", metadata=dict(name="w")))], []),
    "a new template": ([workload(3), workload(1, cpu=4)], ["w-deployment-0"]),
    "a workload's late deletion": ([event("ADDED", workload(1), uid="w2"), event("DELETED", workload(1), uid="w1")],
                                   ["w-deployment-0"]),
    "a network": ([network(GPU), attached("a"), event("DELETED", network(GPU)), attached("b")], ["a", "b"]),
    "a runtime class": ([runtime_class(1), sandboxed("a"), runtime_class(20), sandboxed("b")], ["a"]),
}


@pytest.fixture
def devices(tmp_path):
    inventory = dict(kind="DeviceInventory", resources={GPU: GPUS})
    return "--devices", write(tmp_path / "devices.yaml", inventory)


def held(agent):
    pods = agent.status()["pods"]
    return sorted(each["uid"] if len(each["uid"]) == 2 else each["decision"]["name"] for each in pods)


def start_afresh(agent, *options):
    agent.stop()
    for file in (agent.root / "state").iterdir():
        file.unlink()
    agent.start(*options)


def history(agent):
    return json.loads((agent.root / "state/documents.json").read_text() or '{"objects": {}}')["objects"]


@pytest.mark.parametrize("documents, left", STORIES.values(), ids=STORIES)
def test_one_call_and_many_with_restarts_decide_as_simulate_does(agent, devices, tmp_path, documents, left):
    agent.start(*devices)
    at_once, status = agent.admit(*documents), agent.status()
    assert held(agent) == left
    start_afresh(agent, *devices)
    one_by_one = []
    for document in documents:
        one_by_one += agent.admit(document)
        agent.kill()
        agent.start(*devices)
    assert (one_by_one, agent.status()) == (at_once, status)
    exit_status = int(not all(each["admitted"] for each in at_once))
    assert at_once == berth_json("simulate", *node(tmp_path, *documents), status=exit_status)["decisions"]


def random_document(draw):
    name = draw.choice("abc")
    document = draw.choice([with_metadata(pod(name, 4), uid=name + draw.choice("12")), GENERATED,
                            workload(draw.randrange(4), draw.choice([1, 2]), name),
                            workload(draw.randrange(3), 1, f"{name}-deployment", "StatefulSet")])
    kind = draw.choice([None, "ADDED", "MODIFIED", "DELETED"])
    return event(kind, document) if kind and document is not GENERATED else document


@pytest.mark.parametrize("seed", range(4))
def test_random_documents_give_the_same_however_they_are_split(agent, seed):
    draw = random.Random(seed)
    documents = [random_document(draw) for _ in range(80)]
    at_once, status = agent.start().admit(*documents), agent.status()
    start_afresh(agent)
    assert [decision for document in documents for decision in agent.admit(document)] == at_once
    assert agent.status() == status


def test_a_network_gives_its_device_in_a_later_call_until_it_is_deleted(agent, devices):
    agent.start(*devices).admit(network(GPU))
    assert "gpu0" in json.dumps(agent.admit(attached("a")))
    agent.admit(event("DELETED", network(GPU)))
    assert GPU not in json.dumps(agent.admit(attached("b"))[0]["containers"])


def test_real_pods_replace_those_made_from_their_workloads_template(agent):
    agent.start().admit(event("ADDED", workload(2)))
    agent.admit(event("ADDED", pod("w-x7k"), **OWNED))
    agent.admit(event("MODIFIED", workload(3)))
    assert held(agent) == ["w-x7k"]


def test_calls_at_the_same_time_generate_different_names(agent):
    agent.start()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: agent.admit(GENERATED), range(6)))
    assert len(agent.pods()) == 6


@pytest.mark.parametrize("second", [with_metadata(pod("b"), uid="u1"), with_metadata(pod("a", 4), uid="u1")])
def test_another_pod_with_a_held_uid_is_refused_with_its_place(agent, tmp_path, second):
    first = write(tmp_path / "first.yaml", with_metadata(pod("a"), uid="u1"))
    other = write(tmp_path / "other.yaml", second)
    agent.start().berth("admit", first)
    before = agent.status()
    message = refusal("admit", "--root-dir", agent.root, other)
    assert "other.yaml:2: " in message and "default/a" in message
    assert "default/a" in refusal("admit", "--root-dir", agent.root, "--dry-run", first, other)
    assert agent.status() == before


def test_a_folder_and_an_unread_object_go_as_in_a_simulation(agent, tmp_path):
    folder = tmp_path / "deploy"
    folder.mkdir()
    claimant = pod("a")
    claimant["spec"]["resourceClaims"] = [dict(name="none", resourceClaimTemplateName="empty")]
    write(folder / "a.yaml", claimant)
    write(folder / "b.yaml", dict(apiVersion="resource.k8s.io/v1", kind="ResourceClaimTemplate",
                                  metadata=dict(name="empty"), spec=dict(spec=dict(devices={}))))
    write(folder / "c.yaml", dict(kind="Model", metadata=dict(name="m"), spec=dict(resources=dict(limits=dict(cpu=1)))))
    assert "Model default/m asks for resources" in agent.start().berth("admit", folder, status=3).stdout
    assert list(agent.pods()) == ["a"]


def test_a_changed_pod_in_an_event_is_a_resize(agent, tmp_path):
    agent.start().admit(event("ADDED", pod("a")))
    done = agent.berth("admit", write(tmp_path / "changed.yaml", event("MODIFIED", pod("a", 4))))
    assert "resize: Infeasible" in done.stdout and "1 pod admitted" not in done.stdout


def test_what_was_played_before_a_refusal_is_remembered_and_the_rest_is_not(agent, tmp_path):
    agent.start().admit(pod("w-deployment-1", 2))
    refusal("admit", "--root-dir", agent.root, write(tmp_path / "w.yaml", event("ADDED", workload(3))))
    agent.remove("w-deployment-1")
    assert [each["name"] for each in agent.admit(event("ADDED", workload(3)))] == ["w-deployment-1", "w-deployment-2"]


def test_a_dry_run_is_not_remembered(agent):
    agent.start().admit(event("ADDED", workload(1)), GENERATED, dry_run=True)
    agent.admit(event("ADDED", workload(1)), GENERATED)
    assert held(agent) == ["job-00000", "w-deployment-0"]


def test_the_history_does_not_grow_with_pods_that_came_and_went(agent):
    agent.start().admit(event("ADDED", pod("a")), event("ADDED", pod("b")), workload(1))
    agent.remove("a", "w-deployment-0")
    agent.admit(event("DELETED", pod("b")))
    assert history(agent) == {}
    agent.admit(*(event("ADDED", pod(f"big-{i}", 100)) for i in range(300)))
    assert list(history(agent)) == [f"default/big-{i}" for i in range(300 - 256, 300)]


@pytest.mark.parametrize("text", ['{"version": 1, "gen', '{"version": 2, "generatedNames": 0, "objects": {}}',
                                  '{"version": 1, "generatedNames": 0, "objects": {"Job/a/b": {"groups": [7]}}}'])
def test_a_history_that_cannot_be_used_is_named_and_left_alone(agent, tmp_path, text):
    agent.start()
    (file := agent.root / "state/documents.json").write_text(text)
    assert str(file) in refusal("admit", "--root-dir", agent.root, write(tmp_path / "a.yaml", pod("a")))
    assert (file.read_text(), held(agent)) == (text, [])
