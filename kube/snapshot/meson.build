engine_sources += files(
  'allocated.c',
  'checkpoints.c',
  'claim_files.c',
  'claims.c',
  'decisions.c',
  'holdings.c',
  'inventory_text.c',
  'pod_list.c',
  'pod_resources.c',
  'recognition.c', 'running.c',
  'snapshot.c',
)
