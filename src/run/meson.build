run_sources = files('builtin.c', 'enclosure.c', 'run.c', 'supervise.c', 'terminal.c')
run = declare_dependency(
  link_with: static_library('run', run_sources, dependencies: [check, sandbox]),
  dependencies: [check, sandbox],
)
