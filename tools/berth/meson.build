berth_sources = files(
  'capacity.c',
  'check.c',
  'progress.c',
  'setup.c',
  'simulate.c',
  'simulation.c',
  'steps.c',
  'summary.c',
  'topology.c',
  'topology_json.c',
  'topology_text.c',
  'totals.c',
)
berth_needs = [tools_common_dep]
subdir('compare')
subdir('impact')
subdir('live')
subdir('picture')
subdir('cluster')
subdir('fleet')
subdir('reference')

# Tests link these with the engine, in place of the shared library.
commands_dep = declare_dependency(
  link_with: static_library('berth-commands', berth_sources, dependencies: berth_needs),
  dependencies: berth_needs,
)
berth_program = executable('berth', 'main.c', dependencies: [commands_dep, berth_dep], install: true)

# kubectl runs the first as `kubectl berth`, and the second to complete its arguments.
foreach name : ['kubectl-berth', 'kubectl_complete-berth']
  install_symlink(name, pointing_to: 'berth', install_dir: get_option('bindir'))
endforeach

# Meson builds a program beside its build file; this makes it build/berth too.
run_command('ln', '-sfn', 'tools/berth/berth', meson.project_build_root() / 'berth', check: true)
run_command('ln', '-sfn', 'tools/berth/berth', meson.project_build_root() / 'kubectl-berth', check: true)
