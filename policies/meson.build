engine_sources += files(
  'aligned.c',
  'best_effort.c',
  'each_container.c',
  'none.c',
  'restricted.c',
  'single_numa_node.c',
)
subdir('aligned')

install_data(
  'aligned.yaml',
  'best-effort.yaml',
  'none.yaml',
  'restricted.yaml',
  'single-numa-node.yaml',
  install_dir: get_option('datadir') / 'berth/policies',
)
