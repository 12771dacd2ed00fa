"""The OCI image, unpacked as a runtime would. Its daemons talk to stand-ins."""

import contextlib
import json
import os
import shutil
import ssl
import subprocess

import pytest
import yaml

from api_stand_in import ApiServer
from cluster import StandIn, free_port, make_pod, wait
from cluster.control_plane import make_certificate
from cluster.scheduling import Extender
from pinned_node import NUMA, PinnedNode
from shipping import BUILD, POD, POD_CPUS, SOURCE, chroot_command, node_arguments, run


class Image:
    """Runs commands with nothing but the image's files and environment."""

    def __init__(self, bundle):
        self.root = bundle / "rootfs"
        self.process = json.loads((bundle / "config.json").read_text())["process"]

    def command(self, *words, env=()):
        return [shutil.which("env"), "-i", *self.process["env"], *env, *chroot_command(self.root), *words]

    @contextlib.contextmanager
    def running(self, manifest, changes, env):
        """The command of berth's container in a manifest of deploy/, after the replacements in `changes`."""
        pod = yaml.safe_load((SOURCE / "deploy" / manifest).read_text())["spec"]["template"]["spec"]
        [words] = [each["command"] + each.get("args", []) for each in pod["containers"] if each["image"] == "berth"]
        for old, new in changes.items():
            assert any(old in word for word in words)
            words = [word.replace(old, new) for word in words]
        with subprocess.Popen(self.command(*words, env=env)) as daemon:
            try:
                yield
            finally:
                daemon.terminate()
        assert daemon.returncode == 0


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """It has the tag that each part of deploy/ asks for."""
    if not shutil.which("umoci"):
        pytest.skip("umoci is not installed")
    folder = tmp_path_factory.mktemp("image")
    [tag] = {each["newTag"] for path in SOURCE.glob("deploy/**/kustomization.yaml")
             for each in yaml.safe_load(path.read_text()).get("images", []) if each["name"] == "berth"}
    run(SOURCE / "scripts/build-image", folder, env=dict(BERTH_BUILD_DIR=str(BUILD), BERTH_INSTALL="no"))
    (folder / "layout").mkdir()
    run("tar", "-C", folder / "layout", "-xf", *folder.glob("*.tar"))
    run("umoci", "unpack", *(["--rootless"] if os.geteuid() else []), "--image", f"{folder}/layout:{tag}",
        folder / "bundle")
    return Image(folder / "bundle")


@pytest.fixture
def api(image):
    """An API server on TLS, and the volume of a service account for it."""
    account = image.root / "var/run/secrets/kubernetes.io/serviceaccount"
    account.mkdir(parents=True)
    make_certificate(account, "ca")
    (account / "token").write_text("secret")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(account / "ca.crt", account / "ca.key")
    with contextlib.closing(ApiServer(tls)) as server:
        yield server


def test_its_own_command_shows_the_help(image):
    assert "simulate" in run(*image.command(*image.process["args"]))


def test_it_simulates(image):
    command = image.command("berth", "simulate", *node_arguments("/opt/berth/share"), "-o", "json", "-")
    assert POD_CPUS in run(*command, input=POD)


def test_the_daemon_set_reports_a_node_and_the_scheduler_filters_by_that_report(image, api):
    in_pod = ["KUBERNETES_SERVICE_HOST=127.0.0.1", f"KUBERNETES_SERVICE_PORT={api.port}"]
    node, verbs = StandIn(image.root / "host"), free_port()
    api.put("nodes", node.node_object())
    with image.running("agent/daemonset.yaml", {"$(NODE_NAME)": node.name, ":9477": "127.0.0.1:0"}, in_pod):
        api.put("berthnodes", wait("the report", lambda: api.reports)[0])
    node.stop()

    def passes(gpus):
        asked = json.dumps(dict(Pod=make_pod("asked", gpus=gpus), NodeNames=[node.name])).encode()
        return json.loads(Extender.fetch(verbs, "/filter", asked))["NodeNames"] == [node.name]

    with image.running("scheduler/deployment.yaml", {":9478": f":{verbs}", ":9479": "127.0.0.1:0"}, in_pod):
        wait("readiness", lambda: Extender.fetch(verbs, "/readyz"))
        assert passes(gpus=4) and not passes(gpus=5)


def test_its_agent_pins_through_nri(image):
    with contextlib.closing(PinnedNode(image.root / "tmp", start=False)) as node:
        node.command = image.command("berth-agent", *(str(word).removeprefix(str(image.root))
                                                      for word in node.command[1:]))
        node.start_agent()
        assert node.run(make_pod("train", cpus=4, gpus=3)).cpu_set() < NUMA[0]
