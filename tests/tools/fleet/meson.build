python_tests += {
  'cli_fleet': files('test_fleet.py', 'test_fleet_page.py', 'test_kubectl.py', 'test_one_node.py', 'test_sources.py'),
}
