kubeletConfig:
  cpuManagerPolicy: static
  topologyManager: {policy: SingleNumaNode, scope: pod}
  podPidsLimit: 4096
linuxConfig:
  hugepageConfig: {hugepage_size2m: '1024'}
