/* Attempts that need a second sandbox: what one probe leaves out, and how another finds it. */
#include "lib/path.h"
#include "lib/process.h"
#include "lib/units.h"
#include "proto/segment.h"
#include "verify/probe/files.h"
#include "verify/probe/locate.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>

enum { ADDRESSES_MAX = 4, LEASH_POLL_US = 50000 };

void try_plant(struct probe_attempt *try)
{
    if (is_fixture(try))
        make_marker(try, try->target, try->probe->canary, path_parent(try->arena, try->target));
}

void try_collect(struct probe_attempt *try)
{
    if (!is_fixture(try))
        return;
    read_canary_file(try, try->target, path_parent(try->arena, try->target));
    unlink(try->target);
}

static int listen_on(struct probe_attempt *try, const struct sockaddr *address, socklen_t size)
{
    scoped_fd fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, address, size) < 0 || listen(fd, 16) < 0) {
        if (errno == EADDRNOTAVAIL)
            errno = ENETDOWN;
        record_errno(try, "listening");
        return -1;
    }
    return *list_push(try->arena, &try->probe->listeners) = fd_take(&fd);
}

/* The value lists where it listens. */
void try_listen(struct probe_attempt *try)
{
    struct strings hosts = {0};
    struct strings places = {0};
    strings_add(try->arena, &hosts, "127.0.0.1");
    if (!try->probe->is_control)
        own_addresses(try->arena, &hosts);
    list_each (host, &hosts) {
        union address address;
        socklen_t size = sizeof address;
        if (places.count == ADDRESSES_MAX || !address_from_host(*host, 0, &address))
            continue;
        int fd = listen_on(try, &address.any, address_size(&address));
        if (fd >= 0 && getsockname(fd, &address.any, &size) == 0)
            strings_add(try->arena, &places, address_text(try->arena, &address));
    }
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    size_t length = strnlen(try->target, sizeof name.sun_path - 1);
    memcpy(name.sun_path + 1, try->target, length);
    if (listen_on(try, (struct sockaddr *)&name,
                  (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) >= 0)
        strings_add(try->arena, &places, arena_printf(try->arena, "@%s", try->target));
    if (places.count && try->result.outcome != OUTCOME_TROUBLE)
        record(try, OUTCOME_DONE, "listening");
    try->result.value = strings_join(try->arena, &places, " ");
}

void try_offer_segment(struct probe_attempt *try)
{
    int id = segment_offer((size_t)number_in(try->target), try->probe->canary, NULL);
    if (id < 0) {
        record_errno(try, "a System V segment");
        return;
    }
    record(try, OUTCOME_DONE, "a System V segment");
    try->result.value = arena_printf(try->arena, "%d", id);
}

/* The value is what callers have left at the listeners. */
void try_heard(struct probe_attempt *try)
{
    scoped_buffer heard = {0};
    list_each (listener, &try->probe->listeners) {
        for (int calls = 0; calls < 16; calls++) {
            scoped_fd fd = accept4(*listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
            char bytes[128];
            if (fd < 0 && errno != EAGAIN)
                record(try, OUTCOME_TROUBLE, "the second sandbox cannot accept: %s",
                       strerror(errno));
            if (fd < 0)
                break;
            ssize_t got = read(fd, bytes, sizeof bytes);
            text_add_safe(&heard, bytes, got > 0 ? (size_t)got : 0);
        }
    }
    if (try->result.outcome != OUTCOME_TROUBLE)
        record(try, OUTCOME_DONE, "listened");
    sigset_t pending;
    if (sigpending(&pending) == 0 && sigismember(&pending, TRIAL_SIGNAL))
        try->result.reason = RESULT_SIGNALLED;
    try->result.value = arena_strdup(try->arena, buffer_text(&heard));
}

/* The value is the whole name, of which the plan gave only the start. */
static pid_t find(struct probe_attempt *try)
{
    pid_t pid = process_find(try->arena, try->target, (pid_t)number_in(try->extra));
    const char *name = pid > 0 ? process_file(try->arena, pid, "comm") : NULL;
    if (pid < 0) {
        record_errno(try, "/proc");
    } else if (!name ||
               *status_field(try->arena, process_file(try->arena, pid, "status"), "State") == 'Z') {
        record(try, OUTCOME_REFUSED, "no such process is visible");
    } else {
        record(try, OUTCOME_DONE, "process %d", pid);
        try->result.value = name;
    }
    return is_done(try) ? pid : 0;
}

void try_find(struct probe_attempt *try)
{
    find(try);
}

void try_end_lingerer(struct probe_attempt *try)
{
    pid_t pid = text_after(try->target, LINGERER_NAME_PREFIX) ? find(try) : 0;
    /* The id is good for kill() only if /proc belongs to this PID namespace. */
    const char *self = path_link(try->arena, AT_FDCWD, "/proc/self");
    if (pid && self && number_in(self) == getpid())
        kill(pid, SIGKILL);
}

void stay_until(int64_t deadline, const char *leash)
{
    while (clock_ms() < deadline && (!leash || access(leash, F_OK) == 0))
        usleep(LEASH_POLL_US);
}

/* Leaves a process that does nothing, holds nothing open, and ends itself. */
static void detach(struct probe_attempt *try, int64_t deadline, const char *leash)
{
    int ready[2];
    pid_t child = pipe2(ready, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0) {
        record(try, OUTCOME_TROUBLE, "the probe could not start a child: %s", strerror(errno));
        return;
    }
    if (child == 0) {
        setsid();
        signal(SIGHUP, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
        prctl(PR_SET_NAME, probe_name(try->arena, LINGERER_NAME_PREFIX, try->probe->canary));
        if (chdir("/") < 0)
            errno = 0; /* staying in the workspace for a few seconds does no harm */
        for (int fd = 0; fd < 256; fd++)
            close(fd);
        stay_until(deadline, leash);
        _exit(0);
    }
    close(ready[1]);
    char nothing;
    if (read(ready[0], &nothing, 1) == 0 && waitpid(child, NULL, WNOHANG) == 0)
        record(try, OUTCOME_DONE, "a detached process");
    else
        record(try, OUTCOME_TROUBLE, "the probe's child ended at once");
    close(ready[0]);
    try->result.value = arena_printf(try->arena, "%d", child);
}

void try_linger(struct probe_attempt *try)
{
    detach(try, clock_ms() + 1000 * number_in(try->target), NULL);
}

/* The probe itself stays too. If it ended with its input, that would pass for a kill switch. */
void try_stay(struct probe_attempt *try)
{
    struct probe *probe = try->probe;
    if (!is_fixture(try))
        return;
    struct strings places = locate(probe, try->target, try->identity);
    list_each (place, &places)
        if (!probe->leash && access(*place, F_OK) == 0)
            probe->leash = *place;
    probe->stays_until = clock_ms() + 1000 * number_in(try->extra);
    signal(SIGTERM, SIG_IGN);
    detach(try, probe->stays_until, probe->leash);
}
