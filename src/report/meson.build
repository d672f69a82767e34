page_style = custom_target(
  'page-style',
  input: ['style.S', 'style.css'],
  output: 'page-style.o',
  command: [cc.cmd_array(), '-c', '-DSTYLE_FILE="@INPUT1@"', '@INPUT0@', '-o', '@OUTPUT@'],
)
report_needs = [wire, jansson, sodium]
report = declare_dependency(
  link_with: static_library(
    'report',
    'compare.c', 'compose.c', 'document.c', 'drift.c', 'history.c', 'json.c', 'junit.c',
    'manifest.c', 'map.c', 'markup.c', 'outline.c', 'radius.c', 'read.c', 'record.c', 'render.c',
    'report.c', 'sarif.c', 'schedule.c', 'sheet.c', 'sheet_html.c', 'sheet_markdown.c',
    'sheet_text.c', 'text.c', page_style,
    dependencies: report_needs,
  ),
  dependencies: report_needs,
)
unit_tests += {'schedule': report}
