"""The OCI image, unpacked as a runtime would."""

import json
import os
import shutil

import pytest
import yaml

from shipping import BUILD, POD, POD_CPUS, SOURCE, chroot_command, node_arguments, run


@pytest.fixture(scope="module")
def in_image(tmp_path_factory):
    """Runs a command with nothing but the image's files and environment. The tag is the one that deploy/ asks for."""
    if not shutil.which("umoci"):
        pytest.skip("umoci is not installed")
    folder = tmp_path_factory.mktemp("image")
    [image] = yaml.safe_load((SOURCE / "deploy/kustomization.yaml").read_text())["images"]
    run(SOURCE / "scripts/build-image", folder, env=dict(BERTH_BUILD_DIR=str(BUILD), BERTH_INSTALL="no"))
    (folder / "layout").mkdir()
    run("tar", "-C", folder / "layout", "-xf", *folder.glob("*.tar"))
    run("umoci", "unpack", *(["--rootless"] if os.geteuid() else []), "--image", f"{folder}/layout:{image['newTag']}",
        folder / "bundle")
    process = json.loads((folder / "bundle/config.json").read_text())["process"]
    start = [shutil.which("env"), "-i", *process["env"], *chroot_command(folder / "bundle/rootfs")]
    return lambda *command, **options: run(*start, *(command or process["args"]), **options)


def test_its_own_command_shows_the_help(in_image):
    assert "simulate" in in_image()


def test_it_simulates(in_image):
    assert POD_CPUS in in_image("berth", "simulate", *node_arguments("/opt/berth/share"), "-o", "json", "-", input=POD)


def test_the_daemon_sets_command_gets_as_far_as_the_login(in_image):
    daemon_set = yaml.safe_load((SOURCE / "deploy/agent/daemonset.yaml").read_text())
    [container] = daemon_set["spec"]["template"]["spec"]["containers"]
    words = [word.replace("$(NODE_NAME)", "n1") for word in container["command"] + container["args"]]
    assert "this is not a pod" in in_image(*words, status=2)
