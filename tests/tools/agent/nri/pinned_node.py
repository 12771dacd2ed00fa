"""A node for the plugin: a stand-in kubelet with its managers off, a stand-in runtime, and the real agent.

NUMA node 0 has CPUs 0-15 and 32-47, and gpu-00 to gpu-03. CPU 0 is reserved.
"""

import json
import subprocess
import uuid

from api_stand_in import ApiServer
from cluster.control_plane import BUILD, write_kubeconfig
from cluster.pinning import PINNING_POLICY, DevicesOnly
from cluster.runtime import Runtime
from grpc_wire import wait_until

NUMA = [set(range(16)) | set(range(32, 48)), set(range(16, 32)) | set(range(48, 64))]
ALL_CPUS = NUMA[0] | NUMA[1]


class PinnedNode:
    def __init__(self, folder, kubelet=None, policy=None, start=True, **runtime):
        self.folder, self.api, self.agent = folder, ApiServer(), None
        self.kubelet = DevicesOnly(folder / "n0", nics=0, **kubelet or {})
        self.runtime = Runtime(folder / "nri.sock", **runtime)
        self.api.put("nodes", self.kubelet.node_object() | dict(metadata=dict(name="n0", uid="node-uid")))
        write_kubeconfig(folder / "kubeconfig", dict(server=self.api.url), {})
        (folder / "pinning.json").write_text(json.dumps(PINNING_POLICY | (policy or {})))
        self.command = [BUILD / "berth-agent", "--beside-kubelet", "--host-root", self.kubelet.root, "--node-name",
                        "n0", "--kubeconfig", folder / "kubeconfig", "--nri", self.runtime.path, "--root-dir",
                        folder / "state", "--policy", folder / "pinning.json"]
        if start:
            self.start_agent()

    def start_agent(self):
        before = self.runtime.synchronizations
        with open(self.folder / "agent.log", "a") as log:
            self.agent = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stderr=log)
        wait_until(lambda: self.runtime.synchronizations > before or self.agent.poll() is not None, 60)
        assert self.agent.poll() is None, self.log()

    def kill_agent(self):
        self.agent.kill()
        self.agent.wait()
        self.runtime.hang_up()

    def close(self):
        if self.agent and self.agent.poll() is None:
            self.agent.terminate()
        status = self.agent.wait(60) if self.agent else 0
        self.runtime.stop()
        self.kubelet.stop()
        self.api.close()
        print(self.log())
        assert status in (0, -9) and not self.runtime.faults

    def log(self):
        return (self.folder / "agent.log").read_text() if self.agent else ""

    def admit(self, pod, in_api=True):
        """As the scheduler and the kubelet do before there is a sandbox. Returns whether it is admitted."""
        pod["metadata"] |= dict(namespace="default", uid=str(uuid.uuid4()))
        pod["spec"]["nodeName"] = "n0"
        if self.kubelet.admit(pod):
            return False
        pod["status"] = dict(phase="Running", startTime="2026-01-01T00:00:00Z")
        if in_api:
            self.api.put("pods", pod)
        return True

    def sandbox(self, pod, **options):
        assert self.admit(pod, **options)
        return self.runtime.run_sandbox(pod)

    def run(self, pod, **options):
        """Returns the last of its containers."""
        return list(self.runtime.start_containers(self.sandbox(pod, **options)).values())[-1]

    def delete(self, sandbox, silently=False):
        self.runtime.end_sandbox(sandbox, silently)
        self.kubelet.release(sandbox.pod["metadata"]["uid"])
        if sandbox.pod["metadata"]["name"] in self.api.objects.get("pods", {}):
            self.api.put("pods", sandbox.pod, deleted=True)

    def event(self, reason):
        """The message of the first such Event, once there is one."""
        return wait_until(lambda: [each["message"] for each in self.api.events if each["reason"] == reason], 60)[0]

    def await_saved(self, container):
        path = self.folder / "state/pinned.json"
        wait_until(lambda: path.exists() and f'"{container.cpus}"' in path.read_text(), 60)
