# A pod with a persistent and an inline volume, and all that berth needs to publish them.
# It needs a running CSI driver: put its name in place of disk.example.com.
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: disk.example.com
spec:
  attachRequired: false
  volumeLifecycleModes: [Persistent, Ephemeral]
---
apiVersion: v1
kind: Secret
metadata:
  name: disk-login
stringData:
  password: change-me
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: disk-17
spec:
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: default, name: data}
  csi:
    driver: disk.example.com
    volumeHandle: vol-17
    fsType: ext4
    nodeStageSecretRef: {namespace: default, name: disk-login}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  volumeName: disk-17
status:
  phase: Bound
---
apiVersion: v1
kind: Pod
metadata:
  name: database
spec:
  containers:
  - name: main
    volumeMounts:
    - {name: data, mountPath: /var/lib/db}
    - {name: scratch, mountPath: /scratch}
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data}
  - name: scratch
    csi:
      driver: disk.example.com
      volumeAttributes: {size: 1Gi}
