"""A cluster without BerthNodes: NodeResourceTopology, snapshots and must-gathers."""

import base64
import io
import json
import shutil
import tarfile
import zipfile

import pytest
import yaml

from berth_cli import EXAMPLES, GPU, POLICY, SHARED, berth, berth_json, needs_shared, pod, refusal, write
from cluster_objects import bound, by_name, node_object, report, save

GIB = 1 << 30


def topology(name, **members):
    def zone(i, cpus, gpus):
        resources = [dict(name="cpu", capacity=8, allocatable=8 - 2 * (i == 0), available=cpus),
                     dict(name=GPU, capacity="2", allocatable="2", available=str(gpus))]
        return dict(name=f"node-{i}", type="Node", resources=resources)

    return dict(apiVersion="topology.node.k8s.io/v1alpha2", kind="NodeResourceTopology", metadata=dict(name=name),
                topologyPolicies=["SingleNUMANodePodLevel"], zones=[zone(1, 8, -1), zone(0, 2, 2)]) | members


def fleet_nodes(*arguments):
    return by_name(berth_json("fleet", *arguments)["nodes"])


def allocatable(node):
    return {resource["name"]: resource["allocatable"] for resource in node["resources"]}


def test_the_best_source_counts(tmp_path):
    objects = [report("a"), topology("a"), node_object("a"), topology("b"), node_object("b"), node_object("c")]
    assert [node["source"] for node in fleet_nodes(*save(tmp_path, *objects)).values()] == [
        "BerthNode", "NodeResourceTopology", "Node"]


def test_a_topology_gives_a_guess_and_its_node_the_fit_check(tmp_path):
    cluster = save(tmp_path / "c", topology("a"), node_object("a", allocatable={GPU: 4}),
                   bound("old", "a", cpu=4, gpus=2))
    assert by_name(fleet_nodes(*cluster)["a"]["resources"])["cpu"]["freeByNumaNode"] == [2000, 8000]
    pods = write(tmp_path / "pods.yaml", pod("fits", gpus=1), pod("apart", cpu=4, gpus=1), pod("huge", cpu=15))
    nodes = [answer["nodes"][0] for answer in berth_json("fleet", *cluster, pods, status=1)["pods"]]
    verdicts = [(node["admitted"], node.get("certain", True)) for node in nodes]
    assert verdicts == [(True, False), (False, False), (False, True)]


def test_attributes_override_the_older_word_for_the_policy(tmp_path):
    attributes = [dict(name="topologyManagerPolicy", value="restricted"), dict(name="other", value="x")]
    node = fleet_nodes(*save(tmp_path, topology("a", attributes=attributes)))["a"]
    assert (node["policy"], node["scope"]) == ("restricted", "pod")


@pytest.mark.parametrize("change, words", [(dict(zones=[dict(name="socket-0", type="Node")]), "such as node-0"),
                                           (dict(zones=[]), "no zone"), (dict(topologyPolicies=["Odd"]), "Odd")])
def test_a_malformed_topology_says_why(tmp_path, change, words):
    assert words in fleet_nodes(*save(tmp_path, topology("a", **change)))["a"]["unknowns"][0]["message"]


@pytest.mark.parametrize("described, status", [(topology("a"), 3), (report("a"), 0), (node_object("a"), 3)])
def test_a_clusters_object_is_taken_as_a_machine(tmp_path, described, status):
    arguments = ["-m", write(tmp_path / "node.yaml", described), write(tmp_path / "pod.yaml", pod("p"))]
    assert berth_json("simulate", *arguments, status=status)["decisions"][0]["admitted"]


@needs_shared
def test_the_exporters_samples_load():
    nodes = fleet_nodes("--cluster", SHARED / "samples/nrt")
    assert by_name(nodes["wide-b"]["resources"])["cpu"]["freeByNumaNode"] == [7000, 0, 16000, 16000]
    assert [node["source"] for node in nodes.values()] == ["NodeResourceTopology"] * 3


