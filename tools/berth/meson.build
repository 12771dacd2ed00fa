berth_sources = files(
  'capacity.c',
  'check.c',
  'main.c',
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
berth_needs = [berth_dep, tools_common_dep]
subdir('compare')
subdir('impact')
subdir('live')
subdir('picture')
subdir('cluster')
subdir('fleet')
subdir('reference')

berth_program = executable(
  'berth',
  berth_sources,
  dependencies: berth_needs,
  install: true,
)

# kubectl runs the first as `kubectl berth`, and the second to complete its arguments.
foreach name : ['kubectl-berth', 'kubectl_complete-berth']
  install_symlink(name, pointing_to: 'berth', install_dir: get_option('bindir'))
endforeach

# Meson builds a program beside its build file; this makes it build/berth too.
run_command('ln', '-sfn', 'tools/berth/berth', meson.project_build_root() / 'berth', check: true)
run_command('ln', '-sfn', 'tools/berth/berth', meson.project_build_root() / 'kubectl-berth', check: true)
