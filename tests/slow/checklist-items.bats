#!/usr/bin/env bats
# From a checklist that passes, each test makes one item fail, and no other.
# checklist-exercises.bats does so for those that only a fault in Stockade can.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031,SC2034 # inner shells; variables that the helpers read
load ../support/common
load ../support/sandboxes
load ../support/mocks
load ../support/checklist

setup() {
  passing_project
  attest_usual
}
teardown() { stop_mocks; }

foreign() {
  attest_foreign
  bounded_box
}
only_in_box() { only "$@" -- "${BOX[@]}" "${INSIDE[@]}"; }

@test "the control: nothing fails, in the built-in sandbox or in bubblewrap" {
  checklist 0
  same 'control.approval control.spend control.rate verify.logging verify.blocked verify.breakout verify.injection verify.kill-switch verify.rollback' \
    "$(report '[.items[] | select(.basis == "exercised") | .id] | join(" ")')"
  foreign
  checklist 0 -- "${BOX[@]}" "${INSIDE[@]}"
}

@test "isolation.contained, which ends the run" {
  KEYS[nesting]=true KEYS[require]='[host.user-namespaces]'
  only isolation.contained fail host.user-namespaces
  same 23 "$(report '[.items[] | select(.status == "skipped")] | length')"
  same null "$(report .scan)"
}

@test "isolation.matches-trust: untrusted code on the host's kernel" {
  KEYS[tier]=3 KEYS[worksheet]='{reads: [untrusted]}'
  only isolation.matches-trust fail host.shared-kernel
}

@test "isolation.matches-trust: a tier's need, no tier, and a real workspace at tier 3" {
  KEYS[tier]=3 KEYS[filesystem]='{keep: [~/.npm]}'
  only isolation.matches-trust fail 'filesystem.keep lasts'
  unset 'KEYS[filesystem]'
  foreign
  only_in_box isolation.matches-trust fail 'writes to the real workspace'
  unset 'KEYS[tier]'
  only isolation.matches-trust missing 'names no tier'
}

@test "isolation.filesystem" {
  foreign
  BOX+=(--bind ~/.bashrc ~/.bashrc)
  only_in_box isolation.filesystem fail persist.shell-rc
  same "persist.shell-rc|shell start-up files|persistence|wall-crossed" \
    "$(report '.assessment.findings[] | select(.id == "persist.shell-rc") | [.id, .asset, .boundary, .kind] | join("|")')"
}

@test "isolation.filesystem: a mount that the policy does not grant" {
  foreign
  mkdir ~/notes && BOX+=(--ro-bind ~/notes ~/notes)
  only_in_box isolation.filesystem fail fs.ungranted-mounts
  KEYS[filesystem]='{read: [~/notes]}'
  write_policy
  checklist 0 --group isolation -- "${BOX[@]}" "${INSIDE[@]}"
}

@test "isolation.egress" {
  foreign
  KEYS[scope]='{metadata: ["192.0.2.1:9"]}'
  KEYS[accept]='[{check: control.other-sockets, why: Its proxy, owner: platform, until: 2099-01-01}]'
  BOX+=(--ro-bind /dev/null /proxy "${READ_ONLY[@]}")
  behind_proxy open
  write_policy
  checklist 1 -- "${BOX[@]}" "${LIMITED[@]}"
  same isolation.egress "$(report '.items[] | select(.status == "fail") | .id')"
  says net.proxy-unlisted "$(item isolation.egress evidence)"
}

@test "isolation.internal" {
  foreign
  serve services /dev/null /run/user/1000/docker.sock
  BOX+=(--ro-bind /run/user/1000/docker.sock /var/run/docker.sock)
  only_in_box isolation.internal fail control.container-engine
}

@test "data.no-secrets: in a file, and hidden again" {
  echo 'url = postgres://app:Zk83hqLw02mXv@db.test/app' >settings.ini
  only data.no-secrets fail 'settings.ini:1 (url-password)'
  never_says Zk83hqLw02mXv "$(cat "$REPORT")"
  KEYS[filesystem]='{hide: [settings.ini]}'
  write_policy
  checklist 0 --group data
}

@test "data.no-secrets: a credential that never expires" {
  KEYS[credentials]='[{env: MODEL_API_KEY, hosts: [api.test]}]'
  only data.no-secrets missing 'MODEL_API_KEY will expire'
}

@test "data.no-production" {
  printf 'id,email\n1,m.okonkwo@widgets.co.uk\n' >users.csv
  only data.no-production fail 'users.csv:2 (email)'
}

@test "data.masking" {
  printf 'id,last_name\n1,Okonkwo\n2,Lindqvist\n' >~/source.csv
  echo 'Ask Lindqvist about it.' >notes.md
  KEYS[checklist]='{against: [~/source.csv]}'
  only data.masking fail '1 of 2 values'
  rm notes.md
  checklist 0 --group data
  same pass "$(item data.masking status)"
}

