filters = custom_target(
  'filters',
  output: 'filters.h',
  capture: true,
  command: executable(
    'make-filters',
    'make-filters.c',
    dependencies: dependency('libseccomp'),
    include_directories: includes,
    override_options: ['b_sanitize=none'],
  ),
)
init_protocol = declare_dependency(
  link_with: static_library('init', 'protocol.c', dependencies: base),
  sources: filters,
  include_directories: '.',
  dependencies: base,
)

# As with the probe, a dynamic twin serves clang-tidy and follows the headers.
init_sources = files('describe.c', 'execs.c', 'main.c', 'notify.c', 'renames.c', 'understudy.c')
static_init = custom_target(
  'init',
  input: [init_sources, 'protocol.c', base_sources],
  output: 'stockade-init',
  command: [probe_command, '-I', meson.current_build_dir(), '@INPUT@', '-o', '@OUTPUT@'],
  depends: [filters, executable('dynamic-init', init_sources, dependencies: init_protocol)],
)
init_image = custom_target(
  'init-image',
  input: ['image.S', static_init],
  output: 'init-image.o',
  command: [cc.cmd_array(), '-c', '-DINIT_FILE="@INPUT1@"', '@INPUT0@', '-o', '@OUTPUT@'],
)
cli_sources += init_image
