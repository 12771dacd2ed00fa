#!/usr/bin/env python3
"""Ten times the claimed devices, the claims of a pod or the resources of a node, against the time for a tenth.

Usage: growth.py BUILD [WORD]    WORD picks the rows whose name has it.

A time is the least CPU time of several whole runs of `berth`; `start` is that for an input of size one.
Fails when a ratio is above 15.
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

TARGET = 15
RUNS = 5
MACHINE = Path(__file__).resolve().parents[2] / "examples/machines/gpu-server.yaml"

Document = dict[str, Any]
Inputs = tuple[list[Document], Document]  # the manifests, and an inventory's resources


def dra(kind: str, name: str, spec: Document) -> Document:
    return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def offer(count: int, fields: Document, request: Document) -> list[Document]:
    """A class, a template `t` with one request, and slices of `count` devices."""
    devices = [{"name": f"d{i}", "attributes": {"numa": {"int": i % 2}}, **fields} for i in range(count)]
    slices = [dra("ResourceSlice", f"s{first:06}", {"driver": "d", "pool": {"name": "p"},
                                                    "devices": devices[first:first + 64]})
              for first in range(0, count, 64)]
    requests = [{"name": "r", "exactly": {"deviceClassName": "c", **request}}]
    return [dra("DeviceClass", "c", {"selectors": [{"cel": {"expression": "device.driver == 'd'"}}]}),
            dra("ResourceClaimTemplate", "t", {"spec": {"devices": {"requests": requests}}}), *slices]


def pod(claims: int, limits: Document, name: str = "p") -> Document:
    names = [f"c{i}" for i in range(claims)]
    container = {"name": "main", "resources": {"limits": limits, "claims": [{"name": name} for name in names]}}
    entries = [{"name": name, "resourceClaimTemplateName": "t"} for name in names]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
            "spec": {"containers": [container], "resourceClaims": entries}}


def pairs_of_devices(size: int) -> Inputs:
    return [*offer(size, {}, {"count": 2}), pod(1, {})], {}


def halves_of_devices(size: int) -> Inputs:
    shareable = {"allowMultipleAllocations": True, "capacity": {"memory": {"value": "2Gi"}}}
    return [*offer(size, shareable, {"capacity": {"requests": {"memory": "1Gi"}}}), pod(1, {})], {}


def claims_of_a_pod(size: int) -> Inputs:
    return [*offer(size, {}, {}), pod(size, {})], {}


def one_claim_too_many(size: int) -> Inputs:
    return [*offer(size, {}, {}), pod(size + 1, {})], {}


def inventory(size: int) -> Document:
    return {f"example.com/r{i}": [{"id": "a", "numaNodes": [0]}] for i in range(size)}


def a_pod_for_each_resource(size: int) -> Inputs:
    resources = inventory(size)
    return [pod(0, {name: 1}, f"p{i}") for i, name in enumerate(resources)], resources


def a_pod_with_all_resources(size: int) -> Inputs:
    resources = inventory(size)
    return [pod(0, dict.fromkeys(resources, 1))], resources


def a_pod_with_one_resource(size: int) -> Inputs:
    return [pod(0, {"example.com/r0": 1})], inventory(size)


ROWS: list[tuple[str, str, str, Callable[[int], Inputs], int]] = [
    ("claimed devices", "capacity", "none", pairs_of_devices, 1000),
    ("claimed devices", "capacity", "aligned", pairs_of_devices, 1000),
    ("shared devices", "capacity", "none", halves_of_devices, 1000),
    ("claims in a pod", "simulate", "none", claims_of_a_pod, 200),
    ("claims in a pod", "simulate", "aligned", claims_of_a_pod, 200),
    ("claims in a pod, one too many", "explain", "none", one_claim_too_many, 200),
    ("resources, a pod for each", "simulate", "best-effort", a_pod_for_each_resource, 1000),
    ("resources, a pod with all", "simulate", "best-effort", a_pod_with_all_resources, 1000),
    ("resources, a pod with one", "capacity", "best-effort", a_pod_with_one_resource, 1000),
]


def write_inputs(folder: Path, policy: str, inputs: Inputs) -> list[str]:
    """Returns the arguments that name the files."""
    manifests, resources = inputs
    (folder / "policy.json").write_text(json.dumps({"topologyManagerPolicy": policy, "maxPods": 100000}))
    (folder / "devices.json").write_text(json.dumps({"kind": "DeviceInventory", "resources": resources}))
    (folder / "in.json").write_text("\n".join(map(json.dumps, manifests)))
    return ["-m", str(MACHINE), "-p", f"{folder}/policy.json", "-d", f"{folder}/devices.json", f"{folder}/in.json"]


def cpu_seconds(command: list[str]) -> float:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed")
    return float(usage.ru_utime + usage.ru_stime)


def least_time(berth: str, command: str, policy: str, inputs: Inputs) -> float:
    with tempfile.TemporaryDirectory() as folder:
        arguments = write_inputs(Path(folder), policy, inputs)
        return min(cpu_seconds([berth, command, *arguments]) for _ in range(RUNS))


def main() -> int:
    berth, word = f"{sys.argv[1]}/berth", "".join(sys.argv[2:3])
    worst = 0.0
    print(f"{'ten times the':32}{'command':10}{'policy':13}{'size':>6}{'start':>7}{'ms':>9}{'x 10, ms':>10}"
          f"{'ratio':>7}")
    for name, command, policy, make, size in (row for row in ROWS if word in row[0]):
        start, small, large = (least_time(berth, command, policy, make(count)) for count in (1, size, 10 * size))
        ratio = large / small
        worst = max(worst, ratio)
        print(f"{name:32}{command:10}{policy:13}{size:6}{start * 1e3:7.1f}{small * 1e3:9.1f}{large * 1e3:10.1f}"
              f"{ratio:7.1f}", flush=True)
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
