# An agent may write only its own node's BerthNode, and Events in its own node's name.
# The API server knows the node from the pod to which the agent's token is bound.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-agent-own-node
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [berth.internal]
        apiVersions: ["*"]
        resources: [berthnodes]
        operations: [CREATE, UPDATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [events]
        operations: [CREATE]
  matchConditions:
    - name: by-an-agent
      expression: request.userInfo.username == 'system:serviceaccount:berth-system:berth-agent'
  variables:
    - name: own
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
    - name: written
      expression: "request.resource.resource == 'events' ? object.?source.?host.orValue('') : object.metadata.name"
  validations:
    - expression: variables.own != ''
      message: berth-agent's token must be that of a pod on a node
      reason: Forbidden
    - expression: variables.own == variables.written
      messageExpression: "'the berth-agent of ' + variables.own + ' may write for its own node only'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: berth-agent-own-node
spec:
  policyName: berth-agent-own-node
  validationActions: [Deny]
