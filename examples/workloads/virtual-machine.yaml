# A virtual machine with CPUs of its own, hugepages and an SR-IOV network, which needs openshift.io/fronthaul in the inventory.
apiVersion: sriovnetwork.openshift.io/v1
kind: SriovNetwork
metadata: {name: fronthaul, namespace: openshift-sriov-network-operator}
spec: {resourceName: fronthaul, networkNamespace: telco}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: router, namespace: telco}
spec:
  runStrategy: Always
  template:
    spec:
      domain:
        cpu: {sockets: 1, cores: 2, threads: 2, dedicatedCpuPlacement: true, isolateEmulatorThread: true}
        memory: {guest: 4Gi, hugepages: {pageSize: 1Gi}}
        devices:
          disks: [{name: root, disk: {bus: virtio}}]
          interfaces: [{name: fronthaul, sriov: {}}]
      networks: [{name: fronthaul, multus: {networkName: fronthaul}}]
      volumes: [{name: root, containerDisk: {image: example/router}}]
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: desktop}
spec:
  runStrategy: Always
  instancetype: {name: gpu.small}
  template: {spec: {domain: {devices: {}}}}
---
apiVersion: instancetype.kubevirt.io/v1beta1
kind: VirtualMachineClusterInstancetype
metadata: {name: gpu.small}
spec:
  cpu: {guest: 4}
  memory: {guest: 8Gi}
  gpus: [{name: display, deviceName: nvidia.com/gpu}]
