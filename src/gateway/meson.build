gateway_client = declare_dependency(
  link_with: static_library('gateway-client', 'client.c', dependencies: [base, jansson]),
  dependencies: [base, jansson],
)
