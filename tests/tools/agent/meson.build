test_programs += agent_program
python_tests += {
  'agent': files('test_agent.py', 'test_api.py', 'test_exporters.py'),
  'agent_plugins': files('test_conformance_live.py', 'test_drivers.py', 'test_plugins.py'),
  'agent_crashes': files('test_crashes.py', 'test_staying_up.py'),
  'agent_resize': files('test_resize_live.py'),
  'agent_identity': files('test_identity.py'),
}
subdir('nri')
subdir('volumes')
