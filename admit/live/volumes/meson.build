engine_sources += files('calls.c', 'folders.c', 'fs_group.c', 'mounts.c', 'operations.c', 'sub_path.c')
