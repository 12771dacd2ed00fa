engine_sources += files('bounds.c', 'demand.c', 'merge.c', 'non_preferred.c', 'numa_map.c', 'search.c')
