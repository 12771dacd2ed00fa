"""Runs real_mounts.py in a mount namespace of its own, which takes its mounts with it when it ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def find_unshare(folder):
    for options in ["--mount"], ["--mount", "--map-root-user"]:
        command = ["unshare", *options, "--propagation", "private"]
        done = subprocess.run([*command, "mount", "--bind", folder, folder], capture_output=True, text=True)
        if done.returncode == 0:
            return command
    pytest.skip(f"no private mount namespace can be had: {done.stderr.strip()}")


def test_with_real_mounts(tmp_path):
    done = subprocess.run([*find_unshare(tmp_path), sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider",
                           f"--basetemp={tmp_path}/t", Path(__file__).with_name("real_mounts.py")],
                          env=os.environ | dict(OUTER_MOUNTS=os.readlink("/proc/self/ns/mnt")),
                          capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
