"""As little of an API server as the agent needs, so that these tests run without Kubernetes' programs."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=None):
        self.send_response(status)
        self.end_headers()
        if body is not None:
            self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        api, url = self.server.api, urlparse(self.path)
        resource, query = url.path.rsplit("/", 1)[1], parse_qs(url.query)
        if api.away:
            return self.answer(503, {})
        if "watch" not in query:
            with api.changed:
                listed = dict(metadata=dict(resourceVersion=str(len(api.log))),
                              items=list(api.objects.get(resource, {}).values()))
            return self.answer(200, listed)
        self.answer(200)
        api.watched.add(resource)
        seen = int(query["resourceVersion"][0])
        while not api.away:
            with api.changed:
                api.changed.wait_for(lambda: len(api.log) > seen or api.away)
                news, seen = api.log[seen:], len(api.log)
            lines = [json.dumps(event) + "\n" for kind, event in news if kind == resource and not api.away]
            self.wfile.write("".join(lines).encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.api.away:
            return self.answer(503, {})
        if "json-patch" in self.headers["Content-Type"]:  # so that the agent sends the whole report
            return self.answer(404, {})
        (self.server.api.events if self.path.endswith("/events") else self.server.api.reports).append(body)
        self.answer(201, body)

    do_PATCH = do_POST


class ApiServer:
    def __init__(self, tls=None):
        self.objects, self.log, self.events, self.reports, self.away = {}, [], [], [], False
        self.changed, self.watched = threading.Condition(), set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.api, self._server.handle_error = self, lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def put(self, resource, item, deleted=False):
        with self.changed:
            item = json.loads(json.dumps(item))
            item["metadata"]["resourceVersion"] = str(len(self.log) + 1)
            known = self.objects.setdefault(resource, {})
            kind = "DELETED" if deleted else "MODIFIED" if item["metadata"]["name"] in known else "ADDED"
            known[item["metadata"]["name"]] = item
            if deleted:
                del known[item["metadata"]["name"]]
            self.log.append((resource, dict(type=kind, object=item)))
            self.changed.notify_all()

    def set_away(self, away):
        with self.changed:
            self.away = away
            self.changed.notify_all()

    def close(self):
        self.set_away(True)
        self._server.shutdown()
        self._server.server_close()