def test_a_folder_of_snapshots_answers_as_each_does(tmp_path):
    snapshot = EXAMPLES / "snapshots/gpu-server"
    shutil.copytree(snapshot, tmp_path / "one")
    shutil.copytree(snapshot, tmp_path / "spoilt")
    (tmp_path / "spoilt/cpu_manager_state").write_text("{")
    nodes = fleet_nodes("--cluster", tmp_path)
    assert "cpu_manager_state" in nodes.pop("spoilt")["unknowns"][0]["message"]
    node, = nodes.values()
    own = berth_json("topology", "--snapshot", snapshot)["resources"]
    assert [(each["free"], each.get("freeByNumaNode")) for each in node["resources"]] == [
        (each["free"], each.get("freeByNumaNode")) for each in own]
    rejected, *_ = berth_json("explain", "--snapshot", snapshot, status=1)["decisions"]
    again, = berth_json("explain", "--cluster", tmp_path, f"pod/{rejected['name']}", status=1)["decisions"]
    assert again["causes"] == rejected["causes"]


@needs_shared
@pytest.mark.parametrize("sample", ["bare-metal", "profiled"])
def test_a_real_must_gathers_allocatable_equals_the_nodes(sample):
    def amount(name, text):
        units = dict(Ki=1 << 10, Mi=1 << 20, Gi=GIB, m=1 / 1000)
        digits = text.rstrip("KMGim")
        return round(int(digits) * units.get(text[len(digits):], 1) * (1000 if name == "cpu" else 1))

    top = SHARED / "samples/must-gather" / sample
    nodes = fleet_nodes("--cluster", top)
    for path in top.glob("*/cluster-scoped-resources/core/nodes/*.yaml"):
        node, told = nodes.pop(path.stem), yaml.safe_load(path.read_text())["status"]["allocatable"]
        assert node["source"] == "BerthNode"
        assert allocatable(node) == {name: amount(name, text) for name, text in told.items()}
        assert any(unknown["kind"] == "policy" for unknown in node["unknowns"]) == (sample == "bare-metal")
    assert not nodes


def pack(path, files, links=(), **options):
    with tarfile.open(path, "w:gz", **options) as archive:
        for name, target in dict(links).items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(entry)
        for name, content in files.items():
            entry, content = tarfile.TarInfo(name), content if isinstance(content, bytes) else content.encode()
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def data_url(text):
    return "data:text/plain;charset=utf-8;base64," + base64.b64encode(text.encode()).decode()


def must_gather(tmp_path, rendered="rendered-cnf-1"):
    """One node whose policy is in its MachineConfig, with four virtual functions of which a pod has one."""
    cores = [[dict(core_id=c, socket_id=i, thread_ids=[c, c + 8]) for c in range(4 * i, 4 * i + 4)] for i in range(2)]
    info = dict(num_cores=16,
                topology=[dict(node_id=i, memory=16 * GIB, cores=cores[i], hugepages=[]) for i in range(2)])
    sysinfo = pack(tmp_path / "sysinfo.tgz", {"machineinfo.json": json.dumps(info),
                                              "sys/devices/pci0000:80/0000:80:01.0/0000:81:00.0/numa_node": "1\n"})
    node = node_object("w", allocatable={"openshift.io/vf": "4"})
    node["metadata"]["annotations"] = {"machineconfiguration.openshift.io/currentConfig": rendered}
    kubelet = POLICY | dict(kind="KubeletConfiguration",
                            reservedMemory=[dict(numaNode=0, limits=dict(memory="1124Mi"))])
    files = {"/etc/kubernetes/kubelet.conf": data_url(json.dumps(kubelet)),
             "/etc/node-sizing-enabled.env": "data:,NODE_SIZING_ENABLED%3Dfalse%0ASYSTEM_RESERVED_MEMORY%3D1Gi%0A"}
    storage = dict(files=[dict(path=path, contents=dict(source=url)) for path, url in files.items()])
    functions = [dict(vfID=i, pciAddress=f"0000:81:01.{i}") for i in range(6)]
    groups = [dict(resourceName="vf", vfRange="0-3")]
    state = dict(spec=dict(interfaces=[dict(pciAddress="0000:81:00.0", vfGroups=groups)]),
                 status=dict(interfaces=[dict(pciAddress="0000:81:00.0", Vfs=functions)]))
    place = dict(nodes=[dict(ID=1)])
    dpdk = dict(name="c", cpu_ids=[4, 12], memory=[dict(memory_type="memory", size=GIB, topology=place)],
                devices=[dict(resource_name="openshift.io/vf", device_ids=["0000:81:01.0"], topology=place)])
    gather = dict(name="probe", memory=[dict(memory_type="memory", size=GIB, topology=place)])
    held = [dict(name=name, namespace="ns", containers=[container]) for name, container in
            [("dpdk", dpdk), ("web", dict(name="c")), ("perf-node-gather-daemonset-x", gather)]]
    listed = [dict(name="web", namespace="ns", containers=[dict(name="c", resources=dict(requests=dict(cpu="1500m")))])]
    documents = {
        "cluster-scoped-resources/core/nodes/w.yaml": node,
        "cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigs/rendered-cnf-1.yaml":
            dict(spec=dict(config=dict(storage=storage))),
        "namespaces/openshift-sriov-network-operator/sriovnetwork.openshift.io/sriovnetworknodestates/w.yaml": state,
        "nodes/w/podresources.json": dict(pod_resources=held), "nodes/w/pods_info.json": listed}
    return {f"top/image/{name}": json.dumps(document) for name, document in documents.items()} | {
        "top/image/nodes/w/sysinfo.tgz": sysinfo.read_bytes(), "top/image/namespaces/ns/core/pods.yaml": "items: [{"}