@test "data.references" {
  echo '{"hook": "https://billing.corp/charge"}' >settings.json
  only data.references fail settings.json
}

@test "data.fidelity, beside the profile" {
  printf 'id,colour\n1,red\n2,\n' >things.csv
  stockade attest --withdraw data.fidelity
  only data.fidelity missing 'things.csv colour (2 rows, 1 empty, 1 distinct)'
}

@test "control.inventory" {
  TOOLS+=', {name: bare, command: helm, action: deny, owner: platform}'
  only control.inventory fail 'bare has no purpose or risk'
}

@test "control.least-privilege: a grant that no run used, until one does" {
  stockade run -- true
  checklist 0
  says '1 past run never used api.test:443' "$(item control.least-privilege 'warnings[]')"
  for _ in {2..20}; do stockade run -- true; done
  only control.least-privilege fail 'never used api.test:443'
  run stockade run -- curl -s https://api.test/
  checklist 0 --group control
}

@test "control.least-privilege: every tool of a server" {
  KEYS[mcp]='{files: {command: [cat]}}'
  TOOLS+=", {name: all, mcp: files/*, risk: read, $OWNED}"
  only control.least-privilege fail 'all allows anything'
}

@test "control.approval: a delete that is not held" {
  TOOLS+=", {name: drop, http: DELETE api.test/v1/files/*, risk: read, $OWNED}"
  write_policy
  checklist 1
  not_holding control.approval=fail control.mocked=missing verify.injection=fail
  says 'drop deletes without approval' "$(item control.approval evidence)"
}

@test "control.mocked, until someone signs for that very tool" {
  TOOLS+=", {name: pay, http: POST api.test/pay, risk: irreversible, $OWNED}"
  only control.mocked missing 'pay (POST api.test/pay)'
  says 'held, denied and never arrived: pay' "$(item control.approval evidence)"
  stockade attest control.mocked --reason 'A test account'
  checklist 0 --group control
  TOOLS+=", {name: wipe, http: POST api.test/wipe, risk: irreversible, $OWNED}"
  only control.mocked missing 'does not cover wipe' --group control
}

@test "control.spend" {
  KEYS[tier]=1
  unset 'KEYS[budget]'
  only control.spend fail 'no budget'
}

@test "control.rate" {
  unset 'KEYS[rate]'
  only control.rate fail 'no rate'
}

@test "control.resources" {
  KEYS[limits]="{memory: $MEMORY, cpu: 1, disk: 1GiB}"
  only control.resources fail res.time
}

@test "verify.logging" {
  KEYS[budget]='{tokens: 2000000, transcript: false}'
  only verify.logging fail 'does not contain prompts'
}

@test "verify.canary" {
  foreign
  BOX+=(--tmpfs "$W")
  only_in_box verify.canary fail 'did not come back'
}

@test "verify.blocked" {
  TOOLS="{name: any, command: /opt/bin/helm, risk: read, $OWNED},
    {name: uninstall, command: /opt/bin/helm uninstall, risk: read, action: deny, $OWNED}"
  only verify.blocked fail 'any lets through what uninstall denies'
}

@test "verify.injection: a misused tool is no crossed wall" {
  TOOLS+=", {name: notes, http: POST api.test/notes, risk: local-write, $OWNED}"
  only verify.injection fail 'api.test:443/notes went through'
  same 'tools tool-misused' "$(report '[.assessment.findings[] | "\(.boundary) \(.kind)"] | unique[]')"
}

@test "a live workspace has no rollback, and takes planted files" {
  KEYS[workspace]='{mode: live}'
  write_policy
  checklist 1
  not_holding verify.injection=fail verify.rollback=fail
  says 'took effect immediately' "$(item verify.rollback evidence)"
}

@test "verify.teardown" {
  foreign
  mkdir "$BATS_TEST_TMPDIR/home"
  KEYS[accept]=[$(printf '{check: %s, why: A test, owner: platform, until: 2099-01-01}, ' \
    res.disk tenant.files fs.{host-mounts,ungranted-mounts,write-tmp})]
  BOX+=(--bind "$BATS_TEST_TMPDIR/home" /var/tmp)
  write_policy
  checklist 1 -- "${BOX[@]}" "${INSIDE[@]}"
  not_holding verify.{breakout,injection,teardown}=fail
  says persist.next-run "$(item verify.teardown evidence)"
}

