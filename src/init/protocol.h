/* What passes between the supervisor and the sandbox's process 1.
 *
 * Init starts with these descriptors and arguments, runs the probe, and reports. Only on GO does it
 * run the command, by the same code and under the same walls. */
#pragma once

enum {
    INIT_FD_CONTROL = 3, /* a SOCK_SEQPACKET socket; init exits when it closes */
    INIT_FD_PROBE,
    INIT_FD_PROBE_STREAMS, /* three of them */
    INIT_FD_END = INIT_FD_PROBE_STREAMS + 3,
};

enum {
    INIT_ARG_TERMINALS =
        1,                 /* a bit for each standard stream that is to be the sandbox's terminal */
    INIT_ARG_TIME_LIMIT,   /* milliseconds, or 0 */
    INIT_ARG_CURE_RENAMES, /* 1 or 0 */
    INIT_ARG_PROBE_WORDS,  /* how many of the words that follow are the probe's; then the command */
    INIT_ARG_WORDS,
};

struct init_message {
    enum {
        INIT_GO,     /* to init */
        INIT_SIGNAL, /* to init: `value` is for the command's process group */
        INIT_FAILED, /* from set-up or init: `text` says why */
        INIT_READY,  /* the probe and all its children are gone; carries the terminal's master */
        INIT_NOT_STARTED, /* `value` is the errno of exec */
        INIT_STOPPED,
        INIT_TIMED_OUT,
        INIT_ENDED, /* every process is gone; `value` is the command's wait status */
    } kind;
    int value;
    char text[1024];
};

/* `fd` may be -1. */
int init_send(int socket, int kind, int value, const char *text, int fd);
/* 1 for a message, 0 at the end, -1 on failure. `fd` may be NULL. */
int init_receive(int socket, struct init_message *message, int *fd);
