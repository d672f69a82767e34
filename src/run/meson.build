run_sources = files(
  'builtin.c', 'chronicle.c', 'commands.c', 'halt.c', 'streams.c',
  'egress.c', 'enclosure.c', 'run.c', 'servers.c', 'supervise.c', 'terminal.c',
)
run_needs += [check, sandbox, gateway_client]
run = declare_dependency(
  link_with: static_library('run', run_sources, dependencies: run_needs),
  dependencies: run_needs,
)
