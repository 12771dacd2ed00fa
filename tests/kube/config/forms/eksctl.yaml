apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: lab, region: eu-north-1}
managedNodeGroups:
  - {name: system, instanceType: m5.large}
nodeGroups:
  - name: pinned
    maxPodsPerNode: 58
    kubeletExtraConfig:
      cpuManagerPolicy: static
      cpuManagerPolicyOptions: {full-pcpus-only: "true"}
      topologyManagerPolicy: single-numa-node
      reservedSystemCPUs: "0,8"
      kubeReserved: {memory: 1Gi}
