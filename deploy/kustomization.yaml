# kubectl apply -k deploy/
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crd.yaml
  - agent-rbac.yaml
  - agent-policy.yaml
  - agent
# scripts/build-image builds it. Set newName to the place that you have copied it to.
images:
  - name: berth
    newName: localhost/berth
    newTag: 1.0.0
