apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: berth-agent
  namespace: berth-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: berth-agent-nri}
  template:
    metadata:
      labels: {app.kubernetes.io/name: berth-agent-nri}
      # For a runtime that requires the plugin, and names this in tolerate_missing_plugins_annotation.
      annotations: {berth.internal/starts-without-nri-plugins: "true"}
    spec:
      # While it is evicted, containers start unpinned.
      priorityClassName: system-node-critical
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: berth.internal/pinning, operator: In, values: [nri]}
      containers:
        - name: agent
          # The runtime waits for it, so it must not be starved on a busy node.
          resources:
            requests: {cpu: 100m}
          volumeMounts:
            - {name: nri, mountPath: /nri, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: policy, mountPath: /policy, readOnly: true}
      volumes:
        # The folder, since the runtime makes the socket anew at each start.
        - name: nri
          hostPath: {path: /var/run/nri, type: DirectoryOrCreate}
        - name: state
          hostPath: {path: /var/lib/berth-nri, type: DirectoryOrCreate}
        - name: policy
          configMap: {name: berth-policy}
