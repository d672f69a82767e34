assess_needs = [run, drill, scan, audit, report]
assess = declare_dependency(
  link_with: static_library(
    'assess',
    'conclude.c', 'draft.c', 'draft_text.c', 'import.c', 'import_servers.c', 'import_walls.c',
    'outside.c', 'questions.c', 'registries.c', 'survey.c', 'tier.c',
    dependencies: assess_needs,
  ),
  dependencies: assess_needs,
)
cli_sources += files('../cli/init.c', '../cli/prompt.c')
cli_needs += [assess]
