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

# What has no effects, for unit tests and fuzzers too.
pure_needs = [audit, gateway_http, dependency('zlib')]
gateway_pure = declare_dependency(
  link_with: static_library(
    'gateway-pure',
    'dns.c', 'form.c', 'git.c', 'opening.c', 'scrub.c', 'upstream.c', 'vet.c', 'window.c',
    dependencies: pure_needs,
  ),
  dependencies: pure_needs,
)

gateway_sources += files(
  'admission.c', 'answer.c', 'approval.c', 'broker.c', 'confine.c', 'control.c', 'describe.c',
  'dial.c', 'errand.c', 'firewall.c', 'forward.c', 'gateway.c', 'keeper.c', 'lookup.c', 'main.c',
  'refusal.c', 'relay.c', 'serve.c', 'session.c', 'source.c', 'spool.c', 'stream.c', 'tls.c',
  'trust.c', 'tunnel.c', 'ways_in.c',
)
gateway_needs += [
  gateway_client, gateway_pure, doors, init_protocol, lockdown, dependency('libevent_core'),
  dependency('openssl', version: '>=3'), dependency('threads'),
]
programs += {'stockade-gateway': {'sources': gateway_sources, 'needs': gateway_needs}}
unit_tests += {'gateway': gateway_pure}
