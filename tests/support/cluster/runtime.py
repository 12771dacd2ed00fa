"""A stand-in for a container runtime: the runtime's side of NRI, over containers that are only records.

It is as strict as a real one. What would make that hang up, fail a creation or deadlock is added to `faults`.
"""

import dataclasses
import itertools
import queue
import socket
import struct
import threading

import grpc_wire

from .hardware import parse_ids

OLD, NEW = "0.8", "0.12"
PLUGIN = "nri.pkg.api.v1alpha1.Plugin"
EVENTS = ("RunPodSandbox StopPodSandbox RemovePodSandbox CreateContainer PostCreateContainer StartContainer "
          "PostStartContainer UpdateContainer PostUpdateContainer StopContainer RemoveContainer").split()
WITH_UPDATES = ("CreateContainer", "UpdateContainer", "StopContainer")
Request, Response = (grpc_wire.message_type(f"ttrpc.{name}") for name in ("Request", "Response"))


class Refused(Exception):
    """The plugin answered with an error."""


def milli(quantity):
    return int(quantity[:-1]) if quantity.endswith("m") else int(quantity) * 1000


def size(quantity):
    return int(quantity[:-2]) << dict(Mi=20, Gi=30)[quantity[-2:]]


def specs_of(pod):
    return [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]


def is_init(pod, spec):
    return spec in pod["spec"].get("initContainers", []) and spec.get("restartPolicy") != "Always"


def amounts_of(spec):
    limits = spec.get("resources", {}).get("limits", {})
    return limits | spec.get("resources", {}).get("requests", {}), limits


def is_guaranteed(pod):
    return all(name in limits and requests[name] == limits[name]
               for requests, limits in map(amounts_of, specs_of(pod)) for name in ("cpu", "memory"))


