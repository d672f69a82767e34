#!/usr/bin/env bats
# The user's own policy, which gives every project its defaults.
# shellcheck disable=SC2016 # scripts for the sandbox

load ../support/common
load ../support/run

setup() {
  fresh_project
  OWN=~/.config/stockade/policy.yaml
}

own() { mkdir -p "${OWN%/*}" && printf '%s\n' 'version: 1' "$@" >"$OWN"; }

@test "it applies with no project's policy and no trust, but not under --policy" {
  own 'environment: {set: {A: mine}}'
  same mine "$(stockade run -- printenv A 2>/dev/null)"
  policy
  run -1 stockade run --policy "$POLICY" -- printenv A
  own 'netwrok: {}'
  run -125 stockade run -- true
  says "$OWN:2:1"
}

@test "a default budget is no cause for a warning in a run that calls no model" {
  own 'budget: {tokens: 1000}' 'network: {allow: [api.test]}'
  run -0 stockade run -- true
  never_says 'has no effect'
  trusted 'budget: {tokens: 1000}'
  run -0 stockade run -- true
  says 'the budget has no effect'
}

@test "lists add up, the project's values and rules come first, and its trust is its own" {
  trusted 'environment: {set: {A: theirs}}' 'network: {allow: api.test}' \
    'credentials: {env: KEY, hosts: [api.test]}' 'tools: [{name: id, command: id, action: deny}]'
  own 'environment: {set: {A: mine, B: mine}}' 'network: {allow: [git.test]}' \
    'credentials: [{env: KEY, hosts: [git.test]}]' \
    'tools: [{name: any, command: id, action: allow}, {name: who, command: whoami, action: deny}]'
  KEY=made-up-key run -0 stockade run -- sh -c 'echo $A $B; id || echo no id; whoami || echo no who'
  for text in 'theirs mine' 'no id' 'no who'; do says "$text"; done
  run -0 stockade trust --show
  says 'reach git.test:443' "$(sed -n '/^Your own/,$p' <<<"$output" | tr -s ' ')"
  never_says 'KEY) to git.test'
}

@test "a project for unvetted work takes no lasting default" {
  own 'filesystem: {keep: [~/.cache]}' 'budget: {tokens: 1000}' 'tools: {name: sudo, command: sudo, action: deny}'
  trusted 'tier: 2'
  says filesystem.keep "$(stockade run --dry-run)"
  trusted 'tier: 3'
  never_says filesystem.keep "$(stockade run --dry-run)"
}

@test "a project's proxy cannot read the user's credentials" {
  own 'network: {allow: [api.test]}' 'credentials: [{env: KEY, hosts: [api.test]}]'
  trusted 'network: {proxy: "http://192.0.2.1:9"}'
  run -0 stockade run --dry-run
  trusted 'network: {proxy: "http://192.0.2.1:9", ca: [ca.pem]}'
  run -125 stockade run --dry-run
  says "proxy could read KEY"
}

@test "it may choose where the key goes, and a project still may not" {
  export ANTHROPIC_API_KEY=made-up-key
  own 'environment: {set: {ANTHROPIC_BASE_URL: "https://api.test"}}'
  trusted
  run -0 stockade run --agent claude --dry-run
  trusted 'environment: {set: {ANTHROPIC_BASE_URL: "https://other.test"}}'
  run -125 stockade run --agent claude --dry-run
}

@test "no sandbox can make it, write it or move it" {
  rm -rf ~/.config && mkdir ~/.config
  policy 'filesystem: {write: [~/.config]}'
  run inside 'cd ~/.config; touch other; mv stockade old || true; echo "version: 1" >stockade/policy.yaml'
  [[ -e ~/.config/other && ! -e $OWN && ! -e ~/.config/old ]]
  mv ~/.config/stockade ~/elsewhere && ln -s ~/elsewhere ~/.config/stockade
  run -0 inside 'cd ~/.config; touch more; rm stockade || true; mv stockade old || true'
  [[ -e ~/.config/more && -L ~/.config/stockade && ! -L ~/.config/old ]]
}

@test "a write grant may hold links that lead to it, which then stay as they are" {
  rm -rf ~/.config && mkdir -p ~/dots/real/config
  ln -s real/config ~/dots/second && ln -s second ~/dots/first
  export XDG_CONFIG_HOME=~/dots/first
  policy 'filesystem: {write: [~/dots]}'
  run -0 inside 'cd ~/dots; set +e
    for name in first second real real/config; do mv $name gone; ln -sfT /tmp $name; done
    echo "version: 1" >first/stockade/policy.yaml; touch first/other'
  same ~/dots/real/config "$(realpath ~/dots/first)"
  [[ -e ~/dots/first/other && ! -e ~/dots/first/stockade/policy.yaml ]]
}
