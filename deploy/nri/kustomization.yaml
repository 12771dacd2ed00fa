# kubectl apply -k deploy/nri/, after deploy/. It pins containers on the nodes that have the label
# berth.internal/pinning=nri, where it takes the place of the plain agent. docs/nri.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: berth-system
nameSuffix: -nri
resources:
  - ../agent
  - rbac.yaml
patches:
  - path: daemonset.yaml
  - target: {kind: DaemonSet}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --nri=/nri/nri.sock}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --root-dir=/state}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --policy=/policy/policy.yaml}
configMapGenerator:
  - name: berth-policy
    files: [policy.yaml]
images:
  - name: berth
    newName: localhost/berth
    newTag: 1.0.0
