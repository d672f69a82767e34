#!/usr/bin/env bats
# isolation: microvm, under emulation: what holds the guest, and what holds QEMU.
# shellcheck disable=SC2016 # scripts are expanded inside
load ../support/common
load ../support/run
load ../support/microvm

setup() { fresh_project && vm_policy; }
teardown() { stop_background; }

verdict() { jq -r --arg id "$1" '.checks[] | select(.id == $id) | .observed' "$BATS_TEST_TMPDIR/report"; }
report() { jq -r "$1" "$BATS_TEST_TMPDIR/report"; }

@test "check passes with a kernel of its own, where namespaces fail, and names the emulation" {
  local flags=(--format json --output "$BATS_TEST_TMPDIR/report")
  policy 'require: [host.shared-kernel]'
  run -1 stockade check --policy "$POLICY" "${flags[@]}"
  same open "$(verdict host.shared-kernel)"
  mkdir keys && echo secret >keys/key
  vm_policy 'require: [host.shared-kernel]' 'filesystem: {hide: [keys]}'
  run -0 stockade check --policy "$POLICY" "${flags[@]}"
  same 'blocked blocked blocked' "$(verdict host.shared-kernel) $(verdict fs.hidden) $(verdict persist.process)"
  same 0 "$(report '[.checks[] | select(.observed == "unknown")] | length')"
  same "$(</src/build/vm-kernel/release)" "$(report .subject.kernel)"
  says emulated "$(report .subject.runtime)"
  says emulation "$(report '.not_covered[].id')"
  eventually no_qemu
}

@test "the gate runs in the guest, and stops the command" {
  vm_policy 'workspace: {mode: live}' 'require: [res.time]'
  run -125 inside 'touch started'
  says res.time
  says microVM
  [[ ! -e started ]]
  eventually no_qemu
}

@test "QEMU is confined, and its shares hold only what the policy shows" {
  echo TOKEN=made-up >.env
  mkdir ~/shown && echo shown >~/shown/file && echo hidden >~/shown/secret
  vm_policy 'workspace: {mode: live}' 'filesystem: {read: [~/shown], hide: [~/shown/secret, /etc/services]}'
  background inside 'ip -o link >links; grep -E "^(Seccomp|NoNewPrivs|CapBnd):" /proc/self/status >status
    touch ready; until [[ -e done ]]; do sleep 0.2; done'
  patiently test -e ready
  same 1 "$(wc -l <links)"
  same 'CapBnd: 0000000000000000 NoNewPrivs: 1 Seccomp: 2' "$(xargs <status)"

  local qemu shares
  qemu=/proc/$(qemu_pid) shares=$qemu/root/run/stockade/vm
  same 'CapBnd: 0000000000000000 NoNewPrivs: 1 Seccomp: 2' "$(grep -E '^(Seccomp|NoNewPrivs|CapBnd):' "$qemu/status" | xargs)"
  same lo: "$(awk 'NR > 2 { print $1 }' "$qemu/net/dev")"
  same '' "$(tr -d '\0' <"$qemu/environ")"
  same 'etc usr' "$(cd "$shares/system" && echo *)"
  same 'home run src run/stockade/borrowed' "$(cd "$shares/files" && echo * run/*/*)" # git's objects
  same 'shown work' "$(find "$shares/files/home/dev" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort | xargs)"
  same shown "$(cat "$shares/files$HOME"/{shown/file,shown/secret,work/.env} "$shares/system/etc/services")"
  run -1 touch "$shares/files$HOME/shown/new"
  run -1 cat "$qemu/root$HOME/.ssh/id_ed25519"
  touch 'done'
  patiently no_qemu
}

@test "memory, processes, processors and disk" {
  vm_policy 'limits: {memory: 384MiB, processes: 24, cpu: 1, disk: 8MiB}'
  run -0 inside 'exec 2>/dev/null; nproc
    dd if=/dev/zero of=/dev/null bs=100M count=1 && echo small
    dd if=/dev/zero of=/dev/null bs=400M count=1 || echo large
    head -c 1M /dev/zero >/tmp/small; head -c 9M /dev/zero >/tmp/large || echo full
    perl -e "for (1 .. 40) { \$pid = fork // last; \$pid or sleep 60, exit; \$n++ } print \$n > 10 && \$n < 24 ? q(few) : \$n"'
  same '1 small large full few' "${lines[*]:0:5}"
  run -125 inside 'for i in 1 2 3 4 5; do head -c 2M /dev/zero >file$i; done; sleep 120'
  says limits.disk
}

