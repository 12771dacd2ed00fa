"""A CSI driver with its registrar, and the objects that lead to it. grpc_peer.py has the ways to watch it.

    with CsiDriver(root) as driver:
        driver.wait_registered()
        agent.admit(driver_object(), *bound("data"), volume_pod("a", "data"))
        assert driver.sequence() == [STAGE, PUBLISH]
"""

import contextlib
import os
import threading
from pathlib import Path

from grpc_peer import Peer
from grpc_wire import grpc

CSI = "disk.example.com"
STAGE, PUBLISH = "NodeStageVolume", "NodePublishVolume"
UNPUBLISH, UNSTAGE = "NodeUnpublishVolume", "NodeUnstageVolume"
STAGES, MULTI_WRITER, MOUNT_GROUP = 1, 5, 6


class CsiDriver(Peer):
    """`mount(request)` and `unmount(request)` do the work of a publish and an unpublish, besides the record."""

    def __init__(self, root, name=CSI, capabilities=(STAGES,), limit=0, versions=("1.0.0",), folder="disk"):
        super().__init__(root, name, [], f"plugins/{folder}", "csi.sock")
        endpoint = f"/var/lib/kubelet/plugins/{folder}/csi.sock"
        self.registrar = Peer(root, name, list(versions), "plugins_registry", f"{folder}-reg.sock",
                              dict(type="CSIPlugin", endpoint=endpoint))
        self._capabilities, self._limit = capabilities, limit
        self._in_call = set()
        self.staged, self.published = {}, {}  # volume ids by path
        self.faults = []  # calls that overlapped, or came out of order

    def start(self):
        super().start()
        self.registrar.start()
        return self

    def stop(self):
        self.registrar.stop()
        super().stop()

    def wait_registered(self, count=1):
        return self.registrar.wait_registered(count)

    def sequence(self):
        with self._changed:
            return [name for name, _ in self._calls if name.endswith("Volume")]

    def is_clear(self):
        return not self.staged and not self.published

    def stall(self, method):
        """The next such call goes on, whatever becomes of its caller, until the returned event is set."""
        go_on = threading.Event()

        def wait(*_):
            self._before.pop(method)
            go_on.wait(60)

        self.before(method, wait)
        return go_on

    def mount(self, request):
        if request.volume_capability.HasField("block"):
            with contextlib.suppress(FileExistsError):
                os.symlink("/dev/null", request.target_path)
        else:
            Path(request.target_path).mkdir(exist_ok=True)

    def unmount(self, request):
        with contextlib.suppress(OSError):
            (os.unlink if os.path.islink(request.target_path) else os.rmdir)(request.target_path)

    def _unary(self, work, method, request, context):
        volume = getattr(request, "volume_id", None)
        with self._changed:
            if volume in self._in_call:
                self.faults.append(f"{method} overlaps")
                context.abort(grpc.StatusCode.ABORTED, "an operation is pending for the volume")
            self._in_call |= {volume} - {None}
        try:
            return super()._unary(work, method, request, context)
        finally:
            with self._changed:
                self._in_call.discard(volume)

    def _handlers(self):
        return {f"csi.v1.Node/{method}": work for method, work in [
            ("NodeGetInfo", lambda _: dict(node_id="here", max_volumes_per_node=self._limit)),
            ("NodeGetCapabilities", lambda _: dict(capabilities=[dict(rpc=dict(type=n)) for n in self._capabilities])),
            (STAGE, self._on_stage), (PUBLISH, self._on_publish),
            (UNPUBLISH, self._on_unpublish), (UNSTAGE, self._on_unstage)]}

    def _on_stage(self, request):
        assert os.path.isdir(request.staging_target_path)
        self.staged[request.staging_target_path] = request.volume_id

    def _on_publish(self, request):
        if STAGES in self._capabilities and request.staging_target_path not in ["", *self.staged]:
            self.faults.append("published before it was staged")
        self.mount(request)
        self.published[request.target_path] = request.volume_id

    def _on_unpublish(self, request):
        self.unmount(request)
        self.published.pop(request.target_path, None)

    def _on_unstage(self, request):
        if request.volume_id in self.published.values():
            self.faults.append("unstaged while it was published")
        self.staged.pop(request.staging_target_path, None)


def driver_object(name=CSI, **spec):
    usual = dict(attachRequired=False, volumeLifecycleModes=["Persistent", "Ephemeral"])
    return dict(apiVersion="storage.k8s.io/v1", kind="CSIDriver", metadata=dict(name=name), spec=usual | spec)


def bound(name, modes=("ReadWriteOnce",), csi=(), **spec):
    """The PersistentVolume pv-NAME, with the handle h-NAME, and the claim NAME."""
    spec |= dict(accessModes=list(modes), claimRef=dict(namespace="default", name=name, uid=f"uid-{name}"),
                 csi=dict(driver=CSI, volumeHandle=f"h-{name}") | dict(csi))
    return [dict(apiVersion="v1", kind="PersistentVolume", metadata=dict(name=f"pv-{name}"), spec=spec),
            dict(apiVersion="v1", kind="PersistentVolumeClaim", metadata=dict(name=name, uid=f"uid-{name}"),
                 spec=dict(volumeName=f"pv-{name}"), status=dict(phase="Bound"))]


def secret(name, **fields):
    return dict(apiVersion="v1", kind="Secret", metadata=dict(name=name), **fields)


def volume_pod(name, *claims, mount=(), block=False, security=None, **sources):
    """Its uid is its name. Its container has each claim, and each of the other `sources`, at /NAME."""
    sources = {claim: dict(persistentVolumeClaim=dict(claimName=claim)) for claim in claims} | sources
    key, path = ("volumeDevices", "devicePath") if block else ("volumeMounts", "mountPath")
    container = {"name": "main", key: [{"name": each, path: f"/{each}"} | dict(mount) for each in sources]}
    volumes = [dict(name=each, **source) for each, source in sources.items()]
    return dict(apiVersion="v1", kind="Pod", metadata=dict(name=name, uid=name),
                spec=dict(containers=[container], volumes=volumes, securityContext=security))
