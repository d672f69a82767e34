# libc only: the probe compiles these with musl too.
base_sources = files(
  'address.c', 'arena.c', 'buffer.c', 'error.c', 'file.c', 'helper.c', 'message.c', 'mounts.c',
  'path.c', 'process.c', 'repository.c', 'secret.c', 'text.c', 'units.c',
)
base = declare_dependency(
  link_with: static_library('base', base_sources, include_directories: includes),
  include_directories: includes,
)
unit_tests += {'base': base}
