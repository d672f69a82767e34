workspace_sources = files(
  'apply.c', 'baseline.c', 'commits.c', 'diff.c', 'file_steps.c', 'fingerprint.c', 'git.c',
  'git_config.c', 'git_folder.c', 'git_index.c', 'git_refs.c', 'git_steps.c', 'git_view.c',
  'ignore.c', 'journal.c', 'layers.c', 'live.c', 'map.c', 'prune.c', 'record.c', 'review.c', 'risk.c',
  'rows.c', 'summary.c', 'tree.c', 'view.c', 'walk.c', 'workspace.c',
)
workspace = declare_dependency(
  link_with: static_library('workspace', workspace_sources, dependencies: policy),
  dependencies: policy,
)
cli_needs += [workspace]
unit_tests += {'workspace': workspace}
