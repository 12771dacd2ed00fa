engine_sources += files('allocate.c', 'manager.c')
subdir('claims')
subdir('inventory')
