sandbox_sources = files(
  'account.c', 'bounds.c', 'doctor.c', 'environment.c', 'identity.c', 'landlock.c', 'network.c',
  'plan.c', 'sandbox.c', 'toolchains.c', 'tree.c',
)
doors_sources = files('doors.c', 'netlink.c')
doors = declare_dependency(
  link_with: static_library('doors', doors_sources, dependencies: base),
)
sandbox_needs = [doors, init_protocol, lockdown, policy, workspace]
sandbox = declare_dependency(
  link_with: static_library('sandbox', sandbox_sources, dependencies: sandbox_needs),
  dependencies: sandbox_needs,
)
unit_tests += {'bounds': sandbox}