def cgroup_settings(spec):
    requests, limits = amounts_of(spec)
    cpu = dict(shares=dict(value=max(2, milli(requests.get("cpu", "0")) * 1024 // 1000)), period=dict(value=100000))
    if "cpu" in limits:
        cpu["quota"] = dict(value=milli(limits["cpu"]) * 100)
    return dict(cpu=cpu, memory=dict(limit=dict(value=size(limits["memory"]))) if "memory" in limits else None)


@dataclasses.dataclass(eq=False)
class Sandbox:
    id: str
    pod: dict

    def told(self):
        metadata, specs = self.pod["metadata"], specs_of(self.pod)
        cpus = [(is_init(self.pod, spec), milli(amounts_of(spec)[0].get("cpu", "0"))) for spec in specs]
        total = max(sum(count for init, count in cpus if not init), *(count for _, count in cpus))
        annotations = {"kubernetes.io/config.source": "api"} | metadata.get("annotations", {})
        return dict(id=self.id, name=metadata["name"], uid=metadata["uid"], namespace=metadata["namespace"],
                    annotations=[dict(key=key, value=value) for key, value in annotations.items()],
                    os=dict(cgroup_parent=f"/kubepods{'' if is_guaranteed(self.pod) else '/burstable'}/pod",
                            pod_resources=dict(cpu=dict(shares=dict(value=max(2, total * 1024 // 1000))))))


@dataclasses.dataclass(eq=False)
class Container:
    id: str
    sandbox: Sandbox
    spec: dict
    created_at: int
    env: tuple = ()
    cpus: str = ""
    mems: str = ""
    quota_lifted: bool = False
    state: str = "UNKNOWN"  # while its creation is under way

    def told(self):
        resources = cgroup_settings(self.spec)
        resources["cpu"] |= dict(cpus=self.cpus, mems=self.mems)
        if self.quota_lifted:
            resources["cpu"]["quota"] = dict(value=-1)
        return dict(id=self.id, pod_sandbox_id=self.sandbox.id, name=self.spec["name"], state=self.state,
                    env=self.env, created_at=self.created_at, os=dict(resources=resources))

    def apply(self, cpu):
        self.cpus, self.mems = cpu.cpus or self.cpus, cpu.mems or self.mems
        self.quota_lifted |= cpu.quota.value == -1

    def cpu_set(self):
        return set(parse_ids(self.cpus))


class Connection:
    """`piece` is how many bytes go into a frame."""

    def __init__(self, peer, faults, piece):
        self.peer, self.faults, self.piece = peer, faults, piece
        self.requests, self.responses, self.streams = queue.SimpleQueue(), queue.SimpleQueue(), itertools.count(1, 2)
        self._sending = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        received = {1: b"", 2: b""}
        with self.peer.makefile("rb") as stream:
            try:
                while len(header := stream.read(8)) == 8:
                    connection, length = struct.unpack(">II", header)
                    if length > 4096:
                        self.faults.append(f"a frame of {length} bytes")
                    received[connection] = self._take(connection, received[connection] + stream.read(length))
            except OSError:
                pass
        self.requests.put(None)
        self.responses.put(None)

    def _take(self, connection, data):
        while len(data) >= 10 and len(data) >= (end := 10 + struct.unpack(">I", data[:4])[0]):
            _, stream, kind, _ = struct.unpack(">IIBB", data[:10])
            if (connection, kind) == (2, 1) and stream % 2:
                self.requests.put((stream, Request.FromString(data[10:end])))
            elif (connection, kind) == (1, 2):
                self.responses.put((stream, Response.FromString(data[10:end])))
            else:
                self.faults.append(f"a message of type {kind} on connection {connection}, stream {stream}")
            data = data[end:]
        return data

    def send(self, connection, stream, message):
        body = message.SerializeToString()
        data = struct.pack(">IIBB", len(body), stream, 1 if connection == 1 else 2, 0) + body
        parts = [data[at:at + self.piece] for at in range(0, len(data), self.piece)]
        with self._sending:
            self.peer.sendall(b"".join(struct.pack(">II", connection, len(part)) + part for part in parts))

    def call_raw(self, method, payload=b""):
        stream = next(self.streams)
        self.send(1, stream, Request(service=PLUGIN, method=method, payload=payload))
        answer = self.responses.get(timeout=60)
        if not answer:
            raise ConnectionResetError
        assert answer[0] == stream
        return answer[1]

    def call(self, method, **fields):
        request, response = grpc_wire.message_types(f"nri.Plugin/{method}")
        answer = self.call_raw(method, request(**fields).SerializeToString())
        if answer.status.code:
            raise Refused(answer.status.message)
        return response.FromString(answer.payload)

    def close(self):
        try:
            self.peer.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass
        self.peer.close()


class Runtime:
    """While no plugin is connected, containers start all the same. `after_reply` runs after each reply."""

    def __init__(self, path, generation=NEW, piece=4 << 20, part_size=1000, early_configure=False):
        self.path, self.generation, self.piece, self.part_size = path, generation, piece, part_size
        self.early_configure = early_configure
        self.sandboxes, self.containers, self.faults = {}, {}, []
        self.connection, self.synchronizations, self.last_updates, self.unsolicited = None, 0, [], []
        self.lock, self.after_reply, self._numbers = threading.RLock(), lambda: None, itertools.count(1)
        self.start()

    def start(self):
        self.path.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(grpc_wire.address(self.path).removeprefix("unix:"))
        self._listener.listen()
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def stop(self):
        with self.lock:
            if self._listener.fileno() >= 0:
                self._listener.shutdown(socket.SHUT_RDWR)
                self._listener.close()
            self.hang_up()

    def hang_up(self):
        with self.lock:
            if self.connection:
                self.connection.close()
            self.connection = None

    def await_plugin(self, after=0):
        grpc_wire.wait_until(lambda: self.synchronizations > after, 60)

    def _accept(self, listener):
        while True:
            try:
                connection = Connection(listener.accept()[0], self.faults, self.piece)
            except OSError:
                return
            threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection):
        try:
            for stream, request in iter(connection.requests.get, None):
                told = grpc_wire.message_types(f"nri.Runtime/{request.method}")[0].FromString(request.payload)
                (self._register if request.method == "RegisterPlugin" else self._update)(connection, stream, told)
        except OSError:
            connection.close()

    def _register(self, connection, stream, plugin):
        if not (len(plugin.plugin_idx) == 2 and plugin.plugin_idx.isdigit() and plugin.plugin_name == "berth"):
            self.faults.append(f"registered as {plugin}")
        if not self.early_configure:
            connection.send(2, stream, Response())
        mask = connection.call("Configure", runtime_name="stand-in", runtime_version=self.generation,
                               registration_timeout=5000, request_timeout=2000,
                               nri_version="v0.12.2" if self.generation == NEW else "").events
        if self.early_configure:
            connection.send(2, stream, Response())
        if not 0 < mask < 1 << (14 if self.generation == NEW else 11):
            self.faults.append(f"the mask {mask:#x}")
        with self.lock:
            self._synchronize(connection)
            self.connection = connection
            self.synchronizations += 1

    def _synchronize(self, connection):
        """In parts, containers before their sandboxes."""
        listed = [("containers", each.told()) for each in self.running() if each.state != "UNKNOWN"]
        listed += [("pods", each.told()) for each in self.sandboxes.values()]
        for at in range(0, max(1, len(listed)), self.part_size):
            part, more = listed[at:at + self.part_size], at + self.part_size < len(listed)
            answer = connection.call("Synchronize", more=more, **{
                field: [told for kind, told in part if kind == field] for field in ("pods", "containers")})
            if answer.more != more or (more and answer.updates):
                self.faults.append("a wrong answer to a part of Synchronize")
        self._apply(answer.updates)
        self.after_reply()

    def _update(self, connection, stream, request):
        if self.generation == OLD:
            self.faults.append("an unsolicited update, which could deadlock this runtime")
        with self.lock:
            self._apply(request.updates)
            self.unsolicited.append([update.container_id for update in request.updates])
        connection.send(2, stream, Response())

    def _apply(self, updates, created=None):
        self.last_updates = ids = [update.container_id for update in updates]
        if len(set(ids)) < len(ids) or created in ids:
            self.faults.append(f"a reply updates a container twice, or the one being created: {ids}")
        for update in updates:
            container = self.containers.get(update.container_id)
            if container and container.state == "STOPPED" and not update.ignore_failure:
                self.faults.append("CRI-O would fail the event for an update of a stopped container")
            if container and container.state != "UNKNOWN":
                container.apply(update.os.resources.cpu)

    def running(self):
        return [container for container in self.containers.values() if container.state != "STOPPED"]

    def event(self, method, subject, **more):
        """Sends one event, about a sandbox or a container, and applies the reply."""
        sandbox, container = (subject, None) if isinstance(subject, Sandbox) else (subject.sandbox, subject)
        with self.lock:
            if not self.connection:
                return
            fields = dict(pod=sandbox.told(), container=container and container.told(), **more)
            try:
                if self.generation == OLD and method not in WITH_UPDATES:
                    answer = self.connection.call("StateChange", event=EVENTS.index(method) + 1, **fields)
                else:
                    answer = self.connection.call(method, **fields)
            except OSError:
                return self.hang_up()
            if method == "CreateContainer":
                container.apply(answer.adjustment.os.resources.cpu)
            if method == "UpdateContainer":
                container.quota_lifted = False
            if method in WITH_UPDATES:
                self._apply(answer.updates, container.id if method == "CreateContainer" else None)
            self.after_reply()

    def run_sandbox(self, pod):
        with self.lock:
            sandbox = Sandbox(f"sandbox-{next(self._numbers)}", pod)
            self.sandboxes[sandbox.id] = sandbox
            self.event("RunPodSandbox", sandbox)
            return sandbox

    def begin_container(self, sandbox, name="main", spec=None, env=()):
        """Only as far as CreateContainer. Until finish_container, updates of it are skipped."""
        spec = spec or next(spec for spec in specs_of(sandbox.pod) if spec["name"] == name)
        with self.lock:
            number = next(self._numbers)
            container = self.containers[f"c{number}"] = Container(f"c{number}", sandbox, spec, number, env)
            try:
                self.event("CreateContainer", container)
            except Refused:
                self.stop_container(container)
                self.remove_container(container)
                raise
            return container

    def finish_container(self, container):
        with self.lock:
            container.state = "CREATED"
            self.event("PostCreateContainer", container)
            self.event("StartContainer", container)
            container.state = "RUNNING"
            self.event("PostStartContainer", container)
            return container

    def start_container(self, *arguments, **options):
        with self.lock:
            return self.finish_container(self.begin_container(*arguments, **options))

    def stop_container(self, container, silently=False):
        with self.lock:
            container.state = "STOPPED"
            if not silently:
                self.event("StopContainer", container)

    def remove_container(self, container):
        with self.lock:
            del self.containers[container.id]
            self.event("RemoveContainer", container)

    def resize(self, container, **amounts):
        """Sets requests and limits alike."""
        spec = container.spec | dict(resources=dict(limits=amounts_of(container.spec)[1] | amounts))
        with self.lock:
            self.event("UpdateContainer", container, resources=cgroup_settings(spec))
            container.spec = spec
            self.event("PostUpdateContainer", container)

    def start_containers(self, sandbox):
        """Each in turn, as a kubelet does. Returns them by name."""
        started = {}
        for spec in specs_of(sandbox.pod):
            started[spec["name"]] = self.start_container(sandbox, spec["name"])
            if is_init(sandbox.pod, spec):
                self.stop_container(started[spec["name"]])
        return started

    def containers_of(self, sandbox):
        return [container for container in self.containers.values() if container.sandbox is sandbox]

    def end_sandbox(self, sandbox, silently=False):
        """With `silently`, as a restarted containerd does: only its containers' events are sent."""
        with self.lock:
            for container in self.containers_of(sandbox):
                if container.state != "STOPPED":
                    self.stop_container(container)
            if not silently:
                self.event("StopPodSandbox", sandbox)
            for container in self.containers_of(sandbox):
                self.remove_container(container)
            del self.sandboxes[sandbox.id]
            if not silently:
                self.event("RemovePodSandbox", sandbox)

    def overlaps(self, reserved_cpu=0):
        """The pairs of lasting containers of which one has CPUs of its own that the other has too."""
        lasting = [(each, each.cpu_set()) for each in self.running() if not is_init(each.sandbox.pod, each.spec)]
        return [(one.id, one.cpus, other.id, other.cpus) for one, own in lasting if own and reserved_cpu not in own
                for other, cpus in lasting if other is not one and (own & cpus or not cpus)]
