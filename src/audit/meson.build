audit_needs = [base, jansson, sodium]
audit = declare_dependency(
  link_with: static_library(
    'audit',
    'audit.c', 'chain.c', 'encode.c', 'playback.c', 'read.c', 'recording.c', 'secrets.c',
    'story.c', 'suggest.c',
    dependencies: audit_needs,
  ),
  dependencies: audit_needs,
)
run_needs += [audit]
unit_tests += {'audit': audit}
