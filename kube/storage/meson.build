engine_sources += files('object.c', 'secret.c')
