project(
  'berth',
  'c',
  version: '1.0.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wvla',
    '-Wformat=2',
    '-Wno-format-nonliteral',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)
# Generated protobuf-c code asserts, and a guest must not abort.
add_project_arguments('-DNDEBUG', language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

hwloc = dependency('hwloc', version: '>= 2.4')
jansson = dependency('jansson')
libyaml = dependency('yaml-0.1')
nghttp2 = dependency('libnghttp2')
nettle = dependency('nettle')
numa = dependency('numa')
pcre2 = dependency('libpcre2-8')
protobuf_c = dependency('libprotobuf-c')
threads = dependency('threads')
zlib = dependency('zlib')
libm = cc.find_library('m')
libdl = cc.find_library('dl')
unistring = cc.find_library('unistring', has_headers: 'unistr.h')

public_includes = include_directories('include')
includes = [include_directories('.'), public_includes]

# Each folder adds its own files.
base_sources = []
engine_sources = []
subdir('include')
subdir('base')
subdir('rpc')
subdir('kube')
subdir('topology')
subdir('devicemgr')
subdir('plugins')
subdir('policies')
subdir('admit')
subdir('fleet')

engine_needs = [base_dep, rpc_dep, hwloc, nettle, numa, pcre2, threads, zlib, libm, libdl]
engine = static_library(
  'berth-engine',
  engine_sources,
  c_args: '-DBERTH_BUILD_VERSION="@0@"'.format(meson.project_version()),
  dependencies: engine_needs,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
# For tests and benchmarks, which reach below the public API.
engine_dep = declare_dependency(link_with: engine, dependencies: engine_needs)

version_script = files('include/berth.map')
libberth = shared_library(
  'berth',
  link_whole: engine,
  dependencies: engine_needs,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'include/berth.map',
  link_depends: version_script,
  version: meson.project_version(),
  install: true,
)
libberth_dep = declare_dependency(link_with: libberth, include_directories: public_includes)
meson.override_dependency('berth', libberth_dep)

# Under any prefix but the system's, the installed programs look for the library beside them.
run_path = get_option('prefix') == '/usr' ? [] : ['-Wl,-rpath,' + '$ORIGIN/..' / get_option('libdir')]
berth_dep = declare_dependency(dependencies: libberth_dep, link_args: run_path)

subdir('tools')
programs = [berth_program, agent_program, scheduler_program]
alias_target('programs', libberth, programs)
subdir('examples')
subdir('packaging')

cmocka = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka.found()
  subdir('tests')
  subdir('bench')
endif
