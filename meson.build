project(
  'stockade',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

cc = meson.get_compiler('c')
sanitized = get_option('b_sanitize') != 'none'
common_flags = [
  '-D_GNU_SOURCE', '-DSTOCKADE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wformat=2', '-Wno-format-nonliteral', '-Wstrict-prototypes',
  '-Wmissing-prototypes', '-Wvla', '-Wwrite-strings', '-fstack-protector-strong',
]
branch_protection = cc.get_supported_arguments(
  host_machine.cpu_family() == 'aarch64' ? '-mbranch-protection=standard' : '-fcf-protection',
)
add_project_arguments(common_flags, branch_protection, '-fstack-clash-protection', language: 'c')
if sanitized
  add_project_arguments('-fno-sanitize-recover=all', language: 'c')
elif get_option('optimization') != '0'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif
add_project_link_arguments('-Wl,-z,relro,-z,now', language: 'c')

includes = include_directories('src')
sodium = dependency('libsodium')
jansson = dependency('jansson')

# Each module adds to these. Programs are declared here so that they land in build/ itself.
cli_sources = []
cli_needs = []
gateway_sources = []
gateway_needs = []
run_needs = []
programs = {} # name: {'sources': [...], 'needs': [...]}
unit_tests = {} # name: what tests/unit/NAME.c needs

foreach module : [
  'base', 'lockdown', 'wire', 'policy', 'probe', 'report', 'audit', 'check', 'scan', 'workspace', 'init',
  'sandbox', 'vm', 'meter', 'mcp', 'gateway', 'run', 'kube', 'drill', 'assess', 'cli',
]
  subdir('src' / module)
endforeach

# The dynamic twin is rebuilt whenever a header changes, which tells this target to follow.
static_probe = custom_target(
  'stockade-probe',
  input: probe_sources,
  output: 'stockade-probe',
  command: [probe_command, '@INPUT@', '-o', '@OUTPUT@'],
  depends: dynamic_probe,
  install: true,
  install_dir: get_option('bindir'),
)
cli_sources += custom_target(
  'probe-image',
  input: ['src/check/probe-image.S', static_probe],
  output: 'probe-image.o',
  command: [cc.cmd_array(), '-c', '-DPROBE_FILE="@INPUT1@"', '@INPUT0@', '-o', '@OUTPUT@'],
)

cli = declare_dependency(
  link_with: static_library('cli', cli_sources, dependencies: cli_needs),
  dependencies: cli_needs,
)
programs += {'stockade': {'sources': files('src/cli/main.c'), 'needs': cli}}
foreach name, program : programs
  executable(name, program['sources'], dependencies: program['needs'], install: true)
endforeach

subdir('src/manual')
subdir('tests')
