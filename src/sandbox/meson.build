sandbox_sources = files(
  'account.c', 'bounds.c', 'doctor.c', 'environment.c', 'identity.c', 'landlock.c', 'plan.c',
  'sandbox.c', 'toolchains.c', 'tree.c',
)
sandbox_needs = [init_protocol, policy, workspace]
sandbox = declare_dependency(
  link_with: static_library('sandbox', sandbox_sources, dependencies: sandbox_needs),
  dependencies: sandbox_needs,
)
unit_tests += {'bounds': sandbox}
