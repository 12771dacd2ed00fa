node-label: [pool=pinned]
kubelet-arg:
  - cpu-manager-policy=static
  - --reserved-cpus=0,8
  - "topology-manager-policy=single-numa-node"
kubelet-arg+: cpu-manager-policy-options=full-pcpus-only=true
