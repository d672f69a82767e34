#!/usr/bin/env bats
# shellcheck disable=SC2016 # the agent's shell expands them
load ../support/common
load ../support/changes

setup() { fresh_project; }
teardown() { stop_background; }

is_sound_and_clean() {
  git fsck --strict --no-dangling
  same '' "$(git status --porcelain)"
}

@test "commits, tags and the index arrive, and rollback takes them away" {
  git branch old
  before=$(git_state && work_tree) && files=$(snapshot .git)
  agent 'echo a >a; git add a; git commit -qm One; git tag -am Tag v1; git branch -qD old
         git switch -qc old/new; git commit -q --allow-empty -m Two; echo b >b; git add b; echo c >>b'
  same "$files" "$(snapshot .git)"
  run -0 stockade changes
  says '2 commits'
  same "$files" "$(snapshot .git)"
  stockade apply
  same 'Two One Start' "$(subjects)"
  same $'  main\n* old/new' "$(git branch)"
  same tag "$(git cat-file -t v1)"
  same 'AM b' "$(git status --porcelain)"
  git fsck --strict
  run -0 stockade changes
  says 'No changes are left'
  stockade rollback
  same "$before" "$(git_state && work_tree)"
  stockade apply
  same 'Two One Start' "$(subjects)"
}

@test "a rebase, a git mv of a folder and a gc arrive" {
  git switch -qc topic && mkdir src && echo a >src/a && git add . && git commit -qm Topic
  git switch -q main && git commit -q --allow-empty -m Main && git switch -q topic
  agent 'git rebase -q main; git mv src lib; git commit -qm Move; git gc -q'
  stockade apply
  same 'Move Topic Main Start' "$(subjects)"
  [[ -f lib/a && ! -e src ]]
  is_sound_and_clean
}

@test "a repository made inside arrives, without its hooks or config, and can be resumed" {
  fresh_home
  agent 'git init -qb trunk; echo a >a; git add a; git commit -qm One'
  same 'added a' "$(listed)"
  stockade apply
  same One "$(subjects trunk)"
  is_sound_and_clean
  stockade rollback
  same '' "$(ls -A)"
  stockade apply
  resumed_agent 'git commit -q --allow-empty -m Two; git config alias.a b; touch .git/hooks/pre-push'
  stockade apply
  same 'Two One' "$(subjects)"
  run -1 git config alias.a
  [[ ! -e .git/hooks/pre-push ]]
  stockade apply .git/config
  same b "$(git config alias.a)"
}

@test "commits arrive in nested repositories, shallow clones and submodules" {
  git init -q ~/library && git -C ~/library commit -q --allow-empty -m Library
  git -c protocol.file.allow=always submodule -q add ~/library module && git commit -qm Module
  git clone -q ~/library nested
  agent 'git -C module commit -q --allow-empty -m InModule; git -C nested commit -q --allow-empty -m InNested
         git clone -q --depth 1 "file://$PWD" new/clone'
  stockade apply . new/clone/.gitmodules
  same 'InModule Library' "$(cd module && subjects)"
  same 'InNested Library' "$(cd nested && subjects)"
  same Module "$(cd new/clone && subjects)"
  (cd new/clone && is_sound_and_clean)
  stockade rollback
  [[ ! -e new ]]
  same Library "$(cd module && subjects)"
}

@test "a linked worktree commits, and leaves alone the branch of another" {
  git worktree add -q ~/linked && cd ~/linked
  agent 'echo a >a; git add a; git commit -qm Linked; git update-ref refs/heads/main HEAD'
  run -1 stockade apply
  says 'checked out in another work tree'
  same 'Linked Start' "$(subjects)"
  is_sound_and_clean
  cd "$W" && same Start "$(subjects)"
}

@test "a .git file shows no repository that does not point back" {
  mkdir ~/download && cd ~/download && echo "gitdir: $W/.git" >.git
  git log
  run ! agent "ls $W/.git"
  says 'No such file'
}

