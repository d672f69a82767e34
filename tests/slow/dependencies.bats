#!/usr/bin/env bats
# What lasts from one run to the next: ignored directories, and package caches.
# shellcheck disable=SC2016 # scripts for the sandbox
load ../support/common
load ../support/changes

setup() {
  fresh_project
  export ANTHROPIC_API_KEY=made-up-key-for-a-test
  printf 'node_modules/\nout/\n' >.gitignore
  echo '{}' >package.json
}

preset() { stockade run --agent claude -- sh -ec "$1"; }
INSTALL='mkdir -p node_modules/a ~/.npm .venv; echo one >node_modules/a/index.js; ln -s a node_modules/b
  echo "*" >.venv/.gitignore; touch .venv/python ~/.npm/tarball'

@test "a preset keeps dependencies and caches, on the sandbox's side, and each run has its own" {
  preset "$INSTALL; touch work"
  run -0 preset 'test ! -e work; ls .venv/python ~/.npm/tarball; echo two >>node_modules/b/index.js'
  never_says 'has staged'
  same 'one two' "$(preset 'xargs <node_modules/a/index.js')"
  same one "$(stockade run --resume "$(stockade ps --format json | jq -r '.runs[-1].id')" -- cat node_modules/a/index.js)"
  stockade apply
  [[ -e work && ! -e node_modules && ! -e ~/.npm/tarball ]]
  agent 'test ! -e node_modules'
}

@test "new ignored output is mentioned at exit, and what was only inherited is not" {
  run -0 preset 'mkdir out; touch out/report.pdf'
  says 'has staged 1 ignored file'
  run -0 preset 'test -e out/report.pdf'
  never_says 'has staged'
}

@test "nothing comes from a discarded run, or that only the run's own rules ignore" {
  preset "$INSTALL"
  stockade discard
  preset 'test ! -e node_modules; echo secret/ >>.gitignore; mkdir secret out; touch secret/a out/a
    mkdir odd; printf "a\r*\n" >odd/.gitignore'
  preset 'test ! -e secret; test ! -e odd; test -e out/a'
}

@test "output of other sources looks older than the sources, and of the same does not" {
  preset 'mkdir out; touch out/program'
  preset 'test out/program -nt README; echo edit >>README; touch out/program'
  preset 'test out/program -ot README'
}

@test "trust shows them, a policy can say no, and tier 3 does" {
  echo 'version: 1' >stockade.yaml
  run stockade trust --yes --agent claude
  says 'each git-ignored directory'
  says ~/.npm
  preset "$INSTALL"
  echo 'workspace: {keep_ignored: false}' >>stockade.yaml
  stockade trust --yes
  preset 'test ! -e node_modules; test ! -e ~/.npm/tarball'
  rm stockade.yaml
  stockade init --answers - <<<'{agent: none, hosts: [registry.test]}'
  run -0 agent 'ls node_modules ~/.npm/tarball'
  never_says 'has no effect'
  sed -i 's/^tier: .*/tier: 3/' stockade.yaml
  stockade trust --yes
  run -125 agent true
  says 'workspace.keep_ignored lasts'
}

@test "a cache may lie in or beside one of the user's toolchains" {
  local place
  for place in .cargo/bin .bun/bin .local/share/pnpm go/bin .yarn/bin; do
    mkdir -p ~/$place && cp /usr/bin/true ~/$place/tool
    PATH=$PATH:~/$place
  done
  touch Cargo.toml bun.lock pnpm-lock.yaml yarn.lock go.mod
  local caches='.cargo/registry .bun/install/cache .local/share/pnpm/store go/pkg/mod .yarn/berry'
  preset "cd; for cache in $caches; do touch \$cache/package; done"
  preset "cd; for cache in $caches; do ls \$cache/package; done"
}
