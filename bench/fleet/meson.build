benchmarks += {'fleet': files('../../tests/fleet/objects.c', 'fleet.c', 'nodes.c')}
