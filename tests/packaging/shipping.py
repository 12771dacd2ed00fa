"""Paths and commands for the tests of what is shipped."""

import os
import pathlib
import shutil
import subprocess

import pytest

SOURCE = pathlib.Path(os.environ["BERTH_SOURCE"])
BUILD = pathlib.Path(os.environ["BERTH_BUILD"])
SHARED = pathlib.Path(os.environ["BERTH_SHARED"])

HOST = """
#include <stdio.h>
#include <berth/berth.h>
int main(void) { return puts(berth_hook(BERTH_ABI)->status_text(BERTH_NO_MEMORY)) < 0; }
"""
POD = "{kind: Pod, metadata: {name: a}, spec: {containers: [{name: c, resources: {limits: {cpu: 2, memory: 1Gi}}}]}}"
# With the ready-made policy on the GPU server, the first core is reserved and POD gets the second.
POD_CPUS = '"1,33"'


def run(*command, status=0, env=(), **options):
    """Its output and its errors. Meson points LD_LIBRARY_PATH at the build, which would hide a missing library."""
    environment = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"} | dict(env)
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          env=environment, timeout=550, **options)
    assert done.returncode == status, done.stdout
    return done.stdout


def node_arguments(share):
    return ["--machine", f"{share}/doc/berth/examples/machines/gpu-server.yaml",
            "--policy", f"{share}/berth/policies/single-numa-node.yaml"]


def chroot_command(root):
    command = [shutil.which("unshare"), *(["--map-root-user"] if os.geteuid() else []), "--root"]
    if subprocess.run([*command, "/", "true"], capture_output=True).returncode:
        pytest.skip("this user may not chroot")
    return [*command, root]
