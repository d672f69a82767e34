report_needs = [wire, jansson, sodium]
report = declare_dependency(
  link_with: static_library(
    'report',
    'document.c', 'history.c', 'json.c', 'report.c', 'schedule.c', 'text.c',
    dependencies: report_needs,
  ),
  dependencies: report_needs,
)
cli_sources += files('../cli/export.c', '../cli/publish.c')
