cli_sources += files('command.c', 'main.c', 'output.c', 'project.c', 'trust.c')
cli_needs += [policy]
