engine_sources += files(
  'config.c',
  'forms.c',
  'gates.c',
  'keys.c',
  'openshift.c',
  'options.c',
  'own_keys.c',
  'reading.c',
  'reservations.c',
  'write.c',
)
