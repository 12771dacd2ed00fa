# What berth and berth-agent share. The agent does not link the library, so nothing here calls it.
tools_common = static_library(
  'berth-tools',
  files(
    'amount.c',
    'columns.c',
    'decision_json.c',
    'decision_text.c',
    'help.c',
    'options.c',
    'output.c',
    'report.c',
    'roff.c',
    'shared_options.c',
  ),
  dependencies: base_dep,
)
tools_common_dep = declare_dependency(link_with: tools_common, dependencies: base_dep)
