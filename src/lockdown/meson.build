lockdown_sources = files('lockdown.c')
lockdown = declare_dependency(
  link_with: static_library('lockdown', lockdown_sources, include_directories: includes),
)
