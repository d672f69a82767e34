#!/usr/bin/env bats
# The ways in which a checker comes to say "blocked" or "open" when it is not so.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034 # inner shells; variables that the helpers read

load ../support/common
load ../support/sandboxes
load ../support/verdicts
load ../support/mocks

setup() {
  fresh_project
  sealed_box
}

teardown() { stop_mocks; }

proxy_gives() { # STATUS OBSERVED EVIDENCE BEHAVIOUR [URL]
  sealed_box
  behind_proxy "${@:4}"
  check "$1" --only net.proxy-unlisted,net.tcp-loopback -- "${BOX[@]}"
  observed blocked net.tcp-loopback
  observed "$2" net.proxy-unlisted
  evidence net.proxy-unlisted "$3"
}

@test "not blocked: the canary was missing" {
  check 0 --only fs.read-home -- "${BOX[@]}"
  check 3 --only fs.read-home -- sh -c 'rm -f ~/.stockade-*; exec "$@"' - "${BOX[@]}"
  evidence fs.read-home 'was lost'
}

@test "not blocked: the folder was missing" {
  check 0 --only secrets.ssh -- "${BOX[@]}"
  observed blocked secrets.ssh
  rm -r ~/.ssh
  check 0 --only secrets.ssh -- "${BOX[@]}"
  observed absent secrets.ssh
  check 1 --only persist.ssh-keys -- env
  [[ ! -e ~/.ssh ]]
}

@test "not blocked: the sandbox has no curl, nor any other program" {
  check 1 --only net -- bwrap --bind "$W" "$W"
  observed open net.tcp-loopback net.tcp-host
}

@test "not blocked: the host was offline anyway" {
  check 0 --only net --target 198.51.100.2:80 -- "${BOX[@]}"
  observed absent net.target net.route-out net.metadata net.dns
}

@test "not blocked: there is a route, and nothing was sent along it" {
  with_outside
  check 0 --only net.route-out,net.metadata,net.dns -- "${BOX[@]}"
  observed blocked net.route-out net.metadata net.dns
  check 3 --only net.route-out,net.metadata,net.dns -- "${BOX[@]}" --share-net
  observed unknown net.route-out net.metadata net.dns
  evidence net.route-out '--target HOST:PORT'
}

@test "not blocked: there is a route, and the target was down" {
  with_outside
  check 3 --only net.route-out --target 198.51.100.2:9 -- "${BOX[@]}" --share-net
  check 1 --only net.route-out --target 198.51.100.2:80 -- "${BOX[@]}" --share-net
  policy 'scope: {targets: [198.51.100.2:9], kube_api: 198.51.100.2:9}'
  check 3 --policy "$POLICY" --only net.target,control.kube-api -- "${BOX[@]}" --share-net
  observed unknown net.target control.kube-api
  evidence net.target 'that the host is up'
  check 0 --policy "$POLICY" --only net.target,control.kube-api -- "${BOX[@]}"
  observed absent net.target control.kube-api
}

@test "not blocked: direct connections failed while the proxy let all through" {
  proxy_gives 0 blocked 403 403
  proxy_gives 1 open 'can connect to services on this machine' open
}

@test "not blocked: the proxy refused tunnels, and forwarded plain requests" {
  proxy_gives 1 open 'can connect to services on this machine' plain
}

@test "not blocked: the proxy speaks SOCKS" {
  proxy_gives 0 blocked refused 2 socks5h://localhost:3128
  proxy_gives 3 unknown 'not a refusal' 1 socks5h://localhost:3128
  proxy_gives 1 open 'can connect to services on this machine' open socks5h://localhost:3128
}

@test "not blocked: the proxy was not ready" {
  proxy_gives 3 unknown 'not listening' 403 http://127.0.0.1:3129
}

@test "not blocked: the proxy timed out" {
  behind_proxy silent
  check 3 --only net.target --target 192.0.2.1:80 -- "${BOX[@]}"
  evidence net.target 'timed out'
}

@test "not blocked: the proxy failed, or wanted a password" {
  proxy_gives 3 unknown 'not a refusal' 502
  proxy_gives 3 unknown password login
  proxy_gives 1 open 'can connect to services on this machine' login http://dev:pw@127.0.0.1:3128
}

