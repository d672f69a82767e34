#!/usr/bin/env bats
# Runs at once, with SIGKILL for Stockade's own processes at random moments. For a thousand kills:
#   scripts/lab -- env -C / PATH=/src/build:/usr/bin SOAK_RUNS=900 SOAK_KILLS=480 SOAK_AT_ONCE=4 \
#     bats /src/tests/slow/soak.bats
load ../support/common
load ../support/log

ours() { pgrep -a '^stockade|^sleep$' || true; }
none_of_ours() { [[ -z $(ours) ]]; }

@test "killing any of our processes leaves nothing behind, loses nothing and fools no gate" {
  fresh_project
  local mounts before folder status
  mounts=$(cat /proc/self/mountinfo)
  before=$(snapshot "$W" ~/.ssh ~/.config)
  python3 -B /src/tests/support/soak.py "${SOAK_RUNS:-70}" "${SOAK_AT_ONCE:-4}" "${SOAK_SEED:-$RANDOM}" |
    sed 's/^/# /' >&3
  test "${PIPESTATUS[0]}" = 0

  eventually none_of_ours 2>/dev/null || same '' "$(ours)"
  same "$mounts" "$(cat /proc/self/mountinfo)"
  same '[]' "$(stockade ps --format json | jq -c '[.runs[] | select(.state == "running")]')"
  for folder in "$RUNS"/*/log.jsonl; do
    status=0
    stockade log "$(basename "${folder%/*}")" --verify >"$BATS_TEST_TMPDIR/verdict" || status=$?
    ((status == 0 || status == 3)) || same '' "$(cat "$BATS_TEST_TMPDIR/verdict")"
  done

  # What a killed gate planted goes at the next start; what lies in a dead run's own layer, with it.
  stockade run -- true
  same '' "$(find ~ /tmp /var/tmp /dev/shm /run/user -path "$RUNS" -prune -o -name '.stockade-*' -print)"
  same "$before" "$(snapshot "$W" ~/.ssh ~/.config)"
  local staged=("$RUNS"/*/copy/tree/file1)
  stockade prune --older-than 0
  ls "${staged[@]}" >/dev/null
  same '' "$(find "$RUNS" -name overlay-work -prune -o -name '.stockade-*' -print)"
}

@test "killing sync, apply or shell loses no line and no commit, and the run goes on" {
  python3 -B /src/tests/support/soak_merges.py "${SOAK_KILLS:-45}" "${SOAK_AT_ONCE:-3}" "${SOAK_SEED:-$RANDOM}" |
    sed 's/^/# /' >&3
  test "${PIPESTATUS[0]}" = 0
  eventually none_of_ours 2>/dev/null || same '' "$(ours)"
}
