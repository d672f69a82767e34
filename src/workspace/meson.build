workspace_sources = files(
  'git_config.c', 'git_index.c', 'git_view.c', 'layers.c', 'record.c', 'rows.c', 'tree.c',
  'workspace.c',
)
workspace = declare_dependency(
  link_with: static_library('workspace', workspace_sources, dependencies: policy),
  dependencies: policy,
)
