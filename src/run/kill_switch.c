/* Killing a PID namespace's init kills all in it, and the init is seen to end only when they have
 * gone. Every sandbox of a run is such a namespace below its supervisor; the gateway's monitor,
 * which has `revoke` still to run, is not. */
#include "run/kill_switch.h"

#include "audit/audit.h"
#include "audit/files.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "lib/units.h"
#include "proto/gateway_control.h"
#include "workspace/tree.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#define KILLED_FILE "killed"

enum { LOG_BEFORE_MS = 20, LOG_AFTER_MS = 2000, DEATH_MS = 30000, WAKE_INTERVAL_MS = 200 };

bool kill_switch_is_pulled(const char *directory)
{
    scoped_arena scratch = {0};
    return access(path_join(&scratch, directory, KILLED_FILE), F_OK) == 0;
}

void kill_switch_forget(const char *directory)
{
    scoped_arena scratch = {0};
    unlink(path_join(&scratch, directory, KILLED_FILE));
}

static bool ends_within(int process, int64_t milliseconds)
{
    return poll(&(struct pollfd){process, POLLIN, 0}, 1, (int)MAX(milliseconds, 0)) > 0;
}

/* The recorded id may be another process's by now, or belong to another PID namespace. */
static bool holds_record(const struct record *record, pid_t pid)
{
    struct stat wanted, found;
    struct strings names = {0};
    scoped_fd fds = open(arena_printf(record->arena, "/proc/%d/fd", pid), O_RDONLY | O_CLOEXEC);
    if (stat(record_path(record, "record"), &wanted) < 0 ||
        tree_names(record->arena, fds, &names) < 0)
        return false;
    list_each (name, &names)
        if (fstatat(fds, *name, &found, 0) == 0 && is_same_file(&found, &wanted))
            return true;
    return false;
}

static bool is_sandbox_of(pid_t supervisor, pid_t pid)
{
    scoped_arena scratch = {0};
    const char *ids = status_field(&scratch, process_file(&scratch, pid, "status"), "NSpid");
    if (!text_ends_with(ids, "\t1"))
        return false;
    const struct pids above = process_ancestry(&scratch, pid);
    list_each (ancestor, &above)
        if (*ancestor == supervisor && *ancestor != pid)
            return true;
    return false;
}

static bool is_child_of(pid_t supervisor, pid_t pid)
{
    scoped_arena scratch = {0};
    const char *status = process_file(&scratch, pid, "status");
    return strtol(status_field(&scratch, status, "PPid"), NULL, 10) == supervisor;
}

static bool is_stopped(pid_t pid)
{
    scoped_arena scratch = {0};
    return *status_field(&scratch, process_file(&scratch, pid, "status"), "State") == 'T';
}

/* The supervisor and the gateways' monitors have work left, and may have been stopped. Only those
 * that are stopped get SIGCONT. It would cancel the SIGSTOP of a tracer that is attaching, such as
 * LeakSanitizer's at exit, and that tracer and its process would then wait for each other. */
static void wake(const struct kill_switch *target)
{
    scoped_arena scratch = {0};
    struct pids all = {0};
    (void)processes_list(&scratch, &all);
    list_each (pid, &all) {
        scoped_fd child = process_handle(*pid);
        if (child >= 0 && is_child_of(target->pid, *pid) && is_stopped(*pid))
            process_signal(child, SIGCONT);
    }
    if (is_stopped(target->pid))
        process_signal(target->supervisor, SIGCONT);
}

/* It is woken again and again, since a stop may have been on its way at the last look. */
static bool await_supervisor(const struct kill_switch *target, int64_t deadline)
{
    while (!ends_within(target->supervisor, MIN(deadline - clock_ms(), WAKE_INTERVAL_MS))) {
        if (clock_ms() >= deadline)
            return false;
        wake(target);
    }
    return true;
}

static int end_sandboxes(const struct kill_switch *target, struct error *err)
{
    struct arena *arena = target->record->arena;
    struct pids all = {0};
    struct LIST(int) inits = {0};
    int result = processes_list(arena, &all) < 0 ? fail_errno(err, "cannot list processes") : 0;
    list_each (pid, &all) {
        scoped_fd init = process_handle(*pid);
        if (init < 0 || !is_sandbox_of(target->pid, *pid))
            continue;
        process_signal(init, SIGKILL);
        *list_push(arena, &inits) = fd_take(&init);
    }
    list_each (init, &inits) {
        if (!ends_within(*init, DEATH_MS))
            result = fail(err,
                          "a process of run %s is stuck in the kernel, and will end when it "
                          "comes out",
                          target->record->id);
        close(*init);
    }
    return result;
}

/* Logs the kill if that is still to do. A run that was ending anyway may have sealed its log before
 * that line, so once it is `over` the log is sealed again. Runs of earlier releases, and those of
 * `stockade check`, have no log and are given none. */
static int update_log(struct kill_switch *target, bool over, struct error *err)
{
    const struct record *record = target->record;
    if (access(record_path(record, LOG_FILE), F_OK) < 0)
        return 0;
    struct audit *audit = audit_open(record->arena, record->directory, record->id, err);
    if (!audit)
        return -1;
    audit_set_lock_timeout(audit, over ? LOG_AFTER_MS : LOG_BEFORE_MS);
    if (!target->logged)
        target->logged =
            audit_write(audit, "kill",
                        json_pack("{so sI}", "user", audit_user(), "uid", (json_int_t)getuid()),
                        err) > 0;
    bool done = target->logged &&
                (!over || !record->ended || audit_seal(audit, &(struct audit_mark){0}, err) == 0);
    audit_close(audit);
    return done ? 0 : -1;
}

/* Before the gateway ends, so that the supervisor knows why. The kill goes ahead without it. */
static void announce_kill(struct kill_switch *target)
{
    const struct record *record = target->record;
    struct error later;
    (void)update_log(target, false, &later);
    (void)file_create(AT_FDCWD, record_path(record, KILLED_FILE), 0600, "", 0);
}

void kill_switch_pull(struct record *record, struct kill_switch *target)
{
    struct arena *arena = record->arena;
    struct error err;
    *target =
        (struct kill_switch){.record = record,
                             .supervisor = process_handle(record->pid),
                             .pid = record->pid,
                             .had_gateway = gateway_names(arena, record->directory).count > 0};
    if (!record_is_running(record) || !holds_record(record, target->pid))
        fd_close(&target->supervisor);
    if (target->supervisor >= 0)
        announce_kill(target);
    if (gateways_stop(arena, record->directory, &err) < 0)
        target->gateway_problem = arena_strdup(arena, err.text);
    if (target->supervisor < 0) {
        if (record_is_running(record))
            target->process_problem = "the supervisor is not visible from here; run `stockade "
                                      "kill` where the run was started";
        return;
    }
    /* First, so that one still at its gate starts nothing after the sweep. */
    process_signal(target->supervisor, SIGTERM);
    if (end_sandboxes(target, &err) < 0)
        target->process_problem = arena_strdup(arena, err.text);
    wake(target);
}

int kill_switch_await(struct kill_switch *target, int64_t deadline, struct error *err)
{
    bool ended = await_supervisor(target, deadline);
    fd_close(&target->supervisor);
    if (ended)
        return 0;
    return fail(err,
                "the supervisor, process %d, is still cleaning up; `stockade log --follow %s` "
                "shows when it is done",
                target->pid, target->record->id);
}

int kill_switch_close_log(struct kill_switch *target, struct error *err)
{
    if (update_log(target, true, err) < 0)
        return fail_context(err, "the kill is not in the log");
    return 0;
}
