"""grpcio clients and servers on unix sockets, with messages built from the project's .proto files.

    grpc_wire.call(socket, "v1.PodResourcesLister/Get", pod_name="train", pod_namespace="default")
    grpc_wire.load("tools/agent/other.proto")       # makes more services known
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

# Tests start programs while gRPC's threads run; none of those programs goes on to use its parent's gRPC.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

import grpc  # noqa: E402
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory  # noqa: E402

SOURCE = Path(__file__).resolve().parents[2]
REGISTER = "v1beta1.Registration/Register"
OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    # Or a new channel would inherit the back-off of an earlier one to the same path.
    ("grpc.use_local_subchannel_pool", 1),
]
LONGEST_SOCKET_PATH = 107

_pool = descriptor_pool.DescriptorPool()
_factory = message_factory.MessageFactory(_pool)


def load(*protos):
    """Compiles .proto files of one folder, named from the root of the repository."""
    paths = [SOURCE / proto for proto in protos]
    with tempfile.NamedTemporaryFile() as out:
        command = ["protoc-c", f"-I{paths[0].parent}", "--include_imports", f"--descriptor_set_out={out.name}"]
        subprocess.run(command + paths, check=True)
        for file in descriptor_pb2.FileDescriptorSet.FromString(out.read()).file:
            _pool.Add(file)


def _message_class(descriptor):
    if hasattr(message_factory, "GetMessageClass"):
        return message_factory.GetMessageClass(descriptor)
    return _factory.GetPrototype(descriptor)


def message_type(name):
    return _message_class(_pool.FindMessageTypeByName(name))


def message_types(method):
    """The classes of the request and the response of "package.Service/Method"."""
    if method == REGISTER:
        return [message_type(f"v1beta1.{n}") for n in ("RegisterRequest", "Empty")]
    service, name = method.split("/")
    found = _pool.FindServiceByName(service).methods_by_name[name]
    return [_message_class(found.input_type), _message_class(found.output_type)]


def address(socket):
    """A socket's address for grpcio. A long one costs a descriptor, which stays open."""
    socket = Path(socket)
    if len(bytes(socket)) <= LONGEST_SOCKET_PATH:
        return f"unix:{socket}"
    return f"unix:/proc/self/fd/{os.open(socket.parent, os.O_PATH)}/{socket.name}"


def channel(socket, *options):
    return grpc.insecure_channel(address(socket), OPTIONS + list(options))


def stub(open_channel, method):
    """A unary method, and the class of its request."""
    request, response = message_types(method)
    return open_channel.unary_unary(f"/{method}", request.SerializeToString, response.FromString), request


def call(socket, method, /, timeout=30, **fields):
    """One unary call. Raises grpc.RpcError unless it succeeds."""
    with channel(socket) as opened:
        invoke, request = stub(opened, method)
        return invoke(request(**fields), timeout=timeout)


def wait_until(condition, timeout=30):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {timeout} s")
        time.sleep(0.005)
    return value


load(*sorted(SOURCE.glob("rpc/*.proto")))
