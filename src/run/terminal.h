/* Relays between the user's terminal and the sandbox's own. */
#pragma once

#include "base/buffer.h"

#include <poll.h>
#include <termios.h>

enum { TERMINAL_FDS = 2 };

struct terminal {
    int master;    /* of the sandbox's; -1 if there is none, and then all of this does nothing */
    int screen;    /* the user's, for output */
    bool keyboard; /* standard input is the user's terminal */
    bool raw;      /* ...and is being read */
    struct termios saved;
    struct buffer typed; /* not yet taken by the sandbox */
};

/* `streams` has a bit for each standard stream that is a terminal. Takes `master`. */
void terminal_open(struct terminal *terminal, int master, unsigned streams);
/* Takes the keyboard if this process is in the foreground, and copies the window's size. */
void terminal_resume(struct terminal *terminal);
/* Shows what is waiting, and gives the keyboard back as it was. */
void terminal_suspend(struct terminal *terminal);
void terminal_resize(const struct terminal *terminal);
void terminal_watch(const struct terminal *terminal, struct pollfd fds[TERMINAL_FDS]);
void terminal_relay(struct terminal *terminal, const struct pollfd fds[TERMINAL_FDS]);
void terminal_close(struct terminal *terminal);
