strict_json = declare_dependency(
  link_with: static_library('strict-json', '../base/strict_json.c', dependencies: base),
  dependencies: base,
)
unit_tests += {'strict-json': strict_json}
