#!/usr/bin/env bats
# `stockade init`: the worksheet, what it finds, and what it imports.
# shellcheck disable=SC2016,SC2088 # dollars and tildes that no shell is to expand
load ../support/common

setup() { fresh_project; }

answer() { printf '%s\n' "$@" | stockade init --answers -; }
grants() { stockade trust --show | tail -n +2 | tr -s ' '; }
tier_for() { printf '%s\n' "$@" | stockade init --answers - --print 2>/dev/null | sed -n 's/^tier: \(.\).*/\1/p'; }

install_program() { # NAME SCRIPT
  mkdir -p ~/bin && printf '#!/bin/sh\n%s\n' "$2" >~/bin/"$1" && chmod +x ~/bin/"$1"
  PATH=~/bin:$PATH
}

@test "--yes writes a trusted policy, says why, and never overwrites" {
  run -0 stockade init --yes
  says 'Tier 2 is the lightest that is safe'
  says 'The agent changes code, and calls a shell.'
  says 'stockade checklist'
  run -0 stockade trust --show
  before=$(cat stockade.yaml)
  run -2 answer 'changes: [docs]'
  says 'never overwrites'
  same "$before" "$(cat stockade.yaml)"
  rm stockade.yaml && ln -s ~/elsewhere stockade.yaml
  run -2 stockade init --yes
  [[ ! -e ~/elsewhere ]]
}

@test "with no terminal and no answers, or in home, it writes nothing" {
  run -2 stockade init
  says '--yes'
  run -2 stockade init --yes --workspace ~
  [[ ! -e stockade.yaml && ! -e ~/stockade.yaml ]]
}

@test "the answers select a tier, and never a heavier one" {
  same 0 "$(tier_for 'reads: [repository, web, saas]' 'changes: [drafts]')"
  same 1 "$(tier_for 'changes: [docs, small-edits]')"
  same 2 "$(tier_for 'changes: docs' 'calls: browser')"
  same 3 "$(tier_for 'reads: unvetted' 'changes: none')"
  same 3 "$(tier_for 'calls: unvetted-tools')"
  for call in deploys payments deletes exports; do same 4 "$(tier_for "calls: [$call]")"; done
  same 4 "$(tier_for 'changes: billing' 'hosts: [api.test, "git.test:22"]')"
  answer 'reads: untrusted'
  grep -q '^isolation: microvm' stockade.yaml
}

@test "a bad answer is named with its place, and nothing is written" {
  run -2 answer 'job: x' 'calls: [shel]'
  says '-:2:8: unknown answer "shel"; did you mean "shell"?'
  run -2 answer 'host: api.test'
  says 'did you mean "hosts"?'
  run -2 answer 'hosts: ["*.test"]'
  says 'too wide'
  run -2 answer 'budget: lots'
  run -2 answer 'review: 2001-01-01'
  run -2 answer 'paths: [~/nowhere]'
  run -2 stockade init --answers missing.yaml
  run -2 answer ''
  [[ ! -e stockade.yaml ]]
}

@test "any text in an answer stays one value" {
  text='a: b # c\nnetwork: {allow: [x.test]}, \"\\ \e[2J é \u2028 😀'
  answer "owner: \"$text\"" "job: \"$text\"" "reads: [{customer-data: \"$text\"}]"
  same 'Trusted, until its content changes or its grants grow.' "$(grants | grep -v git-ignored)"
  run -1 grep -c $'\e' stockade.yaml
  grep -qF '\e[2J \xE9 \L \U0001F600"' stockade.yaml
  rm stockade.yaml
  answer 'owner: Zoë'
  grep -qF 'owner: "Zoë"' stockade.yaml
}