@test "in a subfolder of a repository, the rest is neither seen nor missed" {
  mkdir sub && echo a >sub/a && echo '*.o' >.gitignore && git add . && git commit -qm Sub
  for version in 2 4; do
    git update-index --index-version "$version" && cd sub
    run -0 agent 'git status --porcelain; test ! -e ../README'
    same '' "$output"
    agent 'echo more >>a; touch a.o; git add -A; git commit -qm More'
    stockade apply
    cd ..
    same sub/a "$(git show --name-only --format=)"
    same 'H README' "$(git ls-files -t README)"
    is_sound_and_clean
  done
}

@test "a tracked file that is hidden is not committed as emptied" {
  echo KEY=MADE-UP >.env && git add .env && git commit -qm Env
  run -0 agent 'cat .env; git status --porcelain'
  never_says MADE-UP
  never_says ' M '
  agent 'echo more >>README; git add -A; git commit -qam More'
  stockade apply
  same README "$(git show --name-only --format=)"
  same 'H .env' "$(git ls-files -t .env)"
  same KEY=MADE-UP "$(cat .env)"
  is_sound_and_clean
}

@test "git status agrees inside and outside, in every mode" {
  mkdir -p ~/.config/git .git/info && echo '*.swp' >~/.config/git/ignore && touch .git/info/exclude
  touch a.swp untracked staged && git add staged && echo more >>README
  for mode in staged live read-only; do
    same "$(git status --porcelain)" "$(agent_under "workspace: {mode: $mode}" 'git status --porcelain')"
  done
}

@test "the agent sees the config without credentials, and cannot make the user lose them" {
  git remote add origin https://dev:MADE-UP@git.test/project.git
  git config http.https://git.test/.extraheader 'Authorization: MADE-UP'
  mkdir -p .git/modules/m && cp .git/HEAD .git/config .git/modules/m
  for mode in read-only live staged; do
    run -0 agent_under "workspace: {mode: $mode}" 'git remote get-url origin; cat .git/config .git/modules/m/config'
    says https://git.test/project.git
    never_says MADE-UP
    never_says stockade:
  done
  agent 'git config alias.a b'
  run -1 stockade apply .git/config
  grep -q MADE-UP .git/config
}

@test "the run's commits are replayed on a branch that the user has moved" {
  start_agent 'echo a >a; git add a; git commit -qm Agent'
  git commit -q --allow-empty -m Mine
  let_agent_finish
  stockade apply
  same 'Agent Mine Start' "$(subjects)"
  is_sound_and_clean
  stockade rollback
  same 'Mine Start' "$(subjects)"
  is_sound_and_clean
}

@test "what the user commits or stages meanwhile is kept" {
  start_agent 'git status -s; git gc -q; echo a >a'
  echo b >b && git add b && git commit -qm Mine && git branch mine
  let_agent_finish
  stockade apply
  same '?? a' "$(git status --porcelain)"
  git rev-parse mine
  agent 'git add a; git commit -qm Agent'
  echo c >c && git add c
  stockade apply
  same 'Agent Mine Start' "$(subjects)"
  same 'A  c' "$(git status --porcelain)"
  git commit -qm Later
  run -1 stockade rollback
  same 'Later Agent Mine Start' "$(subjects)"
  is_sound_and_clean
}

@test "a branch does not move without its index" {
  agent 'echo agent >README; git commit -qam Agent'
  echo mine >README && git add README
  run -1 stockade apply
  says 'in the index, both sides changed README'
  same Start "$(subjects)"
  same 'M  README' "$(git status --porcelain)"
  git reset -q --hard
  stockade apply
  same 'Agent Start' "$(subjects)"
  is_sound_and_clean
}

