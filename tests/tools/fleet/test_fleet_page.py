"""The fleet's page in Chromium."""

import base64
import json
import os
import re
import shutil
import subprocess

import pytest

from berth_cli import HOSTILE, berth
from cluster_objects import report, save, small_cluster

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PROBE = """<script>(async () => {
  const shown = () => tiles.filter((tile) => tile.getClientRects().length).map((tile) => tile.firstChild.textContent);
  const seen = {all: shown().length, wider: document.documentElement.scrollWidth > innerWidth};
  const input = document.querySelector("input");
  input.value = "stranded";
  input.dispatchEvent(new Event("input"));
  seen.stranded = shown();
  await openNode(tiles.find((tile) => !tile.hidden));
  seen.picture = [dialog.open, dialog.querySelectorAll(".cpu").length,
                  dialog.querySelectorAll(".cpu[data-pod]").length];
  await openNode(tiles.find((tile) => tile.textContent.includes("script")));
  seen.titles = [dialog.querySelector("h2").textContent.slice(0, 8), document.title];
  console.log("seen " + btoa(JSON.stringify(seen)));
})()</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
def test_a_reader_filters_the_nodes_and_opens_a_picture(tmp_path):
    cluster = save(tmp_path, *small_cluster(), report(HOSTILE), *(report(f"gpu-{i}") for i in range(96)))
    page = berth("fleet", "-o", "html", *cluster).stdout
    (tmp_path / "page.html").write_text(page.replace("</body>", PROBE + "</body>"))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path}/profile",
             "--enable-logging=stderr", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    # Unpacking a picture outlasts the page's loading, so the answer comes through the console.
    with subprocess.Popen(["timeout", "240", CHROMIUM, *flags, (tmp_path / "page.html").as_uri()],
                          stderr=subprocess.PIPE, text=True) as browser:
        answer = next((found[1] for line in browser.stderr if (found := re.search(r'"seen (\S+)"', line))), "")
        browser.terminate()
    assert json.loads(base64.b64decode(answer)) == dict(
        all=100, wider=False, stranded=["loose"], picture=[True, 16, 6], titles=["<script>", "berth: The fleet"])
