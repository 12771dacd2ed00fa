engine_sources += files('cpus.c', 'document.c', 'queue.c', 'verdict.c')
