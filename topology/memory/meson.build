engine_sources += files('allocate.c', 'state.c')
