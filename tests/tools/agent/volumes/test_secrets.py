"""Secrets reach the driver and nothing else."""

import base64
import json
import re

import pytest

from berth_cli import refusal, write
from csi_driver import PUBLISH, STAGE, UNPUBLISH, bound, secret, volume_pod
from grpc_wire import grpc, wait_until
from live_node import causes

KEY, PASSWORD = "zqxjkvwy-stage", 'wvkjxqzz"\npublish'
ENCODED = base64.b64encode(KEY.encode()).decode()
SECRETS = [secret("stage", data=dict(key=ENCODED, user="b2xk"), stringData=dict(user="qqzzxxjj")),
           secret("publish", stringData=dict(password=PASSWORD))]
VOLUME = bound("data", csi={f"node{name.title()}SecretRef": dict(name=name, namespace="default")
                            for name in ("stage", "publish")})
ANY_PART = re.compile("|".join([KEY[:8], PASSWORD[:8], ENCODED[:8], "qqzzxxjj"]))


def test_they_are_in_no_log_file_error_or_output_even_if_the_driver_quotes_them(agent, start_driver, tmp_path):
    agent.start("--metrics", "127.0.0.1:0")
    driver = start_driver()
    manifest = write(tmp_path / "all.yaml", *SECRETS, *VOLUME, volume_pod("a", "data"))
    quoting = f"bad login {KEY} {ENCODED} {json.dumps(PASSWORD)}"
    said = [agent.berth("admit", "--dry-run", manifest), agent.berth("explain", manifest)]
    for method in STAGE, PUBLISH:
        driver.fail(method, quoting)
        said += [agent.berth("admit", *form, manifest, status=1) for form in ([], ["-o", "json"])]
        assert "bad login ***" in said[-1].stdout
        driver.behave(method)
    said += [agent.berth("admit", manifest), agent.berth("status"), agent.berth("status", "-o", "json"),
             agent.berth("add-container", "a", "main")]
    driver.fail(UNPUBLISH, quoting)
    agent.remove("a")
    wait_until(lambda: "NodeUnpublishVolume failed: bad login" in agent.log())
    assert driver.calls(STAGE)[-1]["secrets"] == dict(key=KEY, user="qqzzxxjj")
    assert driver.calls(PUBLISH)[-1]["secrets"] == dict(password=PASSWORD)
    files = [path.read_text("latin-1") for path in agent.root.rglob("*") if path.is_file()]
    assert any("Secret/default/stage" in text for text in files)
    for text in [*files, agent.log(), agent.metrics_page(), *(done.stdout + done.stderr for done in said)]:
        assert not ANY_PART.search(text)


def test_a_secret_that_cannot_be_read_is_not_quoted(agent, tmp_path):
    agent.start()
    head = "kind: Secret\nmetadata: {name: s}\n"
    for text in [f"{head}data: {{key: {KEY}!}}", f"{head}data: {KEY}", f"{head}stringData: {{key: [{KEY}]}}",
                 f"{head}stringData: {{key: *{KEY}}}", f'{head}stringData: {{key: "{KEY}}}',
                 f'{{"kind": "Secret", "stringData": {{"key": "a" "{KEY}"}}}}']:
        (path := tmp_path / "secret.yaml").write_text(text)
        message = refusal("admit", "--root-dir", agent.root, path)
        assert re.search(r"secret.yaml:\d", message) and not ANY_PART.search(message + agent.log())


def test_after_a_restart_a_held_pod_needs_none_and_a_new_pod_needs_them_again(agent, driver):
    agent.admit(*SECRETS, *VOLUME, volume_pod("a", "data"))
    agent.stop()
    agent.start()
    driver.wait_registered(2)
    assert agent.add_container("a").mounts
    assert "the Secret default/stage is missing" in causes(*agent.admit(volume_pod("b", "data")))
    agent.remove("a")
    assert driver.is_clear()


def test_a_mount_that_may_be_gone_is_not_handed_out(agent, driver):
    agent.admit(*SECRETS, *VOLUME, volume_pod("a", "data"))
    agent.stop()
    agent.start()
    driver.wait_registered(2)
    agent.admit(*SECRETS)
    driver.fail(PUBLISH, "the disk is gone")
    with pytest.raises(grpc.RpcError, match="the disk is gone"):
        agent.add_container("a")
