engine_sources += files(
  'allocate.c',
  'closest_devices.c',
  'groups.c',
  'problem.c',
  'score.c',
  'sets.c',
  'shares.c',
  'wide_bounds.c',
)
