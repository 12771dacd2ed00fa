scheduler_stage = files('../../fleet/objects.c', 'stage.c')
unit_tests += {'scheduler': scheduler_stage + files('verbs_test.c')}
fuzz_targets += {'extender': scheduler_stage + files('extender_fuzz.c')}
test_needs += {'scheduler': scheduler_dep, 'extender': scheduler_dep}
unit_tests += {'scheduler_no_memory': scheduler_stage + files('no_memory_test.c')}
test_needs += {'scheduler_no_memory': [scheduler_dep, sweep_dep]}
