"""Does for stand-in nodes what their kubelets would do in the API server: admits bound pods, and ends deleted ones."""

import http.client
import json
import queue
import threading
import time

from .control_plane import wait


def path_of(pod):
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])


class Kubelets:
    """It outlasts restarts of the API server. A pod arrives up to `delay` seconds late, and takes longer to end."""

    def __init__(self, plane, nodes, delay=0.1):
        self.plane, self.nodes, self.delay = plane, {node.name: node for node in nodes}, delay
        self.pods = {}  # by uid, as last seen
        self.admitted, self.rejected = [], []  # (pod's name, node's name), and for a rejection its reason too
        self._inboxes = {name: queue.SimpleQueue() for name in self.nodes}
        self._seen, self._changed, self._stopped = set(), time.monotonic(), False

    def __enter__(self):
        for node in self.nodes.values():
            self.plane.must("POST", "/api/v1/nodes", node.node_object())
            self._in_background(self._play, node)
        self._in_background(self._follow)
        return self

    def __exit__(self, *_):
        self._stopped = True
        for node in self.nodes.values():
            self._inboxes[node.name].put(None)
            node.stop()

    def having(self, phase):
        found = [pod for pod in list(self.pods.values()) if pod["status"]["phase"] == phase]
        return sorted(found, key=lambda pod: pod["metadata"]["name"])

    def settle(self, quiet=2.5):
        """Waits until no pod has been made, bound, admitted or deleted for so many seconds."""
        self._changed = time.monotonic()
        wait("the cluster to come to rest", lambda: time.monotonic() - self._changed > quiet, 300)

    def starved(self):
        """The pods that wait although some node would admit them."""
        return [pod["metadata"]["name"] for pod in self.having("Pending")
                if any(node.would_admit(pod) for node in self.nodes.values())]

    @staticmethod
    def _in_background(work, *arguments):
        threading.Thread(target=work, args=arguments, daemon=True).start()

    def _insist(self, call, *request):
        wait("the API server", lambda: self._stopped or call(*request)[0] < 429)
        self._changed = time.monotonic()

    def _follow(self):
        while not self._stopped:
            try:
                self._list_and_watch()
            except (OSError, http.client.HTTPException, ValueError):
                pass
            time.sleep(0.1)

    def _list_and_watch(self):
        status, listed = self.plane.call("GET", "/api/v1/pods")
        if status != 200:
            return
        for uid in self.pods.keys() - {pod["metadata"]["uid"] for pod in listed["items"]}:
            self._note(self.pods[uid], gone=True)
        for pod in listed["items"]:
            self._note(pod)
        version = listed["metadata"]["resourceVersion"]
        with self.plane.open("GET", f"/api/v1/pods?watch=true&resourceVersion={version}") as stream:
            for event in map(json.loads, stream):
                if self._stopped or event.get("type", "ERROR") == "ERROR":
                    return
                self._note(event["object"], gone=event["type"] == "DELETED")

    def _note(self, pod, gone=False):
        uid, node = pod["metadata"]["uid"], pod["spec"].get("nodeName")
        ending = gone or "deletionTimestamp" in pod["metadata"]
        self.pods[uid] = pod
        if gone:
            del self.pods[uid]
        if (uid, node, ending) not in self._seen:
            self._seen.add((uid, node, ending))
            self._changed = time.monotonic()
            if node in self._inboxes:
                self._inboxes[node].put((ending, pod))

    def _play(self, node):
        """Pods arrive in batches, which are admitted oldest first, to the second."""
        inbox = self._inboxes[node.name]
        while True:
            batch = [inbox.get()]
            time.sleep(node.rng.uniform(0, self.delay))
            batch += [inbox.get() for _ in range(inbox.qsize())]
            if self._stopped:
                return
            batch.sort(key=lambda news: (news[0], news[1]["metadata"]["creationTimestamp"], node.rng.random()))
            for ending, pod in batch:
                if ending:
                    self._in_background(self._end, node, pod)
                else:
                    self._admit(node, pod)

    def _admit(self, node, pod):
        status = dict(phase="Running", startTime=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
        if reason := node.admit(pod):
            self.rejected.append((pod["metadata"]["name"], node.name, reason))
            status |= dict(phase="Failed", reason=reason, message="Pod was rejected: by a stand-in")
        else:
            self.admitted.append((pod["metadata"]["name"], node.name))
        self._insist(self.plane.set_status, path_of(pod), status)

    def _end(self, node, pod):
        """Its resources are free before its object goes."""
        uid = pod["metadata"]["uid"]
        time.sleep(node.rng.uniform(0, 5 * self.delay))
        node.release(uid)
        time.sleep(node.rng.uniform(0, 2 * self.delay))
        self._insist(self.plane.call, "DELETE", path_of(pod), dict(gracePeriodSeconds=0, preconditions=dict(uid=uid)))
