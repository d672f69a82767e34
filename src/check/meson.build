check_sources = files(
  'again.c', 'check.c', 'distance.c', 'fixtures.c', 'host_far.c', 'host_near.c',
  'journal.c', 'judge.c', 'launcher.c', 'listeners.c',
  'plan_control.c', 'plan_filesystem.c', 'plan_host.c', 'plan_mounts.c', 'plan_network.c',
  'plan_persistence.c', 'plan_resources.c', 'plan_secrets.c', 'problem.c', 'redact.c', 'remedy.c',
  'runtime.c', 'session.c', 'side.c', 'steps.c', 'subject.c', 'verdicts.c', 'view.c', 'witness.c',
  'self.c', 'stage.c', 'travel.c',
)
check = declare_dependency(
  link_with: static_library('check', check_sources, dependencies: [policy, report]),
  dependencies: [policy, report],
)
unit_tests += {'check': check}
