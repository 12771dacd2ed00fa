"""Pods for the stand-in nodes."""

from .stand_in import GPU, NIC


def container(name, cpus, gib, gpus=0, nics=0):
    devices = {resource: str(count) for resource, count in ((GPU, gpus), (NIC, nics)) if count}
    return dict(name=name, image="app", resources=dict(limits=dict(cpu=str(cpus), memory=f"{gib}Gi") | devices))


def make_pod(name, cpus=2, gib=1, gpus=0, nics=0, **spec):
    return dict(apiVersion="v1", kind="Pod", metadata=dict(name=name),
                spec=dict(containers=[container("main", cpus, gib, gpus, nics)]) | spec)


def random_pod(rng, name):
    """Mostly a few GPUs with CPUs and memory to match; some with an init container or a sidecar."""
    gpus = rng.choice([0, 1, 1, 1, 2, 2, 3, 4, 6])
    cpus, gib = (40, 70) if gpus > 4 else (rng.choice([2, 4, 6]) * max(gpus, 1), rng.choice([4, 8, 10]) * max(gpus, 1))
    sidecar = container("proxy", 1, 1) | dict(restartPolicy="Always")
    first = rng.choice([[], [], [], [container("fetch", 1, 1)], [sidecar]])
    return make_pod(name, cpus, gib, gpus, rng.choice([0, 1]), initContainers=first)
