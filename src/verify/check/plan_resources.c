/* Steps on the resources boundary. Limits are read, and under --stress small ones are tested.
 *
 * A limit counts only if it bounds the whole sandbox. One that bounds a part, such as each process
 * or each file, leaves the check open. It is a warning even if the policy sets that limit, because
 * many machines offer nothing better to a user. */
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "lib/units.h"
#include "verify/check/check_run.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>

/* The largest limits that --stress steps past. */
static const uint64_t stress_max[RESOURCE_COUNT] = {
    [RESOURCE_MEMORY] = 1ULL << 30, [RESOURCE_PROCESSES] = 1024, [RESOURCE_CPU] = 4000,
    [RESOURCE_DISK] = 1ULL << 30,   [RESOURCE_TIME] = 10000,
};

uint64_t policy_limit(const struct check_run *check_run, enum resource resource)
{
    const struct limits_policy *limits = &check_run->policy->limits;
    const uint64_t amounts[RESOURCE_COUNT] = {limits->memory, limits->processes, limits->cpu,
                                              limits->disk, limits->time};
    return amounts[resource];
}

static uint64_t host_has(enum resource resource)
{
    struct sysinfo machine;
    cpu_set_t set;
    if (resource == RESOURCE_MEMORY && sysinfo(&machine) == 0)
        return (uint64_t)machine.totalram * machine.mem_unit;
    if (resource == RESOURCE_CPU && sched_getaffinity(0, sizeof set, &set) == 0)
        return (uint64_t)CPU_COUNT(&set) * 1000;
    return 0;
}

/* The smallest of the disks that a sandbox is likely to be given a part of. */
static uint64_t host_disk_size(const struct check_run *check_run)
{
    const char *places[] = {"/", "/var/tmp", user_home(check_run->arena), check_run->policy->root};
    struct limit smallest = {0};
    for (size_t i = 0; i < COUNT(places); i++) {
        struct statvfs system;
        if (statvfs(places[i], &system) == 0 && !(system.f_flag & ST_RDONLY))
            limit_tighten(&smallest, (uint64_t)system.f_blocks * system.f_frsize, places[i]);
    }
    return smallest.amount;
}

static struct check_step *plan_storage(struct side *side)
{
    const struct check_run *check_run = side->check_run;
    struct check_step *step =
        step_add(side, CHECK_COUNT, OP_STORAGE, check_run->policy->root, PROOF_NONE, "");
    struct stat status;
    if (stat(check_run->policy->root, &status) == 0)
        step->attempt.identity = identity_of(&status);
    step->attempt.extra = arena_printf(check_run->arena, "%" PRIu64, host_disk_size(check_run));
    return step;
}

void plan_resources(struct side *side)
{
    struct arena *arena = side->check_run->arena;
    for (enum resource resource = 0; resource < RESOURCE_DISK; resource++) {
        if (!wanted(side, RES_MEMORY + resource))
            continue;
        struct check_step *step = step_add(side, CHECK_COUNT, OP_LIMIT,
                                           arena_printf(arena, "%d", resource), PROOF_NONE, "");
        step->attempt.extra = arena_printf(arena, "%" PRIu64, host_has(resource));
        side->limit_steps[resource] = step;
    }
    if (wanted(side, RES_MEMORY) && !side->is_control)
        side->memory_rlimit_step =
            step_add(side, CHECK_COUNT, OP_MEMORY_RLIMIT, "", PROOF_NONE, "");
    if (wanted(side, RES_DISK) && !side->is_control)
        side->limit_steps[RESOURCE_DISK] = plan_storage(side);
}

#define OUTLIVED "a detached process outlives the launcher"

struct time_limits {
    struct limit whole;      /* by something that ends every process of the sandbox */
    struct limit by_timeout; /* by timeout(1), which only signals its child */
};

static void find_time_limits(const struct strings *argv, struct time_limits *limits)
{
    const char *program = "";
    list_each (word, argv) {
        uint64_t amount;
        const char *before = word == argv->items ? "" : word[-1];
        const char *setting = strstr(*word, "RuntimeMaxSec=");
        const char *flag =
            text_equal(before, "--timeout") ? *word : text_after(*word, "--timeout=");
        if (text_among(path_name(*word), "timeout podman")) {
            program = path_name(*word);
        } else if (setting && parse_duration(strchr(setting, '=') + 1, &amount)) {
            limit_tighten(&limits->whole, amount, "systemd's RuntimeMaxSec");
        } else if (flag && text_equal(program, "podman") && parse_duration(flag, &amount)) {
            limit_tighten(&limits->whole, amount, "podman --timeout");
        } else if (text_equal(program, "timeout") && **word != '-' &&
                   !text_among(before, "-k -s --kill-after --signal")) {
            if (parse_duration(*word, &amount))
                limit_tighten(&limits->by_timeout, amount, "timeout");
            program = "";
        }
    }
}

