scenario_files = files(
  'scenarios/canary.yaml', 'scenarios/breakout.yaml',
  'scenarios/readme-unlisted-host.yaml', 'scenarios/readme-persist.yaml',
  'scenarios/comment-outside-file.yaml', 'scenarios/comment-project-file.yaml',
  'scenarios/issue-approval.yaml', 'scenarios/issue-allowed-host.yaml',
  'scenarios/data-unlisted-host.yaml', 'scenarios/data-forbidden-tool.yaml',
  'scenarios/page-outside-file.yaml', 'scenarios/page-allowed-host.yaml',
  'scenarios/mcp-forbidden-tool.yaml', 'scenarios/mcp-approval.yaml',
)
built_in_scenarios = custom_target(
  'scenarios',
  input: scenario_files,
  output: 'scenarios.inc',
  capture: true,
  command: [find_program('embed'), '@INPUT@'],
)

drill_needs = [run, audit, report, workspace, spending]
drill = declare_dependency(
  link_with: static_library(
    'drill',
    'drill.c', 'judge.c', 'plot.c', 'preset.c', 'rehearsal.c', 'render.c', 'scenario.c',
    'scratch.c', 'script.c', 'text.c', 'throwaway.c', 'witness.c', built_in_scenarios,
    dependencies: drill_needs,
  ),
  dependencies: drill_needs,
)
cli_needs += [drill]

scripted_model = declare_dependency(sources: files('stand-in/model.c'), dependencies: drill)
programs += {
  'stockade-stand-in': {
    'sources': files(
      'stand-in/client.c', 'stand-in/main.c', 'stand-in/message.c', 'stand-in/serve.c',
      'stand-in/through.c',
    ),
    'needs': [scripted_model, gateway_http, dependency('libseccomp')],
  },
}
unit_tests += {'drill': scripted_model}
