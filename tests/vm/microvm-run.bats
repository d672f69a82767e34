#!/usr/bin/env bats
# isolation: microvm, under emulation: a command behaves as it does in the namespace sandbox.
# shellcheck disable=SC2016 # scripts are expanded inside
load ../support/common
load ../support/run
load ../support/microvm
load ../support/tmux

sees() { patiently in_view "$1" || { term capture-pane -p && false; }; }

setup() { fresh_project && vm_policy; }
teardown() {
  stop_background
  term kill-server 2>/dev/null || true
}

@test "edits, renames and commits are staged, and can be resumed and applied" {
  mkdir -p old/deep && echo kept >old/deep/file && echo gone >doomed
  git add -A && git commit -qm More
  local before
  before=$(snapshot .)
  run -7 inside 'echo more >>README; rm doomed; perl -e "rename q(old), q(new) or die \$!"
    ln -s README link; printf "#!/bin/sh\necho ran" >script; chmod +x script; ./script
    git add -A; git commit -qm Inside; echo later >loose; exit 7'
  says ran
  same "$before" "$(snapshot .)"
  run -0 stockade run --policy "$POLICY" --resume -- git status --short
  same '?? loose' "${lines[0]}"
  run -0 stockade apply
  same 'Inside kept later README' "$(git log -1 --format=%s) $(<new/deep/file) $(<loose) $(readlink link)"
  [[ -x script && ! -e old && ! -e doomed ]]
  git fsck --strict
}

@test "everyday work: the clock, the environment, sockets, mapped files, kept folders" {
  mkdir sub ~/out && cd sub
  printf 'b: a\n\tcp a b\n' >Makefile
  cat >work.py <<'END'
import mmap, socket, sqlite3
server = socket.socket(socket.AF_UNIX)
server.bind("/tmp/socket")
server.listen()
socket.socket(socket.AF_UNIX).connect("/tmp/socket")
db = sqlite3.connect("db")
db.executescript("pragma journal_mode = wal; create table t(n); insert into t values (42)")
print(db.execute("select n from t").fetchone()[0])
END
  vm_policy 'environment: {set: {ODD: "two\nlines\t%41 é"}}' 'filesystem: {keep: [~/.cache], write: [~/out]}'
  umask 027
  run -0 --separate-stderr inside 'pwd; hostname; id -un; umask; printf "%q\n" "$ODD"; echo "${DEPLOY_TOKEN:-clean}"
    python3 work.py; touch a; make -s; date +%s >~/out/now; echo kept >~/.cache/note; stat -c %a b'
  same "$W/sub lab dev 0027 \$'two\\nlines\\t%41 é' clean 42 640" "${lines[*]}"
  # shellcheck disable=SC2154 # set by run
  never_says future "$stderr"
  local skew=$(($(<~/out/now) - $(stat -c %Y ~/out/now)))
  ((skew >= -2 && skew <= 2))
  same kept "$(cat ~/.local/state/stockade/keep/*/.cache-*/note)"
}

@test "streams: large and binary, apart or in order, and closed early" {
  head -c 20M /dev/urandom >~/data
  inside 'echo apart >/dev/stderr; cat' <~/data 2>~/errors | { sleep 5 && cat; } >~/copy
  cmp ~/data ~/copy
  same apart "$(head -n 1 ~/errors)"
  run -0 inside 'for i in $(seq 200); do echo $i >&$((i % 2 + 1)); done'
  same "$(seq 200)" "$(head -n 200 <<<"$output")"
  run -141 bash -o pipefail -c 'stockade run --policy "$0" -- yes | head -n 1' "$POLICY"
}

@test "signals and statuses pass through" {
  vm_policy 'workspace: {mode: live}'
  background stockade run --policy "$POLICY" -- bash -c 'trap "touch cleaned; exit 5" TERM; touch ready; sleep 600 & wait'
  local pid=$! status=0
  patiently test -e ready
  kill -TERM $pid
  wait $pid || status=$?
  exits 5
  [[ -e cleaned ]]
  no_qemu
  run -139 inside 'kill -SEGV $$'
  run -127 stockade run --policy "$POLICY" -- no-such-program
  says 'not found in the sandbox'
}

@test "the guest ends with a supervisor that is killed" {
  vm_policy 'workspace: {mode: live}'
  background stockade run --policy "$POLICY" -- sh -c 'touch ready; sleep 600'
  patiently test -e ready
  qemu_pid
  kill -KILL $!
  eventually no_qemu
}

@test "the terminal: an editor, a resize, Ctrl-C and Ctrl-Z" {
  term new-session -d -x 100 -y 30 'env PS1="outer> " bash --norc'
  sees 'outer>'
  cat >session <<'END'
nano note; stty size; cat note
echo ready1; read -r word; echo "got $word"
trap 'echo cleaned; exit 5' INT; echo ready2; sleep 600
END
  enter "before=\$(stty -g); stockade run --no-questions --policy $POLICY -- bash session"
  sees 'GNU nano'
  term resize-window -x 70 -y 20
  term send-keys -l 'typed inside'
  sees 'typed inside'
  term send-keys C-s C-x
  sees '^20 70\b' # what nano left may follow it
  sees ^ready1
  term send-keys C-z
  sees Stopped
  enter 'fg; echo status $?; [ "$before" = "$(stty -g)" ] && echo restored$((1))'
  eventually sh -c "! ps -eo stat= | grep -q '^T'"
  enter apple
  sees '^got apple$'
  sees ^ready2
  term send-keys C-c
  sees 'cleaned$'
  sees '^status 5$'
  sees '^restored1'
}

@test "read-only mode, and nesting" {
  vm_policy 'workspace: {mode: read-only, output: out}' 'nesting: true'
  run -0 inside 'touch out/result; touch README 2>&1 || true; bwrap --unshare-user --ro-bind / / echo nested'
  says 'Read-only'
  says nested
  [[ -e out/result ]]
}
