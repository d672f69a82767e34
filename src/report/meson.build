report = declare_dependency(
  link_with: static_library('report', 'json.c', 'report.c', 'text.c', dependencies: [wire, jansson]),
  dependencies: [wire, jansson],
)
