mcp_sockets = declare_dependency(
  link_with: static_library('mcp-sockets', 'sockets.c', dependencies: base),
  dependencies: init_protocol,
)
run_needs += [mcp_sockets]
programs += {
  'stockade-mcp': {
    'sources': files('inside/connect.c', 'inside/main.c', 'inside/serve.c'),
    'needs': mcp_sockets,
  },
}
