"""The root folder of a kubelet's host, as files, and the README's recipe for one."""

import json
import os
import re
import subprocess

from berth_cli import ENVIRONMENT, SOURCE, pod


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def hardware_files():
    """The /sys and /proc of berth_cli's machine."""
    files = {"sys/devices/system/cpu/online": "0-15\n", "proc/cpuinfo": "", "proc/meminfo": "MemTotal: 33554432 kB\n"}
    for cpu in range(16):
        folder, socket = f"sys/devices/system/cpu/cpu{cpu}/topology", cpu % 8 // 4
        files |= {f"{folder}/physical_package_id": f"{socket}\n", f"{folder}/core_id": f"{cpu % 4}\n",
                  f"{folder}/thread_siblings": f"{0x101 << cpu % 8:04x}\n",
                  f"{folder}/core_siblings": f"{0xf0f << 4 * socket:04x}\n"}
    for node in range(2):
        folder = f"sys/devices/system/node/node{node}"
        files |= {f"{folder}/cpumap": f"{0xf0f << 4 * node:04x}\n", f"{folder}/distance": ["10 21\n", "21 10\n"][node],
                  f"{folder}/meminfo": f"Node {node} MemTotal: 16777216 kB\n"}
    return files


def listed(document, **status):
    """A pod as the API server lists it."""
    document["metadata"] |= dict(namespace="default", uid=document["metadata"]["name"])
    document["spec"]["nodeName"] = "gpu-07"
    return document | dict(status=status)


def check_the_readmes_recipe(programs, folder):
    """Runs it word for word with the berth in `programs`. sudo, kubectl and helm are stand-ins."""
    pods = [listed(pod("running", cpu=8), phase="Running"),
            listed(pod("late", cpu=8), phase="Failed", reason="TopologyAffinityError")]
    node = dict(kind="Node", metadata=dict(name="gpu-07"), status=dict(nodeInfo=dict(kubeletVersion="v1.35.2")))
    state = dict(policyName="static", defaultCpuSet="0-3,8-11", entries=dict(running=dict(main="4-7,12-15")))
    flags = ["kubelet", "--cpu-manager-policy=static", "--reserved-cpus=0,8", "--topology-manager-policy=restricted"]
    host = lay_out(folder / "host", hardware_files() | {
        "proc/9/cmdline": "\0".join(flags) + "\0", "var/lib/kubelet/cpu_manager_state": json.dumps(state)})
    stand_ins = lay_out(folder / "bin", {
        "sudo": f'#!/bin/sh\nexec "$@" --host-root "{host}"\n',
        "helm": f"#!/bin/sh\necho '{json.dumps(pod('new'))}'\n",
        "kubectl": f"""#!/bin/sh
            case "$*" in
            'get pods '*spec.nodeName=gpu-07*) echo '{json.dumps(dict(kind="List", items=pods))}';;
            'get node gpu-07 '*) echo '{json.dumps(node)}';;
            *) exit 1;;
            esac"""})
    for program in stand_ins.iterdir():
        program.chmod(0o755)
    recipe = re.search(r"## On your own nodes.*?```sh\n(.*?)```", (SOURCE / "README.md").read_text(), re.S)[1]
    environment = {key: value for key, value in ENVIRONMENT.items() if key != "LD_LIBRARY_PATH"}
    done = subprocess.run(["bash", "-c", "".join(f"{line}\necho status $?\n" for line in recipe.splitlines())],
                          cwd=folder, capture_output=True, text=True, timeout=120,
                          env=environment | dict(PATH=f"{stand_ins}:{programs}:{os.environ['PATH']}"))
    statuses = dict(zip(recipe.splitlines(), re.findall(r"^status (\d+)", done.stdout, re.M)))
    assert statuses == {line: "1" if "berth explain" in line else "0" for line in statuses}, done.stderr
    assert "Same verdict" in done.stdout and "default/new" in done.stdout
    assert "default/late is rejected" in (folder / "why.html").read_text()