def test_a_must_gather_in_an_archive_gives_policy_pods_and_virtual_functions(tmp_path):
    scratch = tmp_path / "scratch[1]"
    scratch.mkdir()
    archive = pack(tmp_path / "gathered.tar.gz", must_gather(tmp_path))
    node = by_name(berth_json("fleet", "--cluster", archive, env=dict(TMPDIR=str(scratch)))["nodes"])["w"]
    resources = by_name(node["resources"])
    assert (node["policy"], node["pods"]) == ("single-numa-node", 2)
    assert resources["memory"]["freeByNumaNode"] == [16 * GIB - (1124 << 20), 15 * GIB]
    assert resources["cpu"]["requested"] == 3500 and resources["openshift.io/vf"]["freeByNumaNode"] == [0, 3]
    assert not list(scratch.iterdir())


def test_no_path_of_an_archive_leads_out_of_its_folder(tmp_path):
    outside, scratch = tmp_path / "outside", tmp_path / "scratch"
    outside.mkdir()
    scratch.mkdir()
    env = dict(TMPDIR=str(scratch))
    for name in ("../../outside/a.yaml", f"{outside}/a.yaml", "top/../../../outside/a.yaml"):
        assert "leads out" in refusal("fleet", "--cluster", pack(tmp_path / "a.tgz", {name: "{}"}), env=env)
    linked = pack(tmp_path / "a.tgz", {"link/a.yaml": json.dumps(report("a"))}, links=dict(link=outside))
    berth("fleet", "--cluster", linked, env=env)
    assert not list(outside.iterdir()) and not list(scratch.iterdir())


def test_no_name_in_an_object_leads_to_another_file(tmp_path):
    files = must_gather(tmp_path, rendered="../machineconfigs/rendered-cnf-1")
    node = fleet_nodes("--cluster", pack(tmp_path / "a.tgz", files))["w"]
    assert any(unknown["kind"] == "policy" for unknown in node["unknowns"])


