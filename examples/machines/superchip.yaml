# Two sockets with two GPUs each, whose memory shows as NUMA nodes: for each GPU one that has it, and seven
# empty ones for its MIG instances. The kubelet counts all 34.
kind: Machine
sockets: 2
coresPerNumaNode: 72
memoryPerNumaNode: 480Gi
numaNodesWithoutCpus:
  - {memory: 184Gi, near: 0}
  - {count: 7, near: 0}
  - {memory: 184Gi, near: 0}
  - {count: 7, near: 0}
  - {memory: 184Gi, near: 1}
  - {count: 7, near: 1}
  - {memory: 184Gi, near: 1}
  - {count: 7, near: 1}
distances: {sameSocket: 80, otherSocket: 120}
