apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: berth-agent
  namespace: berth-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: berth-agent}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: berth-agent}
    spec:
      serviceAccountName: berth-agent
      nodeSelector: {kubernetes.io/os: linux}
      # Nodes with this label have the agent of ../nri.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: berth.internal/pinning, operator: NotIn, values: [nri]}
      tolerations:
        - operator: Exists
      enableServiceLinks: false
      containers:
        - name: agent
          image: berth
          command: [berth-agent]
          args:
            - --beside-kubelet
            - --host-root=/host
            - --node-name=$(NODE_NAME)
            - --metrics=:9477
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: metrics, containerPort: 9477}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          # Burstable, so that it gets no pinned memory and cannot itself be rejected for topology.
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            # Only root can read the kubelet's checkpoints and call its socket. It needs no capability for that.
            runAsUser: 0
            capabilities: {drop: [ALL]}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            seLinuxOptions: {type: spc_t}
          # Without the propagation, this pod would keep other pods' volumes mounted after they have ended.
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - name: host
          hostPath: {path: /, type: Directory}
