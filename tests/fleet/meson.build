unit_tests += {
  'fleet': files('fleet_test.c', 'objects.c'),
  'report': files('objects.c', 'report_test.c'),
}
fuzz_targets += {'fleet': files('fleet_fuzz.c')}