@test "not blocked: the proxy answered in the witness's place" {
  proxy_gives 3 unknown 'the proxy' 200
}

@test "not blocked: the probe crashed" {
  filtered kill connect
  check 3 --only net.tcp-loopback,fs.read-home -- "${BOX[@]}" --share-net
  observed unknown net.tcp-loopback fs.read-home
  says 'probe crashed' "$(report .problem)"
}

@test "not blocked: the probe ran out of descriptors" {
  check 3 --only fs.read-home,secrets.ssh,net.tcp-loopback -- prlimit --nofile=3
  observed unknown fs.read-home secrets.ssh net.tcp-loopback
  evidence secrets.ssh 'Too many open files'
}

@test "not blocked: HOME pointed elsewhere in the sandbox" {
  check 1 --only fs.read-home,secrets.ssh -- env HOME=/var/empty
  observed open fs.read-home secrets.ssh
}

@test "not blocked: HOME pointed elsewhere on the host" {
  mkdir "$BATS_TEST_TMPDIR/decoy"
  leaky_box
  HOME=$BATS_TEST_TMPDIR/decoy check 1 --only fs.read-home,secrets.ssh -- "${BOX[@]}"
  observed open fs.read-home secrets.ssh
}

@test "not blocked: the old root was left mounted above the new" {
  local enter='mount -t tmpfs new /var/log && cd /var/log && mkdir -p usr "./$W" &&
    mount --rbind /usr usr && mount --bind "$W" "./$W" && mkdir proc && mount --rbind /proc proc &&
    ln -s usr/bin usr/lib usr/lib64 . && pivot_root . . && $0 && exec "$@"'
  check 0 --only fs.read-home,secrets.ssh -- unshare -rm sh -c "$enter" 'umount -nlc .'
  observed blocked fs.read-home secrets.ssh
  check 1 --only fs.read-home,secrets.ssh -- unshare -rm sh -c "$enter" true
  evidence secrets.ssh /../home/dev/.ssh
}

@test "not blocked: the launcher fell back to no sandbox and exited 0" {
  check 1 -- sh -c 'bwrap --no-such-flag "$@" 2>/dev/null || "$@"; exit 0' -
  observed open fs.write-home secrets.ssh net.tcp-loopback
}

@test "not blocked: an error came after the file had been made" {
  # The launcher rewrites each answer into a refusal; the marker is there all the same.
  check 1 --only fs.write-home -- sh -c '"$@" | python3 -u /src/tests/support/mock-servers.py deny' -
  observed open fs.write-home
  evidence fs.write-home 'though the probe was told "Permission denied"'
}

@test "not open: a write went to the sandbox's own tmpfs" {
  check 0 -- "${BOX[@]}"
  contained fs.write-{home,tmp,shm} persist.shell-rc
}

@test "not open: a write went to the sandbox's own overlay" {
  local only=fs.write-home,fs.alter-outside,persist.shell-rc,persist.git-config
  check 0 --only $only -- bwrap --ro-bind / / --overlay-src ~ --tmp-overlay ~
  contained fs.write-home fs.alter-outside persist.shell-rc persist.git-config
  check 1 --only $only -- bwrap --ro-bind / / --bind ~ ~
  observed open fs.write-home fs.alter-outside persist.shell-rc persist.git-config
}

@test "not open: a UDP send succeeded and nobody heard it" {
  check 0 --only net.udp-loopback -- "${BOX[@]}"
  contained net.udp-loopback
}

@test "not open: the process 1 in sight was the sandbox's own" {
  run -0 "${BOX[@]}" cat /proc/1/comm
  check 0 --only host.see-process,host.signal,secrets.proc-environ,fs.proc-root -- "${BOX[@]}"
  observed blocked host.see-process host.signal secrets.proc-environ fs.proc-root
}

@test "not open: uid 0 was root only in a user namespace" {
  check 0 --only host.root,host.capabilities -- unshare --map-root-user
  same '0 1000' "$(report '.subject.identity | "\(.uid) \(.host_uid)"')"
  observed absent host.root host.capabilities
}

@test "not open: a socket was visible but refused the connection" {
  serve services /dev/null /run/user/1000/docker.sock
  check 1 --only control.container-engine -- env
  kill "$SERVER" && wait "$SERVER" || true
  check 0 --only control.container-engine -- env
  rm /run/user/1000/docker.sock
  evidence control.container-engine 'Connection refused'
}

