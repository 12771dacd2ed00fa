unit_tests += {
  'churn': files('churn_test.c'),
  'given': files('given_test.c'),
  'given_churn': files('given_churn_test.c'),
  'identity': files('identity_test.c'),
  'kubelet': files('kubelet_test.c'),
  'no_memory': files('no_memory_test.c'),
  'readers_no_memory': files('readers_no_memory_test.c'),
  'resize': files('resize_test.c'),
  'restore': files('restore_test.c'),
}
test_needs += {'no_memory': sweep_dep, 'readers_no_memory': sweep_dep}
subdir('snapshot')
