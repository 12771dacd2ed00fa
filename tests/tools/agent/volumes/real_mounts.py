"""A driver that really mounts, and subPaths. Only test_mounts.py runs this."""

import os
import subprocess
from pathlib import Path

import pytest

from csi_driver import UNPUBLISH, CsiDriver, volume_pod
from grpc_wire import grpc

assert os.readlink("/proc/self/ns/mnt") != os.environ["OUTER_MOUNTS"]


def mounts_below(folder):
    points = [line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    return [point for point in points if point.startswith(f"{folder}/")]


class Mounting(CsiDriver):
    def __init__(self, root):
        super().__init__(root)
        self.disk = root.parent / "disk"
        self.disk.mkdir()

    def _on_stage(self, request):
        subprocess.run(["mount", "--bind", self.disk, request.staging_target_path], check=True)
        super()._on_stage(request)

    def _on_unstage(self, request):
        subprocess.run(["umount", request.staging_target_path], check=True)
        super()._on_unstage(request)

    def mount(self, request):
        if not os.path.isdir(request.target_path):
            os.mkdir(request.target_path)
            subprocess.run(["mount", "--bind", request.staging_target_path, request.target_path], check=True)

    def unmount(self, request):
        subprocess.run(["umount", request.target_path], check=True)


@pytest.fixture
def driver(start_driver):
    return start_driver(Mounting)


def host_path(agent, name="a"):
    return Path(agent.add_container(name).mounts[0].host_path)


def test_a_file_written_through_the_pods_path_outlives_the_teardown(agent, driver):
    agent.admit(volume_pod("a", "data"))
    (host_path(agent) / "kept").write_text("data")
    assert len(mounts_below(agent.root)) == 2
    agent.remove("a")
    assert (driver.disk / "kept").read_text() == "data"
    assert not mounts_below(agent.root) and not list((agent.root / "pods").iterdir())


def test_it_also_outlives_a_driver_that_says_it_has_unmounted_and_has_not(agent, driver):
    driver.unmount = lambda request: None
    agent.admit(volume_pod("a", "data"))
    (path := host_path(agent) / "kept").write_text("data")
    agent.remove("a")
    assert path.read_text() == "data" and driver.is_clear()


def test_a_sub_path_is_made_and_bound_aside_and_goes_before_the_unpublish(agent, driver):
    driver.disk.chmod(0o777)
    agent.admit(volume_pod("a", "data", mount=dict(subPath="new//deep/")))
    path = host_path(agent)
    assert (driver.disk / "new/deep").stat().st_mode & 0o777 == 0o777 and host_path(agent) == path
    assert mounts_below(path.parent) == [str(path)]
    (driver.disk / "new").rename(driver.disk / "moved")
    (driver.disk / "new").symlink_to(agent.folder)
    (path / "kept").write_text("data")
    left = []
    driver.before(UNPUBLISH, lambda *_: left.extend(mounts_below(path.parent)))
    agent.kill()
    agent.start()
    driver.wait_registered(2)
    agent.remove("a")
    assert (driver.disk / "moved/deep/kept").read_text() == "data"
    assert not left and not mounts_below(agent.root) and not list((agent.root / "pods").iterdir())


def test_a_sub_path_may_be_a_file_behind_a_link_within_the_volume(agent, driver):
    (driver.disk / "real.conf").write_text("setting")
    (driver.disk / "app.conf").symlink_to("real.conf")
    agent.admit(volume_pod("a", "data", mount=dict(subPath="app.conf")))
    assert host_path(agent).read_text() == "setting"
    agent.remove("a")
    assert (driver.disk / "real.conf").read_text() == "setting" and not mounts_below(agent.root)


def test_no_link_leads_a_sub_path_out_of_the_volume(agent, driver):
    (outside := agent.folder / "outside").mkdir()
    for name, link in dict(absolute=outside, relative="../../../../../../../outside", dangling=outside / "no").items():
        (driver.disk / name).symlink_to(link)
        agent.admit(volume_pod(name, "data", mount=dict(subPath=f"{name}/below")))
        with pytest.raises(grpc.RpcError, match=f"{name} is a link that leads out of the volume"):
            agent.add_container(name)
        agent.remove(name)
    assert not list(outside.iterdir()) and not mounts_below(agent.root)
