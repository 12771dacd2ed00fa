engine_sources += files(
  'explain.c',
  'fix_policy.c',
  'fix_removal.c',
  'fix_request.c',
  'fixes.c',
  'holders.c',
  'misalignment.c',
  'sentence.c',
  'words.c',
)
