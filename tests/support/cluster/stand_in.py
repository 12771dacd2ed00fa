"""A stand-in for a node: `berth simulate` decides, and a folder shows what a kubelet's host would."""

import collections
import json
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc_wire
from grpc_wire import grpc

from .control_plane import BUILD
from .hardware import Hardware, parse_ids

GPU, NIC = "example.com/gpu", "example.com/nic"
KUBELET = "var/lib/kubelet"
CHECKPOINTS = ("device-plugins/kubelet_internal_checkpoint", "cpu_manager_state", "memory_manager_state")
KEPT_BYTES = 1124 << 20
POLICY = dict(apiVersion="kubelet.config.k8s.io/v1beta1", kind="KubeletConfiguration",
              topologyManagerPolicy="single-numa-node", cpuManagerPolicy="static", reservedSystemCPUs="0",
              memoryManagerPolicy="Static", kubeReserved=dict(memory="1Gi"),
              reservedMemory=[dict(numaNode=0, limits=dict(memory=str(KEPT_BYTES)))])


def topology(numa_nodes):
    return dict(nodes=[dict(id=node) for node in numa_nodes])


def memory_of(pod, name):
    """In bytes. The stand-in's pods give memory in Mi or Gi."""
    [found] = [each for kind in ("initContainers", "containers") for each in pod["spec"].get(kind, [])
               if each["name"] == name]
    amount = found["resources"]["limits"]["memory"]
    return int(amount[:-2]) << dict(Mi=20, Gi=30)[amount[-2:]]


