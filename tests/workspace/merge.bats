#!/usr/bin/env bats
# What apply makes of a project that has changed too.
# shellcheck disable=SC2016 # the agent's shell expands them
load ../support/common
load ../support/changes

setup() {
  fresh_project
  seq 30 >lines && git add lines && git commit -qm Lines
}
teardown() { stop_background; }

is_clean() { same '' "$(git status --porcelain)"; }

@test "edits that do not overlap are merged, through a rename on either side, and rolled back" {
  seq 101 130 >other
  agent 'sed -i 30s/$/x/ lines; mv other moved; chmod +x README'
  sed -i '1s/$/y/' lines other && mv lines renamed && echo more >>README
  before=$(work_tree)
  stockade apply
  same $'1y\n30x\n101y' "$(grep -h '[xy]' renamed moved)"
  same $'README\nmoved\nrenamed' "$(ls)"
  [[ -x README && $(cat README) == *more ]]
  stockade rollback
  same "$before" "$(work_tree)"
  stockade apply
  same $'1y\n30x\n101y' "$(grep -h '[xy]' renamed moved)"
}

@test "a conflict shows both sides, and clears when it is merged by hand or discarded" {
  agent 'echo agent | tee -a lines >>README'
  echo mine | tee -a lines >>README
  run -1 stockade apply
  run -0 stockade changes --diff lines
  says $'+<<<<<<< yours\n mine\n+=======\n+agent\n+>>>>>>> the run'
  echo unrelated >>lines
  same $'modified README!\nmodified lines!' "$(listed)"
  echo agent >>lines
  stockade discard README
  stockade apply
  same $'A project.\nmine' "$(cat README)"
  says 'No changes' "$(stockade changes)"
}

@test "a commit that conflicts waits at a spare ref with its files, until it is merged" {
  agent 'echo agent >README; echo a >a; git add .; git commit -qm Agent; echo loose >loose'
  echo mine >README && git commit -qam Mine
  run -1 stockade apply
  same '?? loose' "$(git status --porcelain)"
  run -1 git merge "refs/stockade/$(ls "$RUNS")/main"
  echo both >README && git commit -qam Merged
  stockade apply
  same both "$(cat README)"
}

@test "a run on a branch of its own leaves the checkout alone, and its loose edits wait for a switch" {
  agent 'git switch -qc topic; echo one >>README; git commit -qam Topic; echo two >>README'
  echo mine >>lines
  run -1 stockade apply
  says 'the run is on branch topic, and the project on branch main'
  same $'main\n M lines' "$(git branch --show-current && git status --porcelain)"
  git switch -q topic
  stockade apply
  same $'A project.\none\ntwo' "$(cat README)"
}

@test "a ref that holds a flagged file waits until it is named, even if a later commit removes it" {
  agent 'echo x >.envrc; git add .; git commit -qm One; git rm -q .envrc; echo a >a; git add a; git commit -qm Two'
  run -0 stockade changes --diff
  says '# In commit'
  says '# .envrc: flagged'
  for _ in 1 2; do
    run -0 stockade apply
    says 'stockade apply . .envrc'
    same 'Lines Start' "$(subjects)"
    is_clean
  done
  stockade apply . .envrc
  same 'Two One Lines Start' "$(subjects)"
  same '' "$(git for-each-ref refs/stockade)"
  is_clean
}

@test "a flagged file that is only staged stays out of the index" {
  agent 'echo a >a; git add a; git commit -qm One; echo x >.envrc; git add .envrc; rm .envrc'
  says '# In the index' "$(stockade changes --diff)"
  stockade apply
  same 'One Lines Start' "$(subjects)"
  is_clean
  stockade apply . .envrc
  same 'AD .envrc' "$(git status --porcelain)"
}

@test "apply -p takes the hunks that are picked, and the rest stays staged" {
  agent 'sed -i "1s/$/x/; 30s/$/x/" lines; touch new'
  printf 'n\ny\nn\n' | stockade apply -p
  same $'30x' "$(grep x lines)"
  same $'modified lines\nadded new' "$(listed)"
  stockade apply
  same $'1x\n30x' "$(grep x lines)"
}

@test "apply --branch makes a branch of commits and loose files, and touches nothing else" {
  agent 'echo a >a; git add a; git commit -qm One; echo b >b; rm README; touch .envrc'
  echo mine >>lines
  before=$(work_tree && git ls-files -s)
  run -2 stockade apply --branch main
  run -0 stockade apply --branch work
  says 'Not on the branch: .envrc'
  same "$before" "$(work_tree && git ls-files -s)"
  same $'a\nb\nlines' "$(git ls-tree --name-only work)"
  same 'One Lines Start' "$(subjects work^)"
  stockade rollback
  same '* main' "$(git branch)"
}

on_terminal() { python3 -c 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))' "$@" </dev/null; }

@test "apply stops if the run, or what it holds, is not what was shown" {
  agent 'echo one >>README'
  digest=$(stockade changes --format json | jq -r .digest)
  says '+1 -0' "$(on_terminal stockade changes --no-pager)"
  resumed_agent 'echo two >>README'
  run -2 on_terminal stockade apply
  says 'README has changed'
  run -2 stockade apply --expect "$digest"
  is_clean
  on_terminal stockade changes --no-pager
  first=$(ls "$RUNS")
  agent 'touch newer'
  run -2 on_terminal stockade apply
  says "you last looked at run $first"
  on_terminal stockade apply "$first"
  stockade apply --expect "$(stockade changes --format json | jq -r .digest)"
  [[ -e newer ]]
}

