cli_sources += files(
  'check.c', 'command.c', 'doctor.c', 'commands.c', 'matrix.c', 'output.c', 'project.c', 'run.c',
  'trust.c', 'verdict.c',
)
cli_needs += [run]
