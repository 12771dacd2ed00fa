engine_sources += files(
  'links.c',
  'synthetic.c',
  'sysfs.c',
  'sysfs_cpus.c',
  'sysfs_pci.c',
  'xml.c',
  'xml_distances.c',
  'xml_filter.c',
  'xml_objects.c',
  'yaml.c',
  'yaml_fields.c',
  'yaml_pci.c',
)
