#!/usr/bin/env bats
# What `--agent` takes from the user's own set-up, with scripts in the agents' places.
# shellcheck disable=SC2016,SC2030,SC2031 # scripts for the sandbox; each test has its own variables

load ../support/common
load ../support/run

setup() {
  fresh_project
  mkdir -p ~/bin ~/.claude ~/.codex
  PATH=~/bin:$PATH
  export ANTHROPIC_API_KEY=made-up-key-for-a-test OPENAI_API_KEY=made-up-key-for-a-test
  echo 'version: 1' >stockade.yaml
}

agent() { printf '#!/bin/sh\n%s\n' "$2" >~/bin/"$1" && chmod +x ~/bin/"$1"; } # NAME SCRIPT
sent() { stockade trust --show --agent "$1" | grep -E 'send credential|refused' | tr -s ' '; }

@test "a key goes to the endpoint that the user has named, wherever that is" {
  says 'to api.anthropic.com:443' "$(sent claude)"
  echo '{"env": {"ANTHROPIC_BASE_URL": "https://api.test"}}' >~/.claude/settings.json
  same ' send credential ANTHROPIC_API_KEY (from $ANTHROPIC_API_KEY) to api.test:443' "$(sent claude)"
  echo '{"env": {"ANTHROPIC_BASE_URL": "https://api.test",}}' >~/.claude/settings.json
  says 'cannot make out' "$(sent claude)"
  says 'to other.test:443' "$(ANTHROPIC_BASE_URL=https://other.test sent claude)"

  printf '%s\n' 'profile = "work"' '[profiles.work]' "model_provider = 'own' # ours" \
    '[model_providers."own"]' 'base_url = "https://api.test/llm"' 'env_key = "OWN_KEY"' >~/.codex/config.toml
  same ' send credential OWN_KEY (from $OWN_KEY) to api.test:443' "$(OWN_KEY=made-up sent codex)"
  echo 'model_provider = "own"' >~/.codex/config.toml
  says 'cannot make out' "$(sent codex)"

  never_says api.openai.com "$(OPENAI_API_BASE=https://api.test/v1 sent aider)"
  echo 'openai-api-base: https://api.test/v1' >~/.aider.conf.yml
  never_says api.openai.com "$(sent aider)"
}

@test "a variable is brokered, passed or mentioned" {
  trusted
  agent claude 'echo "$ANTHROPIC_AUTH_TOKEN $ANTHROPIC_MODEL [$CLAUDE_CODE_USE_VERTEX]"'
  ANTHROPIC_API_KEY='' ANTHROPIC_AUTH_TOKEN=made-up-token ANTHROPIC_MODEL=big CLAUDE_CODE_USE_VERTEX=1 \
    run -0 stockade run --agent claude
  says stockade-placeholder-
  says ' big []'
  says 'CLAUDE_CODE_USE_VERTEX is set, but'
  says 'spending has no cap'
}

@test "Bedrock's key goes to the region's host alone" {
  export CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-west-1
  trusted
  run -0 stockade run --agent claude --dry-run
  says 'export AWS_BEARER_TOKEN_BEDROCK too'
  export AWS_BEARER_TOKEN_BEDROCK=made-up-key-for-bedrock
  same ' send credential AWS_BEARER_TOKEN_BEDROCK (from $AWS_BEARER_TOKEN_BEDROCK) to bedrock-runtime.eu-west-1.amazonaws.com:443' \
    "$(sent claude)"
  says api.anthropic.com "$(CLAUDE_CODE_USE_BEDROCK=0 sent claude)"
  says 'not a region' "$(AWS_REGION=x.test/ sent claude)"
  trusted 'environment: {set: {ANTHROPIC_BEDROCK_BASE_URL: "https://other.test"}}'
  run -125 stockade run --agent claude --dry-run
  says 'cannot choose where your key'
}

@test "Claude Code's first start has the user's own answers, and nothing else of that file" {
  agent claude 'jq -c . ~/.claude/.claude.json; rm ~/.claude/.claude.json; echo "$ANTHROPIC_API_KEY" | tail -c 21'
  jq -n '{hasCompletedOnboarding: true, theme: "light", primaryApiKey: "PRIVATE",
    projects: {(env.W): {hasTrustDialogAccepted: true, history: "PRIVATE"}, "/PRIVATE": {hasTrustDialogAccepted: true}}}' >~/.claude.json
  trusted
  run -0 --separate-stderr stockade run --agent claude
  same "${lines[1]} true light true" \
    "$(jq -r '.customApiKeyResponses.approved[], .hasCompletedOnboarding, .theme, .projects[env.W][]' <<<"${lines[0]}" | xargs)"
  never_says PRIVATE
  ANTHROPIC_API_KEY='' run -0 stockade run --agent claude
  never_says hasCompletedOnboarding
  trusted 'agent: {personal: false}'
  run -0 stockade run --agent claude
  says customApiKeyResponses
  never_says hasTrustDialogAccepted
}

