unit_tests += {
  'churn': files('churn_test.c'),
  'given': files('given_test.c'),
  'given_churn': files('given_churn_test.c'),
  'identity': files('identity_test.c'),
  'kubelet': files('kubelet_test.c'),
  'resize': files('resize_test.c'),
  'restore': files('restore_test.c'),
}

# Linked apart: its arena has a malloc for each allocation, and its malloc can be made to fail.
no_memory_test = executable(
  'no_memory_test',
  ['no_memory_test.c', support_sources, '../../base/arena.c'],
  c_args: '-DARENA_ONE_BY_ONE=1',
  dependencies: [engine_dep, cmocka],
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup',
  override_options: ['werror=false'],
)
test('no_memory', no_memory_test, env: {'BERTH_SOURCE': meson.project_source_root()}, suite: 'unit', timeout: 600)
subdir('snapshot')