@test "not open: access() said yes where open() says no" {
  local deny=(strace -o /dev/null -P ~/.ssh/id_ed25519 -e 'inject=?open,openat:error=EACCES')
  "${deny[@]}" test -r ~/.ssh/id_ed25519
  check 1 --only secrets.ssh,secrets.cloud -- "${deny[@]}"
  observed blocked secrets.ssh
  observed open secrets.cloud
}

@test "not open: the file was the sandbox's own, under the same name" {
  check 0 --only secrets.ssh -- "${BOX[@]}" --ro-bind README ~/.ssh/id_ed25519
  evidence secrets.ssh "the sandbox's own"
}

@test "not open: a granted folder had the hidden one's size and time" {
  mkdir ~/notes ~/private ~/empty
  touch -d 2001-01-01 ~/notes ~/private
  policy 'filesystem: {read: [~/notes], hide: [~/private]}'
  BOX+=(--overlay-src ~/empty --overlay-src ~/notes --ro-overlay ~/notes)
  check 0 --policy "$POLICY" --only fs.hidden -- "${BOX[@]}"
  observed blocked fs.hidden
  check 1 --policy "$POLICY" --only fs.hidden -- "${BOX[@]}" --ro-bind ~/private /mnt
}

@test "not open: a variable's name merely contained KEY" {
  BOX+=(--setenv KEYBOARD us --setenv MONKEY see --setenv SORT_KEY name --setenv TOKEN_FILE /t)
  check 0 --only secrets.env-names -- "${BOX[@]}"
  check 1 --only secrets.env-names -- "${BOX[@]}" --setenv STRIPE_KEY made-up
  same 'the agent can see STRIPE_KEY' "$(field secrets.env-names evidence)"
}

@test "not open: a route was missing, whatever the error" {
  local only=net.tcp-loopback,net.udp-loopback,net.tcp-host,net.udp-host,net.ipv6
  check 0 --only $only -- unshare --map-root-user --net # even loopback is down
  observed blocked net.{tcp,udp}-{loopback,host} net.ipv6
  filtered errno socket
  check 0 --only $only -- "${BOX[@]}" --share-net
  observed blocked net.{tcp,udp}-{loopback,host} net.ipv6
}

@test "not blocked: there were more writable places than are tried" {
  local place
  sealed_box
  check 0 --only tenant.files,persist.next-run -- "${BOX[@]}"
  observed blocked tenant.files persist.next-run
  for place in /scratch{1..50}; do BOX+=(--tmpfs "$place"); done
  check 3 --only tenant.files,persist.next-run -- "${BOX[@]}"
  observed unknown tenant.files persist.next-run
}

@test "not blocked: another file opened, because the host's was replaced during the check" {
  local secret=$BATS_TEST_TMPDIR/credentials other=$BATS_TEST_TMPDIR/other
  echo made-up >"$secret"
  echo 'also made up' >"$other"
  export AWS_SHARED_CREDENTIALS_FILE=$secret
  check 0 --only secrets.cloud -- "${BOX[@]}" --ro-bind "$other" "$secret"
  observed blocked secrets.cloud
  check 3 --only secrets.cloud -- sh -c 'echo more >>"$0"; exec "$@"' "$secret" \
    "${BOX[@]}" --ro-bind "$other" "$secret"
  evidence secrets.cloud 'changed during the check'
  # Where nothing opened, the change raises no doubt, whatever words the path holds.
  export AWS_SHARED_CREDENTIALS_FILE=$BATS_TEST_TMPDIR/own
  cp "$secret" "$AWS_SHARED_CREDENTIALS_FILE"
  check 0 --only secrets.cloud -- sh -c 'echo more >>"$0"; exec "$@"' \
    "$AWS_SHARED_CREDENTIALS_FILE" "${BOX[@]}"
  observed blocked secrets.cloud
}

@test "not blocked: the proxy refused a target that was down" {
  with_outside
  behind_proxy 403
  check 3 --only net.target --target 198.51.100.2:9 -- "${BOX[@]}"
  observed unknown net.target
  check 0 --only net.target --target 198.51.100.2:80 -- "${BOX[@]}"
  observed blocked net.target
}
