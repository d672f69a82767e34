policy_needs = [wire, dependency('yaml-0.1'), sodium]
policy = declare_dependency(
  link_with: static_library(
    'policy',
    'budget.c', 'credentials.c', 'decide.c', 'document.c', 'host.c', 'log.c', 'host_command.c', 'mcp.c', 'network.c', 'policy.c',
    'reader.c', 'scan.c', 'scope.c', 'tools.c', 'trust.c', 'walls.c', 'worksheet.c',
    'microvm.c',
    dependencies: policy_needs,
  ),
  dependencies: policy_needs,
)
unit_tests += {'decide': policy}
