# Each folder adds its programs, as a dictionary from a name to its files.
benchmarks = {}
subdir('admit')
subdir('agent')
subdir('claims')
subdir('explain')
subdir('fleet')
subdir('inputs')
subdir('state')

foreach name, sources : benchmarks
  executable('bench_' + name, sources, dependencies: support_dep, build_by_default: false)
endforeach

# It links the plugin, which is the agent's and not the library's.
executable(
  'bench_nri',
  'nri/creation.c',
  nri_plugin_sources,
  dependencies: [support_dep, rpc_dep, daemon_dep, tools_common_dep],
  build_by_default: false,
)

executable(
  'bench_scheduler',
  files('fleet/nodes.c', 'scheduler/extender.c'),
  scheduler_stage,
  dependencies: [support_dep, scheduler_dep],
  build_by_default: false,
)
