agent_proto = custom_target(
  'agent_proto',
  input: 'agent.proto',
  output: ['agent.pb-c.c', 'agent.pb-c.h'],
  command: compile_proto,
)

# What berth's live commands use too.
agent_shared_needs = [rpc_dep, tools_common_dep]
agent_shared = static_library(
  'berth-agent-shared',
  agent_proto,
  files('protocol.c', 'status.c'),
  dependencies: agent_shared_needs,
)
agent_shared_dep = declare_dependency(
  link_with: agent_shared,
  sources: agent_proto[1],
  dependencies: agent_shared_needs,
)

agent_sources = files(
  'admit.c',
  'agent.c',
  'api.c',
  'command.c',
  'log.c',
  'main.c',
  'metrics.c',
  'pod_resources.c',
  'transfers.c',
)
subdir('beside')
subdir('nri')

agent_program = executable(
  'berth-agent',
  agent_sources,
  c_args: '-DBERTH_BUILD_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [agent_shared_dep, apiclient_dep, daemon_dep, kubelet_dep],
  link_depends: libberth,
  # The older kind of run path also serves a dlopen that a sanitizer makes on the program's behalf.
  link_args: '-Wl,--disable-new-dtags',
  build_rpath: '$ORIGIN/../..',
  install_rpath: ':'.join(['$ORIGIN/..' / get_option('libdir'), '$ORIGIN/../lib']),
  install: true,
)
run_command('ln', '-sfn', 'tools/agent/berth-agent', meson.project_build_root() / 'berth-agent', check: true)

install_data('agent.proto', install_dir: get_option('datadir') / 'berth')
