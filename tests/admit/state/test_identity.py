"""A known uid: the same pod keeps its decision, and another pod or a changed one is a conflict."""

import shutil
from pathlib import Path

import pytest

from dra_driver import DraDriver
from live_node import DRY_RUN, START, Failed, claim, container, offer, pod

DRIVER = "gpu.example.com"
SETUP = container("setup", cpu=4, memory="2Gi")


def train(*containers, setup=SETUP, claims=("shared",), **metadata):
    """Without arguments, the pod of that name in version-1.journal."""
    made = pod("train", *containers or [main()], init=[setup] if setup else [], claims=claims)
    made["metadata"] |= metadata
    return made


def main(name="main", claims=("shared/r0",), cpu=2, gpu=2, **amounts):
    return container(name, claims, cpu, gpu=gpu, **amounts)


def with_limit(made, **limits):
    resources = made["resources"]
    return made | dict(resources=resources | dict(requests=resources["limits"], limits=resources["limits"] | limits))


CHANGED = {
    "CPUs below the init container's": train(main(cpu=3)),
    "memory": train(main(memory="2Gi")),
    "less memory": train(main(memory="512Mi")),
    "devices": train(main(gpu=1)),
    "another resource": train(main(nic=1)),
    "no longer Guaranteed": train(with_limit(main(), cpu=3)),
    "a container's name": train(main("other")),
    "one more container": train(main(), container("second", cpu="100m")),
    "no init container": train(setup=None),
    "a sidecar": train(setup=SETUP | dict(restartPolicy="Always")),
    "the use of a claim": train(main(claims=["shared"])),
    "one more claim": train(claims=["shared", "stuck"]),
}


@pytest.fixture(params=["running", "restarted", "version 1"])
def holder(request, root, running, open_node):
    """A node that holds `train`."""
    if request.param == "version 1":
        (root / "state").mkdir()
        shutil.copy(Path(__file__).with_name("version-1.journal"), root / "state/journal")
        return open_node()
    gpus = "{kind: DeviceInventory, resources: {example.com/gpu: [{id: gpu0}, {id: gpu1}]}}"
    node = open_node(inventory=gpus)
    running(DraDriver(root, DRIVER)).wait_registered()
    node.admit(*offer(DRIVER, 1), claim("shared", DRIVER), train())
    if request.param == "running":
        return node
    node.close()
    return open_node(inventory=gpus)


def test_only_the_unchanged_pod_gets_its_decision_again(holder):
    before = holder.view()
    for flags in (START, DRY_RUN):
        for change, changed in CHANGED.items():
            with pytest.raises(Failed, match="conflict.*default/train has changed"):
                pytest.fail(f"{change}: {holder.play(changed, flags=flags)}")
        for other in (train(name="other"), train(namespace="other")):
            with pytest.raises(Failed, match="conflict.*other.* has the uid train, but the node holds default/train"):
                holder.play(other, flags=flags)
        assert holder.play(train(annotations=dict(note="new")), flags=flags) in before.pods
    assert holder.view() == before


def test_a_change_that_leaves_the_sums_as_they_are_is_a_conflict_after_a_restart(node, open_node):
    node.admit(pod("a", container("x", cpu="100m"), container("y", cpu="300m")))
    node.close()
    with pytest.raises(Failed, match="has changed"):
        open_node().play(pod("a", container("x", cpu="300m"), container("y", cpu="100m")))


def test_removing_an_old_uid_leaves_the_new_pod_of_that_name(node):
    node.admit(pod("db"))
    new = pod("db", cpu=2)
    new["metadata"]["uid"] = "new"
    decision = node.admit(new)
    for _ in ("in time", "late"):
        node.remove("db")
        assert node.view().pods == [decision]
