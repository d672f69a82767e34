gateway_client = declare_dependency(
  link_with: static_library('gateway-client', 'client.c', dependencies: [base, jansson]),
  dependencies: [base, jansson],
)

http_needs = [policy, cc.find_library('http_parser')]
gateway_http = declare_dependency(
  link_with: static_library(
    'gateway-http', 'http_aim.c', 'http_head.c', 'http_read.c', dependencies: http_needs,
  ),
  dependencies: http_needs,
)
