engine_sources += files('fields.c', 'machine.c', 'pods.c', 'read.c', 'write.c')
