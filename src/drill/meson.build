drill_needs = [run, audit, report, workspace]
drill = declare_dependency(
  link_with: static_library(
    'drill',
    'preset.c', 'rehearsal.c', 'scratch.c', 'script.c', 'throwaway.c',
    dependencies: drill_needs,
  ),
  dependencies: drill_needs,
)
cli_sources += files('../cli/agent.c')
cli_needs += [drill]

scripted_model = declare_dependency(sources: files('stand-in/model.c'), dependencies: drill)
programs += {
  'stockade-stand-in': {
    'sources': files(
      'stand-in/client.c', 'stand-in/main.c', 'stand-in/message.c', 'stand-in/serve.c',
      'stand-in/through.c',
    ),
    'needs': [scripted_model, gateway_http],
  },
}
