"""A real etcd, kube-apiserver and kube-scheduler on loopback, and berth's daemons as their clients."""

import ctypes
import fcntl
import http.client
import json
import os
import secrets
import shutil
import socket
import ssl
import struct
import subprocess
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("BERTH_BUILD", SOURCE / "build"))
PODS = "/api/v1/namespaces/default/pods"
REPORTS = "/apis/berth.internal/v1/berthnodes"
MERGE_PATCH = "application/merge-patch+json"
NOBODY = 65534
# Their packages have a kubelet too, which would take over the machine.
PROGRAMS = ("etcd", "kube-apiserver", "kube-scheduler", "kubectl")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait(what, probe, seconds=120):
    """Returns the first true value of `probe()`. A refused or broken connection counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if found := probe():
                return found
        except (OSError, http.client.HTTPException):
            pass
        time.sleep(0.05)
    raise TimeoutError(f"waited {seconds} s for {what}")


def program(name):
    assert name in PROGRAMS
    return Path(os.environ["KUBE_BIN"], name).absolute()


def leave_the_network():
    """Gives this thread, and what it starts, a network with nothing but loopback. Only root may."""
    clone_newnet, set_interface_flags, up = 0x40000000, 0x8914, 1
    if os.geteuid() == 0 and ctypes.CDLL(None).unshare(clone_newnet) == 0:
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, set_interface_flags, struct.pack("16sH22x", b"lo", up))


def make_certificate(folder, name, subject="/CN=test", hosts="IP:127.0.0.1"):
    """NAME.crt, signed by itself, and NAME.key."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                    "-subj", subject, "-addext", f"subjectAltName={hosts}", "-keyout", f"{name}.key",
                    "-out", f"{name}.crt"], cwd=folder, check=True, capture_output=True)


def write_kubeconfig(path, cluster, user):
    path.write_text(json.dumps({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [dict(name="test", cluster=cluster)], "users": [dict(name="test", user=user)],
        "contexts": [dict(name="test", context=dict(cluster="test", user="test"))]}))
    return path


