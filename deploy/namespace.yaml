apiVersion: v1
kind: Namespace
metadata:
  name: berth-system
  labels:
    # The stricter levels forbid every hostPath volume, also one that is read-only.
    pod-security.kubernetes.io/enforce: privileged
