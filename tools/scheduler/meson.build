# Tests and benchmarks link these with the engine, in place of the shared library.
scheduler_needs = [apiclient_dep, daemon_dep]
scheduler = static_library(
  'berth-scheduler-verbs',
  files(
    'bind.c',
    'budgets.c',
    'cluster.c',
    'filter.c',
    'nominees.c',
    'preempt.c',
    'prioritize.c',
    'request.c',
    'retry.c',
    'routes.c',
  ),
  dependencies: scheduler_needs,
)
scheduler_dep = declare_dependency(link_with: scheduler, dependencies: scheduler_needs)

scheduler_program = executable(
  'berth-scheduler',
  'main.c',
  dependencies: [scheduler_dep, berth_dep, tools_common_dep],
  install: true,
)
run_command('ln', '-sfn', 'tools/scheduler/berth-scheduler', meson.project_build_root() / 'berth-scheduler', check: true)
