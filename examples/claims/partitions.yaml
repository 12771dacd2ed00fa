# A GPU that can be taken whole or in halves, and one that pods share by its memory. The class also serves the
# extended resource example.com/half-gpu.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: half-gpu}
spec:
  extendedResourceName: example.com/half-gpu
  selectors:
    - cel: {expression: "device.attributes['gpu.example.com'].?size.orValue('') == 'half'"}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: shared-gpu}
spec:
  selectors:
    - cel: {expression: "device.driver == 'gpu.example.com' && device.allowMultipleAllocations"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu-counters}
spec:
  driver: gpu.example.com
  nodeName: gpu-server
  pool: {name: partitioned, generation: 1, resourceSliceCount: 2}
  sharedCounters:
    - name: gpu-0
      counters: {memory: {value: 80Gi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu-devices}
spec:
  driver: gpu.example.com
  nodeName: gpu-server
  pool: {name: partitioned, generation: 1, resourceSliceCount: 2}
  devices:
    - name: gpu-0
      attributes: {size: {string: whole}, numaNode: {int: 0}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 80Gi}}}]
    - name: gpu-0-left
      attributes: {size: {string: half}, numaNode: {int: 0}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 40Gi}}}]
    - name: gpu-0-right
      attributes: {size: {string: half}, numaNode: {int: 0}}
      consumesCounters: [{counterSet: gpu-0, counters: {memory: {value: 40Gi}}}]
    - name: gpu-1
      attributes: {numaNode: {ints: [1]}}
      allowMultipleAllocations: true
      capacity:
        memory:
          value: 80Gi
          requestPolicy: {default: 80Gi, validRange: {min: 1Gi, step: 1Gi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: model}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: shared-gpu
            capacity: {requests: {memory: 30Gi}}
---
apiVersion: v1
kind: Pod
metadata: {name: notebook}
spec:
  containers:
    - name: main
      image: notebook
      resources:
        limits: {example.com/half-gpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: serve}
spec:
  replicas: 2
  template:
    spec:
      resourceClaims: [{name: gpu, resourceClaimTemplateName: model}]
      containers:
        - name: main
          image: server
          resources:
            claims: [{name: gpu}]