@test "a merge that the run leaves unfinished arrives so, and one that it finishes is over" {
  git switch -qc side && echo side >README && git commit -qam Side
  git switch -q main && echo main >README && git commit -qam Main
  agent 'git merge side || true'
  stockade apply
  same 'UU README' "$(git status --porcelain)"
  agent 'echo both >README; git commit -qam Merged'
  stockade apply
  [[ ! -e .git/MERGE_HEAD ]]
  git merge-base --is-ancestor side main
  is_clean
  stockade rollback
  same 'UU README' "$(git status --porcelain)"
  [[ -e .git/MERGE_HEAD ]]
}

@test "a commit that the agent leaves behind gets a ref, and one of yours that it drops is named" {
  run -0 agent 'git switch -q --detach; git commit -q --allow-empty -m Stray; git switch -q main; git reset -q --hard HEAD~'
  says 'this leaves 1 commit of yours on no branch' "$(stockade changes)"
  git branch keep main
  stockade apply
  same Stray "$(git log -1 --format=%s "refs/stockade/$(ls "$RUNS")/left-0")"
}

@test "what a branch tracks arrives, unless it is a URL" {
  git remote add origin https://dev:MADE-UP@git.test/project.git
  agent 'git config branch.main.remote origin; git config branch.main.merge refs/heads/main'
  same '' "$(listed)"
  stockade apply
  same origin "$(git config branch.main.remote)"
  agent 'git config branch.main.remote https://elsewhere.test/x'
  stockade apply || true
  same origin "$(git config branch.main.remote)"
}

@test "LFS objects arrive, and those of the project can be used inside" {
  git lfs install --skip-repo && git lfs track '*.bin' && head -c 9000 /dev/urandom >old.bin
  git add . && git commit -qm Old
  agent 'mv old.bin /tmp; git checkout -q old.bin; cmp old.bin /tmp/old.bin
         head -c 7000 /dev/urandom >new.bin; git add new.bin; git commit -qm New'
  stockade apply .
  rm new.bin && git checkout -q new.bin
  same 7000 "$(wc -c <new.bin)"
  git lfs fsck
}

@test "sparse, partial and borrowing clones take the run's commits, and stay what they are" {
  mkdir in out && echo in >in/file && echo out >out/file && git add . && git commit -qm Both
  git config uploadpack.allowFilter true
  for flags in --shared "--filter=blob:none --sparse"; do
    # shellcheck disable=SC2086
    git clone -q $flags "$([[ $flags == --shared ]] || echo file://)$W" ~/clone && cd ~/clone
    git sparse-checkout set in
    agent 'echo more >>in/file; git commit -qam Agent'
    echo mine >>README && git commit -qam Mine
    stockade apply
    same 'Agent Mine Both Lines Start' "$(subjects)"
    same 'S out/file' "$(git ls-files -t out)"
    is_clean
    cd "$W" && rm -rf ~/clone
  done
}

@test "narrowing a sparse checkout inside deletes nothing outside" {
  mkdir out && echo out >out/file && git add . && git commit -qm Out
  agent 'git sparse-checkout set in'
  stockade apply
  is_clean
  [[ -e out/file ]]
}

@test "a branch that the user is rebasing waits, and then gets the run's commit" {
  git switch -qc topic
  git commit -q --allow-empty -m Mine
  agent 'echo new >new; git add new; git commit -qm Theirs'
  GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi --force-rebase main
  run -1 stockade apply
  says 'middle of a rebase'
  git rebase --continue
  stockade apply
  same 'Theirs Mine' "$(git log -2 --format=%s topic | xargs)"
  same '' "$(git status --porcelain)"
}

@test "a submodule's commit that the outer one names keeps its id" {
  git init -q ~/lib
  git -C ~/lib commit -q --allow-empty -m First
  git -c protocol.file.allow=always submodule add -q ~/lib lib
  git commit -qm Submodule
  agent 'cd lib; touch theirs; git add .; git commit -qm Inner; cd ..; git commit -qam Bump'
  (cd lib; touch mine; git add .; git commit -qm Mine)
  stockade apply
  git -C lib merge-base --is-ancestor "$(git rev-parse HEAD:lib)" HEAD
  same 'mine theirs' "$(git -C lib ls-files | xargs)"
}

@test "a commit that moves or empties a hidden file waits until that is named" {
  mkdir config
  echo MADE-UP | tee config/.env >config/other
  git add config
  git commit -qm Config
  agent 'mv config moved; git update-index --no-skip-worktree config/.env; git add -A; git commit -qm Move'
  says 'a hidden file' "$(stockade changes)"
  run stockade apply
  same Config "$(git log -1 --format=%s)"
  stockade apply . config/.env
  same Move "$(git log -1 --format=%s)"
  same MADE-UP "$(cat config/.env)"
}

@test "a file that the user's rules ignore is not deleted unasked, whatever the run's rules say" {
  echo data.db >.gitignore
  echo precious | tee data.db >untracked
  agent 'rm data.db untracked; echo "*.o" >.gitignore'
  stockade apply
  [[ -e data.db && ! -e untracked ]]
  stockade apply data.db
  [[ ! -e data.db ]]
}
