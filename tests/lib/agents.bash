# The real agents, from their makers' packages.
# shellcheck shell=bash

# npm's install scripts are not run, so two of the programs are taken from their platform's package.
real_agents() {
  local modules=/src/build/npm/agents/node_modules cpu
  cpu=$(node -p process.arch)
  mkdir -p ~/.local/bin
  ln -s "$modules/@anthropic-ai/claude-code-linux-$cpu/claude" "$modules/.bin/codex" \
    "$modules/.bin/gemini" "$modules/opencode-linux-$cpu/bin/opencode" ~/.local/bin
  PATH=~/.local/bin:$PATH
}
