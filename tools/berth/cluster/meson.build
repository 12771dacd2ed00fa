berth_sources += files(
  '../../common/apiclient/json_span.c',
  'archive.c',
  'cluster.c',
  'explain_pod.c',
  'folder.c',
  'gathered_devices.c',
  'gathered_policy.c',
  'kubectl.c',
  'must_gather.c',
  'save.c',
  'start.c',
)
berth_needs += [dependency('libarchive'), zlib, cc.find_library('resolv')]
