/* What an agent wrote is hostile input. Our own parsers of it run in a child that can change
 * nothing, and git runs where it can reach only what it was started for. Neither has a network.
 * A kernel whose Landlock is missing or too old leaves them with seccomp alone. */
#pragma once

#include "lib/buffer.h"

struct child_job {
    const char *what; /* for messages: "read the ignore rules" */
    /* Runs in the child. Only `out` and `err` come back. */
    int (*work)(void *context, struct buffer *out, struct error *err);
    void *context;
    const struct strings *readable; /* the directories that it may read; NULL not to confine it */
};

int child_run(const struct child_job *job, struct buffer *out, struct error *err);

struct program_walls {
    int rules; /* -1 without Landlock */
};

/* Paths that are missing are skipped. */
int program_walls_make(const struct strings *readable, const struct strings *writable,
                       struct program_walls *walls, struct error *err);
void program_walls_free(struct program_walls *walls);
/* For `struct spawn`'s last step. */
int program_walls_enter(const void *walls);
