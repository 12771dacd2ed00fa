"""A stand-in for a node that is pinned through NRI: its kubelet has the CPU and memory managers off."""

import json

from .stand_in import KUBELET, POLICY, StandIn

MANAGERS_OFF = dict(topologyManagerPolicy="best-effort", cpuManagerPolicy="none", memoryManagerPolicy="None")
PINNING_POLICY = POLICY | dict(topologyManagerPolicy="aligned")


class DevicesOnly(StandIn):
    def __init__(self, root, **options):
        self.claimed = {}  # by pod name: the devices of claims that PodResources shows
        super().__init__(root, **MANAGERS_OFF | options)

    def restart(self, **policy):
        self.stop()
        self.policy |= policy
        for path in ("policy.json", f"{KUBELET}/config.yaml"):
            self.put(path, json.dumps(self.policy))
        self.start()

    def _listed_container(self, pod, got):
        claims = [dict(resources=[device]) for device in self.claimed.get(pod["metadata"]["name"], [])]
        return super()._listed_container(pod, got) | dict(claims=claims)
