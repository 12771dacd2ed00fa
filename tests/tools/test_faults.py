"""The fault cases of the shared folder, each as a test of its own."""

import os
import subprocess
import sys

import pytest

from berth_cli import ENVIRONMENT, SHARED, needs_shared

FAULTS = SHARED / "faults"
FOLDERS = ["aligned", "cluster", "live", "nodes", "versions"]
CASES = sorted(case.parent for folder in FOLDERS for case in (FAULTS / folder).rglob("case"))

pytestmark = needs_shared


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_folder_has_cases(folder):
    assert any(case.is_relative_to(FAULTS / folder) for case in CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case.relative_to(FAULTS)))
def test_case(case):
    done = subprocess.run([sys.executable, FAULTS / "run", "--verbose", os.environ["BERTH_BUILD"], case],
                          capture_output=True, text=True, timeout=120, env=ENVIRONMENT)
    assert done.returncode == 0, done.stdout + done.stderr
