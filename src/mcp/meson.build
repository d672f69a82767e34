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

mcp_needs = [policy, strict_json]
mcp = declare_dependency(
  link_with: static_library(
    'mcp', 'filter.c', 'http.c', 'message.c', 'pins.c', 'reply.c', 'stream.c',
    dependencies: mcp_needs,
  ),
  dependencies: mcp_needs,
)
gateway_sources += files('conversation.c', 'guard.c', 'lens.c', 'link.c', 'relay.c')
gateway_needs += [mcp, mcp_sockets]
unit_tests += {'mcp': mcp}