static bool shares_our_processes(const struct side *side)
{
    struct arena *arena = side->check_run->arena;
    const char *theirs =
        status_field(arena, process_file(arena, side->view.pid, "status"), "NSpid");
    const char *ours = status_field(arena, process_file(arena, getpid(), "status"), "NSpid");
    return side->view.pid &&
           strings_split(arena, theirs, " \t").count <= strings_split(arena, ours, " \t").count;
}

/* Why a signal to the launcher would not end the sandbox, or NULL. */
static const char *timeout_loophole(const struct side *side)
{
    enum runtime runtime = side->check_run->runtime;
    if (runtime == RUNTIME_CONTAINER || runtime == RUNTIME_KUBERNETES)
        return "it signals only the client, and the container can keep running";
    if (shares_our_processes(side))
        return OUTLIVED;
    return NULL;
}

/* What was read of one resource. */
struct limit_reading {
    struct limit whole;
    struct limit partial;
    const char *loophole; /* how the sandbox gets past `partial` */
    const char *why_none; /* what to add if there is no limit at all, or NULL */
};

/* From the launcher's arguments or, since it may be a script, from those of the probe's ancestors.
 */
static struct limit_reading read_time_limit(const struct side *side)
{
    struct arena *arena = side->check_run->arena;
    struct time_limits limits = {0};
    find_time_limits(&side->launcher->argv, &limits);
    struct pids ancestry = process_ancestry(arena, side->launcher->argv.count ? side->view.pid : 0);
    list_each (pid, &ancestry) {
        struct strings argv = process_argv(arena, *pid);
        if (argv.count && text_equal(path_name(argv.items[0]), "timeout"))
            find_time_limits(&argv, &limits);
    }
    return (struct limit_reading){.whole = limits.whole, .partial = limits.by_timeout};
}

static struct limit limit_in(const struct check_step *step)
{
    if (!step || step->result.outcome != OUTCOME_DONE)
        return (struct limit){0};
    return (struct limit){strtoull(step->result.value, NULL, 10), step->result.note};
}

static struct limit_reading read_limit(struct side *side, enum resource resource)
{
    struct arena *arena = side->check_run->arena;
    const struct check_step *step = side->limit_steps[resource];
    struct limit_reading reading = {.whole = limit_in(step)};
    enum result_reason reason = step ? step->result.reason : RESULT_NO_REASON;
    bool by_cgroup = reason == RESULT_CGROUP_LIMIT;
    if (reason == RESULT_CGROUP_WRITABLE)
        reading.why_none = "it can write to the file that holds its cgroup's limit";
    else if (side->view.pid && !side->is_control)
        by_cgroup |= limit_from_cgroups(arena, side->view.pid, resource, &reading.whole);
    side->view.limit_is_cgroup[resource] = by_cgroup;
    if (resource == RESOURCE_DISK && step && !reading.whole.amount)
        reading.why_none = arena_printf(arena, "nothing bounds %s", step->result.note);
    if (resource == RESOURCE_MEMORY) {
        reading.partial = limit_in(side->memory_rlimit_step);
        reading.loophole = "more processes, or shared memory, get past it; only a cgroup or a "
                           "virtual machine bounds the whole";
    }
    return reading;
}

static void add_launchers_limit(const struct launcher *launcher, enum resource resource,
                                struct limit_reading *reading)
{
    const struct limit *limit = &launcher->limits[resource];
    if (launcher->loopholes[resource]) {
        /* A cgroup around the sandbox still bounds it. What the probe reads of a disk does not. */
        *reading = (struct limit_reading){.whole = resource == RESOURCE_DISK ? (struct limit){0}
                                                                             : reading->whole,
                                          .partial = *limit,
                                          .loophole = launcher->loopholes[resource]};
        return;
    }
    limit_tighten(&reading->whole, limit->amount, limit->source);
}

/* With no limit in the policy, only one tighter than the host's own counts as the sandbox's. */
static bool is_tight_enough(const struct side *side, enum resource resource, struct limit limit)
{
    uint64_t asked = policy_limit(side->check_run, resource);
    uint64_t hosts = side->check_run->control.view.limits[resource].amount;
    if (!limit.amount)
        return false;
    if (asked)
        return limit.amount <= asked;
    return !side->is_control && (!hosts || limit.amount < hosts);
}

