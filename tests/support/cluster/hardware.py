"""A machine of like NUMA nodes, as Linux shows it in /sys and /proc."""

import dataclasses


def parse_ids(ranges):
    bounds = [[int(end) for end in part.split("-")] for part in ranges.split(",") if part]
    return [number for ends in bounds for number in range(ends[0], ends[-1] + 1)]


def mask(cpus):
    bits = sum(1 << cpu for cpu in cpus)
    return ",".join(f"{bits >> shift & 0xffffffff:08x}" for shift in reversed(range(0, bits.bit_length(), 32))) + "\n"


@dataclasses.dataclass(frozen=True)
class Hardware:
    """Two sockets, with two threads to a core."""

    numa_nodes: int = 2
    cores: int = 32
    gib: int = 256

    def cpus(self, parts=1, part=0):
        """Those of one of so many equal parts."""
        return [cpu for cpu in range(2 * self.cores) if cpu % self.cores * parts // self.cores == part]

    def memory(self):
        """Of one NUMA node."""
        return (self.gib << 30) // self.numa_nodes

    def distance(self, one, other):
        return 10 if one == other else 12 if one * 2 // self.numa_nodes == other * 2 // self.numa_nodes else 21

    def files(self):
        files = {"sys/devices/system/cpu/online": f"0-{2 * self.cores - 1}\n", "proc/cpuinfo": "",
                 "proc/meminfo": f"MemTotal: {self.gib << 20} kB\n"}
        for cpu in self.cpus():
            folder, core = f"sys/devices/system/cpu/cpu{cpu}/topology", cpu % self.cores
            socket = core * 2 // self.cores
            files |= {f"{folder}/physical_package_id": f"{socket}\n", f"{folder}/core_id": f"{core}\n",
                      f"{folder}/thread_siblings": mask([core, core + self.cores]),
                      f"{folder}/core_siblings": mask(self.cpus(2, socket))}
        for node in range(self.numa_nodes):
            folder = f"sys/devices/system/node/node{node}"
            distances = [str(self.distance(node, other)) for other in range(self.numa_nodes)]
            files |= {f"{folder}/cpumap": mask(self.cpus(self.numa_nodes, node)),
                      f"{folder}/distance": " ".join(distances) + "\n",
                      f"{folder}/meminfo": f"Node {node} MemTotal: {self.memory() >> 10} kB\n"}
        return files

    def description(self):
        """The same, as berth's machine YAML."""
        return dict(kind="Machine", sockets=2, numaNodesPerSocket=self.numa_nodes // 2, threadsPerCore=2,
                    coresPerNumaNode=self.cores // self.numa_nodes, memoryPerNumaNode=str(self.memory()),
                    distances=dict(sameSocket=12, otherSocket=21))
