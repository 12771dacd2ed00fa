rpc_sources += files(
  'attempt.c',
  'client.c',
  'connection.c',
  'dispatch.c',
  'framing.c',
  'link.c',
  'server.c',
  'status.c',
)
