live_scene = files('live_scene.c', 'root_folder.c')
own_driver = files('own_driver.c')
unit_tests += {
  'failing_writes': [files('failing_writes_test.c'), live_scene],
  'live_scarce_memory': [files('scarce_memory_test.c', 'own_csi_driver.c'), live_scene, own_driver],
  'oci': [files('oci_test.c'), live_scene],
  'state': [files('state_test.c'), live_scene, state_proto[1]],
  'threads': [files('threads_test.c'), live_scene, own_driver, state_proto[1]],
}
test_needs += {'failing_writes': sweep_dep, 'live_scarce_memory': sweep_dep}
fuzz_targets += {'state': [files('state_fuzz.c'), live_scene]}
test_programs += executable('live_driver', 'live_driver.c', dependencies: engine_dep)
python_tests += {
  'live_node': files('test_identity.py', 'test_live_claims.py', 'test_live_plugins.py'),
  'state_faults': files('test_state_faults.py'),
}

# It is linked unlike the other unit tests.
test(
  'live_reload',
  executable(
    'reload_test',
    ['reload_test.c', 'root_folder.c', '../../support/folder.c'],
    include_directories: includes,
    dependencies: [cmocka, libdl, threads],
  ),
  args: libberth,
  # Blocks in the allocator's cache would count as in use.
  env: {'GLIBC_TUNABLES': 'glibc.malloc.tcache_count=0'},
  suite: 'unit',
  timeout: 300,
)
