#!/usr/bin/env bats
# Input that is made to cost time or memory, or to pass for clean unread; and the scanner's own walls.
load ../support/common
load ../support/scan

setup_file() {
  mkdir "$BATS_FILE_TMPDIR/hostile" && cd "$BATS_FILE_TMPDIR/hostile" && make_files hostile
}

setup() {
  fresh_home
  # The sanitizers reserve terabytes, so only the plain build can be capped.
  if [[ $BUILD != *sanitize ]]; then ulimit -d $((64 * 1024 + $(nproc) * 4096)); fi
}

unread() { # FILE REASON
  (cd "$BATS_FILE_TMPDIR/hostile" && scan 3 "$1")
  says "$2" "$(report '.unread[].reason')"
}

@test "archive bombs are stopped, and reported once" {
  for file in bomb.gz layers.gz bomb.zip; do
    unread "$file" 'archive bomb'
    same 1 "$(report .summary.unread)"
  done
  head -c 50M /dev/zero | gzip -1 >zeros.gz
  gzip </dev/null >empty.gz
  scan 0 zeros.gz empty.gz
}

@test "deep nesting is unread, with the limit" {
  unread nested.zip 'nested more than 8 deep'
  unread deep.json 'nested more than 512 deep'
  unread deep 'nested more than 256 deep'
  unread deep.xlsx 'nested too deep'
  unread laughs.xlsx 'declares entities'
}

@test "damaged and sealed files are unread, never clean" {
  unread cut.csv.gz 'cannot be unpacked'
  unread trailing.gz 'after its compressed data'
  unread cut.zip 'cannot be unpacked'
  unread quote.csv 'quote on line 2 is not closed'
  unread cut.json 'not valid JSON at line 1'
  unread paper.pdf 'a PDF'
  unread noise.bin 'binary format'
  unread mixed.env 'mixes two encodings'
  echo text >plain
  zip -q -P "$RANDOM" locked.zip plain
  zip -q open.zip plain
  scan 0 open.zip
  scan 3 locked.zip
  same 'locked.zip!plain encrypted; unpack it with its password' "$(report '.unread[] | "\(.path) \(.reason)"')"
}

@test "corrupt databases are unread, and a sound one's views and computed columns are not run" {
  unread cut.db 'SQLite cannot read'
  unread corrupt.db 'SQLite cannot read'
  scan 0 "$BATS_FILE_TMPDIR/hostile/sound.db"
  { cat "$BATS_FILE_TMPDIR/hostile/cut.db"; value github-token; } >cut.db
  scan 1 cut.db
}

@test "rows that are still in SQLite's log are not passed over" {
  python3 -c 'import os, sqlite3
sqlite3.connect("a.db").executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (a)")
os._exit(0)'
  scan 3
  same a.db-wal "$(report '.unread[].path')"
  python3 -c 'import sqlite3; sqlite3.connect("a.db").execute("PRAGMA wal_checkpoint(TRUNCATE)")'
  scan 0
}

@test "a line of 1 GB is read to its end" {
  token=$(value github-token)
  size=1G
  if [[ $BUILD == *sanitize ]]; then size=100M; fi
  { head -c $size /dev/zero | tr '\0' a && echo " $token"; } | scan 1 -
  same '-:1 github-token' "$(found)"
  { printf '{"a": "' && head -c 100M /dev/zero | tr '\0' a && echo " $token\"}"; } | scan 1 -
  same '-:1 github-token' "$(found)"
  truncate -s 1T sparse && echo "$token" >>sparse
  scan 1 sparse
}

@test "links are not followed: loops are skipped, and a way out is unread" {
  mkdir folder
  value github-token >../outside
  ln -s a b && ln -s b a && ln -s .. folder/up && ln -s gone dangling
  scan 0
  same 'a:a symbolic link loop b:a symbolic link loop dangling:a broken link' "$(report '.skipped | map("\(.path):\(.reason)") | join(" ")')"
  ln -s ../outside out
  scan 3
  says 'a link to /home/dev/outside' "$(report '.unread[].reason')"
  scan 1 . ../outside
  run -2 stockade scan out
  says 'if you mean /home/dev/outside'
}

@test "a FIFO, a device and a locked file or folder are unread, at once" {
  mkfifo pipe && mkdir shut && touch locked && chmod 0 shut locked
  scan 3 . /dev/zero
  same '/dev/zero locked pipe shut' "$(report '.unread | map(.path) | join(" ")')"
  says FIFO "$(report .unread)"
  scan 0 --exclude pipe --exclude shut --exclude locked
}

@test "hostile names stay text in every format" {
  name=$'a\e[2J\nb\xff\xe2\x80\xae.csv'
  printf 'x\033]0;t\007 email\n%s\n' "$(value email)" >"$name"
  for format in text json sarif; do
    run -1 stockade scan --format $format "$name"
    never_says $'\e'
    never_says $'\xe2\x80\xae'
    iconv -f utf-8 -t utf-8 <<<"$output" >/dev/null
  done
  run -1 stockade scan
  says 'a\x1b[2J\nb\xff\u202e.csv:2'
}

traced() { ASAN_OPTIONS=detect_leaks=0 strace -f -o "$BATS_TEST_TMPDIR/calls" "$@"; }

@test "the scanner confines itself before it opens a file, and gets no variables" {
  echo text >file
  run -0 traced -v -e trace=execve,landlock_restrict_self,seccomp,openat stockade scan file
  same 'landlock_restrict_self SECCOMP_SET_MODE_FILTER work/file' \
    "$(grep -v ' = -1' "$BATS_TEST_TMPDIR/calls" | grep -v O_PATH | grep -oE 'landlock_restrict_self|SECCOMP_SET_MODE_FILTER|work/file' | xargs)"
  same 1 "$(grep -c DEPLOY_TOKEN "$BATS_TEST_TMPDIR/calls")"
  never_says libarchive "$(ldd "$BUILD/stockade")"
  says libarchive "$(ldd "$BUILD/stockade-scan")"
}

@test "without Landlock it refuses, unless told to go on" {
  no_landlock=(traced -e inject=landlock_create_ruleset:error=ENOSYS stockade scan)
  run -2 "${no_landlock[@]}"
  says --no-landlock
  run -0 "${no_landlock[@]}" --no-landlock
  says 'ran without Landlock'
}

@test "a scanner that dies or is missing is never clean" {
  run -0 stockade scan
  run -3 traced -e inject=getdents64:signal=KILL stockade scan
  says 'the scanner ended early'
  run -2 traced -e inject=getdents64:signal=KILL stockade scan --write-baseline accepted.json
  [[ ! -e accepted.json ]]
  cp "$BUILD/stockade" ..
  run -2 ../stockade scan
  says 'install stockade-scan beside'
}
