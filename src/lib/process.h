/* Other processes, as /proc shows them. */
#pragma once

#include "lib/arena.h"

#include <sys/types.h>

struct pids LIST(pid_t);

/* Every process in sight, highest id first: the one looked for is usually new. */
int processes_list(struct arena *arena, struct pids *pids);
/* The text of /proc/PID/NAME, or NULL. */
char *process_file(struct arena *arena, pid_t pid, const char *name);
/* The value of a line of /proc/PID/status, without its key; "" if there is none. */
const char *status_field(struct arena *arena, const char *status, const char *key);
/* The words of a process's command line. */
struct strings process_argv(struct arena *arena, pid_t pid);
/* The process and those above it, up to but not including this one or process 1. */
struct pids process_ancestry(struct arena *arena, pid_t pid);
bool process_descends_from(struct arena *arena, pid_t pid, pid_t ancestor);
/* A process whose name starts with `prefix`, trying `hint` first; 0 if none, -1 on failure. */
pid_t process_find(struct arena *arena, const char *prefix, pid_t hint);
/* A descriptor that becomes readable when the process ends, or -1. */
int process_handle(pid_t pid);
void process_signal(int handle, int number);
