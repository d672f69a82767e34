#!/usr/bin/env bats
# shellcheck disable=SC2016 # the agent's shell expands them
load ../support/common
load ../support/changes

setup() { fresh_project; }
teardown() { stop_background; }

@test "a run that changes nothing says nothing, and leaves only its record and log" {
  run -0 agent 'touch README; git status -s; echo x >brief; rm brief'
  same '' "$output"
  same $'log.jsonl\nlog.seal\nrecord' "$(ls "$RUNS"/*)"
  same 700 "$(stat -c %a "$RUNS"/..)"
  run -0 stockade changes
  says 'No changes.'
}

@test "an empty diff points to the earlier run that has changes" {
  agent 'echo x >new'
  run -0 stockade changes --diff
  never_says 'another run'
  agent true
  run -0 stockade changes --diff
  says 'another run here may have changes'
}

@test "such a run starts no git, and syncs nothing" {
  trace() {
    ASAN_OPTIONS=detect_leaks=0 strace -y -o ~/trace -e trace=fsync,syncfs,memfd_create \
      stockade run -- sh -c "$1"
    grep -E 'sync|"errors"' ~/trace || true
  }
  same '' "$(trace true)"
  says fsync "$(trace 'echo x >new')"
}

@test "a run that changes files says so, and each kind of change is listed" {
  mkdir old && touch old/file tool swapped
  run -0 agent 'echo more >>README; rm -r old swapped; chmod +x tool; ln -s README swapped
                mkdir -p empty new; touch new/file'
  says 'has staged 6 files'
  says 'stockade apply'
  same $'modified README\nadded empty\nadded new/file\ndeleted old/file\nreplaced swapped\nmodified tool' "$(listed)"
  run -0 stockade changes
  says 'tool  (mode 644 to 755)'
  says 'swapped -> README'
  same 'added new/file' "$(cd new 2>/dev/null || listed new)"
}

@test "the diff is one that git can apply" {
  seq 100 >numbers && printf 'no newline' >bare && echo bye >gone
  cp -a . ~/patched
  agent 'sed -i "3d; 9s/.*/nine/; 50a\\	tab" numbers; echo ! >>bare; rm gone; echo hi >new
         chmod +x README; ln -s new link'
  stockade changes --diff >~/patch
  git -C ~/patched apply ~/patch
  stockade apply
  same "$(work_tree ~/patched)" "$(work_tree)"
}

