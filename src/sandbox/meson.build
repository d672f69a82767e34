subdir('pid1')

sandbox_sources = files(
  'account.c',
  'agent_approvals.c',
  'agent_files.c',
  'cgroup_parent.c',
  'conversation.c',
  'doctor.c',
  'environment.c',
  'etc.c',
  'explain.c',
  'git_credentials.c',
  'hardware.c',
  'identity.c',
  'kept.c',
  'landlock.c',
  'missing.c',
  'resource_limits.c',
  'listeners.c',
  'netlink.c',
  'network.c',
  'packages.c',
  'plan.c',
  'private_files.c',
  'program.c',
  'registries.c',
  'sandbox.c',
  'toolchains.c',
  'tree.c',
)
sandbox_needs = [proto, seccomp_filters, workspace, dependency('dl')]
sandbox = declare_dependency(
  link_with: static_library('sandbox', sandbox_sources, 'systemd_scope.c', dependencies: sandbox_needs),
  dependencies: sandbox_needs,
)
unit_tests += {'sandbox/limits': sandbox, 'sandbox/registries': sandbox}

subdir('vm')
