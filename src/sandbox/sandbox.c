/* Lock-down, in stages whose order matters: mounts and the network need the capabilities that
 * identity_drop() gives up; Landlock names the new tree; seccomp would stop all that comes before
 * it. Any failure is fatal. Last, init is started by exec, with the plan's environment alone. */
#include "sandbox/sandbox.h"

#include "lib/file.h"
#include "lib/filters.h"
#include "lib/lockdown.h"
#include "lib/path.h"
#include "proto/pid1.h"
#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sandbox/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/keyctl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

extern const char init_image[], init_image_end[];

/* The gate makes a mock of the user's terminal. The sandbox starts out on it, and must leave it. */
static int leave_terminal(const char *mock, struct error *err)
{
    if (setsid() < 0 || getsid(0) != getpid())
        return fail_errno(err, "cannot start a new session");
    if (!mock)
        return 0;
    scoped_fd terminal = open(mock, O_RDWR | O_CLOEXEC);
    signal(SIGHUP, SIG_IGN);
    int result = terminal < 0 || ioctl(terminal, TIOCNOTTY) < 0
                     ? fail_errno(err, "cannot leave the terminal")
                     : 0;
    signal(SIGHUP, SIG_DFL);
    return result;
}

static int raise_loopback(struct error *err)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    scoped_fd fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
        return fail_errno(err, "cannot bring up the sandbox's loopback");
    return 0;
}

static int filter_calls(const struct sandbox *sandbox, struct error *err)
{
    int result = sandbox->plan.policy->nesting
                     ? lockdown_calls(filter_nesting, COUNT(filter_nesting))
                     : lockdown_calls(filter_strict, COUNT(filter_strict));
    if (result == 0 && !sandbox->plan.policy->nesting)
        result = identity_filter_chown(&sandbox->plan.account);
    if (result < 0 || (sandbox->resources.pins_processors &&
                       lockdown_calls(filter_affinity, COUNT(filter_affinity)) < 0))
        return fail_errno(err, "cannot load the system call filter");
    return 0;
}

static int load_init(struct sandbox_program init)
{
    scoped_fd fd = file_runnable_in_memory("stockade-init", MFD_CLOEXEC);
    if (!init.bytes)
        init =
            (struct sandbox_program){init_image, (uintptr_t)init_image_end - (uintptr_t)init_image};
    return fd < 0 || write_all(fd, init.bytes, init.size) < 0 ? -1 : fd_take(&fd);
}

/* Leaves what proto/pid1.h lists, init's own program after that, and nothing else. The user's
 * terminal never enters. */
static int arrange_descriptors(const struct sandbox *sandbox, const struct sandbox_probe *probe,
                               int *control, struct error *err)
{
    int wanted[] = {0,
                    1,
                    2,
                    *control,
                    probe->program,
                    probe->streams[0],
                    probe->streams[1],
                    probe->streams[2],
                    load_init(sandbox->init)};
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int i = 0; i <= INIT_FD_END; i++) {
        if (i < 3 && (!sandbox->command.count || sandbox->terminals >> i & 1))
            wanted[i] = nothing;
        else if (i < 3 && sandbox->streams)
            wanted[i] = sandbox->streams[i];
        if ((wanted[i] = fcntl(wanted[i], F_DUPFD_CLOEXEC, INIT_FD_END + 1)) < 0)
            return fail_errno(err, "cannot pass descriptors to the sandbox");
    }
    *control = wanted[INIT_FD_CONTROL];
    for (int i = 0; i <= INIT_FD_END; i++)
        if (dup3(wanted[i], i, i == INIT_FD_END ? O_CLOEXEC : 0) < 0)
            return fail_errno(err, "cannot pass descriptors to the sandbox");
    *control = INIT_FD_CONTROL;
    if (close_range(INIT_FD_END + 1, ~0U, 0) < 0)
        return fail_errno(err, "cannot close inherited descriptors");
    return 0;
}

static int start_init(const struct sandbox *sandbox, const struct sandbox_probe *probe,
                      struct error *err)
{
    const struct sandbox_plan *plan = &sandbox->plan;
    struct strings argv = strings_split(
        plan->arena,
        arena_printf(plan->arena, "stockade-init %u %" PRIu64 " %" PRIu64 " %zu",
                     sandbox->terminals, plan->policy->limits.time,
                     resource_limits_watched_memory(&sandbox->resources), probe->command.count),
        " ");
    strings_add_all(plan->arena, &argv, probe->command);
    strings_add_all(plan->arena, &argv, sandbox->command);
    signal(SIGPIPE, SIG_DFL);
    fexecve(INIT_FD_END, (char *const *)argv.items, (char *const *)plan->environment.items);
    return fail_errno(err, "cannot start the sandbox's init");
}

