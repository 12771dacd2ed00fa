import pytest

from csi_driver import CsiDriver, bound, driver_object


@pytest.fixture
def start_driver(agent, peers):
    """Starts the agent too, unless it runs. The node knows the driver, and the claim `data`."""
    def start(make=CsiDriver, **options):
        if not agent.process:
            agent.start()
        made = peers(make(agent.root, **options))
        assert made.wait_registered() == ""
        agent.admit(driver_object(), *bound("data"))
        return made

    return start


@pytest.fixture
def driver(start_driver):
    return start_driver()
