base_sources += files('arena.c', 'claim_uses.c', 'error.c', 'id_list.c', 'json_writer.c', 'labels.c', 'os.c', 'proto.c', 'rounded.c', 'table.c', 'text.c', 'unknowns.c')
subdir('document')

base_needs = [libyaml, jansson, protobuf_c, threads, unistring]
base = static_library(
  'berth-base',
  base_sources,
  include_directories: includes,
  dependencies: base_needs,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
base_dep = declare_dependency(link_with: base, include_directories: includes, dependencies: base_needs)
