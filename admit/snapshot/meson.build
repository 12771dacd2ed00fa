engine_sources += files('contradictions.c', 'devices.c', 'gaps.c', 'groups.c', 'hindsight.c', 'sources.c')