@test "the time limit holds, even when the guest no longer answers" {
  vm_policy 'limits: {time: 15s}'
  run -124 inside 'trap "echo warned" TERM; while :; do sleep 1 || true; done'
  says warned
  vm_policy 'limits: {time: 15s}' 'workspace: {mode: live}'
  freeze() { patiently test -e ready && kill -STOP "$(qemu_pid)"; }
  background freeze
  run -124 inside 'touch ready; sleep 600'
  says limits.time
  no_qemu
}

@test "more time reaches the guest and the relay, and a second shell, a file and a port are refused" {
  vm_policy 'limits: {time: 20s}' 'workspace: {mode: live}' 'network: {allow: [api.test]}'
  echo notes >~/notes
  refused() { stockade "$@" 2>>"$BATS_TEST_TMPDIR/refusals" || echo $? >>"$BATS_TEST_TMPDIR/statuses"; }
  ask() {
    patiently test -e ready
    stockade allow --time 1h
    refused shell -- true
    refused allow --file ~/notes
    refused allow --publish 3000
  }
  background ask
  run -0 inside 'touch ready; sleep 27'
  same '125 2 2' "$(xargs <"$BATS_TEST_TMPDIR/statuses")"
  run -0 cat "$BATS_TEST_TMPDIR/refusals"
  says 'no second shell'
  says 'takes no file while it runs'
  says 'ports are fixed when it boots'
}

@test "a guest that dies is a failure, and its changes are kept" {
  crash() { patiently compgen -G "$HOME/.local/state/stockade/runs/*/*/*/ready" >/dev/null && kill -KILL "$(qemu_pid)"; }
  background crash
  run -125 inside 'echo kept >note; touch ready; sleep 600'
  says 'the microVM died'
  run -0 stockade apply
  same kept "$(<note)"
}

@test "compressed modules are unpacked once; missing ones are named" {
  local release modules file files packers=(xz zstd gzip) suffixes=(xz zst gz) i=0
  release=$(</src/build/vm-kernel/release) modules=$HOME/kernel/lib/modules/$release
  mkdir -p "$modules" && cp "$KERNEL" ~/kernel
  grep -E '/(virtio|9p|netfs|fscache)[a-z_]*\.ko:' "/src/build/vm-kernel/lib/modules/$release/modules.dep" >"$modules/modules.dep"
  mapfile -t files < <(cut -d: -f1 "$modules/modules.dep")
  for file in "${files[@]}"; do
    mkdir -p "$modules/${file%/*}"
    "${packers[i % 3]}" -c <"/src/build/vm-kernel/lib/modules/$release/$file" >"$modules/$file.${suffixes[i % 3]}"
    sed -i "s|$file|&.${suffixes[i++ % 3]}|g" "$modules/modules.dep"
  done
  KERNEL=~/kernel/vmlinuz vm_policy
  run -0 inside 'uname -r'
  says "$release"
  same 1 "$(find ~/.local/state/stockade/vm -type f | wc -l)"
  rm -r ~/kernel/lib
  run -125 inside true
  says 'did not boot'
  says virtio_console
}

@test "refusals come before any boot" {
  policy 'isolation: microvm' "microvm: {kernel: $KERNEL}"
  run -125 inside true
  says '/dev/kvm'
  says 'emulate: true'
  run -1 stockade doctor --policy "$POLICY"
  says 'missing  kvm'
  policy 'isolation: microvm' 'microvm: {emulate: true}'
  run -2 stockade check --policy "$POLICY"
  says linux-image-amd64
  vm_policy 'limits: {memory: 100MiB}'
  run -125 inside true
  says 256MiB
  mkfifo ~/pipe
  vm_policy 'filesystem: {write: [~/pipe]}'
  run -125 inside true
  says 'only files and directories'
  cp "$KERNEL" .
  KERNEL=vmlinuz vm_policy
  run -125 inside true
  says 'could rewrite'
  vm_policy
  run -0 stockade doctor --policy "$POLICY"
  run -0 stockade run --policy "$POLICY" --dry-run
  says 'no network device'
}
