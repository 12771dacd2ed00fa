fuzz_targets += {'volumes': files('volumes_fuzz.c')}
