import pytest

from cluster.runtime import NEW, OLD
from pinned_node import PinnedNode


@pytest.fixture
def make_node(tmp_path):
    nodes = []

    def make(**options):
        nodes.append(PinnedNode(tmp_path, **options))
        return nodes[-1]
    yield make
    for node in nodes:
        node.close()


@pytest.fixture(params=[OLD, NEW])
def generation(request):
    return request.param


@pytest.fixture
def node(make_node, generation):
    return make_node(generation=generation)
