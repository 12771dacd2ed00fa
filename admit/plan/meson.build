engine_sources += files('allocate.c', 'claims.c', 'decide.c', 'demands.c', 'plan.c', 'planner.c')
subdir('causes')