static int enter(const struct sandbox *sandbox, const struct sandbox_probe *probe, int id_map,
                 int *control, struct error *err)
{
    const struct sandbox_plan *plan = &sandbox->plan;
    struct init_message placed;
    if (!plan->account.from_root && identity_map_self(plan->account.uid, plan->account.gid) < 0)
        return fail_errno(err, "cannot map ids in the user namespace");
    if (sandbox->resources.parent.directory &&
        init_receive(*control, SUPERVISOR_TO_INIT, PHASE_GATE, &placed, NULL) <= 0)
        return fail(err, "the supervisor went away");
    /* Here and not in clone(): the supervisor runs the control while the network is made. */
    if (unshare(CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP) < 0)
        return fail_errno(err, "cannot make the sandbox's namespaces");
    if (leave_terminal(probe->terminal, err) < 0 || raise_loopback(err) < 0 ||
        tree_enter(plan, id_map, err) < 0 || listeners_open(&sandbox->listeners, err) < 0 ||
        arrange_descriptors(sandbox, probe, control, err) < 0 ||
        identity_drop(&plan->account, err) < 0)
        return -1;
    /* The filter closes the keyring calls too, so a kernel without them, or a full quota, is no
     * gap. */
    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    if (chdir(sandbox->directory) < 0)
        return fail_errno(err, "cannot enter %s in the sandbox", sandbox->directory);
    if (resource_limits_enter(&sandbox->resources, err) < 0 || landlock_enter(plan, err) < 0 ||
        filter_calls(sandbox, err) < 0)
        return -1;
    return start_init(sandbox, probe, err);
}

static int make_kept(const struct sandbox_plan *plan, struct error *err)
{
    if (kept_store_claim(&plan->kept, err) < 0)
        return -1;
    list_each (mount, &plan->mounts) {
        if (!mount->kept)
            continue;
        if (make_directories(mount->file ? path_parent(plan->arena, mount->source) : mount->source,
                             0700) < 0 ||
            (mount->file && mknod(mount->source, S_IFREG | 0600, 0) < 0 && errno != EEXIST) ||
            (plan->account.from_root &&
             lchown(mount->source, plan->account.uid, plan->account.gid) < 0))
            return fail_errno(err, "cannot make %s, for filesystem.keep", mount->source);
    }
    return 0;
}

int sandbox_start(struct sandbox *sandbox, const struct sandbox_probe *probe, struct error *err)
{
    const struct sandbox_plan *plan = &sandbox->plan;
    bool needs_map;
    scoped_fd id_map = identity_swap_map(&plan->account, &needs_map);
    if (needs_map && id_map < 0)
        return fail_errno(
            err, "cannot map the workspace's owner to uid %u; start Stockade as an ordinary user",
            plan->account.uid);
    int ends[2];
    if (make_kept(plan, err) < 0)
        return -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(err, "cannot prepare the sandbox");
    scoped_fd ours = ends[0];
    scoped_fd theirs = ends[1];
    pid_t pid = (pid_t)syscall(SYS_clone,
                               (plan->account.from_root ? 0 : CLONE_NEWUSER) | CLONE_NEWNS |
                                   CLONE_NEWPID | SIGCHLD,
                               0, 0, 0, 0);
    if (pid == 0) {
        fd_close(&ours);
        enter(sandbox, probe, id_map, &theirs, err);
        init_send(theirs, INIT_FAILED, err->code, err->text, -1);
        syscall(SYS_exit_group, 125);
    }
    if (pid < 0)
        return fail_errno(err, "cannot make the sandbox's namespaces");
    sandbox->pid = pid;
    sandbox->control = fd_take(&ours);
    if (resource_limits_place(plan->arena, &sandbox->resources, pid, err) == 0 &&
        (!sandbox->resources.parent.directory ||
         init_send(sandbox->control, INIT_GO, 0, "", -1) == 0))
        return 0;
    sandbox_stop(sandbox, false);
    return -1;
}

void sandbox_stop(struct sandbox *sandbox, bool ending)
{
    if (!sandbox->pid)
        return;
    fd_close(&sandbox->control);
    if (!ending) {
        kill(sandbox->pid, SIGKILL);
        waitpid(sandbox->pid, NULL, 0);
    }
    sandbox->pid = 0;
    resource_limits_release(&sandbox->resources);
}
