#!/usr/bin/env bats
# Other machines are stood in for by calls that fail, and by made-up settings.
load ../support/common
load ../support/run

setup() { fresh_project; }

@test "a machine that has it all" {
  run -0 stockade doctor --format json
  same 'namespaces proc overlay landlock seccomp project group cas' "$(jq -r '[.items[] | select(.status == "ok" and .id != "qemu") | .id] | join(" ")' <<<"$output")"
  same '' "$(ls -A ~/.local/state/stockade)"
}

@test "Ubuntu's AppArmor rule: the profile for this one program, never the sysctl" {
  # shellcheck disable=SC2016 # for the inner shell
  local ubuntu=(unshare -Urm sh -ec 'mount -t tmpfs made-up /proc/sys/kernel
    echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
    exec unshare --map-user=1000 --map-group=1000 env ASAN_OPTIONS=detect_leaks=0 \
      strace -f -qq -o /dev/null -e trace=mount -e inject=mount:error=EACCES "$@"' sh)
  run -1 "${ubuntu[@]}" stockade doctor
  says apparmor_parser
  never_says 'sysctl'
  run -125 "${ubuntu[@]}" stockade run -- true
  says AppArmor
  run -0 stockade doctor --apparmor-profile
  same "$(sed "s|/usr/bin/|$BUILD/|" /src/packaging/apparmor/stockade)" "$output"
}

@test "inside Docker" {
  container=docker run -1 with_faults clone:error=EPERM stockade doctor
  says 'seccomp=unconfined'
  container=docker run -125 with_faults clone:error=EPERM stockade run -- true
  says 'this is a container'
}

@test "no Landlock: refused, unless the policy does without" {
  run -1 with_faults landlock_create_ruleset:error=EOPNOTSUPP stockade doctor
  says lsm=
  run -125 with_faults landlock_create_ruleset:error=ENOSYS stockade run -- true
  says CONFIG_SECURITY_LANDLOCK
  policy 'nesting: true'
  run -0 with_faults landlock_create_ruleset:error=ENOSYS stockade run --policy "$POLICY" -- true
}

@test "no overlayfs" {
  run -1 with_faults fsopen:error=ENODEV stockade doctor
  says 'modprobe overlay'
}

@test "a state directory that cannot hold an overlay, as on NFS, stops only large projects" {
  run -0 with_faults fsconfig:error=EINVAL stockade doctor
  says 'too large to copy'
}

@test "inside a Stockade sandbox" {
  run -1 stockade run -- env ASAN_OPTIONS=detect_leaks=0 stockade doctor
  says 'nesting: true'
}

@test "what a microVM lacks fails only a policy that asks for one" {
  run -0 stockade doctor
  says 'only for microVMs'
  says linux-image-amd64
  policy 'isolation: microvm'
  run -1 stockade doctor --policy "$POLICY"
  says 'missing  kvm'
  run -125 inside 'echo started'
  says 'isolation: microvm'
  never_says started
  policy 'microvm: {emulate: true}'
  run -125 inside true
  says 'does nothing without'
}

@test "what this project would lack inside is named, and fails nothing" {
  ln -s ~/.ssh keys
  SSL_CERT_FILE=/gone run -0 stockade doctor
  says 'weaker   project     links out of the workspace'
  says 'weaker   cas         SSL_CERT_FILE names /gone'
  NODE_EXTRA_CA_CERTS=/gone run -0 stockade doctor
  says 'weaker   cas         NODE_EXTRA_CA_CERTS names /gone'
}
