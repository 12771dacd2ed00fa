apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: true
  resourceNamespace: berth-system
  resourceName: berth-scheduler
profiles:
  - schedulerName: berth
# With less, a pod waits when berth refuses the nodes of the sample, though others would admit it.
percentageOfNodesToScore: 100
extenders:
  - urlPrefix: http://127.0.0.1:9478
    filterVerb: filter
    prioritizeVerb: prioritize
    preemptVerb: preempt
    bindVerb: bind
    nodeCacheCapable: true
    httpTimeout: 30s
    # One point of berth's then counts as much as the whole range of one of the scheduler's plugins.
    weight: 10
    # If it were true, the scheduler would itself bind each pod that berth refuses to bind.
    ignorable: false
