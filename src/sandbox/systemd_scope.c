/* A scope needs a process from the start, and systemd removes it when the last one ends. So a child
 * that does nothing holds it open. The scope can then be made while planning, when there is still
 * time to choose another mechanism, and its counters can be read after the sandbox has ended.
 *
 * The manager is reached on its private socket, as systemctl does, which works without a session
 * bus. libsystemd is loaded only once that socket has answered, so no other launch pays for it. */
#include "sandbox/systemd_scope.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/resource.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "lib/units.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define MANAGER_INTERFACE "org.freedesktop.systemd1.Manager"
#define MANAGER "org.freedesktop.systemd1", "/org/freedesktop/systemd1", MANAGER_INTERFACE
#define HOLDER_CGROUP "holder"
enum { PATIENCE_MS = 3000 };

struct sd_bus;
struct sd_bus_message;
struct sd_bus_error {
    const char *name, *message;
    int needs_free;
};

/* The functions of sd-bus(3), less their prefix. They return a negative errno. */
struct bus_library {
    int (*new)(struct sd_bus **bus);
    int (*set_fd)(struct sd_bus *bus, int input, int output);
    int (*start)(struct sd_bus *bus);
    int (*is_ready)(struct sd_bus *bus);
    int (*process)(struct sd_bus *bus, struct sd_bus_message **message);
    int (*wait)(struct sd_bus *bus, uint64_t microseconds);
    int (*set_method_call_timeout)(struct sd_bus *bus, uint64_t microseconds);
    int (*call_method)(struct sd_bus *bus, const char *destination, const char *path,
                       const char *interface, const char *member, struct sd_bus_error *error,
                       struct sd_bus_message **reply, const char *types, ...);
    int (*message_is_signal)(struct sd_bus_message *message, const char *interface,
                             const char *member);
    int (*message_read)(struct sd_bus_message *message, const char *types, ...);
    struct sd_bus_message *(*message_unref)(struct sd_bus_message *message);
    void (*error_free)(struct sd_bus_error *error);
    struct sd_bus *(*close_unref)(struct sd_bus *bus);
};

struct manager {
    struct bus_library sd;
    struct sd_bus *bus;
    struct sd_bus_error error;
    struct sd_bus_message *message; /* the last that came */
    int64_t deadline;
};

static void manager_close(struct manager *manager)
{
    if (!manager->bus)
        return;
    manager->sd.message_unref(manager->message);
    manager->sd.error_free(&manager->error);
    manager->sd.close_unref(manager->bus);
}

static bool load_library(struct bus_library *sd)
{
    void *library = dlopen("libsystemd.so.0", RTLD_LAZY);
#define LOAD(name) (sd->name = (typeof(sd->name))dlsym(library, "sd_bus_" #name))
    return library && LOAD(new) && LOAD(set_fd) && LOAD(start) && LOAD(is_ready) && LOAD(process) &&
           LOAD(wait) && LOAD(set_method_call_timeout) && LOAD(call_method) &&
           LOAD(message_is_signal) && LOAD(message_read) && LOAD(message_unref) &&
           LOAD(error_free) && LOAD(close_unref);
#undef LOAD
}

static int manager_fail(const struct manager *manager, int result, struct error *err)
{
    if (result == -ETIMEDOUT)
        return fail(err, "systemd did not answer within %d seconds", PATIENCE_MS / 1000);
    return fail(err, "systemd refused: %s", manager->error.message ?: strerror(-result));
}

/* Does the connection's next piece of work, or waits for one. */
static int manager_step(struct manager *manager)
{
    int64_t left = manager->deadline - clock_ms();
    if (left <= 0)
        return -ETIMEDOUT;
    manager->message = manager->sd.message_unref(manager->message);
    int result = manager->sd.process(manager->bus, &manager->message);
    if (result == 0)
        result = manager->sd.wait(manager->bus, (uint64_t)left * 1000);
    return result == -EINTR ? 0 : result;
}

/* A manager that is out of sight, as from a container, would take our process ids for others. */
static int connect_to_manager(void)
{
    scoped_arena scratch = {0};
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    if (geteuid() == 0)
        runtime = "/run";
    else if (!runtime || *runtime != '/')
        runtime = arena_printf(&scratch, "/run/user/%u", geteuid());
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = path_join(&scratch, runtime, "systemd/private");
    if (strlen(path) >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path, path, strlen(path));
    struct ucred peer;
    socklen_t size = sizeof peer;
    scoped_fd fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || !peer.pid ||
        peer.uid != geteuid())
        return -1;
    return fd_take(&fd);
}

