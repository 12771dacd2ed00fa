"""Runs the berth program on small described nodes. All JSON that it prints is checked against the schema."""

import json
import os
import pathlib
import subprocess

import jsonschema
import pytest

SOURCE = pathlib.Path(os.environ["BERTH_SOURCE"])
SHARED = pathlib.Path(os.environ["BERTH_SHARED"])
BERTH = str(pathlib.Path(os.environ["BERTH_BUILD"], "berth"))
EXAMPLES = SOURCE / "examples"
ENVIRONMENT = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "NO_COLOR", "TERM")}
ENVIRONMENT["PATH"] = f"{SOURCE}/tests/support/no_cluster:{os.environ['PATH']}"
# A sanitizer's own exit status is 1, which would pass for a rejection.
for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
    ENVIRONMENT[name] = ENVIRONMENT.get(name, "") + ":exitcode=99:halt_on_error=1"

GPU = "example.com/gpu"
DRIVER = "gpu.example.com"
HOSTILE = "<script>document.title='owned'</script>'\"&\x1b[31m\t\u202e"

# CPUs 0-3 and 8-11 are on NUMA node 0, 4-7 and 12-15 on node 1; 0 and 8 are one core.
MACHINE = dict(kind="Machine", sockets=2, numaNodesPerSocket=1, coresPerNumaNode=4, threadsPerCore=2,
               memoryPerNumaNode="16Gi", distances=dict(otherSocket=21))
POLICY = dict(topologyManagerPolicy="single-numa-node", cpuManagerPolicy="static", reservedSystemCPUs="0,8",
              memoryManagerPolicy="Static", reservedMemory=[dict(numaNode=0, limits=dict(memory="100Mi"))])
GPUS = [dict(id=f"gpu{i}", numaNodes=[i // 2]) for i in range(4)]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not there")


def closed(schema):
    """The schema without room for new fields, so that one which it does not describe is noticed."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if "required" in schema else {})


SCHEMA = json.loads((SOURCE / "schemas/output.schema.json").read_text())
DEFINITIONS = closed(SCHEMA["$defs"])


def berth(*words, status=0, env=(), **options):
    done = subprocess.run([BERTH, *map(str, words)], capture_output=True, text=True, timeout=120,
                          env=ENVIRONMENT | dict(env), cwd="/", **options)
    assert done.returncode == status, done.stderr + done.stdout[:2000]
    return done


def berth_json(command, *words, **options):
    answer = json.loads(berth(command, "-o", "json", *words, **options).stdout)
    name = "decisions" if command in ("simulate", "explain") else command
    jsonschema.Draft202012Validator({"$defs": DEFINITIONS, "$ref": f"#/$defs/{name}"}).validate(answer)
    return answer


def refusal(*words, **options):
    """The message of a command that must fail, and print nothing else."""
    done = berth(*words, status=2, **options)
    assert done.stdout == ""
    return done.stderr


def rows(text):
    return [line.split() for line in text.splitlines()]


def pod(name, cpu=2, memory="1Gi", gpus=0, claim=None):
    limits = dict(cpu=cpu, memory=memory) | ({GPU: gpus} if gpus else {})
    spec = dict(containers=[dict(name="main", resources=dict(limits=limits))])
    if claim:
        spec["resourceClaims"] = [dict(name="accel", resourceClaimTemplateName=claim)]
        spec["containers"][0]["resources"]["claims"] = [dict(name="accel")]
    return dict(apiVersion="v1", kind="Pod", metadata=dict(name=name), spec=spec)


def deletion(name):
    return dict(type="DELETED", object=pod(name))


def claim_objects(devices, count):
    """A driver's devices, alternating between two NUMA nodes, and the template "gpus" for `count` of them."""
    def document(kind, name, spec):
        return dict(apiVersion="resource.k8s.io/v1", kind=kind, metadata=dict(name=name), spec=spec)

    listed = [dict(name=f"dev-{i}", attributes=dict(numaNode=dict(int=i % 2))) for i in range(devices)]
    request = dict(name="gpu", exactly=dict(deviceClassName="gpu", count=count))
    pool = dict(name="pool", generation=1, resourceSliceCount=1)
    return [document("DeviceClass", "gpu", {}),
            document("ResourceSlice", "slice", dict(driver=DRIVER, nodeName="here", pool=pool, devices=listed)),
            document("ResourceClaimTemplate", "gpus", dict(spec=dict(devices=dict(requests=[request]))))]


def write(path, *documents):
    path.write_text("".join(f"---\n{json.dumps(document)}\n" for document in documents))
    return path


def hardware(folder, machine=(), gpus=GPUS):
    return ["--machine", write(folder / "machine.yaml", MACHINE | dict(machine)),
            "--devices", write(folder / "devices.yaml", dict(kind="DeviceInventory", resources={GPU: gpus}))]


def node(folder, *steps, machine=(), gpus=GPUS, **policy):
    """Arguments for a node with these changes to the usual policy, and for its steps."""
    return [*hardware(folder, machine, gpus), "--policy", write(folder / "policy.yaml", POLICY | policy),
            *([write(folder / "pods.yaml", *steps)] if steps else [])]


def burstable(name, cpu, **spec):
    return pod(name) | dict(spec=dict(containers=[dict(name="main", resources=dict(requests=dict(cpu=cpu)))], **spec))


def modified(document):
    return dict(type="MODIFIED", object=document)


def split_gpus():
    """Leaves one GPU free on each NUMA node, then asks for two."""
    return [pod("left", cpu=6, gpus=1), pod("right", gpus=1), pod("late", gpus=2)]
