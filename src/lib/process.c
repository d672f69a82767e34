#include "lib/process.h"

#include "lib/file.h"
#include "lib/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>

static int highest_first(const void *a, const void *b)
{
    return *(const pid_t *)b - *(const pid_t *)a;
}

int processes_list(struct arena *arena, struct pids *pids)
{
    scoped_dir proc = opendir("/proc");
    if (!proc)
        return -1;
    for (const struct dirent *entry; (entry = readdir(proc));)
        if (isdigit((unsigned char)*entry->d_name))
            *list_push(arena, pids) = (pid_t)strtol(entry->d_name, NULL, 10);
    if (pids->count)
        qsort(pids->items, pids->count, sizeof *pids->items, highest_first);
    return 0;
}

char *process_file(struct arena *arena, pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return file_text(arena, path);
}

const char *status_field(struct arena *arena, const char *status, const char *key)
{
    const char *line = status ? strstr(status, arena_printf(arena, "\n%s:", key)) : NULL;
    if (!line)
        return "";
    line += strlen(key) + 2;
    line += strspn(line, " \t");
    return arena_strndup(arena, line, strcspn(line, "\n"));
}

struct strings process_argv(struct arena *arena, pid_t pid)
{
    scoped_buffer line = {0};
    file_read(AT_FDCWD, arena_printf(arena, "/proc/%d/cmdline", pid), 1 << 20, &line);
    return buffer_fields(arena, &line);
}

struct pids process_ancestry(struct arena *arena, pid_t pid)
{
    struct pids line = {0};
    while (pid > 1 && pid != getpid() && line.count < 32) {
        *list_push(arena, &line) = pid;
        pid = (pid_t)strtol(status_field(arena, process_file(arena, pid, "status"), "PPid"), NULL,
                            10);
    }
    return line;
}

/* 1 if so named, 0 if not or out of sight, -1 if it could not be told. */
static int is_named(pid_t pid, const char *prefix)
{
    scoped_arena scratch = {0};
    const char *name = process_file(&scratch, pid, "comm");
    if (name)
        return text_after(name, prefix) != NULL;
    return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -1 : 0;
}

pid_t process_find(struct arena *arena, const char *prefix, pid_t hint)
{
    struct pids pids = {0};
    if (hint > 0 && is_named(hint, prefix) > 0)
        return hint;
    if (processes_list(arena, &pids) < 0)
        return -1;
    list_each (pid, &pids) {
        int named = is_named(*pid, prefix);
        if (named)
            return named < 0 ? -1 : *pid;
    }
    return 0;
}

int process_handle(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool process_descends_from(struct arena *arena, pid_t pid, pid_t ancestor)
{
    struct pids line = process_ancestry(arena, pid);
    list_each (each, &line)
        if (*each == ancestor)
            return true;
    return false;
}

void process_signal(int handle, int number)
{
    syscall(SYS_pidfd_send_signal, handle, number, NULL, 0);
}
