"""The relocatable archive."""

import subprocess
import time

import pytest

from shipping import BUILD, POD, POD_CPUS, SOURCE, chroot_command, node_arguments, run

PLACE = "/some where/berth"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A folder with nothing but the archive, at PLACE."""
    folder = tmp_path_factory.mktemp("archive")
    run(SOURCE / "scripts/build-archive", folder, env=dict(BERTH_BUILD_DIR=str(BUILD), BERTH_INSTALL="no"))
    (folder / "root/some where").mkdir(parents=True)
    run("tar", "-C", folder / "root/some where", "-xf", *folder.glob("*.tar.gz"))
    return folder / "root"


@pytest.fixture
def chroot(root):
    return chroot_command(root)


def test_it_runs_through_a_link_on_the_path(root, tmp_path):
    (tmp_path / "alias").symlink_to(f"{root}{PLACE}/bin/berth")
    assert run("alias", "--version", env=dict(PATH=str(tmp_path))) == run(BUILD / "berth", "--version")


def test_it_simulates_in_an_empty_chroot(chroot):
    arguments = node_arguments(f"{PLACE}/share")
    assert POD_CPUS in run(*chroot, f"{PLACE}/bin/berth", "simulate", *arguments, "-o", "json", "-", input=POD)


def test_its_plugin_for_kubectl_reads_a_packed_cluster_in_an_empty_chroot(root, chroot):
    examples = f"{PLACE}/share/doc/berth/examples"
    run("tar", "-C", f"{root}{examples}", "-czf", root / "cluster.tar.gz", "cluster")
    (root / "tmp").mkdir()
    assert "gpu-1" in run(*chroot, f"{PLACE}/bin/kubectl-berth", "fleet", "--cluster", "/cluster.tar.gz")
    assert run(*chroot, f"{PLACE}/bin/kubectl_complete-berth", "fl").startswith("fleet\t")


def test_it_has_the_terms_of_berth_and_of_its_libraries(root):
    terms = root / PLACE.lstrip("/") / "share/licenses"
    assert "No licence is granted yet" in (terms / "berth").read_text() and list(terms.glob("*curl*"))
    assert list(terms.glob("*nettle*")) and not list(terms.glob("*i386*"))


def test_its_agent_admits_in_an_empty_chroot(root, chroot):
    arguments = ["--root-dir", "/agent", *node_arguments(f"{PLACE}/share")]
    with subprocess.Popen([*chroot, f"{PLACE}/bin/berth-agent", *arguments]) as agent:
        try:
            deadline = time.monotonic() + 60
            while not (root / "agent/device-plugins/kubelet.sock").exists():
                assert agent.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            assert POD_CPUS in run(*chroot, f"{PLACE}/bin/berth", "admit", *arguments[:2], "-o", "json", "-", input=POD)
        finally:
            agent.terminate()
    assert agent.returncode == 0
