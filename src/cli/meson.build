cli_sources += files('check.c', 'command.c', 'main.c', 'matrix.c', 'output.c', 'project.c', 'trust.c')
cli_needs += [check]
