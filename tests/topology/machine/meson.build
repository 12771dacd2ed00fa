machine_helpers = files('machines.c')

unit_tests += {
  'machine_bind': files('bind_test.c') + machine_helpers,
  'machine_limits': files('limits_test.c') + machine_helpers,
  'machine_paste': files('paste_test.c') + machine_helpers,
  'machine_tree': files('tree_test.c') + machine_helpers,
  'machine_xml': files('xml_test.c') + machine_helpers,
  'machine_yaml': files('yaml_test.c') + machine_helpers,
}

fuzz_targets += {
  'links': files('links_fuzz.c'),
  'machine': files('machine_fuzz.c'),
  'paste': files('paste_fuzz.c'),
  'synthetic': files('synthetic_fuzz.c'),
}
