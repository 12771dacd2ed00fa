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
      schema:
        openAPIV3Schema:
          type: object
          description: What a node's kubelet has given out, and by which rules. berth-agent writes it.
          x-kubernetes-preserve-unknown-fields: true
