apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-scheduler
  namespace: berth-system
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: berth-scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: berth-scheduler}
    spec:
      serviceAccountName: berth-scheduler
      nodeSelector: {kubernetes.io/os: linux}
      enableServiceLinks: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: berth-scheduler}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kube-scheduler
          image: kube-scheduler
          command: [kube-scheduler, --config=/etc/berth/config.yaml]
          livenessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            initialDelaySeconds: 15
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext: &confined
            capabilities: {drop: [ALL]}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /etc/berth, readOnly: true}
        - name: berth
          image: berth
          command: [berth-scheduler, "--listen=127.0.0.1:9478", "--metrics=:9479"]
          ports:
            - {name: metrics, containerPort: 9479}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 1Gi}
          securityContext: *confined
      volumes:
        - name: config
          configMap: {name: berth-scheduler-config}
