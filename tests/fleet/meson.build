unit_tests += {
  'fleet': files('fleet_test.c', 'objects.c'),
  'fleet_no_memory': files('no_memory_test.c', 'objects.c'),
  'report': files('objects.c', 'report_test.c'),
}
test_needs += {'fleet_no_memory': sweep_dep}
fuzz_targets += {'fleet': files('fleet_fuzz.c')}
