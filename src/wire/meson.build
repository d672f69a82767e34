# libc only: the probe compiles these with musl too.
wire_sources = files('catalogue.c')
wire = declare_dependency(
  link_with: static_library('wire', wire_sources, dependencies: base),
  dependencies: base,
)
