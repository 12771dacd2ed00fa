python_tests += {
  'cli_fleet': files('test_fleet.py', 'test_fleet_page.py', 'test_kubectl.py', 'test_one_node.py', 'test_sources.py'),
}
fuzz_targets += {
  'must_gather': files(
    '../../../tools/berth/cluster/gathered_devices.c',
    '../../../tools/berth/cluster/gathered_policy.c',
    'must_gather_fuzz.c',
  ),
}
test_needs += {'must_gather': berth_needs}
unit_tests += {'archives_faults': files('../../admit/state/root_folder.c', 'faults_test.c')}
test_needs += {'archives_faults': [commands_dep, sweep_dep]}
