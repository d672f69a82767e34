# The whole checklist on a small project, against one empty run with no policy.
# shellcheck shell=bash disable=SC2154 # time_commands sets medians
# shellcheck source=lib/measure.bash
source /src/bench/lib/measure.bash

git init -q .
for i in {1..50}; do echo "int part_$i;" >"part_$i.c"; done
ANTHROPIC_API_KEY=made-up stockade init --yes --agent claude >/dev/null
stockade attest data.{no-secrets,masking,fidelity} verify.scheduled tier.practice --reason 'A benchmark' >/dev/null
mkdir ../bare

time_commands 2 'stockade checklist' "stockade run --workspace $PWD/../bare -- true"
row 'the whole checklist / run -- true' ms "${medians[0]}" "${medians[1]}" '<=' 500
