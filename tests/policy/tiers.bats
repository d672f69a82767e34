#!/usr/bin/env bats
# Tiers bind: `run` refuses a policy that lacks what its tier needs.
# shellcheck disable=SC2016 # backquotes in messages
load ../support/common
load ../support/run

setup() { fresh_project; }

RULES='tools: [{name: push, command: git push, action: deny}]'
BUDGET='budget: {tokens: 1000}'

accepted() {
  policy "$@"
  run -0 stockade run --policy "$POLICY" --dry-run
}

refused() { # WHY LINE...
  policy "${@:2}"
  run -125 stockade run --policy "$POLICY" -- touch ran
  says "$1"
}

@test "with no tier, nothing is asked" {
  accepted 'environment: {pass: [API_KEY]}' 'workspace: {mode: live}'
}

@test "tier 0 is given no secret" {
  accepted 'tier: 0' 'environment: {pass: [EDITOR], set: {CI: "1"}}'
  refused 'environment.pass hands over API_KEY' 'tier: 0' 'environment: {pass: [API_KEY]}'
  refused 'environment.set hands over DB_PASSWORD' 'tier: 0' 'environment: {set: {DB_PASSWORD: hunter2}}'
  never_says hunter2
  refused 'shows /home/dev/.aws/credentials' 'tier: 0' 'filesystem: {read: [~/.aws]}'
  accepted 'tier: 0' 'filesystem: {read: [~/.aws], hide: [~/.aws/credentials]}'
  ln -s ~/.ssh ~/docs
  refused 'shows /home/dev/.ssh/id_ed25519' 'tier: 0' 'filesystem: {read: [~/docs]}'
}

@test "tier 1 writes granted paths only" {
  mkdir ~/cache
  accepted 'tier: 1' 'filesystem: {write: [~/cache]}' 'workspace: {mode: live}'
  refused 'opens your whole home directory' 'tier: 1' 'filesystem: {write: [/home]}'
}

@test "tier 2 needs command rules, listed hosts and a budget, and what lower tiers do" {
  accepted 'tier: 2' "$RULES" "$BUDGET" 'network: {allow: ["*.x.test"]}'
  refused 'no command rules' 'tier: 2' "$BUDGET"
  refused 'no budget' 'tier: 2' "$RULES"
  refused 'opens all of .test' 'tier: 2' "$RULES" "$BUDGET" 'network: {allow: ["*.test"]}'
  refused 'hands over API_KEY' 'tier: 2' "$RULES" "$BUDGET" 'environment: {pass: [API_KEY]}'
}

@test "tier 3 keeps nothing and stages everything, for MCP servers too" {
  accepted 'tier: 3' "$RULES" "$BUDGET"
  refused 'filesystem.keep lasts' 'tier: 3' "$RULES" "$BUDGET" 'filesystem: {keep: [~/.npm]}'
  refused 'filesystem.write is not staged' 'tier: 3' "$RULES" "$BUDGET" 'filesystem: {write: [~/out]}'
  refused 'a live workspace' 'tier: 3' "$RULES" "$BUDGET" 'workspace: {mode: live}'
  refused 'mcp.a.environment.pass hands over API_KEY' 'tier: 3' "$RULES" "$BUDGET" \
    'mcp: {a: {command: [cat], environment: {pass: [API_KEY]}}}'
}

@test "tier 4 lets nothing go around approval, and someone owns rollback" {
  local four=('tier: 4' "$BUDGET" 'network: {allow: [api.test]}') owned='record: {rollback: On call}'
  local tools='tools: [{name: push, command: git push, action: deny}, {name: pay, http: POST api.test/pay, risk: irreversible'
  accepted "${four[@]}" "$owned" "$tools}]"
  refused 'nobody owns rollback' "${four[@]}" "$tools}]"
  refused 'pay runs without approval' "${four[@]}" "$owned" "$tools, action: allow}]"
  refused 'traffic to api.test:443 is not held for approval' "${four[@]}" "$owned" "$RULES"
}

@test "a tier cannot be lighter than its worksheet, and untrusted code needs a microVM" {
  accepted 'tier: 1' 'worksheet: {changes: [docs]}'
  refused 'the worksheet calls for tier 4' 'tier: 1' 'worksheet: {calls: [payments]}'
  refused 'the worksheet calls for tier 1' 'worksheet: {changes: [docs]}'
  refused 'set `isolation: microvm`' 'tier: 3' "$RULES" "$BUDGET" 'worksheet: {reads: [untrusted]}'
}
