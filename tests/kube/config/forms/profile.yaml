apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata: {name: pinned}
spec:
  cpu: {reserved: "0,8", isolated: "1-7,9-15"}
  numa: {topologyPolicy: single-numa-node}
  nodeSelector: {node-role.kubernetes.io/worker-cnf: ""}