/* Returns 0 where there is none. A call would wait for the handshake too, but for 90 seconds. */
static int manager_open(struct manager *manager, struct error *err)
{
    const struct bus_library *sd = &manager->sd;
    errno = 0;
    scoped_fd fd = connect_to_manager();
    if (fd < 0)
        return errno == EAGAIN ? fail(err, "systemd takes no more connections") : 0;
    if (!load_library(&manager->sd))
        return fail(err, "libsystemd.so.0, of version 241 or later, cannot be loaded");
    manager->deadline = clock_ms() + PATIENCE_MS;
    int result = sd->new (&manager->bus);
    if (result >= 0)
        result = sd->set_fd(manager->bus, fd, fd);
    if (result >= 0) {
        fd_take(&fd);
        sd->set_method_call_timeout(manager->bus, PATIENCE_MS * 1000ULL);
        result = sd->start(manager->bus);
    }
    while (result >= 0 && sd->is_ready(manager->bus) <= 0)
        result = manager_step(manager);
    return result < 0 ? manager_fail(manager, result, err) : 1;
}

/* The child ends when the last copy of `lifeline` closes. Ctrl-C is not meant for it. */
static pid_t start_holder(int *lifeline)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    *lifeline = ends[1];
    scoped_fd theirs = ends[0];
    pid_t pid = spawn_fork();
    if (pid != 0)
        return pid;
    char byte;
    setsid();
    prctl(PR_SET_NAME, "stockade-scope");
    if (dup2(theirs, STDIN_FILENO) == STDIN_FILENO && close_range(1, ~0U, 0) == 0)
        while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
            ;
    _exit(0);
}

/* A private connection gets every signal without asking. */
static int start_unit(struct manager *manager, const char *unit, pid_t holder, struct error *err)
{
    const struct bus_library *sd = &manager->sd;
    int result = sd->call_method(manager->bus, MANAGER, "StartTransientUnit", &manager->error, NULL,
                                 "ssa(sv)a(sa(sv))", unit, "fail", 4,      //
                                 "Description", "s", "Stockade sandbox",   //
                                 "PIDs", "au", 1, (uint32_t)holder,        //
                                 "Delegate", "b", 1,                       //
                                 "CollectMode", "s", "inactive-or-failed", //
                                 0);
    manager->deadline = clock_ms() + PATIENCE_MS;
    while (result >= 0) {
        uint32_t id;
        const char *job;
        const char *name;
        const char *outcome;
        result = manager_step(manager);
        if (!manager->message ||
            sd->message_is_signal(manager->message, MANAGER_INTERFACE, "JobRemoved") <= 0 ||
            sd->message_read(manager->message, "uoss", &id, &job, &name, &outcome) <= 0 ||
            !text_equal(name, unit))
            continue;
        if (text_equal(outcome, "done"))
            return 0;
        return fail(err, "systemd could not start %s, and its journal says why", unit);
    }
    return manager_fail(manager, result, err);
}

/* A cgroup that holds a process cannot hand controllers down. */
static int enable_controllers(struct arena *arena, const char *scope, pid_t holder)
{
    const char *aside = path_join(arena, scope, HOLDER_CGROUP);
    if (mkdir(aside, 0755) < 0 ||
        file_put(path_join(arena, aside, "cgroup.procs"), arena_printf(arena, "%d", holder)) < 0)
        return -1;
    struct strings names = strings_split(
        arena, file_text(arena, path_join(arena, scope, "cgroup.controllers")) ?: "", " ");
    list_each (name, &names)
        if (text_among(*name, "cpu memory pids") &&
            file_put(path_join(arena, scope, "cgroup.subtree_control"),
                     arena_printf(arena, "+%s", *name)) < 0)
            return -1;
    return 0;
}

int systemd_scope_make(struct arena *arena, const char **directory, struct error *err)
{
    SCOPED(manager_close) struct manager manager = {0};
    int found = manager_open(&manager, err);
    if (found <= 0)
        return found;
    /* The holder is never reaped, so a manager that acts late cannot meet its id on another. */
    scoped_fd lifeline = -1;
    pid_t holder = start_holder(&lifeline);
    if (holder < 0)
        return fail_errno(err, "cannot start a process for systemd's scope");
    const char *unit = arena_printf(arena, "stockade-%d-%s.scope", getpid(), text_random(arena, 3));
    if (start_unit(&manager, unit, holder, err) < 0)
        return -1;
    const char *scope =
        cgroup_directory(arena, CGROUP_TOP, process_file(arena, holder, "cgroup") ?: "");
    if (!scope || !text_equal(path_name(scope), unit))
        return fail(err, "systemd's scope does not show under " CGROUP_TOP);
    if (enable_controllers(arena, scope, holder) < 0)
        return fail_errno(err, "cannot use the cgroup %s", scope);
    fd_take(&lifeline); /* it stays open until this process ends */
    *directory = scope;
    return 1;
}

int systemd_scope_attach(const char *scope, const char *cgroup, pid_t pid, struct error *err)
{
    SCOPED(manager_close) struct manager manager = {0};
    int found = manager_open(&manager, err);
    if (found <= 0)
        return found ? -1 : fail(err, "systemd has gone away");
    int result =
        manager.sd.call_method(manager.bus, MANAGER, "AttachProcessesToUnit", &manager.error, NULL,
                               "ssau", path_name(scope), cgroup + strlen(scope), 1, (uint32_t)pid);
    return result < 0 ? manager_fail(&manager, result, err) : 0;
}
