# kubectl apply -k deploy/scheduler/, after deploy/. It schedules the pods that have schedulerName: berth.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - deployment.yaml
configMapGenerator:
  - name: berth-scheduler-config
    namespace: berth-system
    files: [config.yaml]
images:
  - name: berth
    newName: localhost/berth
    newTag: 1.0.0
  # Set newName to the kube-scheduler image of your cluster's distribution, and newTag to your cluster's version.
  - name: kube-scheduler
    newName: localhost/kube-scheduler
    newTag: v1.34.3
