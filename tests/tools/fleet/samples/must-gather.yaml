Node:
  metadata:
    labels: {role: worker}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-cnf-1}
  status:
    nodeInfo: {kubeletVersion: v1.34.3}
    allocatable: {cpu: "8", openshift.io/vf: "4"}
PodResources:
  pod_resources:
    - containers: [{devices: [{resource_name: openshift.io/vf, device_ids: [a], topology: {nodes: [{ID: 1}]}}]}]
performanceprofiles: {kind: PerformanceProfile, spec: {nodeSelector: {role: cnf}, cpu: {reserved: "0"}}}
machineconfigs:
  spec:
    config:
      storage:
        files:
          - {path: /etc/kubernetes/kubelet.conf, contents: {source: "data:;base64,bWF4UG9kczogOQo="}}
          - {path: /etc/node-sizing-enabled.env, contents: {source: "data:,SYSTEM_RESERVED_CPU%3D1%0A"}}
machineconfigpools: {metadata: {labels: {pool: cnf}}}
kubeletconfigs:
  kind: KubeletConfig
  spec: {machineConfigPoolSelector: {matchLabels: {pool: cnf}}, kubeletConfig: {maxPods: 9}}
sriovnetworknodestates:
  spec: {interfaces: [{pciAddress: "0000:81:00.0", vfGroups: [{resourceName: vf, vfRange: 0-3}]}]}
  status: {interfaces: [{pciAddress: "0000:81:00.0", Vfs: [{vfID: 1, pciAddress: b}]}]}
