berth_sources += files('assess.c', 'command.c', 'results.c')
