# What berth and berth-agent share. The agent does not link the library, so calls go through library.h.
tools_common = static_library(
  'berth-tools',
  files(
    'columns.c',
    'decision_json.c',
    'decision_text.c',
    'files.c',
    'help.c',
    'library.c',
    'message_json.c',
    'options.c',
    'output.c',
    'play.c',
    'report.c',
    'shared_options.c',
    'unknowns.c',
    'verdict.c',
  ),
  c_args: [
    '-DBERTH_BUILD_VERSION="@0@"'.format(meson.project_version()),
    '-DBERTH_SONAME="libberth.so.@0@"'.format(meson.project_version().split('.')[0]),
  ],
  dependencies: [base_dep, libdl],
)
tools_common_dep = declare_dependency(link_with: tools_common, dependencies: base_dep)

subdir('apiclient')
subdir('daemon')
subdir('kubelet')
