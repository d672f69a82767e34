strict_json = declare_dependency(
  link_with: static_library('strict-json', '../base/strict_json.c', dependencies: base),
  dependencies: base,
)

# What a run has left in its folder: all that the commands need.
spending_needs = [strict_json, policy, jansson]
spending = declare_dependency(
  link_with: static_library(
    'spending', 'ledger.c', 'reading.c', 'usage.c', dependencies: spending_needs,
  ),
  dependencies: spending_needs,
)

meter_needs = [spending, audit, dependency('libzstd'), dependency('zlib')]
meter = declare_dependency(
  link_with: static_library(
    'meter',
    'account.c', 'bound.c', 'dialect.c', 'events.c', 'passages.c', 'reply.c',
    'request.c', 'route.c', 'transcript.c', 'unpack.c', 'wording.c',
    dependencies: meter_needs,
  ),
  dependencies: meter_needs,
)

cli_needs += [spending]
gateway_sources += files('lens.c')
gateway_needs += [meter]
unit_tests += {'strict-json': strict_json, 'meter-request': meter, 'meter-reply': meter, 'meter-budget': meter}
