"""Each test file gets a control plane of its own."""

import itertools
import os

import pytest

from beside import Beside
from cluster import REPORTS, ControlPlane

NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def kube_bin():
    if not os.environ.get("KUBE_BIN"):
        pytest.skip("needs a Kubernetes API server: export KUBE_BIN=$(scripts/install-kubernetes)")


@pytest.fixture(scope="module")
def plane(kube_bin):
    with ControlPlane() as started:
        yield started


@pytest.fixture
def beside(plane):
    """Makes a node and its agent, which is not started yet."""
    if plane.call("GET", REPORTS)[0] != 200:
        plane.define_reports()
    made = []
    yield lambda **options: made.append(Beside(plane, f"n{next(NUMBERS)}", **options)) or made[-1]
    for each in made:
        print(each.log())
        each.node.stop()
        if each.process:
            each.stop()
