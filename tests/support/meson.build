support_sources += files('api_server.c', 'check.c', 'enumerate.c', 'files.c', 'folder.c', 'random_map.c', 'random_pod.c', 'scene.c')
test_programs += shared_module(
  'state_faults',
  'state_faults.c',
  dependencies: libdl,
  name_prefix: '',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
)

# For sweep.h. Its arena takes the place of the library's.
sweep_dep = declare_dependency(
  link_whole: static_library(
    'berth-test-sweep',
    ['sweep.c', '../../base/arena.c'],
    c_args: '-DARENA_ONE_BY_ONE=1',
    dependencies: [base_dep.partial_dependency(compile_args: true, includes: true), cmocka],
    override_options: ['werror=false'],
  ),
  link_args: [
    '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup',
    '-Wl,--wrap=write,--wrap=pwrite64,--wrap=send,--wrap=fsync,--wrap=fdatasync,--wrap=rename',
  ],
)
