audit_needs = [base, jansson, sodium]
audit = declare_dependency(
  link_with: static_library(
    'audit',
    'audit.c', 'chain.c', 'encode.c', 'read.c', 'secrets.c',
    dependencies: audit_needs,
  ),
  dependencies: audit_needs,
)
unit_tests += {'audit': audit}
