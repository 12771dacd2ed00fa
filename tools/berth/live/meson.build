berth_sources += files(
  'admit.c',
  'client.c',
  'collect.c',
  'container.c',
  'descendants.c',
  'destination.c',
  'manifests.c',
  'pods.c',
  'run.c',
  'run_agent.c',
  'run_lock.c',
  'run_workstation.c',
  'supervisor.c',
  'workstation.c',
)
berth_needs += [agent_shared_dep, kubelet_dep]
