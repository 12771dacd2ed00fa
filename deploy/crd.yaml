apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: berthnodes.berth.internal
spec:
  group: berth.internal
  scope: Cluster
  names: {kind: BerthNode, listKind: BerthNodeList, plural: berthnodes, singular: berthnode}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Policy, type: string, jsonPath: .status.summary.policy}
        - {name: Scope, type: string, jsonPath: .status.summary.scope, priority: 1}
        - {name: Version, type: string, jsonPath: .status.summary.version}
        - {name: Mode, type: string, jsonPath: .spec.mode, priority: 1}
        - {name: Pods, type: integer, jsonPath: .status.summary.pods}
        - {name: Unknowns, type: integer, jsonPath: .status.summary.unknowns}
        - {name: Free by NUMA node, type: string, jsonPath: .status.summary.free}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp, priority: 1}
      # berth checks the contents when it reads them, so agents of different releases can share this definition.
      schema:
        openAPIV3Schema:
          type: object
          description: What a node's kubelet has given out, and by which rules. berth-agent writes it.
          x-kubernetes-preserve-unknown-fields: true
