# Three small nodes, for `berth fleet --cluster examples/cluster`.
apiVersion: berth.internal/v1
kind: BerthNode
metadata: {name: gpu-1}
spec:
  format: 1
  machine:
    cores: ['0,8', '1,9', '2,10', '3,11', '4,12', '5,13', '6,14', '7,15']
    sockets: {'0': '0-3,8-11', '1': '4-7,12-15'}
    numaNodes:
    - {id: 0, cpus: '0-3,8-11', memory: 16Gi}
    - {id: 1, cpus: '4-7,12-15', memory: 16Gi}
  policy:
    topologyManagerPolicy: single-numa-node
    cpuManagerPolicy: static
    reservedSystemCPUs: 0,8
    memoryManagerPolicy: Static
    reservedMemory:
    - numaNode: 0
      limits: {memory: 100Mi}
  devices:
    example.com/gpu:
    - numaNodes: '0'
      ids: [gpu0]
    - numaNodes: '0'
      ids: [gpu1]
    - numaNodes: '1'
      ids: [gpu2]
    - numaNodes: '1'
      ids: [gpu3]
status:
  pods:
  - uid: uid-serve
    name: default/serve
    containers:
    - name: main
      cpus: 1,9
      memory:
        '0': {memory: 1Gi}
      devices:
        example.com/gpu: [gpu0]
  - uid: uid-embed
    name: default/embed
    containers:
    - name: main
      cpus: 4,12
      memory:
        '1': {memory: 1Gi}
      devices:
        example.com/gpu: [gpu2]
---
apiVersion: berth.internal/v1
kind: BerthNode
metadata: {name: gpu-2}
spec:
  format: 1
  machine:
    cores: ['0,8', '1,9', '2,10', '3,11', '4,12', '5,13', '6,14', '7,15']
    sockets: {'0': '0-3,8-11', '1': '4-7,12-15'}
    numaNodes:
    - {id: 0, cpus: '0-3,8-11', memory: 16Gi}
    - {id: 1, cpus: '4-7,12-15', memory: 16Gi}
  policy:
    topologyManagerPolicy: single-numa-node
    cpuManagerPolicy: static
    reservedSystemCPUs: 0,8
    memoryManagerPolicy: Static
    reservedMemory:
    - numaNode: 0
      limits: {memory: 100Mi}
  devices:
    example.com/gpu:
    - numaNodes: '0'
      ids: [gpu0]
    - numaNodes: '0'
      ids: [gpu1]
    - numaNodes: '1'
      ids: [gpu2]
    - numaNodes: '1'
      ids: [gpu3]
status:
  pods: []
---
apiVersion: berth.internal/v1
kind: BerthNode
metadata: {name: gpu-3}
spec:
  format: 1
  machine:
    cores: ['0,8', '1,9', '2,10', '3,11', '4,12', '5,13', '6,14', '7,15']
    sockets: {'0': '0-3,8-11', '1': '4-7,12-15'}
    numaNodes:
    - {id: 0, cpus: '0-3,8-11', memory: 16Gi}
    - {id: 1, cpus: '4-7,12-15', memory: 16Gi}
  policy:
    topologyManagerPolicy: best-effort
    cpuManagerPolicy: static
    reservedSystemCPUs: 0,8
    memoryManagerPolicy: Static
    reservedMemory:
    - numaNode: 0
      limits: {memory: 100Mi}
  devices:
    example.com/gpu:
    - numaNodes: '0'
      ids: [gpu0]
    - numaNodes: '0'
      ids: [gpu1]
    - numaNodes: '1'
      ids: [gpu2]
    - numaNodes: '1'
      ids: [gpu3]
status:
  pods:
  - uid: uid-render
    name: default/render
    containers:
    - name: main
      cpus: 1-3,9-11
      memory:
        '0': {memory: 1Gi}
      devices:
        example.com/gpu: [gpu2]
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {pool: a}
spec: {}
status:
  allocatable: {cpu: '14', memory: 32668Mi, pods: '110'}
  capacity: {cpu: '14', memory: 32668Mi, pods: '110'}
  nodeInfo: {kubeletVersion: v1.34.3}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: {pool: b}
spec: {}
status:
  allocatable: {cpu: '14', memory: 32668Mi, pods: '110'}
  capacity: {cpu: '14', memory: 32668Mi, pods: '110'}
  nodeInfo: {kubeletVersion: v1.34.3}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-3
  labels: {pool: b}
spec: {}
status:
  allocatable: {cpu: '14', memory: 32668Mi, pods: '110'}
  capacity: {cpu: '14', memory: 32668Mi, pods: '110'}
  nodeInfo: {kubeletVersion: v1.34.3}
