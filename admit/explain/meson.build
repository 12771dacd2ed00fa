engine_sources += files(
  'explain.c',
  'fix_policy.c',
  'fix_removal.c',
  'fix_request.c',
  'fixes.c',
  'holders.c',
  'misalignment.c',
  'notes.c',
  'placement_notes.c',
  'sentence.c',
  'stock_kubelet.c',
  'words.c',
)