@test "nothing that came from the run is executed on the host" {
  printf '#!/bin/sh\ntouch /tmp/executed\n' >~/mark && chmod +x ~/mark && cp ~/mark mark
  git config core.hooksPath hooks && git config core.fsmonitor hooks/watch
  git config filter.own.clean hooks/watch
  agent 'echo "* filter=own" >.gitattributes; git add .; git commit -qm One; mkdir hooks bin
         for name in hooks/reference-transaction hooks/post-index-change hooks/watch bin/git; do cp mark $name; done
         git config core.pager ./mark; git config core.alternateRefsCommand ./mark' 2>/dev/null
  export PATH=$W/bin:$PATH
  stockade changes --diff
  stockade apply . hooks bin/git
  [[ -x hooks/watch && -x bin/git && ! -e /tmp/executed ]]
  /usr/bin/git tag control # the user's own git does run the hook, now that it is applied
  rm /tmp/executed
  stockade rollback
  [[ ! -e /tmp/executed ]]
  PATH=${PATH#*:}
}

@test "objects that are not what their names say, or are malformed, do not arrive" {
  files=$(snapshot .git)
  agent 'echo a >a; git add a; git commit -qm One
         place() { echo ".git/objects/$(echo "$1" | sed "s,..,&/,")"; }
         cp -f "$(place "$(echo other | git hash-object -w --stdin)")" "$(place "$(git rev-parse :a)")"'
  run -1 stockade apply .git
  says 'corrupt'
  agent 'printf "tree %s\nauthor x\ncommitter x\n\nOdd\n" "$(git write-tree)" |
         git hash-object -t commit -w --stdin --literally >.git/refs/heads/odd'
  run -1 stockade apply
  says 'corrupt'
  same "$files" "$(snapshot .git)"
}

@test "what cannot be brought back is named, and a resumed run still has it" {
  echo mine >>README && git stash -q
  run -0 agent 'git worktree add -q /tmp/side; git -C /tmp/side commit -q --allow-empty -m Side
                echo agent >>README; git stash -q; git replace side main
                git commit -q --allow-empty -m Edit; GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi HEAD^'
  says 'not brought back: the linked worktree /tmp/side'
  says 'not brought back: a rebase that is not finished'
  says 'not brought back: the ref refs/replace/'
  run -0 resumed_agent 'git rebase --continue'
  never_says 'not finished'
  stockade apply
  same 'Side Start' "$(subjects side)"
  same 1 "$(git stash list | wc -l)"
  says agent "$(git show "refs/stockade/$(ls "$RUNS")/stash-0:README")"
}

@test "a deleted repository is one flagged line, and goes only by name" {
  git init -q nested && touch nested/file
  agent 'rm -rf nested'
  run -0 stockade apply
  says 'flagged   nested/.git/  (a git repository;'
  [[ -f nested/.git/HEAD && ! -e nested/file ]]
  stockade apply nested nested/.git
  [[ ! -e nested ]]
}

@test "removing the workspace's own repository removes nothing outside" {
  before=$(snapshot .git)
  run -0 agent_under 'workspace: {mode: live}' 'rm -rf .git || true'
  says 'not brought back: the removal of the repository'
  stockade apply
  same "$before" "$(snapshot .git)"
}

@test "in live mode commits arrive at exit, and hooks do not" {
  run -0 agent_under 'workspace: {mode: live}' 'echo a >a; git add a; git commit -qm Live; touch .git/hooks/pre-push'
  says 'brought back 1 commit'
  says '.git/hooks/pre-push is a git hook, and was held back'
  same 'Live Start' "$(subjects)"
  [[ ! -e .git/hooks/pre-push ]]
  is_sound_and_clean
}

@test "a repository of SHA-256 objects works too" {
  fresh_home
  git init -q --object-format=sha256 && git commit -q --allow-empty -m Start
  agent 'echo a >a; git add a; git commit -qm One'
  stockade apply
  same 'One Start' "$(subjects)"
  is_sound_and_clean
}

@test "a config that is a link brings no file from outside into the sandbox" {
  echo '[core] marker = outside' >~/elsewhere
  cat ~/elsewhere >>.git/config
  run -0 agent 'cat .git/config'
  says outside
  ln -sf ~/elsewhere .git/config
  run -0 agent 'cat .git/config || true'
  never_says outside
}

@test "naming a submodule's repository takes its commits, and not its hooks" {
  git init -q ~/library && git -C ~/library commit -q --allow-empty -m First
  git -c protocol.file.allow=always submodule -q add ~/library library
  agent 'git -C library commit -q --allow-empty -m Second; touch .git/modules/library/hooks/post-merge'
  stockade apply .git/modules/library
  same Second "$(git -C library log -1 --format=%s)"
  stockade apply .git/modules
  [[ ! -e .git/modules/library/hooks/post-merge ]]
  stockade apply .git/modules/library/hooks
  [[ -e .git/modules/library/hooks/post-merge ]]
}
