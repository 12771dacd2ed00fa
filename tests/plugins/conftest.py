"""A manager under manager_driver, and a short root directory for it."""

import contextlib
import itertools
import json
import os
import subprocess
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from grpc_wire import wait_until


class Manager:
    def __init__(self, root, timeout_ms):
        program = Path(os.environ["BERTH_BUILD"]) / "tests/plugins/manager_driver"
        self.process = subprocess.Popen([program, root, str(timeout_ms)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._lines = []
        self._ids = itertools.count(1)
        self._reader = threading.Thread(target=self._read)
        self._reader.start()
        self.opened = self.wait("result", id=0)

    def _read(self):
        for line in self.process.stdout:
            self._lines.append(json.loads(line))

    def events(self, event, **fields):
        wanted = (fields | dict(event=event)).items()
        return [SimpleNamespace(**line) for line in list(self._lines) if wanted <= line.items()]

    def wait(self, event, count=1, **fields):
        return wait_until(lambda: self.events(event, **fields)[count - 1:])[0]

    def wait_for_log(self, words):
        wait_until(lambda: any(words in line.message for line in self.events("log")))

    def begin(self, verb, name="", **fields):
        """Starts a command, and returns a function that waits for its result."""
        number = next(self._ids)
        self.process.stdin.write(json.dumps(dict(id=number, verb=verb, name=name, **fields)).encode())
        self.process.stdin.flush()
        return lambda: self.wait("result", id=number)

    def do(self, verb, name="", **fields):
        return self.begin(verb, name, **fields)()

    def close(self):
        self.process.stdin.close()
        try:
            assert self.process.wait(timeout=8) == 0
        finally:
            self.process.kill()
            self._reader.join()


@pytest.fixture
def root():
    with tempfile.TemporaryDirectory(prefix="manager") as folder:
        yield Path(folder)


@pytest.fixture
def open_manager(root):
    def opener(at=root, timeout_ms=30000, serve=True):
        opened = stack.enter_context(contextlib.closing(Manager(at, timeout_ms)))
        if serve:
            assert opened.do("serve").status == "OK"
        return opened

    with contextlib.ExitStack() as stack:
        yield opener


@pytest.fixture
def manager(open_manager):
    return open_manager()
