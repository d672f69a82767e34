# libc only: the probe compiles these with musl too.
wire_sources = files('attempt.c', 'catalogue.c', 'frame.c', 'places.c', 'resource.c')
wire = declare_dependency(
  link_with: static_library('wire', wire_sources, dependencies: base),
  dependencies: base,
)
unit_tests += {'wire': wire}
