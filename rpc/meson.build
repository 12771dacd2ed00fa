protoc_c = find_program('protoc-c')
# For a custom_target whose outputs are NAME.pb-c.c and NAME.pb-c.h.
compile_proto = [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@']

rpc_sources = files('socket.c')
subdir('grpc')
subdir('ttrpc')
rpc_headers = []
foreach name : [
  'csi',
  'device_plugin',
  'dra',
  'dra_v1beta1',
  'nri',
  'plugin_registration',
  'pod_resources',
  'pod_resources_v1alpha1',
  'ttrpc',
]
  generated = custom_target(
    name + '_proto',
    input: name + '.proto',
    output: [name + '.pb-c.c', name + '.pb-c.h'],
    command: compile_proto,
  )
  rpc_sources += generated[0]
  rpc_headers += generated[1]
endforeach

rpc_needs = [base_dep, nghttp2, protobuf_c, threads]
rpc = static_library(
  'berth-rpc',
  rpc_sources,
  rpc_headers,
  dependencies: rpc_needs,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
rpc_dep = declare_dependency(link_with: rpc, sources: rpc_headers, dependencies: rpc_needs)
