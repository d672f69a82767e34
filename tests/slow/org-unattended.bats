#!/usr/bin/env bats
# A baseline's rules for unattended runs, each of which takes a whole checklist.
load ../support/common
load ../support/checklist
load ../support/org
load ../support/signers

setup() { managed_project; }

@test "with no terminal a run is unattended, and an edited pass is not believed" {
  baseline 'unattended:' '  without_terminal: true' '  whole_checklist: true' 'network: {only: [api.test]}'
  refused 125 3 run -- true
  attest_usual
  managed checklist --timeout 2m
  run -0 managed run --timeout 2m -- echo alone
  says alone
  stockade attest --withdraw tier.practice
  pass=$(echo ~/.local/state/stockade/passes/*.json)
  digest=$(sha256sum <stockade.attestations.json | cut -c -64 | tr -d '\n' | sha256sum | cut -c -64)
  jq --arg digest "$digest" '.attestations = $digest' "$pass" >~/edited
  mv ~/edited "$pass"
  refused 125 3 run --timeout 2m -- true
  says "$ORG:4 requires every item to be checked again"
}

@test "an unattended run gets no more time" {
  attest_usual
  stockade checklist --timeout 2m
  background stockade run --unattended --timeout 2m -- sh -c 'echo ready; exec sleep 600' >~/said
  TRIES=6000 eventually grep -q ready ~/said
  run -2 stockade allow --time 1m
  says 'is unattended'
  stockade kill
}

@test "a drill works under a baseline, and a run that one of Stockade's commands starts is not exempt" {
  baseline 'network: {only: [api.test]}'
  managed drill --only canary
  printf 'version: 1\nnetwork: {allow: [other.test]}\n' >~/wide.yaml
  # The checklist starts its launcher directly.
  stockade run --policy ~/wide.yaml -- true
  STOCKADE_STAND_IN=/tmp/none run managed checklist --group isolation -- stockade run --policy ~/wide.yaml --
  says "$ORG:2: "
}

@test "the checklist's exercises need no signatures where real approvals and logs do" {
  signer ada
  requiring approvals logs second_person
  attest_usual
  STOCKADE_SIGN_WITH=~/missing checklist 0 --org "$RULES"
  same 'pass pass' "$(item control.approval status) $(item verify.logging status)"
}
