engine_sources += files('contradictions.c', 'groups.c')
