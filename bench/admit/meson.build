benchmarks += {
  'cost': files('cost.c', 'rig.c'),
  'enumeration': files('enumeration.c', 'rig.c'),
  'load': files('load.c', 'rig.c'),
  'planted': files('planted.c', '../../tests/support/planted.c'),
  'scaling': files('scaling.c', 'rig.c'),
  'soak': files('soak.c', 'rig.c'),
  'workloads': files('workloads.c', 'rig.c'),
}