@test "registries come from the user's settings, and no password is copied" {
  echo '{}' >package.json && touch requirements.txt Cargo.toml go.mod
  printf '%s\r\n' '; registry=https://old.test/' 'registry = https://me:hunter2@npm.test/r/' \
    '@acme:registry=https://scoped.test' '//npm.test/:_authToken=hunter3' >~/.npmrc
  mkdir -p ~/.config/pip ~/.cargo
  printf '[global]\nindex-url = http://pip.test:8080/simple\n' >~/.config/pip/pip.conf
  printf '[source.mirror]\nregistry = "sparse+https://crates.test/index/"\n' >~/.cargo/config.toml
  install_program go 'echo "$PWD $*" >~/asked; echo https://go.test,direct'
  echo 'registry=https://planted.test' >.npmrc
  run -0 stockade init --yes
  says 'JavaScript, Python, Rust, Go'
  says 'the login for npm.test'
  same 'npm.test:443 scoped.test:443 pip.test:8080 crates.test:443 go.test:443' \
    "$(grants | sed -n 's/^ reach //p' | xargs)"
  same '/ env GOPROXY' "$(cat ~/asked)"
  grep -q 'npm_config_registry: https://npm.test/r/' stockade.yaml
  never_says hunter "$output$(cat stockade.yaml)"
}

@test "npm's default does not outrank the registry that the project names" {
  echo '{}' >package.json
  install_program npm 'echo https://npm.test/'
  says npm_config_registry "$(stockade init --yes --print)"
  echo 'registry=https://planted.test' >.npmrc
  run -0 stockade init --yes
  says "the registry in the project's .npmrc"
  never_says npm_config_registry "$(cat stockade.yaml)"
  never_says planted.test "$(cat stockade.yaml)"
}

@test "a tool that the project supplies is not asked for its registry" {
  touch go.mod
  printf '#!/bin/sh\ntouch ~/ran; echo https://planted.test\n' >go && chmod +x go
  PATH=$W:.:$PATH run -0 stockade init --yes
  never_says planted.test
  [[ ! -e ~/ran ]]
}

@test "an HTTP remote gets a push that asks, and an ssh one is explained" {
  git remote add origin https://me:hunter2@git.test:8080/app.git
  git remote add mirror git@other.test:app.git
  run -0 stockade init --yes
  says 'call, if approved  http POST git.test:8080/**/git-receive-pack'
  says 'git remote mirror: only HTTP can wait for approval'
  never_says hunter2 "$output$(cat stockade.yaml)"
  never_says other.test "$(grants)"
}

@test "an installed agent gets its preset; at tier 3, nothing of it is kept" {
  install_program claude true
  export ANTHROPIC_API_KEY=made-up-key ANTHROPIC_BASE_URL=https://api.test
  run -0 stockade init --yes
  says 'send credential    ANTHROPIC_API_KEY (from $ANTHROPIC_API_KEY) to api.test:443'
  says 'keep between runs'
  says 'stockade run --agent claude'
  grep -q '{host: api.test, api: anthropic}' stockade.yaml
  never_says made-up-key "$output$(cat stockade.yaml)"
  rm stockade.yaml
  run -0 answer 'reads: [unvetted]'
  never_says 'keep between runs'
}

@test "srt's settings are carried over as the narrower reading, and the rest is named" {
  mkdir -p ~/cache/private ~/notes keys
  cat >~/.srt-settings.json <<'END'
{
  "network": {"allowedDomains": ["api.test", "*.x.test", "git.test:8080"],
              "deniedDomains": ["bad.x.test"], "allowUnixSockets": ["/run/docker.sock"],
              "allowLocalBinding": false},
  "filesystem": {"allowWrite": [".", "/tmp", "~/cache", "~", "~/.aws", "~/logs/*.log"],
                 "allowRead": ["~/notes", "keys/public"],
                 "denyRead": ["~/.ssh", "keys", "~/cache/private"], "denyWrite": [".env"]},
  "credentials": {"envVars": [{"name": "A_TOKEN", "mode": "mask", "injectHosts": ["api.test"]},
                              {"name": "B_TOKEN", "mode": "mask"}]},
  "enableWeakerNestedSandbox": true
}
END
  run -0 stockade init --yes
  same ' send credential A_TOKEN (from $A_TOKEN) to api.test:443
 write /home/dev/cache
 read /home/dev/notes
 reach api.test:443
 reach git.test:8080' "$(grants | grep -vE 'approved|^ download|git-ignored|^Trusted')"
  grep -qF 'hide: [./keys, ~/cache/private]' stockade.yaml
  for left in 'ports other than 443' '*.x.test: it overlaps deniedDomains' allowUnixSockets \
    'allowWrite /home/dev: it holds your home' 'would show /home/dev/.aws/credentials' '~/logs/*.log' \
    'allowRead keys/public' 'denyWrite .env' 'credentials B_TOKEN' enableWeakerNestedSandbox; do
    says "$left"
  done
  never_says allowLocalBinding
}

