python_tests += {
  'nri': files('test_protocol.py', 'test_placement.py', 'test_recovery.py'),
  'nri_soak': files('test_soak.py'),
}
test_programs += shared_library('slow_disk', 'slow_disk.c', override_options: ['b_sanitize=none', 'werror=false'])
unit_tests += {
  'nri_no_memory': files('no_memory_test.c', 'told.c') + nri_plugin_sources,
  'nri_failing_writes': files('failing_writes_test.c', 'told.c') + nri_sources,
}
nri_sweep_needs = [rpc_dep, daemon_dep, tools_common_dep, sweep_dep]
test_needs += {'nri_no_memory': nri_sweep_needs, 'nri_failing_writes': nri_sweep_needs}
