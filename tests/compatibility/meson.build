# frozen/ holds the public headers of the first release, b7378ab. They never change.
frozen = {
  'include_directories': include_directories('frozen'),
  'override_options': ['werror=false'],
}
test_programs += [
  executable('old-host', 'old_host.c', dependencies: libdl, kwargs: frozen),
  shared_module('old-policy', 'old_policy.c', name_prefix: '', kwargs: frozen),
]
python_tests += {'old_programs': files('test_old_programs.py'), 'packaging_growth': files('test_growth.py')}
