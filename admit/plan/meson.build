engine_sources += files('allocate.c', 'claims.c', 'decide.c', 'demands.c', 'fit_check.c', 'plan.c', 'planner.c', 'status.c')
subdir('causes')
