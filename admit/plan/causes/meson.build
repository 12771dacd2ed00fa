engine_sources += files(
  'claim_causes.c',
  'conflict.c',
  'containers_together.c',
  'diagnose.c',
  'findings.c',
  'fit_causes.c',
  'locality.c',
  'mechanisms.c',
  'probe.c',
  'requester.c',
  'split.c',
  'supply.c',
)
