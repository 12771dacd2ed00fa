"""Runs the host and the policy plugin that are built on the frozen headers, and reads headers' structs."""

import json
import os
import pathlib
import re
import subprocess

from berth_cli import ENVIRONMENT, SOURCE

BUILD = pathlib.Path(os.environ["BERTH_BUILD"])
FROZEN = SOURCE / "tests/compatibility/frozen"
PAST_THE_END = 3


def structs(include):
    """The text between the braces of each public struct, without comments."""
    text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in sorted(include.glob("berth/*.h"))), flags=re.S)
    found = re.findall(r"typedef struct (\w+) \{(.*?)\} \1;", text, re.S)
    return {name: " ".join(body.split()) for name, body in found}


def run_old_host(library, root, **environment):
    programs = BUILD / "tests/compatibility"
    return subprocess.run([programs / "old-host", library, programs / "old-policy.so", root], capture_output=True,
                          text=True, timeout=120, env=ENVIRONMENT | environment)


def assert_all_works(done):
    assert done.returncode == 0, done.stderr
    printed, config = done.stdout.split("config.json: ")
    lines = printed.splitlines()
    assert any(line.startswith("log: ") and "example.com/unknown" in line for line in lines)
    assert [line for line in lines if not line.startswith("log: ")] == [
        "first: CPU 4, gpu2, 1048576 bytes",
        "second: CPU 5, gpu1, 1048576 bytes",
        "third: TopologyAffinityError, no GPU is left on NUMA node 1",
        "provider: asked",
        "restored: CPU 2, gpu0, 4096 bytes",
        "claimed: port-0",
        "error: bad input",
    ]
    config = json.loads(config)
    assert config["process"]["env"] == ["GPUS=gpu0"]
    assert config["annotations"] == {"note": "kept"}
    assert config["mounts"][0]["source"] == "/opt/tools"
    assert config["linux"]["devices"][0]["path"] == "/dev/gpu"
    assert config["linux"]["resources"]["cpu"]["cpus"] == "2"
