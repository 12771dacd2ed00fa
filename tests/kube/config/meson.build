unit_tests += {'config': files('config_test.c')}
fuzz_targets += {'flags': files('flags_fuzz.c'), 'policy': files('policy_fuzz.c')}
