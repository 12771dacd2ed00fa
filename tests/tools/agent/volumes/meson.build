python_tests += {
  'volumes': files('test_reasons.py', 'test_requests.py', 'test_secrets.py'),
  'volumes_undoing': files('test_mounts.py', 'test_undoing.py'),
}
