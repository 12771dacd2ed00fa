kind: CSIDriver
metadata: {name: disk.example.com}
spec: {podInfoOnMount: true, fsGroupPolicy: File, volumeLifecycleModes: [Persistent, Ephemeral],
       tokenRequests: [], requiresRepublish: false, seLinuxMount: false}
---
kind: Secret
metadata: {name: key}
data: {user: cm9vdA==}
stringData: {password: plain}
---
kind: PersistentVolume
metadata: {name: raw}
spec:
  accessModes: [ReadWriteOncePod]
  volumeMode: Block
  mountOptions: [noatime]
  claimRef: {namespace: default, name: a-raw, uid: c}
  csi: {driver: disk.example.com, volumeHandle: h, volumeAttributes: {tier: fast},
        nodePublishSecretRef: {namespace: default, name: key}}
---
kind: PersistentVolumeClaim
metadata: {name: a-raw, uid: c, ownerReferences: [{uid: a, controller: true}]}
spec: {volumeName: raw}
status: {phase: Bound}
---
kind: VolumeAttachment
metadata: {name: raw-here}
spec: {attacher: disk.example.com, nodeName: here, source: {persistentVolumeName: raw}}
status: {attached: true, attachmentMetadata: {device: /dev/xvdb}}
---
kind: Pod
metadata: {name: a, uid: a}
spec:
  serviceAccountName: robot
  securityContext: {fsGroup: 7, fsGroupChangePolicy: OnRootMismatch}
  initContainers: [{name: init, volumeDevices: [{name: raw, devicePath: /dev/raw}]}]
  containers: [{name: main, volumeMounts: [{name: x, mountPath: /x, subPath: a/b, readOnly: true}]}]
  volumes:
  - {name: raw, ephemeral: {}}
  - {name: x, csi: {driver: disk.example.com, fsType: xfs, nodePublishSecretRef: {name: key}}}
---
kind: StatefulSet
metadata: {name: db}
spec:
  volumeClaimTemplates: [{metadata: {name: data}}]
  template: {spec: {containers: [{name: main, volumeMounts: [{name: data, mountPath: /data}]}]}}
