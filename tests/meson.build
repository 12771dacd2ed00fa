# A folder adds cmocka programs to unit_tests, libFuzzer targets to fuzz_targets, and pytest files to
# python_tests. Each is a dictionary from a name to its files.
unit_tests = {}
fuzz_targets = {}
test_needs = {} # the dependencies of those that are not part of the library
python_tests = {}
support_sources = []
test_programs = [libberth]

subdir('support')
subdir('base')
subdir('base/document')
subdir('rpc')
subdir('kube')
subdir('kube/config')
subdir('kube/dra')
subdir('kube/snapshot')
subdir('topology')
subdir('topology/allocatable')
subdir('topology/machine')
subdir('devicemgr')
subdir('devicemgr/inventory')
subdir('plugins')
subdir('devicemgr/claims')
subdir('policies')
subdir('admit')
subdir('admit/explain')
subdir('admit/state')
subdir('fleet')
subdir('tools')
subdir('tools/fleet')
subdir('tools/scheduler')
subdir('cluster')
subdir('compatibility')
subdir('packaging')

# -Dwerror=true is for the product.
lenient = ['werror=false']
support = static_library(
  'berth-test-support',
  support_sources,
  dependencies: [engine_dep, cmocka],
  override_options: lenient,
)
support_dep = declare_dependency(link_with: support, dependencies: [engine_dep, cmocka])

test_env = environment()
test_env.set('BERTH_SOURCE', meson.project_source_root())
test_env.set('BERTH_BUILD', meson.project_build_root())
test_env.set('BERTH_SHARED', meson.project_source_root() / '../shared')
test_env.set('PYTHONDONTWRITEBYTECODE', '1')
test_env.set('PYTHONPATH', meson.current_source_dir() / 'support')
# No test may reach the cluster of whoever runs it, nor kubectl's default server.
no_cluster = meson.current_source_dir() / 'support/no_cluster'
test_env.prepend('PATH', no_cluster)
test_env.set('KUBECONFIG', no_cluster / 'kubeconfig')
test_env.set('KUBERNETES_SERVICE_HOST', '')

foreach name, sources : unit_tests
  program = executable(name + '_test', sources, dependencies: [support_dep, test_needs.get(name, [])], override_options: lenient)
  test(name, program, env: test_env, suite: 'unit', timeout: 300)
endforeach

# The distribution's interpreter is the one that sees the distribution's pytest and grpcio.
python = find_program('/usr/bin/python3', 'python3')
foreach name, sources : python_tests
  suite = name.split('_')[0] in ['packaging', 'cluster'] ? name.split('_')[0] : 'end-to-end'
  test(
    name,
    python,
    args: ['-m', 'pytest', '-q', '-rsfE', '--tb=short', '-p', 'no:cacheprovider', '-p', 'empty_parameters', sources],
    env: test_env,
    depends: test_programs,
    suite: suite,
    is_parallel: suite != 'cluster',
    priority: suite == 'cluster' ? -1 : 1,
    timeout: 600,
  )
endforeach

if get_option('fuzz')
  fuzzers = []
  foreach name, sources : fuzz_targets
    fuzzers += executable(
      'fuzz_' + name,
      sources,
      dependencies: [support_dep, test_needs.get(name, [])],
      link_args: '-fsanitize=fuzzer',
      override_options: lenient,
    )
  endforeach
  alias_target('fuzzers', fuzzers)
endif
