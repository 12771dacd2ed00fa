test_programs += agent_program
python_tests += {
  'agent': files('test_agent.py', 'test_api.py', 'test_exporters.py'),
  'agent_plugins': files('test_conformance_live.py', 'test_drivers.py', 'test_plugins.py'),
  'agent_crashes': files('test_crashes.py', 'test_staying_up.py'),
  'agent_resize': files('test_resize_live.py'),
  'agent_identity': files('test_identity.py'),
}
unit_tests += {
  'agent_no_memory': nri_sources + files(
    'no_memory_test.c',
    '../../../tools/agent/beside/events.c',
    '../../../tools/agent/command.c',
    '../../../tools/agent/nri/pinning.c',
  ),
}
test_needs += {
  'agent_no_memory': [
    declare_dependency(compile_args: '-DBERTH_BUILD_VERSION="test"'),
    agent_shared_dep,
    apiclient_dep,
    daemon_dep,
    kubelet_dep,
    sweep_dep,
  ],
}
subdir('nri')
subdir('volumes')
