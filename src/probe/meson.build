probe_parts = files(
  'alone.c', 'carry.c', 'facts.c', 'files.c', 'gate.c',
  'host.c', 'locate.c', 'network.c', 'probe.c', 'proxy.c',
  'resolver.c', 'resources.c', 'routes.c', 'secrets.c', 'serve.c', 'tenant.c',
)

# The same code built with the system's compiler, for unit tests, sanitizers and clang-tidy.
probe = declare_dependency(
  link_with: static_library('probe', probe_parts, dependencies: wire),
  dependencies: wire,
)
dynamic_probe = executable('dynamic-probe', 'main.c', dependencies: probe)

# The real one. -static, since with musl-gcc -static-pie silently comes out dynamic.
probe_command = [
  find_program('musl-gcc'), '-std=gnu11', '-O2', '-flto', '-flto-partition=one',
  '-static', '-s', '-Wall', '-Wextra', common_flags,
  '-ffunction-sections', '-fdata-sections', '-fno-asynchronous-unwind-tables', '-Wl,--gc-sections',
  get_option('werror') ? ['-Werror'] : [], '-I', meson.project_source_root() / 'src',
]
probe_sources = probe_parts + files('main.c') + wire_sources + base_sources
unit_tests += {'probe': probe}
