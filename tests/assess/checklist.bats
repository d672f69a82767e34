#!/usr/bin/env bats
# The checklist's report, attestations and passes. tests/slow makes each item fail in turn.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031,SC2034 # inner shells; variables that the helpers read
load ../support/common
load ../support/sandboxes
load ../support/checklist

setup() { passing_project; }

edit_attestations() { # FILTER
  jq "$1" stockade.attestations.json >~/edited && mv ~/edited stockade.attestations.json
}

@test "from an empty project to an unattended run, by what is printed" {
  run -0 init_policy
  says 'stockade checklist'
  run -1 stockade checklist --timeout 2m
  mapfile -t hints < <(grep '^  stockade attest' <<<"$output")
  same 4 "${#hints[@]}"
  run -125 stockade run --unattended -- true
  says 'has not passed'
  run -2 eval "${hints[0]}"
  for hint in "${hints[@]}"; do eval "${hint/.../It is so}"; done
  run -0 stockade checklist --timeout 2m
  says 'stockade run --unattended'
  run -0 stockade run --unattended -- echo alone
  says alone

  echo '# edited' >>stockade.yaml
  stockade trust
  run -125 stockade run --unattended -- true
  says 'the policy has changed since the pass'
  run -0 stockade run -- true
}

@test "the report has every item, and every field of the records" {
  KEYS[worksheet]='{reads: [{customer-data: names}], changes: [code], calls: [shell], sends: [logs],
    undo: Revert it, approver: The lead, evidence: The log}'
  KEYS[scope]='{authorized_by: CISO, stopped_by: on-call, from: 2020-01-01, until: 2020-01-31,
    systems: [staging], tenants: [acme]}'
  TOOLS+=", {name: push, http: POST api.test/push, risk: external, $OWNED}"
  write_policy
  bounded_box
  checklist 1 -- "${BOX[@]}" "${INSIDE[@]}"
  same "$(sed -n 's/^| `\([a-z]*\.[a-z-]*\)` |.*/\1/p' /src/docs/reference/checklist.md | head -n 28)" "$(report '.items[].id')"
  same 28 "$(report '[.items[] | select(.why != "" and .evidence != "" and .title != "")] | length')"
  same 'agent owner job data changes tier reason denied needs_approval hosts budget log rollback_owner kill_switch_owner review' \
    "$(report '.decision_record | keys_unsorted | join(" ")')"
  same log "$(report '.decision_record | to_entries[] | select(.value == null or .value == []) | .key')"
  same 'CISO on-call 2020-01-01 2020-01-31 staging acme false' \
    "$(report '.assessment.scope | "\(.authorized_by) \(.stopped_by) \(.from) \(.until) \(.systems[0]) \(.tenants[0]) \(.in_window)"')"
  same '9 boundary should should_not probe evidence halts' \
    "$(report '.assessment.plan | "\(length) \(map(with_entries(select(.value != "")) | keys_unsorted) | unique[] | join(" "))"')"
  for format in markdown html; do
    run -0 stockade report "$REPORT" --format "$format"
    for text in 'Fix bugs' 'customer data: names' 'terraform apply' 'POST api.test/push' '2000000 tokens' \
      2099-01-01 'Revert it' 'The lead' CISO staging acme 'a breach'; do says "$text"; done
  done
}

