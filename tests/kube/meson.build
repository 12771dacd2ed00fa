unit_tests += {'pod': files('pod_test.c'), 'quantity': files('quantity_test.c')}
fuzz_targets += {'quantity': files('quantity_fuzz.c')}
subdir('manifest')
subdir('storage')
