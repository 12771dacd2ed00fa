test_programs += programs + printed_files
python_tests += {
  'packaging': files(
    'test_abi.py',
    'test_archive.py',
    'test_image.py',
    'test_install.py',
    'test_schemas.py',
    'test_scripts.py',
  ),
  'packaging_subproject': files('test_subproject.py'),
}
