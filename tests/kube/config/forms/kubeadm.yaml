apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration:
  kubeletExtraArgs:
    - {name: topology-manager-policy, value: single-numa-node}
    - {name: cpu-manager-policy-options, value: full-pcpus-only=true}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
topologyManagerPolicy: none
cpuManagerPolicy: static
reservedSystemCPUs: "0,8"
