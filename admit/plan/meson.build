engine_sources += files('allocate.c', 'certainty.c', 'claims.c', 'decide.c', 'demands.c', 'drivers.c', 'fit_check.c', 'gates.c', 'given.c', 'given_devices.c', 'keep.c', 'nearest.c', 'plan.c', 'planner.c', 'pools.c', 'status.c', 'volume_objects.c', 'volumes.c')
subdir('causes')