class StandIn:
    """`root` is the host's root, and has the node's name. `policy` changes keys, but not what is reserved."""

    def __init__(self, root, hardware=Hardware(), gpus=8, nics=8, **policy):
        self.root, self.name, self.hardware, self.policy = root, root.name, hardware, POLICY | policy
        self.devices = {resource: {f"{resource[-3:]}-{i:02}": i * hardware.numa_nodes // count for i in range(count)}
                        for resource, count in ((GPU, gpus), (NIC, nics)) if count}
        self.lock, self.rng = threading.RLock(), random.Random(self.name)
        self.running = {}  # by uid: the pod and its decision
        self._ended = {}  # the same; as in a kubelet, their entries stay until the next admission
        self._steps, self._server = [], None
        self._room = [hardware.memory() - (0 if node else KEPT_BYTES) for node in range(hardware.numa_nodes)]
        self._free = list(self._room)
        inventory = {resource: [dict(id=name, numaNodes=[node]) for name, node in devices.items()]
                     for resource, devices in self.devices.items()}
        for path, text in hardware.files().items():
            self.put(path, text)
        self.put("machine.json", json.dumps(hardware.description()))
        self.put("devices.json", json.dumps(dict(kind="DeviceInventory", resources=inventory)))
        self.put("policy.json", json.dumps(self.policy))
        self.put("proc/100/cmdline", f"/usr/bin/kubelet\0--config=/{KUBELET}/config.yaml\0")
        self.put(f"{KUBELET}/config.yaml", json.dumps(self.policy))
        self.start()

    def put(self, path, text):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name(f".{path.name}").write_text(text)
        path.with_name(f".{path.name}").rename(path)

    def start(self):
        """As a kubelet that starts: it writes its checkpoints, and serves PodResources."""
        self.save()
        socket = self.root / KUBELET / "pod-resources/kubelet.sock"
        socket.parent.mkdir(exist_ok=True)
        handlers = {}
        for method, answer in dict(List=self._list, GetAllocatableResources=self._allocatable).items():
            response = grpc_wire.message_types(f"v1.PodResourcesLister/{method}")[1]
            handlers[method] = grpc.unary_unary_rpc_method_handler(
                lambda *_, answer=answer, response=response: response(**answer()).SerializeToString())
        self._server = grpc.server(ThreadPoolExecutor(2), [
            grpc.method_handlers_generic_handler("v1.PodResourcesLister", handlers)])
        self._server.add_insecure_port(grpc_wire.address(socket))
        self._server.start()

    def stop(self):
        self._server.stop(0).wait(2)

    def node_object(self):
        cpus, devices = len(self.hardware.cpus()), {name: str(len(ids)) for name, ids in self.devices.items()}
        both = devices | dict(pods=str(self.policy.get("maxPods", 110)))
        return dict(apiVersion="v1", kind="Node", metadata=dict(
            name=self.name, labels={"kubernetes.io/hostname": self.name, "kubernetes.io/os": "linux"}), status=dict(
            capacity=both | dict(cpu=str(cpus), memory=f"{self.hardware.gib}Gi"),
            allocatable=both | dict(cpu=str(cpus - 1), memory=str(sum(self._room))),
            conditions=[dict(type="Ready", status="True")],
            nodeInfo=dict(kubeletVersion="v1.34.3", operatingSystem="linux", architecture="amd64")))

    def decide(self, pod):
        """What would become of the pod now."""
        with self.lock:
            steps = [*self._steps, self._step_for(pod)]
        files = [f"--{name}={self.root}/{name}.json" for name in ("machine", "policy", "devices")]
        done = subprocess.run([BUILD / "berth", "simulate", *files, "-o", "json", "-"], capture_output=True, text=True,
                              input="\n".join(map(json.dumps, steps)))
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)["decisions"][-1]

    def would_admit(self, pod):
        return self.decide(pod)["admitted"]

    @staticmethod
    def _step_for(pod):
        """Named by its UID, since an ended pod's name may be used again."""
        name = pod["metadata"].get("uid", pod["metadata"]["name"])
        return dict(kind="Pod", metadata=dict(name=name), spec=pod["spec"])

    def admit(self, pod, save=True):
        """None, or the reason of the rejection."""
        with self.lock:
            self._ended = {}
            decision = self.decide(pod)
            if decision["admitted"]:
                self._steps.append(self._step_for(pod))
                self.running[pod["metadata"]["uid"]] = pod, decision
                self._charge_memory(pod, decision, 1)
            if save:
                self.save()
            return decision.get("reason")

    def release(self, uid, save=True):
        with self.lock:
            if uid not in self.running:
                return
            pod, decision = self._ended[uid] = self.running.pop(uid)
            self._steps = [*self._steps, dict(type="DELETED", object=self._step_for(pod))] if self.running else []
            self._charge_memory(pod, decision, -1)
            if save:
                self.save()

    @staticmethod
    def _blocks(pod, decision):
        return [(got["name"], got["memoryNodes"], memory_of(pod, got["name"])) for got in decision["containers"]
                if got["memoryNodes"] and got["role"] != "init"]

    def _charge_memory(self, pod, decision, sign):
        for _, nodes, size in self._blocks(pod, decision):
            for node in nodes:
                part = min(size, self._free[node] if sign > 0 else self._room[node] - self._free[node])
                self._free[node] -= sign * part
                size -= part

    def save(self, files=CHECKPOINTS):
        """The files are written one after another, so a reader can meet them out of step."""
        for path, state in zip(CHECKPOINTS, (self._device_state, self._cpu_state, self._memory_state)):
            if path in files:
                self.put(f"{KUBELET}/{path}", json.dumps(state()))
                time.sleep(self.rng.uniform(0, 0.004))

    def _containers(self):
        return [(uid, got) for uid, (_, decision) in (self._ended | self.running).items()
                for got in decision["containers"]]

    def _device_state(self):
        entries = []
        for uid, got in self._containers():
            for resource, names in got["devices"].items():
                by_node = collections.defaultdict(list)
                for name in names:
                    by_node[self.devices[resource][name]].append(name)
                entries.append(dict(PodUID=uid, ContainerName=got["name"], ResourceName=resource, DeviceIDs=by_node,
                                    AllocResp="c2VjcmV0"))
        registered = {resource: list(devices) for resource, devices in self.devices.items()}
        return dict(Data=dict(PodDeviceEntries=entries or None, RegisteredDevices=registered), Checksum=1)

    def _cpu_state(self):
        if self.policy["cpuManagerPolicy"] == "none":
            return dict(policyName="none", defaultCpuSet="", checksum=1)
        entries, shared = collections.defaultdict(dict), set(self.hardware.cpus())
        for uid, got in self._containers():
            if got["cpus"]:
                entries[uid][got["name"]] = got["cpus"]
                shared -= set(parse_ids(got["cpus"]))
        return dict(policyName="static", defaultCpuSet=",".join(map(str, sorted(shared))), entries=entries, checksum=1)

    def _memory_state(self):
        if self.policy["memoryManagerPolicy"] == "None":
            return dict(policyName="None", machineState={}, checksum=1)
        entries, groups = collections.defaultdict(dict), collections.defaultdict(list)
        for uid, placed in self.running.items():
            for name, nodes, size in self._blocks(*placed):
                entries[uid][name] = [dict(numaAffinity=nodes, type="memory", size=size)]
                for node in nodes:
                    groups[node].append(nodes)
        total, machine = self.hardware.memory(), {}
        for node, (room, free) in enumerate(zip(self._room, self._free)):
            account = dict(total=total, systemReserved=total - room, allocatable=room, reserved=room - free, free=free)
            machine[node] = dict(numberOfAssignments=len(groups[node]), cells=(groups[node] or [[node]])[-1],
                                 memoryMap=dict(memory=account))
        return dict(policyName="Static", machineState=machine, entries=entries, checksum=1)

    def _listed_devices(self, names_by_resource):
        return [dict(resource_name=resource, device_ids=[name], topology=topology([self.devices[resource][name]]))
                for resource, names in names_by_resource.items() for name in names]

    def _listed_container(self, pod, got):
        memory = [dict(memory_type="memory", size=memory_of(pod, got["name"]), topology=topology(got["memoryNodes"]))
                  ] if got["memoryNodes"] else []
        return dict(name=got["name"], devices=self._listed_devices(got["devices"]), cpu_ids=parse_ids(got["cpus"]),
                    memory=memory)

    def _list(self):
        with self.lock:
            return dict(pods=[dict(name=pod["metadata"]["name"], namespace=pod["metadata"]["namespace"], containers=[
                self._listed_container(pod, got) for got in decision["containers"] if got["role"] != "init"])
                for pod, decision in self.running.values()])

    def _allocatable(self):
        memory = [dict(memory_type="memory", size=room, topology=topology([node]))
                  for node, room in enumerate(self._room) if self.policy["memoryManagerPolicy"] == "Static"]
        return dict(devices=self._listed_devices(self.devices), memory=memory,
                    cpu_ids=self.hardware.cpus()[1:] if self.policy["cpuManagerPolicy"] == "static" else [])