@test "a project's own settings grant nothing of the user's, unless they are named" {
  mkdir .claude ~/cache
  echo '{"sandbox": {"enabled": true, "excludedCommands": ["docker"],
    "network": {"allowedDomains": ["api.test"]}, "filesystem": {"allowWrite": ["~/cache"]},
    "credentials": {"envVars": [{"name": "A_TOKEN", "mode": "mask", "injectHosts": ["api.test"]}]}}}' \
    >.claude/settings.json
  run -0 stockade init --yes
  says excludedCommands
  says "the model's host"
  says 'name it with --import'
  same ' reach api.test:443' "$(grants | grep -vE 'approved|^ download|git-ignored|^Trusted')"
  rm stockade.yaml
  run -0 answer 'reads: unvetted'
  never_says api.test "$(grants)"
  rm stockade.yaml
  run -0 stockade init --yes --no-import
  never_says api.test
  rm stockade.yaml
  run -0 stockade init --yes --import .claude/settings.json
  says 'write              /home/dev/cache'
  says 'send credential    A_TOKEN'
}

@test "MCP servers are carried over behind approval, without their secrets" {
  mkdir .vscode
  printf '\xef\xbb\xbf%s\r\n' '{ // as an editor saves it' >.vscode/mcp.json
  echo '"servers": {"my files": {"command": "serve", "args": ["${workspaceFolder}", "//a,]",],
    /* no */ "env": {"MODE": "a: b", "API_TOKEN": "hunter2"}},
    "web": {"type": "http", "url": "https://other.test/mcp", "headers": {"Authorization": "hunter3"}},
    "old": {"type": "sse", "url": "https://old.test/sse"},
    "db": {"command": "serve", "args": ["postgres://me:hunter4@db.test/app"]},}}' >>.vscode/mcp.json
  echo '{"projects": {"/home/dev/work": {"mcpServers": {"mine": {"command": "mine"}}},
    "/elsewhere": {"mcpServers": {"theirs": {"command": "theirs"}}}}}' >~/.claude.json
  run -0 stockade init --yes
  says "serve . '//a,]' (MCP server my-files)"
  same 'my-files/* web/* mine/*' "$(grants | sed -n 's/^ call, if approved mcp //p' | xargs)"
  for left in API_TOKEN 'server web, headers' 'server old' 'server db'; do says "$left"; done
  never_says hunter "$output$(cat stockade.yaml)"
  rm stockade.yaml
  run -0 answer 'calls: shell'
  says 'do not say that the agent calls `mcp`'
  never_says 'MCP server ' "$(grants)"
}

@test "a settings file that cannot be read is refused if named, and mentioned if found" {
  echo '{"mcpServers": {"a": hunter2}}' >.mcp.json
  run -2 stockade init --yes --import .mcp.json
  says '.mcp.json:1:'
  never_says hunter
  echo '{}' >empty.json
  run -2 stockade init --yes --import empty.json
  says 'nothing to import'
  echo '{"network": {"allowedDomains": "api.test"}, "filesystem": 3, "mcpServers": {"": 1, "a": []}}' >odd.json
  run -0 stockade init --yes --import odd.json
  says 'not JSON'
  says 'allowedDomains: expected a list'
}
