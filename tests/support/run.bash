# What the suites for `stockade run` share.
# shellcheck shell=bash

# Writes a policy outside the workspace, a line an argument, and sets POLICY.
policy() {
  POLICY=$BATS_TEST_TMPDIR/policy.yaml
  printf '%s\n' 'version: 1' "$@" >"$POLICY"
}

# Runs a shell script in the sandbox, under POLICY if one is set.
inside() {
  stockade run ${POLICY:+--policy "$POLICY"} -- bash -ec "$1"
}

# Runs a command while system calls fail or lie. FAULTS is strace's, as in mount:error=EPERM.
with_faults() { # 'FAULT [FAULT]...' COMMAND...
  local fault flags=() calls=()
  for fault in $1; do flags+=(-e "inject=$fault") calls+=("${fault%%:*}"); done
  # LeakSanitizer cannot work under a tracer.
  ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -f -qq -o /dev/null \
    -e "trace=$(IFS=, && echo "${calls[*]}")" "${flags[@]}" "${@:2}"
}

no_process_named() { ! pgrep -f "$1" >/dev/null; }

# Writes the project's policy, and trusts it.
trusted() { printf '%s\n' 'version: 1' "$@" >stockade.yaml && stockade trust --yes >/dev/null; }
