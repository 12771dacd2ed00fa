engine_sources += files(
  'call.c',
  'csi_driver.c',
  'device_plugin/allocation.c',
  'device_plugin/calls.c',
  'device_plugin/list_and_watch.c',
  'device_plugin/register_server.c',
  'dra_driver.c',
  'names.c',
  'plugin_manager.c',
  'registration.c',
  'registry.c',
  'watcher.c',
)
