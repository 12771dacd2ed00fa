engine_sources += files('balance.c', 'distribute.c', 'hang.c', 'layout.c', 'manager.c', 'take.c')
