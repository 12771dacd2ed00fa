test_programs += berth_program
python_tests += {
  'cli': files(
    'test_capacity.py',
    'test_check.py',
    'test_compare.py',
    'test_explain.py',
    'test_readme.py',
    'test_simulate.py',
    'test_snapshot.py',
    'test_terminal.py',
    'test_topology.py',
    'test_unknowns.py',
    'test_usage.py',
  ),
  'cli_claims': files('test_claims.py'),
  'cli_policy_forms': files('test_policy_forms.py'),
  'cli_pictures': files('test_browser.py', 'test_picture.py'),
  'cli_questions': files('test_impact.py', 'test_notes.py', 'test_workloads.py'),
  'cli_versions': files('test_resize.py', 'test_versions.py'),
  'conformance': files('test_conformance.py'),
  'faults': files('test_faults.py'),
}

subdir('agent')
subdir('apiclient')
subdir('live')
