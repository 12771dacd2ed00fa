# hwloc gets XML only after expat has read it, so the two go together.
hwloc = declare_dependency(dependencies: [hwloc, dependency('expat')])

engine_sources += files(
  'allowed.c',
  'bind.c',
  'describe.c',
  'export.c',
  'hugepages.c',
  'hwloc_topology.c',
  'machine.c',
  'machine_builder.c',
  'mask.c',
  'open.c',
  'pci.c',
)
subdir('read')