@test "instructions, skills and settings are copied in for each run, less secrets, and not back" {
  trusted
  mkdir -p ~/.claude/skills/tidy
  echo 'Use tabs. The key is made-up-key-for-a-test' >~/.claude/CLAUDE.md
  printf '#!/bin/sh\necho tidied\n' >~/.claude/skills/tidy/go
  echo PRIVATE >~/private && ln -s ~/private ~/.claude/skills/tidy/notes.md
  echo '{"model": "big", "env": {"A": "PRIVATE"}}' >~/.claude/settings.json
  agent claude 'cd ~/.claude; cat CLAUDE.md settings.json skills/*/*.md; skills/tidy/go; echo EDITED >>CLAUDE.md'
  run -0 stockade run --agent claude
  for text in 'Use tabs' '"big"' tidied 'You are in a Stockade sandbox' 'not copied from'; do says "$text"; done
  never_says made-up-key
  never_says PRIVATE
  never_says EDITED "$(cat ~/.claude/CLAUDE.md)"
  says "$HOME/.claude/skills" "$(stockade trust --show | grep 'copy in')"
  echo 'Use spaces' >~/.claude/CLAUDE.md
  run -0 stockade run --agent claude
  says 'Use spaces'
  never_says EDITED
  trusted 'agent: {personal: false}'
  run -0 stockade run --agent claude
  says 'You are in a Stockade sandbox'
  never_says 'Use spaces'
  never_says tidied
}

@test "what the agent has put in the way stays, and the run says how to use yours" {
  trusted
  mkdir ~/.claude/commands && echo Mine >~/.claude/CLAUDE.md
  agent claude 'cd ~/.claude; cat CLAUDE.md; rm -f CLAUDE.md; echo Its own >CLAUDE.md; ln -sfn /etc commands'
  stockade run --agent claude
  echo Ship >~/.claude/commands/ship.md
  run -0 stockade run --agent claude
  says 'Its own'
  rm "$(sed -n 's/.*CLAUDE.md of its own.* remove //p' <<<"$output")"
  run -0 stockade run --agent claude
  says Mine
}

@test "one login serves the projects that share it, and nothing else of theirs is shared" {
  unset OPENAI_API_KEY
  agent codex 'cd ~/.codex; cat history auth.json || { echo INNER-LOGIN >auth.json; echo HISTORY >history; }'
  trusted 'agent: {share_login: true}'
  run -0 stockade run --agent codex
  says 'Log in once for all your projects'
  mkdir ~/second && cd ~/second
  agent codex 'cat ~/.codex/history ~/.codex/auth.json; true'
  run -0 stockade run --agent codex
  never_says INNER-LOGIN
  trusted 'agent: {share_login: true}'
  run -0 stockade run --agent codex
  says INNER-LOGIN
  never_says HISTORY
  never_says 'Log in once'
}

@test "the agent is told of the policy's MCP servers, which get none of its files" {
  trusted 'mcp: {files: {command: [cat]}}'
  run -0 stockade run --agent claude --dry-run
  same 1 "$(grep -c '(instructions)' <<<"$output")"
  agent codex 'echo "$@"'
  run -0 stockade run --agent codex
  says 'mcp_servers.files={command="stockade",args=["mcp","files"]}'
}

@test "a tier takes a .env or a variable that holds no secret, and its advice fits" {
  echo PORT=3000 >.env
  trusted 'tier: 0'
  run -0 stockade run --dry-run
  says 'list it under filesystem.read'
  trusted 'tier: 0' 'filesystem: {read: [.env]}' 'environment: {set: {PGPASSWORD: postgres}}'
  run -0 stockade run -- cat .env
  says PORT=3000
  echo 'export DATABASE_PASSWORD="made-up-8fJ2kQ9xLm4v"' >>.env
  run -125 stockade run --dry-run
  trusted 'tier: 0'
  run -0 stockade run --dry-run
  says 'list the secrets under `credentials`'
}

@test "init brokers the user's git login only with consent, and keeps package caches" {
  rm stockade.yaml && echo '{}' >package.json
  export npm_config_registry=https://registry.test
  git remote add origin git@example.org:team/app.git
  git config --global credential.helper '!f() { echo username=dev; echo password=made-up-git-token; }; f'
  never_says example.org "$(stockade init --yes --agent claude --print 2>/dev/null)"
  stockade init --agent claude --answers - <<<'git_login: yes'
  run -0 stockade run -- sh -c 'git remote get-url origin; env; touch ~/.npm/cached'
  says https://example.org/team/app.git
  says GIT_TOKEN_2=stockade-placeholder-
  never_says made-up-git-token
  says 'call, if approved http POST example.org/**/git-receive-pack' "$(stockade trust --show | tr -s ' ')"
  run -0 stockade run -- sh -c 'ls ~/.npm/cached'
}

@test "git sends a listed credential's placeholder, and takes ssh remotes over HTTPS" {
  trusted 'network: {allow: [git.test, other.test]}' 'credentials: [{env: TOKEN, hosts: [git.test]}]'
  TOKEN=made-up-token run -0 stockade run -- sh -c '
    for host in git other; do
      git ls-remote --get-url git@$host.test:team/app.git
      echo url=https://$host.test | GIT_TERMINAL_PROMPT=0 git credential fill
    done; true'
  says https://git.test/team/app.git
  says git@other.test:team/app.git
  same 1 "$(grep -c password=stockade-placeholder- <<<"$output")"
}
