foreach name, offset : {'faulty': '0', 'other-abi': '1'}
  test_programs += shared_module(
    name,
    'faulty_plugin.c',
    c_args: '-DABI_OFFSET=' + offset,
    include_directories: public_includes,
    name_prefix: '',
  )
endforeach

unit_tests += {
  'aligned': files('aligned_test.c'),
  'aligned_exact': files('aligned_exact_test.c'),
  'aligned_large': files('aligned_large_test.c', '../support/planted.c'),
  'policy_plugin': files('plugin_test.c'),
}
python_tests += {'aligned_cli': files('test_aligned.py'), 'examples': files('test_examples.py')}
