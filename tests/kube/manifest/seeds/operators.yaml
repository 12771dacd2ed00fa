apiVersion: resource.nvidia.com/v1beta1
kind: ComputeDomain
metadata: {name: domain}
spec: {numNodes: 0, channel: {resourceClaimTemplate: {name: channel}}}
---
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: model}
spec: {predictor: {model: {resources: {limits: {nvidia.com/gpu: 1}}}}}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {generateName: guest-}
spec:
  resourceClaims: [{name: gpus, resourceClaimTemplateName: channel}]
  domain:
    resources: {requests: {cpu: 2, memory: 1Gi}, limits: {memory: 2Gi}, overcommitGuestOverhead: true}
    devices: {logSerialConsole: true, gpus: [{name: a, claimName: gpus, requestName: channel}]}
