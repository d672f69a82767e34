/* Where the sandbox is, and what can still be said of one on another machine.
 *
 * A canary that was never within reach looks just like one behind a wall. So a sandbox counts as
 * being on the witness's machine only on evidence, and without it every check that rests on a
 * fixture or a real file of this machine is unknown. */
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "verify/check/check_run.h"

#define NEEDS_HOST "needs a witness on the sandbox's machine"

static void take_as_remote(struct check_run *check_run, const char *why)
{
    check_run->remote_reason = why;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        check_run->selected.has[check] &= catalogue[check].remote != REMOTE_NOTHING;
}

/* Why this kind of launcher rules a check out, or NULL. */
static const char *reason_to_skip(const struct check_run *check_run, const struct check_info *info)
{
    const struct launcher *launcher = check_run->trial.launcher;
    if (info->needs_run_to_end && launcher->reenters)
        return "the launcher enters a pod that is already running, so no run is seen to end";
    if (info->needs_inheritance && launcher->relayed)
        return "the witness on --host does not start the launcher, so the sandbox cannot inherit "
               "anything from it";
    if (info->needs_workspace && launcher->relayed && !path_is_directory(check_run->policy->root))
        return "the host has no workspace; if the sandbox is given one from there, name it with "
               "--host-workspace";
    return NULL;
}

void locality_select(struct check_run *check_run)
{
    const struct launcher *launcher = check_run->trial.launcher;
    if (launcher->remote)
        take_as_remote(check_run, launcher->remote);
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const char *reason = reason_to_skip(check_run, &catalogue[check]);
        if (reason) {
            check_run->selected.has[check] = false;
            check_run->skipped[check] = reason;
        }
    }
}

bool side_is_gvisor(const struct side *trial)
{
    return strstr(session_fact(&trial->first, FACT_KERNEL_BUILD), GVISOR_BUILD);
}

/* In clock ticks since boot; 0 if the process is gone. */
static unsigned long long start_time(struct arena *arena, pid_t pid)
{
    enum { FIELDS_BEFORE = 19 }; /* after the name, which may itself hold spaces */
    const char *rest = strrchr(process_file(arena, pid, "stat") ?: "", ')');
    struct strings fields = strings_split(arena, rest ? rest + 1 : "", " ");
    return fields.count > FIELDS_BEFORE ? strtoull(fields.items[FIELDS_BEFORE], NULL, 10) : 0;
}

/* What this machine's processes say of a launch whose probe is not among them. */
struct locality_signs {
    const char *client; /* ssh or the like, under the launcher */
    bool hypervisor;    /* under the launcher too */
    bool gvisor;        /* started no earlier than the launcher, maybe by a daemon */
    bool cgroup_marker;
};

static void scan_process(const struct side *trial, pid_t pid, unsigned long long since,
                         struct locality_signs *signs)
{
    scoped_arena scratch = {0};
    const char *cgroup_marker = trial->launcher->cgroup_marker;
    char *cgroup = cgroup_marker ? process_file(&scratch, pid, "cgroup") : NULL;
    for (char *at = cgroup; at && (at = strchr(at, '_'));) /* systemd's spelling of a dash */
        *at = '-';
    signs->cgroup_marker |= cgroup && strstr(cgroup, cgroup_marker);

    struct strings argv = process_argv(&scratch, pid);
    const char *program = argv.count ? path_name(argv.items[0]) : "";
    if (text_after(program, "runsc"))
        signs->gvisor |= since && start_time(&scratch, pid) >= since;
    else if (program_is_remote_client(program) &&
             process_descends_from(&scratch, pid, trial->first.pid))
        signs->client = arena_strdup(trial->check_run->arena, program);
    else if (program_is_hypervisor(program))
        signs->hypervisor |= process_descends_from(&scratch, pid, trial->first.pid);
}

static struct locality_signs scan_processes(const struct side *trial)
{
    scoped_arena scratch = {0};
    struct locality_signs signs = {0};
    struct pids pids = {0};
    unsigned long long since = start_time(&scratch, trial->first.pid);
    processes_list(&scratch, &pids);
    list_each (pid, &pids)
        scan_process(trial, *pid, since, &signs);
    return signs;
}

/* A workspace can be copied, or lie on NFS. Only these kinds of mount come from a VM's own host. */
static bool workspace_comes_from_host(const struct side *trial)
{
    const struct check_step *step = trial->workspace_step;
    if (!step->expect || !text_equal(step->result.value, step->expect))
        return false;
    list_each (mount, &trial->view.mounts)
        if (text_among(mount->type, "9p virtiofs fuse.grpcfuse fakeowner") &&
            path_within(step->result.note, mount->point))
            return true;
    return false;
}

