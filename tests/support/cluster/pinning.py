"""A stand-in for a node that is pinned through NRI: its kubelet has the CPU and memory managers off."""

import json

from .runtime import Refused, Runtime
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


class Pinned(DevicesOnly):
    """For Kubelets: each admitted pod's containers start in a stand-in runtime, and those refused are tried again."""

    def __init__(self, root, unaligned_pods="nearest", **options):
        super().__init__(root, **options)
        self.put("pinning.json", json.dumps(PINNING_POLICY | dict(unalignedPods=unaligned_pods)))
        self.runtime = Runtime(root / "nri.sock")
        self.agent_options = ["--nri", self.runtime.path, "--root-dir", root.with_name(f"{self.name}-state"),
                              "--policy", root / "pinning.json"]
        self.sandboxes, self.started = {}, {}  # by uid; of those that have started, the containers by name

    def admit(self, pod, save=True):
        reason = super().admit(pod, save)
        if not reason:
            with self.runtime.lock:
                self.sandboxes[pod["metadata"]["uid"]] = self.runtime.run_sandbox(pod)
                self._start_waiting()
        return reason

    def release(self, uid):
        with self.runtime.lock:
            if uid in self.sandboxes:
                self.runtime.end_sandbox(self.sandboxes.pop(uid))
                self._start_waiting()
        super().release(uid)

    def _start_waiting(self):
        for uid, sandbox in self.sandboxes.items():
            try:
                if uid not in self.started:
                    self.started[uid] = self.runtime.start_containers(sandbox)
            except Refused:
                pass

    def stop(self):
        super().stop()
        self.runtime.stop()
