# Admits a pod whenever an aligned placement is free. It is berth's policy, not the kubelet's: beside a stock
# kubelet, give it to `berth-agent --nri`.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
topologyManagerPolicy: aligned
topologyManagerScope: container
cpuManagerPolicy: static
memoryManagerPolicy: Static
# Small, so that any machine can spare it. Raise it for a real node.
kubeReserved:
  cpu: "1"
  memory: 156Mi
# Must add up to kubeReserved + systemReserved + the eviction threshold, which is 100Mi unless set.
reservedMemory:
  - numaNode: 0
    limits:
      memory: 256Mi
