unit_tests += {
  'certainty': files('certainty_test.c'),
  'missing_files': files('generated_node.c', 'missing_files_test.c'),
}
