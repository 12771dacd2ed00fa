"""An agent beside a stand-in, for tests that play the kubelet's part step by step."""

import json
import re
import time
import urllib.request

from cluster import PODS, REPORTS, StandIn, wait
from cluster.control_plane import MERGE_PATCH


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Beside:
    def __init__(self, plane, name, **options):
        self.plane, self.name, self.process = plane, name, None
        self.node = StandIn(plane.folder / name, **options)
        self.object = plane.must("POST", "/api/v1/nodes", self.node.node_object())

    def start(self, **options):
        starts = self.log().count("published the BerthNode")
        self.process = self.plane.start_agent(self.node, "--metrics", "127.0.0.1:0", **options)
        wait("the first report", lambda: self.log().count("published the BerthNode") > starts)
        return self

    def stop(self):
        """A sanitizer's finding shows here, as another status."""
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log()

    def log(self):
        path = self.plane.folder / f"agent-{self.name}.log"
        return path.read_text() if path.exists() else ""

    def page(self, path):
        address = re.findall(r"metrics are at (http://\S+)/metrics", self.log())[-1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address + path, timeout=30) as page:
            return page.read().decode()

    def metric(self, series):
        return float(re.search(rf"^{re.escape(series)} (\S+)$", self.page("/metrics"), re.M)[1])

    def replays(self):
        """How many agreed, disagreed, and were undecided."""
        return [self.metric(f'berth_replays_total{{result="{each}"}}') for each in ("agreed", "disagreed", "undecided")]

    def report(self):
        status, answer = self.plane.call("GET", f"{REPORTS}/{self.name}")
        return answer if status == 200 else None

    def wait_reported(self, *pods, unknowns=0):
        def is_so():
            status = (self.report() or dict(status=dict(pods=None)))["status"]
            return (status["pods"] is not None and len(status["unknowns"]) == unknowns
                    and {each["uid"] for each in status["pods"]} == {pod["metadata"]["uid"] for pod in pods})
        wait("the report", is_so)
        return self.report()

    def bind(self, pod):
        """Its name gains the node's, since tests share the namespace."""
        pod = json.loads(json.dumps(pod))
        pod["metadata"]["name"] = f"{self.name}-{pod['metadata']['name']}"
        pod["spec"]["nodeName"] = self.name
        return self.plane.must("POST", PODS, pod)

    def tell(self, pod, reason=None, **more):
        """The kubelet's first status."""
        status = dict(phase="Failed", reason=reason, message="Pod was rejected") if reason else dict(phase="Running")
        self.plane.must("PATCH", f"{PODS}/{pod['metadata']['name']}/status",
                        dict(status=status | dict(startTime=now()) | more), MERGE_PATCH)
        return pod

    def play(self, pod):
        bound = self.bind(pod)
        return self.tell(bound, self.node.admit(bound))

    def end(self, pod):
        path = f"{PODS}/{pod['metadata']['name']}"
        self.plane.must("DELETE", path)
        self.node.release(pod["metadata"]["uid"])
        self.plane.call("DELETE", f"{path}?gracePeriodSeconds=0")

    def events(self, name=None):
        found = self.plane.must("GET", "/api/v1/namespaces/default/events")["items"]
        return [event for event in found if event["source"].get("host") == self.name
                and name in (None, event["involvedObject"]["name"])]

    def explanation(self, pod):
        [event] = wait("an Event", lambda: self.events(pod["metadata"]["name"]))
        assert event["reason"] == "AdmissionExplained"
        return event["message"]
