engine_sources += files(
  'allocate.c',
  'choose.c',
  'closest_devices.c',
  'flow.c',
  'groups.c',
  'local_search.c',
  'packing.c',
  'problem.c',
  'score.c',
  'sets.c',
  'shares.c',
  'wide_bounds.c',
)
