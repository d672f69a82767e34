# What the audit log costs: logging each command, and recording output that is no terminal.
# shellcheck shell=bash
# shellcheck source=lib/measure.bash
source /src/bench/lib/measure.bash

mkdir /home/dev/logged && cd /home/dev/logged || exit
# shellcheck disable=SC2016 # for the script
echo 'for i in $(seq 1000); do /bin/true; done' >start.sh
time_commands 1 'stockade run -- sh start.sh' 'sh start.sh'
row '1,000 commands, logged inside / outside' ms "${medians[@]}"

printf 'version: 1\nlog: {output: false}\n' >/tmp/unrecorded.yaml
time_commands 1 "sh -c 'stockade run -- head -c 256M /dev/zero | cat'" \
  "sh -c 'stockade run --policy /tmp/unrecorded.yaml -- head -c 256M /dev/zero | cat'"
row '256 MiB of output, recorded / not' ms "${medians[@]}"
stockade prune --older-than 0 >/dev/null
