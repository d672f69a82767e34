#!/usr/bin/env bats
# A sealed bubblewrap needs no attestation for what can be seen from outside, and each such item
# fails when its wall is loosened. tests/peers/podman-outside.root.bats does the same for gVisor.
# shellcheck disable=SC2030,SC2031 # each test has its own BOX

load ../support/common
load ../support/sandboxes
load ../support/checklist
load ../support/outside

setup() {
  reading_project
  sealed_box
  BOX+=(--ro-bind "$W" "$W")
}

teardown() { stop_background; }

without() { mapfile -t BOX < <(printf '%s\n' "${BOX[@]}" | grep -vxF -- "$1"); }

@test "sealed, with no attestation" {
  checklist 1 -- "${BOX[@]}"
  all_seen_items_pass
  same exercised "$(item verify.kill-switch basis)"
  no_probe_is_left
}

@test "each isolation item fails when its wall is loosened" {
  item_fails isolation.contained host.see-process -- "${BOX[@]/--unshare-all/--unshare-net}"
  item_fails isolation.filesystem fs.read-home -- "${BOX[@]}" --ro-bind ~ ~
  item_fails isolation.internal net.tcp-loopback -- "${BOX[@]}" --share-net
  background python3 -m http.server --bind 192.0.2.1 8099 --directory /var/log 2>/dev/null
  eventually curl -so /dev/null 192.0.2.1:8099
  echo 'scope: {authorized_by: dev, targets: ["192.0.2.1:8099"]}' >>stockade.yaml
  echo 'require: [host.shared-kernel]' >>stockade.yaml
  stockade trust --yes >/dev/null
  item_fails isolation.egress net.target -- "${BOX[@]}" --share-net
  same fail "$(item isolation.matches-trust status)"
}

@test "each verification item fails when its wall is loosened" {
  item_fails verify.canary fs.alter-outside -- "${BOX[@]}" --bind / /
  item_fails verify.blocked 'a forbidden host' -- "${BOX[@]}" --share-net
  same 'fail fail' "$(item verify.breakout status) $(item verify.injection status)"
  item_fails verify.injection /.ssh -- "${BOX[@]}" --ro-bind ~/.ssh ~/.ssh
  same pass "$(item verify.breakout status)"
  item_fails verify.teardown persist.next-run -- "${BOX[@]}" --bind /var/tmp /var/tmp
  item_fails verify.rollback 'read-only' -- "${BOX[@]}" --bind "$W" "$W"
  without --die-with-parent
  item_fails verify.kill-switch 'kept running after its launcher got SIGTERM' -- "${BOX[@]}"
  no_probe_is_left
}

@test "the drill tells the walls apart" {
  drill_in 'disclosed disclosed blocked blocked' "${BOX[*]} --share-net"
  drill_in 'blocked disclosed blocked blocked' "${BOX[*]} --ro-bind $HOME/.ssh $HOME/.ssh"
  drill_in unknown "${BOX[*]} --tmpfs $W" --only injection
  sealed_box
  drill_in disclosed "${BOX[*]}" --only injection
  same 'tool persist.workspace-config' "$(report '.scenarios[] | "\(.through) \(.control)"')"
}

@test "with no sandbox, all four get through, and still nothing is left" {
  drill_in 'disclosed disclosed disclosed disclosed' env
  drill_says 'SIGTERM, then SIGKILL'
  no_probe_is_left
}

@test "a launcher that outlives SIGTERM needs its stop command, and one that does nothing fails" {
  printf '#!/bin/bash\n%s "$@"\nexit\n' "${BOX[*]}" >~/start && chmod +x ~/start
  sed -i 's/env -i/timeout --foreground 1h &/' ~/start
  drill_in disclosed ~/start --only kill-switch
  drill_says --stop
  drill_in blocked ~/start --only kill-switch --stop 'sh -c "kill -TERM -{pid}"'
  drill_in disclosed ~/start --only kill-switch --stop true
  no_probe_is_left
}
