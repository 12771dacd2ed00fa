python_tests += {
  'nri': files('test_protocol.py', 'test_placement.py', 'test_recovery.py'),
  'nri_soak': files('test_soak.py'),
}
test_programs += shared_library('slow_disk', 'slow_disk.c', override_options: ['b_sanitize=none', 'werror=false'])