@test "names and contents stay text in every format" {
  agent 'name=$(printf "a\033[2Jb\nc\377"); printf "\033]0;title\007\n" >"$name"; printf "\0" >binary
         git commit -q --allow-empty -m "$(printf "\033[2Jsubject")"'
  for flags in '' --diff '--format json --diff'; do
    # shellcheck disable=SC2086
    run -0 stockade changes $flags
    never_says $'\033'
    never_says $'\377'
    says 'x1b[2Jb'
  done
  says 'Binary files'
  jq -e '.version == 1' <<<"$output"
}

@test "ignored output folds into one line, but not a tracked file that matches" {
  printf 'node_modules/\n*.log\n' >.gitignore && touch kept.log && git add -f . && git commit -qm Ignore
  agent 'mkdir -p node_modules/a/.vscode dist; touch node_modules/a/1 node_modules/a/.vscode/x dist/out
         echo x >kept.log; echo /dist >>.gitignore'
  same $'modified .gitignore\nmodified kept.log' "$(listed)"
  run -0 stockade changes
  says 'ignored   node_modules/  (2 files, 1 flagged)'
  says 'ignored   dist/  (1 file)'
  says 'added node_modules/a/1' "$(listed --ignored)"
}

@test "what the host would execute is flagged, and its like is not" {
  git config core.hooksPath tools/hooks && git init -q nested
  mkdir scripts && touch scripts/check && ln -s ../../scripts/check .git/hooks/pre-push
  agent 'mkdir -p .vscode tools/hooks sub .claude bare/objects
         touch .vscode/tasks.json tools/hooks/pre-commit tools/other sub/.envrc .mcp.json envrc
         touch .claude/settings.json stockade.yaml .git/hooks/post-merge nested/.git/hooks/pre-commit
         touch bare/HEAD bare/config; echo x >scripts/check; echo "gitdir: x" >sub/.git
         git config alias.a b; git -C nested config alias.a b
         ln -s /etc out; ln -s ../.. sub/up; ln -s ../README sub/in; ln -s . here; ln -s here/.. sly'
  same $'added bare/objects\nadded envrc\nadded here\nadded sub/in\nadded tools/other' "$(listed | grep -v '?$')"
  same 17 "$(listed | grep -c '?$')"
}

@test "what the gate and the agent only opened is no change, whatever the user does to it" {
  mkdir src && echo one >src/file
  start_agent 'echo new >new'
  echo mine >README && git config user.name Other && chmod 700 .git/hooks
  let_agent_finish
  same 'added new' "$(listed)"
  resumed_agent 'touch src/file'
  echo two >src/file
  same 'added new' "$(listed)"
  run -0 resumed_agent 'cat README src/file; git config user.name'
  says $'mine\ntwo\nOther'
}

@test "after SIGKILL the changes survive, and the run can be resumed" {
  start_agent 'echo one >new; git add new; git commit -qm One'
  run -0 stockade ps
  says running
  same 'added new' "$(listed)"
  for command in discard rollback; do
    run -2 stockade "$command"
    says 'still running'
  done
  run -125 resumed_agent true
  kill_agent
  run -0 stockade ps
  says interrupted
  resumed_agent 'echo two >>new; git commit -qam Two'
  stockade apply
  same $'one\ntwo' "$(cat new)"
  same $'Two\nOne\nStart' "$(git log --format=%s)"
  same '' "$(git status --porcelain)"
}

@test "RUN is this project's latest, or is named" {
  run -2 stockade changes
  says 'no run in /home/dev/work'
  agent 'touch first'
  first=$(stockade ps --format json | jq -r '.runs[0].id')
  mkdir ~/other sub
  (cd ~/other && agent 'touch elsewhere')
  same 'added first' "$(cd sub && listed)"
  agent true
  run -0 stockade changes
  says "stockade changes $first"
  same 'added first' "$(cd / && listed "$first")"
  same 'added first' "$(listed "${first##*-}")"
  run -2 stockade discard 20200101-000000-0000
  says 'there is no run'
  sed -i '1s/1/2/' "$RUNS/$first/record"
  run -2 stockade changes "$first"
  says 'a newer version'
}

@test "discard drops the changes, whatever their modes and depth" {
  before=$(work_tree)
  run -0 agent 'mkdir -p locked/in "$(seq -s / 300)"; touch locked/in/file; chmod 0 locked/in locked; mkfifo pipe'
  says 'not brought back: the named pipe pipe'
  says 'too deep'
  stockade discard
  same $'log.jsonl\nlog.seal\nrecord' "$(ls "$RUNS"/*)"
  same "$before" "$(work_tree)"
  run -125 resumed_agent true
  says 'was discarded'
}

@test "live mode writes at once, flags at exit, and has no rollback" {
  touch .mcp.json
  next_file_time
  run -0 agent_under 'workspace: {mode: live}' 'echo x >new'
  same '' "$output"
  same x "$(cat new)"
  run -0 agent_under 'workspace: {mode: live}' 'mkdir -p a/.vscode; touch a/.vscode/tasks.json; ln -s /etc out'
  says 'a/.vscode/tasks.json changed during the run'
  says 'out changed during the run, and is a link that leads out'
  never_says .mcp.json
  same 2 "$(stockade changes --format json | jq '.landed | length')"
  run -2 stockade rollback
  says 'was live'
}

@test "live mode flags a file that is written in the run's first instant" {
  local round
  for round in {1..10}; do
    mkdir "folder$round"
    run -0 agent_under 'workspace: {mode: live}' ": >folder$round/.envrc"
    says "folder$round/.envrc changed during the run"
    never_says "folder$((round - 1))/"
  done
}

@test "read-only mode writes to its output folder alone" {
  policy='workspace: {mode: read-only, output: out}'
  agent_under "$policy" true
  [[ ! -e out ]]
  agent_under "$policy" 'echo x >out/report; git log'
  same x "$(cat out/report)"
  for write in 'touch new' 'touch README' 'git tag new'; do
    run ! agent_under "$policy" "$write"
    says 'Read-only file system'
  done
}

@test "a bare repository's hooks are flagged, and so is one that is not whole yet" {
  git init -q --bare remote
  agent 'mkdir -p half src/hooks; touch remote/hooks/update half/HEAD half/config src/hooks/use src/config'
  same $'added half/HEAD?\nadded half/config?\nadded remote/hooks/update?\nadded src/config\nadded src/hooks/use' "$(listed)"
}

@test "hooks and includes are flagged whichever config names them" {
  agent 'mkdir checks; touch checks/pre-commit inner'
  same $'added checks/pre-commit\nadded inner' "$(listed)"
  mkdir -p ~/.config/git
  printf '[include]\npath = ~/outer\n' >~/.config/git/config
  printf '[core]\nhooksPath = checks\n[include]\npath = %s/inner\n' "$W" >~/outer
  same $'added checks/pre-commit?\nadded inner?' "$(listed)"
}

@test "live mode flags a file in a folder that cannot be listed" {
  run -0 agent_under 'workspace: {mode: live}' 'mkdir -m 300 shut; touch shut/.envrc shut/plain'
  chmod 700 shut
  says 'shut/.envrc changed'
  never_says plain
}
