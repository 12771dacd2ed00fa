apiVersion: topology.node.k8s.io/v1alpha2
kind: NodeResourceTopology
metadata: {name: a}
attributes: [{name: topologyManagerPolicy, value: restricted}, {name: topologyManagerScope, value: pod}]
zones:
- name: node-0
  type: Node
  costs: [{name: node-0, value: 10}, {name: node-1, value: 21}]
  resources:
  - {name: cpu, capacity: "8", allocatable: "7", available: "3"}
  - {name: memory, capacity: 16Gi, allocatable: 13Gi, available: 9Gi}
  - {name: hugepages-1Gi, capacity: 2Gi, allocatable: 2Gi, available: 1Gi}
- name: node-1
  type: Node
  resources:
  - {name: cpu, capacity: "8", allocatable: "8", available: "8"}
  - {name: example.com/gpu, capacity: "2", allocatable: "2", available: "1"}
---
kind: Node
metadata: {name: a, labels: {pool: gpu, size: "8"}}
spec: {taints: [{key: gpu, value: "yes", effect: NoSchedule}]}
status: {allocatable: {cpu: "15", memory: 13Gi, pods: "110", example.com/gpu: "2"}, nodeInfo: {kubeletVersion: v1.36.1}}
---
type: ADDED
object:
  kind: Pod
  metadata: {name: bound, uid: u1, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {cpu: 1, memory: 1Gi}}}]}
---
kind: Pod
metadata: {name: waiting, uid: u2}
spec:
  nodeSelector: {pool: gpu}
  tolerations: [{key: gpu, operator: Exists}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: size, operator: Gt, values: ["4"]}]}]
  containers: [{name: c, resources: {limits: {cpu: 2, memory: 1Gi, example.com/gpu: 1}}}]
