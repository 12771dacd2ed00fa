# What is installed besides the library, its headers and the programs.
data_dir = get_option('datadir')
doc_dir = data_dir / 'doc/berth'
bash_dir = data_dir / 'bash-completion/completions'
zsh_dir = data_dir / get_option('zsh_completions')
fish_dir = data_dir / 'fish/vendor_completions.d'

import('pkgconfig').generate(
  name: 'berth',
  description: 'Admits pods as the kubelet does, and picks their CPUs, memory and devices',
  version: meson.project_version(),
  libraries: ['-L${libdir}', '-lberth'],
  variables: {'policiesdir': '${prefix}' / data_dir / 'berth/policies'},
)

install_subdir('../schemas', install_dir: data_dir / 'berth/schemas', strip_directory: true)
install_subdir('../deploy', install_dir: data_dir / 'berth/deploy', strip_directory: true)
install_subdir('../docs', install_dir: doc_dir / 'docs', strip_directory: true)
install_subdir('../examples', install_dir: doc_dir / 'examples', strip_directory: true, exclude_files: 'meson.build')
# The manual's commands and links name these as they lie in a checkout.
foreach folder : ['deploy', 'policies', 'schemas']
  install_symlink(folder, pointing_to: '../../berth' / folder, install_dir: doc_dir)
endforeach
if import('fs').exists('../README.md')
  install_data('../README.md', install_dir: doc_dir)
endif

# The programs print these from their own tables.
printed = {
  'berth.1': [[berth_program, 'manual'], get_option('mandir') / 'man1'],
  'berth-agent.8': [[agent_program, '--manual'], get_option('mandir') / 'man8'],
  'berth-scheduler.8': [[scheduler_program, '--manual'], get_option('mandir') / 'man8'],
  'berth': [[berth_program, 'completion', 'bash'], bash_dir],
  '_berth': [[berth_program, 'completion', 'zsh'], zsh_dir],
  'berth.fish': [[berth_program, 'completion', 'fish'], fish_dir],
}
printed_files = []
if meson.can_run_host_binaries()
  foreach name, how : printed
    printed_files += custom_target(output: name, command: how[0], capture: true, install: true, install_dir: how[1])
  endforeach
  install_symlink('kubectl-berth.1', pointing_to: 'berth.1', install_dir: get_option('mandir') / 'man1')
endif

foreach daemon : ['berth-agent', 'berth-scheduler']
  install_data('completions/daemon.bash', rename: daemon, install_dir: bash_dir)
  install_data('completions/daemon.fish', rename: daemon + '.fish', install_dir: fish_dir)
endforeach
install_data('completions/daemon.zsh', rename: '_berth-daemons', install_dir: zsh_dir)

printed_files += custom_target(
  input: 'berth-agent.service',
  output: 'berth-agent.service',
  command: ['sed', 's|/usr/bin/berth|@0@/berth|'.format(get_option('prefix') / get_option('bindir')), '@INPUT@'],
  capture: true,
  install: true,
  install_dir: 'lib/systemd/system',
)

alias_target('installed', libberth, programs, printed_files)

# For scripts/build-archive.
executable('launcher', 'archive/launcher.c', link_args: '-static', build_by_default: false)