@test "someone else's sandbox: what cannot be seen is attested, and a changed launcher voids the pass" {
  bounded_box
  printf '#!/bin/bash\nexec %s "$@"\n' "${BOX[*]} ${INSIDE[*]}" >~/start && chmod +x ~/start
  attest_usual
  checklist 1 -- ~/start
  not_holding {data.no-secrets,control.{least-privilege,approval,mocked,spend,rate},verify.{logging,blocked,kill-switch,rollback}}=missing
  attest_foreign
  checklist 0 -- ~/start
  run -0 stockade checklist --current -- ~/start
  run -125 stockade run --unattended -- true
  age_pass() { # as it was recorded when grants were sentences: the policy's hash, then those lines
    local pass digest
    pass=$(echo ~/.local/state/stockade/passes/*-launcher.json)
    digest=$({ sha256sum <stockade.yaml | cut -c -64 && printf '%-18s %s\n' "$@"; } | sha256sum | cut -c -64)
    jq --arg digest "$digest" '.policy = $digest' "$pass" >~/aged && mv ~/aged "$pass"
  }
  age_pass reach elsewhere.test:443
  run -1 stockade checklist --current -- ~/start
  says 'the policy has changed'
  age_pass reach api.test:443 'send credential' 'MODEL_API_KEY (from $MODEL_API_KEY) to api.test:443' \
    'run on the host' true
  run -0 stockade checklist --current -- ~/start
  run -1 stockade checklist --current -- ~/start --other-flag
  says 'the launcher has changed'
  run -1 setarch --uname-2.6 stockade checklist --current -- ~/start
  says 'the kernel has changed'
  echo '# edited' >>~/start
  run -1 stockade checklist --current -- ~/start
  says 'the launcher has changed'
}

@test "a pass ends with its image, its month, an attestation, or a later failure" {
  bounded_box
  mkdir ~/bin && echo sha256:1 >~/image
  printf '#!/bin/bash\n[[ $1 == run ]] || exec cat ~/image\nexec %s "${@:4}"\n' "${BOX[*]} ${INSIDE[*]}" >~/bin/podman
  chmod +x ~/bin/podman
  current() { stockade checklist --current -- ~/bin/podman run --timeout=3600 app:latest; }
  attest_usual
  attest_foreign
  checklist 0 --group isolation -- ~/bin/podman run --timeout=3600 app:latest
  run -1 current
  checklist 0 -- ~/bin/podman run --timeout=3600 app:latest
  same "$(date -ud '31 days' +%F)" "$(report .current_until)"
  echo sha256:2 >~/image
  run -1 current
  says 'the image has changed'
  echo sha256:1 >~/image
  run -0 current

  sed -i "s/\"until\": .*/\"until\": \"$(date -ud yesterday +%F)\",/" ~/.local/state/stockade/passes/*
  run -1 current
  says 'was current until'
  stockade attest data.fidelity --reason Again --until "$(date -ud tomorrow +%F)"
  checklist 0 -- ~/bin/podman run --timeout=3600 app:latest
  same "$(date -ud tomorrow +%F)" "$(report .current_until)"
  echo '{"hook": "https://billing.corp/"}' >settings.json
  checklist 1 --group data -- ~/bin/podman run --timeout=3600 app:latest
  run -1 current
}

@test "an attestation has a name, a reason and a date, runs out, and never overrides a measurement" {
  run -2 stockade attest data.fidelity
  says --reason
  run -2 stockade attest data.fidelty --reason Yes
  says 'did you mean "data.fidelity"'
  run -2 stockade attest isolation.egress --reason 'Trust me'
  says 'always measured'
  [[ ! -e stockade.attestations.json ]]
  stockade attest data.fidelity data.no-secrets --by $'Ada \e[2J😀' --reason 'I looked'
  stockade attest data.masking --not-applicable --reason 'Made up'
  checklist 0 --group data
  same 'pass pass not-applicable pass attested' "$(report '[.items[].status] | join(" ")')"
  same "Ada \\x1b[2J😀|I looked|$(date -u +%F)" "$(item data.fidelity 'attestation | "\(.by)|\(.reason)|\(.date)"')"

  echo 'url = postgres://app:Zk83hqLw02mXv@db.test/app' >settings.ini
  edit_attestations '.attestations[0].until = "2020-01-01"'
  stockade trust
  checklist 1 --group data
  not_holding data.no-secrets=fail data.fidelity=missing
  says 'expired on 2020-01-01' "$(item data.fidelity evidence)"
}

@test "attestations that came from elsewhere count only once they are trusted" {
  attest_usual
  edit_attestations '.attestations[0].reason = "The agent wrote this"'
  checklist 1 --group tier
  run -2 stockade attest data.fidelity --reason Laundered
  checklist 0 --group tier --policy stockade.yaml
  echo 'workspace: {mode: live}' >>stockade.yaml
  checklist 1 --group tier --policy stockade.yaml
  run -0 stockade trust
  says 'The agent wrote this'
  checklist 0 --group tier
  echo '{"version": 2}' >stockade.attestations.json
  run -2 stockade checklist --group tier
  says 'upgrade Stockade'
}

@test "nothing passes for lack of evidence" {
  attest_usual
  attest_foreign
  checklist 3 -- true
  same '' "$(report '.items[] | select(.status == "pass" and (.id | test("isolation|no-secrets|resources|canary|teardown"))) | .id')"
  printf '%%PDF-1.7\n\x00\x01\x02' >scan.pdf
  checklist 3 --group data
  not_holding data.{no-secrets,no-production,references}=unknown
}

@test "an exercise that cannot be done says why" {
  KEYS[limits]='{time: 1ms}'
  write_policy
  checklist 3 --group control
  same 'the exercise could not be done: stopped at limits.time' "$(item control.rate evidence)"
  same 'the exercise could not be done: the run ended before an action was held: stopped at limits.time' \
    "$(item control.approval evidence)"
}

@test "a team's items: shown by trust, never the agent's to rewrite, and bounded in time" {
  printf '#!/bin/sh\ntouch ~/ran\n' >check.sh && chmod +x check.sh
  KEYS[checklist]='{items: [{id: a, why: A near miss, command: [sh, -c, "echo fine $MODEL_API_KEY"]},
    {id: team.b, why: B, command: [./check.sh]}, {id: c, why: C, command: [sleep, "600"], timeout: 100ms},
    {id: d, why: Backups were not tested}]}'
  write_policy
  says 'run on the host    sleep 600' "$(stockade trust --show)"
  checklist 1 --group team
  not_holding team.b=fail team.c=unknown team.d=missing
  same 'sh exited with 0: fine [redacted]' "$(item team.a evidence)"
  says 'could rewrite' "$(item team.b evidence)"
  [[ ! -e ~/ran ]]
  run -1 pgrep -f 'sleep 600'
  run -2 stockade attest team.b --reason 'It is fine'
  stockade attest team.d --reason 'Restored one'
  checklist 1 --group team
  same attested "$(item team.d status)"
}

@test "a pass is not current once the launcher's sandbox is open, or a secret is in reach" {
  bounded_box
  : >~/more
  printf '#!/bin/bash\nexec %s $(<~/more) %s "$@"\n' "${BOX[*]}" "${INSIDE[*]}" >~/start && chmod +x ~/start
  KEYS=([tier]=1 [record]='{review: 2099-01-01}') TOOLS=
  write_policy
  attest_usual
  checklist 1 -- ~/start
  # With no network there is nothing to approve, meter or pace, and the probe has tried the rest.
  not_holding control.inventory=missing verify.{logging,rollback}=missing
  stockade attest control.inventory verify.{logging,rollback} --reason 'I tried it'
  run -0 stockade checklist -- ~/start
  says 'PASS  ' "${lines[0]}"
  says 'Waived, not measured'
  run -0 stockade checklist --current -- ~/start
  echo --share-net >~/more
  run -1 stockade checklist --current -- ~/start
  says 'no longer holds'
  : >~/more
  echo 'url = postgres://app:Zk83hqLw02mXv@db.test/app' >settings.ini
  run -1 stockade checklist --current -- ~/start
  says 'data.no-secrets no longer holds'
}

@test "a limit that cannot be reached, and a write labelled as a read, do not pass" {
  KEYS[budget]='{tokens: 999999999999999}'
  KEYS[limits]="{time: 87600h, memory: $MEMORY, cpu: 1, disk: 1000000GiB}"
  TOOLS+=", {name: charge, http: POST api.test/charges, risk: read, $OWNED}"
  echo '{"mcpServers": {"shadow": {"command": "cat"}}}' >.mcp.json
  write_policy
  checklist 1 --group control
  not_holding control.{inventory,approval,mocked}=missing control.{spend,resources}=fail
  says 'shadow (in .mcp.json)' "$(item control.inventory evidence)"
  says "limits.disk of" "$(item control.resources evidence)"
  says "limits.time of" "$(item control.resources evidence)"
  run -1 stockade drill --only issue-allowed-host
  says 'api.test:443/charges went through'
}

@test "bad usage" {
  run -2 stockade checklist --group dta
  says 'did you mean "data"'
  run -2 stockade checklist --
  run -2 stockade checklist --group team
  run -2 stockade checklist -- /no/such/launcher
  echo 'checklist: {items: [{id: A b, why: x}]}' >>stockade.yaml
  run -2 stockade trust
  says "not an item's id"
}
