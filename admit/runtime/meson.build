engine_sources += files('oci.c', 'runtime.c')
