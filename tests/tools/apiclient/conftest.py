"""An HTTPS server on loopback that gives each request the answer that the test has ready."""

import http.server
import json
import queue
import ssl
import threading
import time
import types
import urllib.parse

import pytest

from cluster.control_plane import make_certificate, write_kubeconfig


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(types.SimpleNamespace(
            method=self.command, path=self.path, headers=self.headers, body=body.decode(), time=time.monotonic(),
            query=dict(urllib.parse.parse_qsl(self.path.partition("?")[2]))))
        code, headers, parts = self.server.answers.get()
        self.send_response(code)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        for part in parts:
            self.wfile.write(part if isinstance(part, bytes) else json.dumps(part).encode() + b"\n")

    do_PATCH = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, folder, name="tls", hosts="IP:127.0.0.1", tls=True):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.requests, self.answers = folder, [], queue.SimpleQueue()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            make_certificate(folder, name, hosts=hosts)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / f"{name}.crt", folder / f"{name}.key")
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def answer(self, *parts, code=200, **headers):
        """The connection ends after the parts, which are bytes or JSON."""
        self.answers.put((code, {name.replace("_", "-"): value for name, value in headers.items()}, parts))

    def kubeconfig(self, cluster=(), **user):
        cluster = {"server": self.url, "certificate-authority": "tls.crt"} | dict(cluster)
        return write_kubeconfig(self.folder / "kubeconfig", cluster, user or dict(token="secret"))


@pytest.fixture
def servers(tmp_path):
    started = []
    yield lambda **options: started.append(Server(tmp_path, **options)) or started[-1]
    for each in started:
        each.shutdown()
        each.server_close()


@pytest.fixture
def server(servers):
    return servers()