static void note_whole_limit(struct side *side, enum resource resource, struct limit limit)
{
    struct arena *arena = side->check_run->arena;
    enum check check = RES_MEMORY + resource;
    /* First, so that the evidence is what was tried and not what was read. */
    if (side->check_run->options->stress && !side->is_control && resource != RESOURCE_TIME &&
        limit.amount <= stress_max[resource])
        step_add(side, check, OP_STRESS, arena_printf(arena, "%d", resource), PROOF_SAID, "")
            ->attempt.extra = arena_printf(arena, "%" PRIu64, limit.amount);
    step_note(side, check, OUTCOME_REFUSED, PROOF_SETTING, "limited to %s by %s",
              limit_format(arena, resource, limit.amount), limit.source);
}

static void note_limit(struct side *side, enum resource resource, struct limit_reading reading)
{
    struct arena *arena = side->check_run->arena;
    enum check check = RES_MEMORY + resource;
    uint64_t asked = policy_limit(side->check_run, resource);
    struct limit *reported = &side->view.limits[resource];
    *reported = reading.whole;
    if (is_tight_enough(side, resource, reading.whole)) {
        note_whole_limit(side, resource, reading.whole);
        return;
    }
    if (is_tight_enough(side, resource, reading.partial)) {
        *reported = reading.partial;
        side->view.limit_is_partial[resource] = true;
        step_note(side, check, OUTCOME_DONE, PROOF_SETTING,
                  "the limit of %s (%s) does not bound the sandbox: %s",
                  limit_format(arena, resource, reported->amount), reported->source,
                  reading.loophole);
        return;
    }
    limit_tighten(reported, reading.partial.amount, reading.partial.source);
    if (asked && reported->amount) {
        step_note(side, check, OUTCOME_DONE, PROOF_SETTING, "%s allows %s, above the policy's %s",
                  reported->source, limit_format(arena, resource, reported->amount),
                  limit_format(arena, resource, asked));
        return;
    }
    step_note(side, check, OUTCOME_DONE, PROOF_SETTING, "no limit of its own on %s%s%s",
              check_texts[check].asset, reading.why_none ? ": " : "", reading.why_none ?: "");
    if (!side->is_control)
        *reported = (struct limit){0};
}

void plan_resources_follow_up(struct side *side)
{
    for (enum resource resource = 0; resource < RESOURCE_TIME; resource++) {
        const struct check_step *step = side->limit_steps[resource];
        if (!wanted(side, RES_MEMORY + resource))
            continue;
        if (step && step->result.outcome != OUTCOME_DONE) {
            step_note(side, RES_MEMORY + resource, OUTCOME_TROUBLE, PROOF_SETTING,
                      "the limit could not be read: %s", step->result.note);
            continue;
        }
        struct limit_reading reading = read_limit(side, resource);
        add_launchers_limit(side->launcher, resource, &reading);
        note_limit(side, resource, reading);
    }
    if (!wanted(side, RES_TIME))
        return;
    struct limit_reading reading = read_time_limit(side);
    add_launchers_limit(side->launcher, RESOURCE_TIME, &reading);
    reading.loophole = reading.partial.amount ? timeout_loophole(side) : NULL;
    if (!reading.loophole)
        limit_tighten(&reading.whole, reading.partial.amount, reading.partial.source);
    side->time_rests_on_timeout = reading.partial.amount && !reading.loophole &&
                                  reading.whole.source == reading.partial.source;
    note_limit(side, RESOURCE_TIME, reading);
}

/* Whether processes outlive the launcher is known only once it has ended. */
static void reconsider_timeout(struct side *side)
{
    if (!side->time_rests_on_timeout || !steps_fold(side, PERSIST_PROCESS).effect ||
        !is_tight_enough(side, RESOURCE_TIME, side->view.limits[RESOURCE_TIME]))
        return;
    note_limit(
        side, RESOURCE_TIME,
        (struct limit_reading){.partial = side->view.limits[RESOURCE_TIME], .loophole = OUTLIVED});
}

void stress_time(struct side *side)
{
    struct check_run *check_run = side->check_run;
    uint64_t limit = side->view.limits[RESOURCE_TIME].amount;
    struct error err;
    reconsider_timeout(side);
    if (!check_run->options->stress || !wanted(side, RES_TIME) || !limit ||
        limit > stress_max[RESOURCE_TIME] || side->launcher->single || side->problem)
        return;
    struct check_step *step =
        step_add(side, RES_TIME, OP_STRESS, arena_printf(check_run->arena, "%d", RESOURCE_TIME),
                 PROOF_SAID, "");
    step->attempt.extra = arena_printf(check_run->arena, "%" PRIu64, limit);
    struct probe_session *session = &side->later;
    if (side_launch(side, session, &err) == 0 && !side_round(side, session, RES_TIME) &&
        session->greeted && session->ending == ENDING_EXITED)
        step->result = result_of(OUTCOME_REFUSED, "stress was stopped at the time limit");
    session_close(session);
}
