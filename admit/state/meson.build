state_proto = custom_target(
  'state_proto',
  input: 'state.proto',
  output: ['state.pb-c.c', 'state.pb-c.h'],
  command: compile_proto,
)
engine_sources += state_proto
engine_sources += files('codec.c', 'file.c', 'journal.c', 'memory.c', 'setting.c', 'sizes.c', 'volume.c')
