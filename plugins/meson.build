engine_sources += files(
  'allocation.c',
  'call.c',
  'claim_calls.c',
  'device_calls.c',
  'list_and_watch.c',
  'names.c',
  'plugin_manager.c',
  'register_server.c',
  'registration.c',
  'registry.c',
  'watcher.c',
)
