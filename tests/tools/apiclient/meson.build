test_programs += executable('apiclient_driver', 'driver.c', dependencies: apiclient_dep)
python_tests += {'apiclient': files('test_client.py', 'test_watch.py')}
fuzz_targets += {'kubeconfig': files('kubeconfig_fuzz.c'), 'watch': files('watch_fuzz.c')}
test_needs += {'kubeconfig': apiclient_dep, 'watch': apiclient_dep}
unit_tests += {'apiclient_no_memory': files('no_memory_test.c')}
test_needs += {'apiclient_no_memory': [apiclient_dep, daemon_dep, sweep_dep]}
