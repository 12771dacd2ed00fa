version: v1alpha1
machine:
  type: worker
  kubelet:
    extraArgs:
      reserved-cpus: 0,8
    extraConfig:
      cpuManagerPolicy: static
      cpuManagerPolicyOptions: {full-pcpus-only: "true"}
      topologyManagerPolicy: single-numa-node
---
apiVersion: v1alpha1
kind: HostnameConfig
auto: stable
