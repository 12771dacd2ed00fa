{kind: CSIDriver, metadata: {name: own.example.com},
 spec: {podInfoOnMount: true, volumeLifecycleModes: [Persistent, Ephemeral]}}
---
{kind: Secret, metadata: {name: key}, data: {user: cm9vdA==}}
---
kind: PersistentVolume
metadata: {name: pv}
spec:
  accessModes: [ReadWriteOncePod]
  claimRef: {name: data}
  csi: {driver: own.example.com, volumeHandle: h, volumeAttributes: {tier: fast},
        nodeStageSecretRef: {namespace: default, name: key}}
---
{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: pv}, status: {phase: Bound}}
---
kind: VolumeAttachment
metadata: {name: here}
spec: {attacher: own.example.com, source: {persistentVolumeName: pv}}
status: {attached: true, attachmentMetadata: {device: sdb}}
---
kind: Pod
metadata: {name: a, uid: a}
spec:
  containers: [{name: c0, volumeMounts: [{name: data, mountPath: /data}, {name: scratch, mountPath: /scratch}]}]
  volumes:
  - {name: data, persistentVolumeClaim: {claimName: data}}
  - {name: scratch, csi: {driver: own.example.com}}