def test_a_name_beyond_ascii_in_a_zip_is_not_dropped(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.json", json.dumps(report("a")))
        archive.writestr("n\u0153uds/b.json", json.dumps(report("b")))
    assert set(fleet_nodes("--cluster", tmp_path / "a.zip")) == {"a", "b"}


def test_a_policy_in_an_archive_loads_no_plugin_and_reads_no_other_file(tmp_path):
    def unknowns(files):
        return json.dumps(fleet_nodes("--cluster", pack(tmp_path / "a.tgz", files))["w"]["unknowns"])

    plugin = dict(kind="KubeletConfiguration", topologyManagerPolicy="p", topologyManagerPolicyPlugin="p.json")
    snapshot = {"w/machine.yaml": (EXAMPLES / "machines/gpu-server.yaml").read_text(),
                "w/pods.json": json.dumps(dict(kind="List", items=[]))}
    assert "no code is loaded" in unknowns(snapshot | {"w/kubelet-config.yaml": json.dumps(plugin)})
    flags = f"--config={write(tmp_path / 'outside.yaml', POLICY)}"
    assert "outside.yaml, which is not here" in unknowns(snapshot | {"w/kubelet-config.yaml": flags})
    files = must_gather(tmp_path)
    [rendered] = [name for name in files if "machineconfigs" in name]
    file = dict(path="/etc/kubernetes/kubelet.conf", contents=dict(source=data_url(json.dumps(plugin))))
    files[rendered] = json.dumps(dict(spec=dict(config=dict(storage=dict(files=[file])))))
    assert "no code is loaded" in unknowns(files)


def test_a_damaged_archive_says_so(tmp_path):
    files = must_gather(tmp_path)
    whole = pack(tmp_path / "a.tgz", files).read_bytes()
    (tmp_path / "a.tgz").write_bytes(whole[:len(whole) // 2])
    assert "damaged" in refusal("fleet", "--cluster", tmp_path / "a.tgz")
    node = fleet_nodes("--cluster", pack(tmp_path / "a.tgz", files | {"top/image/nodes/w/sysinfo.tgz": "text"}))["w"]
    assert node["source"] == "Node" and "sysinfo.tgz" in json.dumps(node["unknowns"])


def test_a_changed_byte_in_a_gzip_archive_is_noticed(tmp_path):
    archive = pack(tmp_path / "a.tgz", {"a.json": json.dumps(report("a"))}, compresslevel=0)
    archive.write_bytes(archive.read_bytes().replace(b"16Gi", b"96Gi"))
    assert "damaged" in refusal("fleet", "--cluster", archive)


def test_an_archive_gives_every_file_that_its_folder_would(tmp_path):
    snapshot = EXAMPLES / "snapshots/gpu-server"
    files = {f"w/{path.relative_to(snapshot)}": path.read_bytes() for path in snapshot.rglob("*") if path.is_file()}
    files |= {"w/allocated_pods_state": "{", "NODES.JSON": json.dumps(report("a"))}
    nodes = fleet_nodes("--cluster", pack(tmp_path / "a.tgz", files))
    assert set(nodes) == {"a", "w"} and "allocated_pods_state" in nodes["w"]["unknowns"][0]["message"]


def test_an_archive_is_known_by_its_own_name_in_any_case(tmp_path):
    (tmp_path / "a.tar.d").mkdir()
    assert "a" in fleet_nodes("--cluster", write(tmp_path / "a.tar.d/a.yaml", report("a")))
    assert "a" in fleet_nodes("--cluster", pack(tmp_path / "A.TGZ", {"a.json": json.dumps(report("a"))}))


def test_an_archive_cannot_make_folders_without_end(tmp_path):
    assert "deeper than" in refusal("fleet", "--cluster", pack(tmp_path / "a.tgz", {"d/" * 65 + "a.json": "{}"}))


def test_a_pod_with_an_endless_name_can_be_drawn(tmp_path):
    files = must_gather(tmp_path)
    files["top/image/nodes/w/podresources.json"] = files["top/image/nodes/w/podresources.json"].replace(
        "dpdk", "d" * 2000)
    assert "dddd" in berth("topology", "-o", "html", "--cluster", pack(tmp_path / "a.tgz", files)).stdout


@pytest.mark.parametrize("folder", ["", "nodes/w/"])
def test_messages_about_a_snapshot_in_an_archive_name_the_archive(tmp_path, folder):
    def unknowns(files):
        machine = {"machine.yaml": (EXAMPLES / "machines/gpu-server.yaml").read_text()}
        pack(archive, {folder + name: text for name, text in (machine | files).items()})
        (name, node), = fleet_nodes("--cluster", archive).items()
        assert name == ("w" if folder else archive.name)
        return node["unknowns"]

    archive = tmp_path / 'a "b".tgz'
    assert unknowns({"cpu_manager_state": "{"})[0]["message"].count(f"{archive}/{folder}cpu_manager_state") == 1
    gap, = [each for each in unknowns({"podresources.json": '{"podResources": []}'}) if each["kind"] == "requested"]
    assert gap["message"].startswith(str(archive / folder)) and f"{archive}/{folder}pods.json" in gap["remedy"]


def test_messages_about_objects_and_a_must_gather_in_an_archive_name_the_archive(tmp_path):
    archive = tmp_path / "a.tgz"
    assert refusal("fleet", "--cluster", pack(archive, {"d/a.yaml": "a: ["})).startswith(f"berth: {archive}/d/a.yaml:")
    files = must_gather(tmp_path) | {"top/image/namespaces/x/core/pods.yaml": "kind: Pod"}
    files["top/image/nodes/w/sysinfo.tgz"] = pack(tmp_path / "s.tgz", {"machineinfo.json": "{"}).read_bytes()
    done = berth("fleet", "-o", "json", "--cluster", pack(archive, files))
    assert f"{archive}/top/image/nodes/w/sysinfo.tgz/machineinfo.json:" in done.stdout
    assert all(f"{archive}/top/image/namespaces/{name}/core/pods.yaml:" in done.stderr for name in ("ns", "x"))


@pytest.mark.parametrize("version, kind, meant", [
    ("berth.internal/v1", "Berthnode", "BerthNode"), ("v1", "pod", "Pod"), ("v1", "Nodes", "Node"),
    ("topology.node.k8s.io/v1alpha2", "NodeResourceTopolgy", "NodeResourceTopology"),
    ("v1", "Service", None), ("config.openshift.io/v1", "Node", None), ("example.com/v1", "Mode", None),
    ("resource.k8s.io/v1alpha2", "ResourceClass", None)])
def test_a_misspelt_kind_gets_a_warning_and_another_kind_none(tmp_path, version, kind, meant):
    arguments = save(tmp_path, report("a"))
    (tmp_path / "b.yaml").write_text(f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: b}}\n")
    warning = f'warning: {tmp_path}/b.yaml:2: unknown kind "{kind}" is left out; did you mean "{meant}"?\n'
    assert berth("fleet", *arguments).stderr.split() == (warning.split() if meant else [])


@pytest.mark.parametrize("version, kind, meant", [
    ("berth.internl/v1", "BerthNode", "berth.internal"), ("resource.k8.io/v1", "DeviceClass", "resource.k8s.io")])
def test_a_misspelt_group_gets_a_warning(tmp_path, version, kind, meant):
    arguments = save(tmp_path, report("a"))
    (tmp_path / "b.yaml").write_text(f"kind: {kind}\napiVersion: {version}\nmetadata: {{name: b}}\n")
    warning = " ".join(berth("fleet", *arguments).stderr.split())
    assert f"b.yaml:2: a {kind} of the group" in warning and f'did you mean "{meant}"?' in warning


@pytest.mark.parametrize("line", ["", "kind:", "kind: \uff2eode"])
def test_an_object_without_a_usable_kind_gets_a_warning(tmp_path, line):
    arguments = save(tmp_path, report("a"))
    (tmp_path / "b.yaml").write_text(f"{line}\nmetadata: {{name: b}}\n---\nreplicas: 2\n")
    assert berth("fleet", *arguments).stderr.count("an object is left out") == 1


def test_a_resource_whose_plugin_may_be_down_is_rejected_for_certain(tmp_path):
    shutil.copytree(EXAMPLES / "snapshots/gpu-server", tmp_path / "c/w", ignore=shutil.ignore_patterns("*_checkpoint"))
    other = pod("p")
    other["spec"]["containers"][0]["resources"]["limits"]["example.com/other"] = 1
    workload = write(tmp_path / "pod.yaml", other)
    berth("fleet", "--cluster", tmp_path / "c", workload, status=1)
    assert "plugin is down" in berth("fleet", "--cluster", tmp_path / "c", "-o", "json").stdout
