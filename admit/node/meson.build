engine_sources += files('admitted_pod.c', 'drivers.c', 'fit.c', 'fork.c', 'node.c', 'pods.c', 'policy.c', 'restore.c', 'view.c')
