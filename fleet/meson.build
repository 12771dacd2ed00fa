engine_sources += files(
  'dra.c',
  'fleet.c',
  'nodes.c',
  'open.c',
  'parse.c',
  'pods.c',
  'questions.c',
  'rules.c',
  'selector.c',
  'shapes.c',
  'specs.c',
  'stranded.c',
  'topology_object.c',
  'verdict.c',
  'zones.c',
)
subdir('report')
