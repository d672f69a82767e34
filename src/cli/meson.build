cli_sources += files(
  'admission.c', 'agent.c', 'allow.c', 'apply.c', 'approve.c', 'attest.c', 'changes.c', 'check.c',
  'checklist.c', 'command.c', 'commands.c', 'diff.c', 'discard.c', 'doctor.c', 'drill.c',
  'evidence.c', 'export.c', 'held.c', 'init.c', 'kill.c', 'kubernetes.c', 'listing.c', 'log.c',
  'matrix.c', 'mcp.c', 'output.c', 'pending.c', 'project.c', 'prompt.c', 'prune.c', 'ps.c',
  'publish.c', 'remote.c', 'report.c', 'rollback.c', 'run.c', 'runs.c', 'saved.c', 'scan.c',
  'schedules.c', 'subject.c', 'trust.c', 'verdict.c',
)
cli_needs += [run]
