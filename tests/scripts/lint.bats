#!/usr/bin/env bats
# The project's own lint rules: each refuses its fault, and accepts the sound form beside it.
# shellcheck disable=SC2016 # the text of other scripts
load ../support/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir src
  cp /src/src/layers.txt src
}

put() { # FILE LINE...
  mkdir -p "src/${1%/*}"
  printf '%s\n' "${@:2}" >"src/$1"
}

structure() { /src/scripts/lint_structure.py src; }

@test "an include may point down the layers, and not up" {
  put cli/a.h '#include "lib/a.h"'
  put lib/a.h ''
  structure
  put lib/a.h '#include "cli/a.h"'
  run -1 structure
  says 'src/lib/a.h:1: error: lib includes cli/a.h'
  put lib/a.h '#include "../cli/a.h"'
  run -1 structure
  put lib/a.h ''
  put elsewhere/a.c ''
  run -1 structure
  says 'not in layers.txt'
}

@test "the sandbox never reaches a report, even through another header" {
  put report/r.h ''
  put workspace/w.h ''
  put sandbox/s.c '#include "workspace/w.h"'
  structure
  put workspace/w.h '#include "report/r.h"'
  run -1 structure
  says 'sandbox/ must build without report/r.h'
}

@test "the probe and process 1 use only what needs libc alone" {
  put lib/json.h ''
  put lib/json.c '#include <jansson.h>'
  put lib/text.h '#include <string.h>'
  put audit/a.h ''
  for program in verify/probe sandbox/pid1; do
    put "$program/main.c" '#include "lib/text.h"'
    structure
    put "$program/main.c" '#include "lib/json.h"'
    run -1 structure
    says 'libc alone, not <jansson.h>'
    put "$program/main.c" '#include "audit/a.h"'
    run -1 structure
    says 'may not use audit/a.h'
    rm "src/$program/main.c"
  done
}

@test "a tag is defined once" {
  put lib/a.h 'struct span {' '};'
  put scan/b.c 'struct span *use; /* struct span { */' 'struct LIST(int) a;' 'struct LIST(int) b;'
  structure
  for definition in 'enum span { A };' 'struct span LIST(int);'; do
    put scan/b.c "$definition"
    run -1 structure
    says 'the tag span is also defined in lib/a.h'
  done
}

@test "only the spawner starts programs" {
  put lib/spawn.c 'execve(a, b, c);'
  put run/a.c '/* as execvp() does */ fork(); puts("system(x)");'
  structure
  for call in 'execvp(a, b)' 'posix_spawn(a)' 'system(a)' 'popen(a, b)' 'syscall(SYS_execveat, a)'; do
    put run/a.c "$call;"
    run -1 structure
    says 'src/run/a.c:1: error: start programs with lib/spawn.h'
  done
}

@test "a function that a header declares must be used by another file" {
  put lib/a.h 'const char *a_name(int number);'
  put lib/a.c 'const char *a_name(int number) { return a_name(number); }'
  put cli/a.c '/* a_name(1) */'
  run -1 structure
  says 'src/lib/a.h:1: error: no other file uses a_name'
  put cli/a.c 'int main(void) { a_name(1); }'
  structure
}

assertions() { # LINE...
  printf '%s\n' '@test "a" {' "$@" '}' >suite.bats
  /src/scripts/lint_assertions.py suite.bats
}

@test "an assertion whose failure bats would ignore is refused" {
  assertions 'mkdir a && cd a' '[ -e a ] && return' 'if [ -e a ] && [ -e b ]; then :; fi' '[ -e a ] && [ -e b ]'
  run -1 assertions '[ -e a ] && [ -e b ]' true
  says 'suite.bats:2: error: a failure before `&&`'
  run -1 assertions 'for a in b c; do [ -e a ] && [ -e b ]; done'
  run -1 assertions '! grep -q a b' true
  says 'a failure after `!`'
}

@test "nothing printed by a command that failed is no proof" {
  same '' "$(true)"
  never_says secret "$(true)"
  run -1 eval 'same "" "$(false)"'
  says 'failed with status 1'
  run -1 eval 'never_says secret "$(cat missing)"'
}
