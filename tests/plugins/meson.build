unit_tests += {'plugins': files('plugins_test.c')}
test_programs += executable('manager_driver', 'manager_driver.c', dependencies: engine_dep)
python_tests += {'plugin_manager': files('test_device_plugins.py', 'test_dra_drivers.py')}