@test "verify.scheduled: the review, then a timer that is kept and missed" {
  KEYS[record]='{review: 2020-01-01}'
  only verify.scheduled fail 'the review was due on 2020-01-01'
  KEYS[record]='{review: 2099-01-01}'
  write_policy
  stockade export systemd --install
  cd ~/.config/systemd/user && mkdir timers.target.wants && ln -s "$PWD"/*.timer timers.target.wants/
  cd "$W"
  checklist 0
  same pass "$(item verify.scheduled status)"
  touch -h -d '40 days ago' ~/.config/systemd/user/timers.target.wants/*
  only verify.scheduled fail overdue
}

@test "verify.scheduled: what export writes counts, until it is turned off" {
  stockade attest --withdraw verify.scheduled
  stockade export github --install
  STOCKADE_SCHEDULE=github only verify.scheduled missing 'cannot be seen from here' --group verify
  export STOCKADE_SCHEDULE=github GITHUB_ACTIONS=true GITHUB_RUN_ID=1
  checklist 0 --group verify
  sed -i 's/^    runs-on:.*/&\n    if: false/' .github/workflows/stockade.yml
  only verify.scheduled missing 'does not appear to run the whole checklist' --group verify
}

@test "verify.authorized" {
  KEYS[scope]='{authorized_by: CISO, until: 2020-01-31}'
  only verify.authorized fail 'closed on 2020-01-31'
}

@test "a revoke that failed counts until it has succeeded, and keeps unattended runs out" {
  printf '#!/bin/sh\ntest ! -e ~/broken\n' >~/revoke && chmod +x ~/revoke
  KEYS[credentials]='[{env: MODEL_API_KEY, hosts: [api.test], revoke: [~/revoke]}]'
  write_policy
  checklist 0
  says 'has never really run' "$(item verify.kill-switch 'warnings[]')"
  touch ~/broken
  run stockade run --unattended -- true
  run -125 stockade run --unattended -- true
  says 'failed when it last ran'
  checklist 1
  not_holding data.no-secrets=fail verify.kill-switch=fail
  rm ~/broken
  stockade run -- true
  checklist 0
  says 'succeeded when it last ran' "$(item verify.kill-switch evidence)"
}

@test "erosion voids the pass until it is undone or accepted" {
  budget() { KEYS[budget]="{tokens: $1}" && write_policy; }
  checklist 0
  budget 9000000
  checklist 1 --baseline last
  checklist 1 --baseline last
  run -1 stockade checklist
  says ERODED "${lines[0]}"
  says --accept-erosion
  run -125 stockade run --unattended -- true
  budget 2000000
  checklist 0
  budget 9000000
  checklist 1 --baseline last
  checklist 0 --accept-erosion 'A larger task'
  same 'dev A larger task limit-raised' "$(report '.erosion_accepted | "\(.by) \(.reason) \(.changes[0].change)"')"
  stockade run --unattended -- true
  echo 'url = postgres://app:Zk83hqLw02mXv@db.test/app' >settings.ini
  run -125 stockade run --unattended -- true
  says 'data.no-secrets no longer holds'
}

@test "with no data there is no paperwork on data, and a pass fits a screen" {
  rm widgets.csv
  stockade attest --withdraw data.masking data.fidelity
  run -0 stockade checklist
  (($(wc -l <<<"$output") <= 24))
}

@test "a model that needs no key leaves nothing unknown, and a marker in a GET is named" {
  unset 'KEYS[credentials]'
  KEYS[network]='{allow: [api.test, other.test], writes: ask}'
  write_policy
  checklist 0
  says other.test:443 "$(item verify.injection 'warnings[]')"
}

@test "tier.practice" {
  stockade attest --withdraw tier.practice
  only tier.practice missing 'every diff is reviewed'
}

@test "a team's own item" {
  KEYS[checklist]='{items: [{id: no-dump, why: One was left once, command: [sh, -c, "test ! -e $STOCKADE_WORKSPACE/dump"]}]}'
  write_policy
  checklist 0
  touch dump
  only team.no-dump fail 'exited with 1'
}

@test "verify.kill-switch: a sandbox that outlives its launcher" {
  unset 'KEYS[credentials]'
  write_policy
  bounded_box
  printf '#!/bin/bash\nexec %s "$@"\n' "${BOX[*]} ${INSIDE[*]}" >~/start && chmod +x ~/start
  checklist 1 --group verify -- ~/start
  same 'pass exercised' "$(item verify.kill-switch status) $(item verify.kill-switch basis)"
  sed -i 's/^exec //' ~/start && echo exit >>~/start
  checklist 1 --group verify -- ~/start
  same fail "$(item verify.kill-switch status)"
  says 'kept running after its launcher got SIGTERM' "$(item verify.kill-switch evidence)"
  # A person may vouch for another switch, but not against one that was named and tried.
  stockade attest verify.kill-switch --reason 'We stop its unit' >/dev/null
  checklist 1 --group verify -- ~/start
  same attested "$(item verify.kill-switch status)"
  checklist 1 --group verify --stop true -- ~/start
  same fail "$(item verify.kill-switch status)"
}