class ControlPlane:
    """Files and logs are in `folder`, which goes at the end. Under root, Kubernetes' servers run as nobody."""

    def __enter__(self):
        leave_the_network()
        self.folder = Path(tempfile.mkdtemp(prefix="cluster-"))
        self.port, self.token, self.processes = free_port(), secrets.token_hex(), []
        try:
            self._make_credentials()
            self._start_etcd()
            self.start_api_server()
            self.add_namespace("default")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes):
            process.kill()
            process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self, name, *command, **options):
        """Starts a program that logs to NAME.log, and is killed at the end."""
        with open(self.folder / f"{name}.log", "a") as log:
            self.processes.append(subprocess.Popen(list(map(str, command)), cwd=self.folder, stdin=subprocess.DEVNULL,
                                                   stdout=log, stderr=log, **options))
        return self.processes[-1]

    def start_server(self, name, *arguments):
        user = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}
        return self.start(name, program(name), *arguments, env={}, **user)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def kubeconfig_for(self, name, **user):
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": f"{self.folder}/tls.crt"}
        return write_kubeconfig(self.folder / f"{name}.kubeconfig", cluster, user)

    def _make_credentials(self):
        make_certificate(self.folder, "tls")
        make_certificate(self.folder, "client", "/CN=admin/O=system:masters")
        (self.folder / "tokens").write_text(f"{self.token},admin,admin,system:masters\n")
        self.kubeconfig = self.kubeconfig_for("admin", token=self.token)
        self._tls = ssl.create_default_context(cafile=self.folder / "tls.crt")
        if os.geteuid() == 0:
            for path in (self.folder, *self.folder.iterdir()):
                os.chown(path, NOBODY, NOBODY)

    def _start_etcd(self):
        self._store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.start_server("etcd", *f"""--data-dir etcd --listen-client-urls {self._store}
            --advertise-client-urls {self._store} --listen-peer-urls {peer} --initial-advertise-peer-urls {peer}
            --initial-cluster default={peer}""".split())

    def start_api_server(self):
        self.api_server = self.start_server("kube-apiserver", *f"""--etcd-servers {self._store}
            --bind-address 127.0.0.1 --secure-port {self.port} --advertise-address 127.0.0.1
            --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 --allow-privileged
            --tls-cert-file tls.crt --tls-private-key-file tls.key --client-ca-file client.crt
            --token-auth-file tokens --authorization-mode RBAC --service-account-issuer test
            --service-account-key-file tls.crt --service-account-signing-key-file tls.key
            --disable-admission-plugins TaintNodesByCondition""".split())

        def is_ready():
            assert self.api_server.poll() is None, self.log("kube-apiserver")[-2000:]
            return self.call("GET", "/readyz")[0] == 200
        wait("the API server", is_ready)

    def kill_api_server(self):
        self.api_server.kill()
        self.api_server.wait()

    def add_namespace(self, name):
        """With the service account that a controller would make, and that pods need."""
        self.call("POST", "/api/v1/namespaces", dict(metadata=dict(name=name)))
        self.must("POST", f"/api/v1/namespaces/{name}/serviceaccounts", dict(metadata=dict(name="default")))

    def start_scheduler(self, extenders=(), qps=500, burst=500):
        (self.folder / "scheduler.json").write_text(json.dumps(dict(
            apiVersion="kubescheduler.config.k8s.io/v1", kind="KubeSchedulerConfiguration",
            leaderElection=dict(leaderElect=False), percentageOfNodesToScore=100, extenders=list(extenders),
            clientConnection=dict(kubeconfig=str(self.kubeconfig), qps=qps, burst=burst),
            podInitialBackoffSeconds=1, podMaxBackoffSeconds=1)))
        return self.start_server("kube-scheduler", "--config", "scheduler.json", "--secure-port", "0")

    def define_reports(self):
        self.must("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                  (SOURCE / "deploy/crd.yaml").read_bytes(), "application/yaml")
        wait("the definition of BerthNode", lambda: self.call("GET", REPORTS)[0] == 200)

    def start_agent(self, node, *options, kubeconfig=None):
        """Its log is agent-NODE."""
        return self.start(f"agent-{node.name}", BUILD / "berth-agent", "--beside-kubelet", "--host-root", node.root,
                          "--node-name", node.name, "--kubeconfig", kubeconfig or self.kubeconfig, *options)

    def environment(self):
        """For kubectl, and for berth, which runs it. The PATH gains kubectl alone."""
        tools = self.folder / "bin"
        if not tools.exists():
            tools.mkdir()
            (tools / "kubectl").symlink_to(program("kubectl"))
        return os.environ | dict(KUBECONFIG=str(self.kubeconfig), KUBECACHEDIR=str(self.folder / "cache"),
                                 PATH=f"{tools}:{os.environ['PATH']}", NO_PROXY="*", no_proxy="*")

    def kubectl(self, *words, status=0, **options):
        """Its output and its errors."""
        done = subprocess.run([program("kubectl"), *map(str, words)], env=self.environment(), text=True, timeout=120,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        assert done.returncode == status, done.stdout
        return done.stdout

    def open(self, method, path, body=None, content_type="application/json", token=None):
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls)
        text = body if body is None or isinstance(body, (str, bytes)) else json.dumps(body)
        connection.request(method, path, text, {"Authorization": f"Bearer {token or self.token}",
                                                "Content-Type": content_type, "Connection": "close"})
        return connection.getresponse()

    def call(self, *request, **options):
        """The status code, and the answer."""
        with self.open(*request, **options) as response:
            data = response.read()
        return response.status, json.loads(data) if data.startswith(b"{") else data

    def must(self, *request, **options):
        status, answer = self.call(*request, **options)
        assert status < 300, f"{request[:2]}: {status} {answer}"
        return answer

    def set_status(self, path, status):
        return self.call("PATCH", f"{path}/status", dict(status=status), MERGE_PATCH)

    def token_for(self, namespace, account, pod=None):
        """A service account's token; bound to a pod, and so to its node, as the one in that pod's volume is."""
        spec = dict(boundObjectRef=dict(apiVersion="v1", kind="Pod", name=pod)) if pod else {}
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.must("POST", path, dict(spec=spec))["status"]["token"]
