"""Each test file gets a control plane of its own."""

import os

import pytest

from cluster import ControlPlane


@pytest.fixture(scope="module")
def plane():
    if not os.environ.get("KUBE_BIN"):
        pytest.skip("needs a Kubernetes API server: export KUBE_BIN=$(scripts/install-kubernetes)")
    with ControlPlane() as started:
        yield started
