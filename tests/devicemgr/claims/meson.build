unit_tests += {
  'claims_exhaustive': files('exhaustive_test.c', 'plain_allocator.c', 'stage.c'),
  'claims_plan': files('crowd.c', 'plan_test.c', 'stage.c'),
  'claims_store': files('stage.c', 'store_test.c'),
  'claims_supplies': files('gpus.c', 'stage.c', 'supplies_test.c'),
}
fuzz_targets += {'claims': files('claims_fuzz.c', 'stage.c')}
