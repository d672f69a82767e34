# For suites that run a command and then review what it changed.
# shellcheck shell=bash

export RUNS=/home/dev/.local/state/stockade/runs

agent() { stockade run -- sh -ec "$1"; }

# The same under a policy: agent_under 'workspace: {mode: live}' SCRIPT
agent_under() {
  printf 'version: 1\n%s\n' "$1" >~/policy.yaml
  stockade run --policy ~/policy.yaml -- sh -ec "$2"
}

resumed_agent() { stockade run --resume -- sh -ec "$1"; }

# File times advance in ticks. Waits for the next, so that later edits are seen to be later.
next_file_time() {
  touch "$BATS_TEST_TMPDIR/then"
  eventually file_time_has_advanced
}

file_time_has_advanced() {
  touch "$BATS_TEST_TMPDIR/now"
  [[ $BATS_TEST_TMPDIR/now -nt $BATS_TEST_TMPDIR/then ]]
}

# Runs FIRST inside, waits there while the test goes on, and runs THEN at let_agent_finish.
start_agent() { # FIRST [THEN]
  mkfifo "$BATS_TEST_TMPDIR/go"
  stockade run -- sh -ec "$1; echo ready; read -r _; ${2:-}" <>"$BATS_TEST_TMPDIR/go" \
    >"$BATS_TEST_TMPDIR/agent" 2>&1 3>&- &
  AGENT=$!
  echo "$AGENT" >>"$BATS_TEST_TMPDIR/pids"
  eventually grep -qs ready "$BATS_TEST_TMPDIR/agent"
  next_file_time
}

let_agent_finish() {
  echo >"$BATS_TEST_TMPDIR/go"
  wait "$AGENT"
}

kill_agent() {
  kill -KILL "$AGENT"
  wait "$AGENT" || true
  eventually nothing_is_running
}

nothing_is_running() { [[ $(stockade ps) != *running* ]]; }

# "CHANGE PATH" for each listed file, with "!" after a conflict and "?" after a flagged one.
listed() (
  set -o pipefail
  stockade changes --format json "$@" | jq -r '.changes[] |
    "\(.change) \(.path)\(if .conflict then "!" else "" end)\(if .flag then "?" else "" end)"'
)

# Names, kinds, modes, link targets and contents of a work tree, without its .git.
work_tree() {
  (
    cd "${1:-.}" || exit
    find . -mindepth 1 -name .git -prune -o -printf '%p %y %m %l\0' | sort -z | tr '\0' '\n' | cat -v
    find . -name .git -prune -o -type f -exec sha256sum {} + | sort | cat -v
  )
}

git_state() {
  git for-each-ref
  cat "$(git rev-parse --git-dir)/HEAD"
  git ls-files --stage
}

# The subjects of commits, on one line.
subjects() { git log --format=%s "$@" | paste -sd ' '; }
