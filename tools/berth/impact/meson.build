berth_sources += files('assess.c', 'cluster.c', 'command.c', 'results.c')
