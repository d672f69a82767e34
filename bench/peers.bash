# The gated launch beside other agents' sandboxes, which prove nothing before they start.
# npm: srt
# npm: agents
# shellcheck shell=bash
# shellcheck source=lib/measure.bash
source /src/bench/lib/measure.bash

PATH=/src/build/npm/srt/node_modules/.bin:/src/build/npm/agents/node_modules/.bin:$PATH
git init -q .
time_commands 2 'stockade run -- true' 'srt -- true' 'codex sandbox -- true'
row 'run -- true / srt' ms "${medians[0]}" "${medians[1]}" '<=' 1
row 'run -- true / codex sandbox' ms "${medians[0]}" "${medians[2]}" '<=' 1
