engine_sources += files('admit.c', 'containers.c', 'objects.c', 'open.c', 'questions.c', 'remove.c', 'restore.c')
