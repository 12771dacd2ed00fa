"""Cases with Kubernetes' own answers, through the command line: those in tests/conformance, then the full set."""

import json
import subprocess
import sys

import pytest

from berth_cli import BERTH, ENVIRONMENT, SHARED, SOURCE, berth_json, needs_shared, refusal, write

FOLDER = SOURCE / "tests/conformance"
CASES = [json.loads(line) for path in sorted(FOLDER.glob("*.jsonl")) for line in path.read_text().splitlines()]


def arguments_for(case, folder):
    arguments = ["--machine", FOLDER / "machines" / case["machine"],
                 "--policy", write(folder / "policy.yaml", case["policy"])]
    if case["devices"]:
        arguments += ["--devices", write(folder / "devices.yaml", case["devices"])]
    if "kubeletVersion" in case:
        arguments += ["--kubelet-version", case["kubeletVersion"]]
    if "nodeName" in case:
        arguments += ["--node-name", case["nodeName"]]
    if "snapshot" in case:
        arguments += ["--snapshot", folder / "snapshot"]
        for name, text in case["snapshot"].items():
            path = folder / "snapshot" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return [*arguments, write(folder / "steps.yaml", *case["steps"])]


def without_own_fields(got, expected):
    """berth's answer less the fields that Kubernetes has no answer for. A map of devices is kept whole."""
    if isinstance(got, dict) and isinstance(expected, dict):
        return {key: value if key == "devices" and isinstance(value, dict) else without_own_fields(value, expected[key])
                for key, value in got.items() if key in expected}
    if isinstance(got, list) and isinstance(expected, list) and len(got) == len(expected):
        return list(map(without_own_fields, got, expected))
    return got


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_berth_decides_as_kubernetes_does(case, tmp_path):
    arguments = arguments_for(case, tmp_path)
    if case.get("refused"):
        assert "policy.yaml" in refusal("simulate", *arguments)
        return
    all_admitted = all(decision["admitted"] for decision in case["expected"])
    decisions = berth_json("simulate", *arguments, status=0 if all_admitted else 1)["decisions"]
    assert without_own_fields(decisions, case["expected"]) == case["expected"]


@needs_shared
@pytest.mark.parametrize("cases", sorted(SHARED.glob("conformance/**/*.jsonl")),
                         ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_so_it_does_in_the_full_set(cases):
    done = subprocess.run([sys.executable, SHARED / "conformance/run", BERTH, cases], capture_output=True, text=True,
                          env=ENVIRONMENT)
    assert done.returncode == 0, done.stdout + done.stderr