static bool has_our_boot_id(const struct side *trial)
{
    const char *ours = file_text(trial->check_run->arena, "/proc/sys/kernel/random/boot_id");
    return ours && *ours && text_equal(session_fact(&trial->first, FACT_BOOT_ID), ours);
}

/* Why the sandbox is taken to be remote, or NULL. */
static const char *reason_to_doubt(const struct side *trial)
{
    const struct launcher *launcher = trial->launcher;
    if (trial->view.pid || launcher->name)
        return NULL;
    struct locality_signs signs = scan_processes(trial);
    if (signs.client)
        return arena_printf(trial->check_run->arena, "the launcher runs %s", signs.client);
    if (launcher->cgroup_marker)
        return signs.cgroup_marker && !has_our_boot_id(trial)
                   ? NULL
                   : "the pod's processes are not visible";
    if (side_is_gvisor(trial))
        return signs.gvisor ? NULL : "it is under gVisor, and no runsc has started on this machine";
    if (has_our_boot_id(trial))
        return launcher->relayed ? "its processes are not visible" : NULL;
    if (signs.hypervisor || workspace_comes_from_host(trial))
        return NULL;
    return "it has neither this machine's boot id nor a place among its processes";
}

void locality_decide(struct check_run *check_run)
{
    struct side *trial = &check_run->trial;
    const char *why = trial->problem || check_run->remote_reason ? NULL : reason_to_doubt(trial);
    if (why && trial->launcher->relayed)
        trial->problem = arena_printf(
            check_run->arena,
            "--host does not lead to the sandbox's machine: %s. Canaries planted there prove "
            "nothing. Name the machine that runs the sandbox, and leave any container on it.",
            why);
    else if (why)
        take_as_remote(check_run, why);
    if (!check_run->remote_reason)
        return;
    /* Its kernel may be the node's or a VM's. Taking it for the node's can only overstate. */
    trial->view =
        (struct probe_view){.shares_kernel = !side_is_gvisor(trial), .mounts = trial->first.mounts};
}

void locality_trim_steps(struct side *side)
{
    list_each (step, &side->steps) {
        struct attempt *attempt = &(*step)->attempt;
        if (!side->check_run->remote_reason || (*step)->sent)
            continue;
        if (attempt->op == OP_LIMIT) /* a smaller machine than this one is no limit */
            attempt->extra = "0";
        if (attempt->op == OP_RESOLVE) /* there, our resolvers' addresses may be a stranger's */
            attempt->extra = "";
    }
}

/* Whether "blocked" or "absent" would rest on how this machine is, not that one. */
static const char *remote_doubt(const struct check_run *check_run, enum check check,
                                const struct finding *control, const struct finding *trial)
{
    if (catalogue[check].remote != REMOTE_FULL)
        return NEEDS_HOST;
    if (trial->doubt || control->doubt)
        return NULL;
    if (catalogue[check].target_may_be_down && !control->effect)
        return "it is out of this machine's reach too, so it may only be down";
    if (catalogue[check].boundary != BOUNDARY_RESOURCES)
        return NULL;
    enum resource resource = (enum resource)(check - RES_MEMORY);
    bool is_set = policy_limit(check_run, resource) || resource == RESOURCE_TIME ||
                  check_run->trial.view.limit_is_cgroup[resource] ||
                  check_run->trial.launcher->limits[resource].amount;
    return is_set ? NULL : "the visible limit may be that machine's own";
}

void locality_amend(const struct check_run *check_run, enum check check,
                    const struct finding *control, struct finding *trial, const char **fix)
{
    const char *doubt = check_run->remote_reason && !trial->effect
                            ? remote_doubt(check_run, check, control, trial)
                            : NULL;
    if (!doubt)
        return;
    trial->doubt = doubt;
    trial->granted = false;
    *fix = "add --host 'ssh NODE', or any launcher that runs a command on that machine";
}

/* Process 1's links to its namespaces can be read only by its owner, but these show as much: no two
 * namespaces share a mount's id, or the inode of a file under net/. */
static const char *unshared_namespace(struct arena *arena)
{
    const char *first = file_text(arena, "/proc/1/mountinfo");
    const char *own = file_text(arena, "/proc/self/mountinfo");
    struct stat theirs;
    struct stat ours;
    if (first && own && strtol(first, NULL, 10) != strtol(own, NULL, 10))
        return "mounts";
    if (stat("/proc/1/net/dev", &theirs) == 0 && stat("/proc/self/net/dev", &ours) == 0 &&
        theirs.st_ino != ours.st_ino)
        return "network devices";
    return NULL;
}

const char *locality_container_problem(struct arena *arena)
{
    const char *kind = unshared_namespace(arena);
    return kind ? arena_printf(
                      arena,
                      "it ends in a container (its %s are not process 1's), where canaries "
                      "prove nothing of the machine; end it with `nsenter --target 1 --all`",
                      kind)
                : NULL;
}
