engine_sources += files('allocatable.c', 'memory_types.c', 'policy_machine.c')
