# Three pods run, one was rejected and one is pending.
apiVersion: v1
kind: Pod
metadata: {name: serve, uid: uid-serve, namespace: default}
spec:
  containers:
  - name: main
    resources:
      limits: {cpu: 2, memory: 1Gi, example.com/gpu: 1}
  nodeName: gpu-1
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: embed, uid: uid-embed, namespace: default}
spec:
  containers:
  - name: main
    resources:
      limits: {cpu: 2, memory: 1Gi, example.com/gpu: 1}
  nodeName: gpu-1
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: render, uid: uid-render, namespace: default}
spec:
  containers:
  - name: main
    resources:
      limits: {cpu: 6, memory: 1Gi, example.com/gpu: 1}
  nodeName: gpu-3
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: train, uid: uid-train, namespace: default}
spec:
  containers:
  - name: main
    resources:
      limits: {cpu: 2, memory: 1Gi, example.com/gpu: 2}
  nodeName: gpu-1
status: {phase: Failed, reason: TopologyAffinityError}
---
apiVersion: v1
kind: Pod
metadata: {name: sweep, uid: uid-sweep, namespace: default}
spec:
  containers:
  - name: main
    resources:
      limits: {cpu: 12, memory: 1Gi, example.com/gpu: 4}
status: {phase: Pending}
