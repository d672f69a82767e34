#!/usr/bin/env bats
# The sandbox's own terminal, driven through a real one.
# shellcheck disable=SC2016 # typed into another shell
load ../support/common
load ../support/run
load ../support/tmux

sees() { eventually in_view "$1" || { term capture-pane -p && false; }; }

setup() {
  fresh_project
  term new-session -d -x 100 -y 30 'env PS1="outer> " bash --norc'
  sees 'outer>'
}
teardown() { term kill-server; }

@test "a full-screen editor works, and follows a resize" {
  enter 'stockade run -- sh -c "nano note; stty size; cat note"'
  sees 'GNU nano'
  term resize-window -x 70 -y 20
  term send-keys -l 'typed inside'
  sees 'typed inside'
  term send-keys C-s C-x
  sees '^20 70$'
  sees '^typed inside$'
}

@test "Ctrl-C runs the command's handler, or ends it with 130" {
  enter "stockade run -- bash -c 'trap \"echo cleaned; exit 5\" INT; echo ready\$((1)); sleep 7656'; echo status \$?"
  sees ready1
  term send-keys C-c
  sees cleaned$
  sees '^status 5$'
  enter 'stockade run -- sh -c "echo ready\$((2)); exec sleep 7656"; echo status $?'
  sees ready2
  term send-keys C-c
  sees 'status 130$'
  no_process_named '^sleep 7656'
}

@test "Ctrl-Z gives the shell back, and fg goes on" {
  enter "stockade run -- sh -c 'echo ready\$((1)); read -r word; echo got \$word'"
  sees ready1
  term send-keys C-z
  sees Stopped
  enter 'echo shell $((6 * 7))'
  sees '^shell 42$'
  enter fg
  eventually sh -c "! ps -eo stat= | grep -q '^T'"
  enter apple
  sees '^got apple$'
}

@test "the terminal inside is another one, and the user's is restored" {
  enter 'before=$(stty -g); stockade run -- sh -c "stty raw -echo; ls /dev/pts | xargs; tty"; [ "$before" = "$(stty -g)" ] && echo restored$((1))'
  sees '^0 ptmx'
  sees restored1
}

@test "in a pipeline, output is not translated" {
  enter 'stockade run -- printf "a\nb" | od -An -c'
  sees 'a +\\n +b$'
}
