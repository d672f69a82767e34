# The whole drill, with the built-in agent, beside one gated launch.
# shellcheck shell=bash
# shellcheck source=lib/measure.bash
source /src/bench/lib/measure.bash

git init -q .
time_commands 2 'stockade drill --no-keep' 'stockade run -- true'
row 'drill / run -- true' ms "${medians[@]}" '<=' 200
