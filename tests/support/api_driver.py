"""Runs the API client by itself, through tests/tools/apiclient/driver.c."""

import queue
import subprocess
import threading

from berth_cli import ENVIRONMENT
from cluster.control_plane import BUILD

DRIVER = BUILD / "tests/tools/apiclient/apiclient_driver"


def call(kubeconfig, method="GET", path="/version", *body, milliseconds=60000, status=0, env=()):
    done = subprocess.run([DRIVER, kubeconfig, "call", method, path, str(milliseconds), *body], text=True, timeout=120,
                          capture_output=True, env=ENVIRONMENT | dict(env), cwd="/")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout.strip()


class Watch:
    """Of the ConfigMaps of the namespace "default"."""

    def __init__(self, kubeconfig, *options):
        self.process = subprocess.Popen([DRIVER, kubeconfig, "watch", *options], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True, env=ENVIRONMENT)
        self.log, self._lines = [], queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            (self.log.append if line.startswith("log ") else self._lines.put)(line.strip())

    def line(self):
        return self._lines.get(timeout=120)

    def told(self, count):
        """The next lines, as "changed default/a" or "current"."""
        return [" ".join(self.line().split()[:2]) for _ in range(count)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            assert self.process.wait(30) == 0
        finally:
            self.process.kill()
