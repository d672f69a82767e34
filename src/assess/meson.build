assess_needs = [run, drill, scan, audit, spending, report]
assess = declare_dependency(
  link_with: static_library(
    'assess',
    'attestations.c', 'checklist.c', 'checklist_json.c', 'checklist_text.c', 'conclude.c', 'draft.c',
    'draft_text.c', 'exercise.c', 'import.c', 'import_servers.c', 'import_walls.c', 'items.c',
    'judge_approval.c', 'judge_data.c', 'judge_drill.c', 'judge_pace.c', 'judge_people.c',
    'judge_tools.c', 'judge_verify.c', 'judge_walls.c', 'outside.c', 'pass.c', 'questions.c',
    'records.c', 'registries.c', 'survey.c', 'tier.c',
    dependencies: assess_needs,
  ),
  dependencies: assess_needs,
)
cli_needs += [assess]
