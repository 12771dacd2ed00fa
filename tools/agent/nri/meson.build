# All but the threads and the agent around them, for the benchmark too.
nri_plugin_sources = files(
  'devices.c',
  'events.c',
  'placement.c',
  'records.c',
  'session.c',
  'specs.c',
  'synchronize.c',
  'told_pod.c',
  'updates.c',
)
nri_sources = nri_plugin_sources + files('connection.c', 'foresee.c', 'nri.c', 'saved.c')
agent_sources += nri_sources + files('pinning.c')
