# How berth pins. This is not the kubelet's configuration: there, both managers are off.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
topologyManagerPolicy: aligned
cpuManagerPolicy: static
memoryManagerPolicy: Static
unalignedPods: nearest
allowPinAnnotation: false
# Give these the kubelet's own values. No container gets a reserved CPU to itself.
kubeReserved:
  cpu: "1"
  memory: 924Mi
# Must add up to kubeReserved + systemReserved + the eviction threshold, which is 100Mi unless set.
reservedMemory:
  - numaNode: 0
    limits:
      memory: 1Gi
