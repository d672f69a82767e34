#!/usr/bin/env bats
load ../support/common
load ../support/changes

setup() {
  fresh_project
  mkdir src && echo old | tee src/a src/b >/dev/null
}
teardown() { stop_background; }

@test "chosen paths are applied, from wherever they are typed, and the rest stays staged" {
  agent 'echo new | tee src/a src/b README; mkdir -p deep/er; touch deep/er/one deep/er/two'
  (cd src && stockade apply a ../deep/er/one)
  same $'new\nold' "$(cat src/a src/b)"
  same $'modified README\nadded deep/er/two\nmodified src/b' "$(listed)"
  before=$(work_tree)
  run -2 stockade apply README scr/b
  says 'no change at scr/b'
  run -2 stockade apply ../elsewhere
  says 'outside the workspace'
  same "$before" "$(work_tree)"
  stockade apply
  same '' "$(listed)"
}

@test "flagged files are left out until they are named" {
  agent 'mkdir .vscode; touch .vscode/tasks.json src/.envrc src/c .git/hooks/pre-commit; ln -s /etc out
         git commit -q --allow-empty -m Empty'
  stockade apply src .git
  run -0 stockade apply . --ignored
  says 'flagged   src/.envrc'
  [[ -e src/c && ! -e .vscode && ! -e src/.envrc && ! -L out && ! -e .git/hooks/pre-commit ]]
  stockade apply .vscode src/.envrc out .git/hooks/pre-commit
  [[ -e .vscode/tasks.json && -e src/.envrc && -L out && -e .git/hooks/pre-commit ]]
}

@test "ignored files are left out until they are asked for, deletions too" {
  printf 'build/\n*.o\n' >.gitignore && touch src/a.o
  agent 'mkdir build; touch build/out main.o; rm -r src'
  stockade apply
  [[ ! -e build && ! -e main.o && ! -e src/a && -e src/a.o ]]
  stockade apply build
  [[ -e build/out && ! -e main.o ]]
  stockade apply --ignored
  [[ -e main.o && ! -e src ]]
}

@test "a file that the user changed during the run is a conflict" {
  start_agent 'echo agent | tee src/a src/b new; rm README'
  echo mine | tee src/a new README
  let_agent_finish
  run -1 stockade apply
  says 'conflict  src/a'
  same $'mine\nmine\nmine\nagent' "$(cat src/a new README src/b)"
  same $'deleted README!\nmodified new!\nmodified src/a!' "$(listed)"
  run -1 stockade apply src/a
  same mine "$(cat src/a)"
}

@test "so is one changed or deleted afterwards, across a resume, but not one that was put back" {
  agent 'echo agent | tee src/a src/b README'
  echo mine | tee src/a src/b
  rm README
  echo old >src/b
  resumed_agent true
  run -1 stockade apply
  same $'mine\nagent' "$(cat src/a src/b)"
  [[ ! -e README ]]
}

@test "a folder that the run deleted keeps what the user has put in it" {
  start_agent 'rm -r src'
  echo mine >src/during
  let_agent_finish
  echo mine >src/after
  resumed_agent true
  stockade apply
  same $'after\nduring' "$(ls src)"
}

@test "an older file that the user moved into place is a conflict too" {
  mkdir other && echo precious >other/a
  start_agent 'echo agent >src/a'
  mv src src.old && mv other src
  let_agent_finish
  run -1 stockade apply
  same precious "$(cat src/a)"
}

@test "apply and rollback never follow a link out of the workspace" {
  mkdir ~/outside && cp src/a ~/outside && ln -s ~/outside/a link
  outside=$(snapshot ~/outside)
  agent 'echo new | tee src/a src/c; rm link; echo new >link'
  mv src ~/src && ln -s ~/outside src
  run -1 stockade apply
  same new "$(cat link)"
  same "$outside" "$(snapshot ~/outside)"
  rm src && mv ~/src src
  stockade apply
  cp src/a src/c ~/outside && outside=$(snapshot ~/outside)
  rm -r src && ln -s ~/outside src
  run -1 stockade rollback
  same "$outside" "$(snapshot ~/outside)"
}

@test "hidden files outlast whatever the agent does to their folder" {
  echo precious | tee .env src/key
  agent_under 'filesystem: {hide: [src/key]}' 'mv src lib || true; rm -rf ./* .env || true'
  stockade apply --ignored
  [[ ! -e README && ! -e src/a ]]
  same $'precious\nprecious' "$(cat .env src/key)"
}

@test "files and folders that forbid access arrive and go again, and set-id bits do not" {
  chmod 555 src
  before=$(work_tree)
  agent 'chmod u+w src; echo new >src/c; chmod u-w src; mkdir shut; echo x >shut/file; chmod 0 shut/file
         chmod 500 shut; touch tool; chmod 6755 tool'
  resumed_agent true
  stockade apply
  same $'555\n500\n0\n755' "$(stat -c %a src shut shut/file tool)"
  same new "$(cat src/c)"
  stockade rollback
  same "$before" "$(work_tree)"
}

@test "rollback leaves what the user changed since, and says where the old file is" {
  agent 'echo agent | tee src/a src/b; mkdir made; touch made/file'
  stockade apply
  echo mine | tee src/a made/mine
  run -1 stockade rollback
  same $'mine\nold\nmine' "$(cat src/a src/b made/*)"
  same old "$(cat "$(sed -n 's/.*src\/a; the old one is kept as //p' <<<"$output")")"
  run -0 stockade rollback
  says 'nothing to roll back'
}

@test "rollback undoes several applies, after a discard too" {
  before=$(work_tree)
  agent 'echo new | tee src/a src/b README'
  stockade apply src/a
  stockade apply src/b
  stockade discard
  same new "$(cat src/b)"
  stockade rollback
  same "$before" "$(work_tree)"
}

@test "of two runs that changed one file, the second to be applied conflicts" {
  agent 'echo first >src/a'
  first=$(ls "$RUNS")
  agent 'echo second >src/a'
  stockade apply
  run -1 stockade apply "$first"
  stockade rollback
  stockade apply "$first"
  same first "$(cat src/a)"
}

@test "a staged folder with the name of apply's own draft holds up nothing" {
  # shellcheck disable=SC2016 # the agent's shell expands it
  agent 'mkdir .stockade-$STOCKADE_RUN .stockade-other; touch .stockade-$STOCKADE_RUN/a; echo new >README'
  run -0 stockade apply
  says 'whose name is reserved'
  same $'new\n.stockade-other' "$(cat README && echo .stockade-*)"
  stockade rollback
}

@test "apply, rollback and discard are logged, and mend no log that was cut" {
  agent 'echo new >README; touch .envrc'
  hash=$(jq -r .hash "$RUNS"/*/log.seal)
  stockade apply README .envrc
  stockade rollback
  run -0 stockade log
  says 'apply     by dev; files: 2, commits: 0; flagged: .envrc'
  says 'rollback  by dev'
  stockade log --verify --hash "$hash"
  sed -i '$d' "$RUNS"/*/log.jsonl
  stockade discard
  stockade log | grep -q 'discard   by dev'
  run -1 stockade log --verify
}

@test "applying a run that was cut off leaves its log unfinished" {
  start_agent 'echo new >README'
  kill_agent
  stockade apply
  run -3 stockade log --verify
  stockade log | grep -q 'apply     by dev'
}
