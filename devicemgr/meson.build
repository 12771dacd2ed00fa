engine_sources += files('allocate.c', 'device.c', 'manager.c')
subdir('claims')
subdir('inventory')
