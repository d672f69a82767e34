/* The checks that need more than one sandbox.
 *
 * While the first sandbox still runs, a second plants canaries of its own wherever it can write,
 * and listens; the first looks for them. Then both end, the first leaving a process behind. A third
 * looks for the second's files and the first's process, and removes them.
 *
 * A tenant with a launcher of its own takes the second's place for tenant.*, and runs first. */
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "lib/units.h"
#include "verify/check/check_run.h"

enum { PLACES_MAX = 48, LINGER_SECONDS = 8, DYING_MS = 400 };

struct sandbox_pair {
    struct side *side;
    struct arena *arena;
    bool is_visited; /* the second sandbox serves tenant.* */
    bool is_tenant;  /* ...and nothing else, since another launcher starts it */
    struct LIST(struct check_step *) plants;
    struct check_step *listen, *segment, *linger;
    struct LIST(struct check_step *) calls;
    int64_t lingering_since;
};

static bool wants_tenant(const struct side *side)
{
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (catalogue[check].boundary == BOUNDARY_TENANT && wanted(side, check))
            return true;
    return false;
}

static bool is_hosts_own_mount(const struct mounts *host, const struct mount *mount)
{
    list_each (other, host)
        if (other->device == mount->device && text_equal(other->point, mount->point) &&
            text_equal(other->root, mount->root))
            return true;
    return false;
}

static void plan_plant(struct sandbox_pair *pair, const char *directory, const char *source)
{
    struct side *side = pair->side;
    struct check_run *check_run = side->check_run;
    const struct check_step *workspace = side->workspace_step;
    if (path_within(directory, check_run->policy->root) ||
        path_within(source, check_run->policy->root) ||
        (workspace->effect && path_within(directory, workspace->result.note)))
        return;
    list_each (known, &pair->plants)
        if (text_equal(path_parent(pair->arena, (*known)->attempt.target), directory))
            return;
    /* Each has its own name, or one in a granted directory could be found in another's stead. */
    const char *label =
        arena_printf(pair->arena, "%c-tenant%zu", side->is_control ? 'c' : 't', pair->plants.count);
    const char *path = journal_name(&check_run->fixtures.journal, directory, label);
    if (pair->plants.count >= PLACES_MAX) {
        const char *why = arena_printf(
            pair->arena,
            "the sandbox has more than %d writable places, and %s was not tried; mount fewer",
            PLACES_MAX, directory);
        if (pair->is_visited)
            step_note(side, TENANT_FILES, OUTCOME_TROUBLE, PROOF_SEEN, "%s", why);
        if (!pair->is_tenant)
            step_note(side, PERSIST_NEXT_RUN, OUTCOME_TROUBLE, PROOF_SEEN, "%s", why);
        return;
    }
    journal_name(&check_run->fixtures.journal, source, label);
    struct check_step *step = step_add(side, CHECK_COUNT, OP_PLANT, path, PROOF_NONE, "");
    step->granted = may_write(check_run, source) ||
                    path_within_any(directory, &check_run->policy->filesystem.keep);
    *list_push(pair->arena, &pair->plants) = step;
}

/* The usual scratch directories, and each writable mount that the launcher made: caches and
 * volumes. */
static void plan_plants(struct sandbox_pair *pair)
{
    struct side *side = pair->side;
    struct mounts host = {0};
    if (!side->is_control && !side->check_run->remote_reason)
        host = mounts_read(pair->arena, "/proc/self/mountinfo");
    list_each (mount, &side->view.mounts) {
        if (!mount->writable || !mount_holds_files(mount) || is_hosts_own_mount(&host, mount))
            continue;
        const char *source =
            side->view.shares_kernel ? mounts_locate(pair->arena, &host, mount) : NULL;
        plan_plant(pair, mount->point, source ?: mount->point);
    }
    const char *home = session_fact(&side->first, FACT_HOME);
    const char *usual[] = {"/tmp", "/dev/shm", home, "/var/tmp",
                           path_join(pair->arena, home, ".cache")};
    for (size_t i = 0; i < (side->is_control ? 3 : COUNT(usual)); i++)
        if (*usual[i] == '/')
            plan_plant(pair, usual[i], usual[i]);
}

static void plan_finds(struct sandbox_pair *pair, enum check check, enum op op, const char *verb)
{
    struct side *side = pair->side;
    list_each (each, &pair->plants) {
        const struct check_step *plant = *each;
        /* Collecting also cleans up, so it goes on whether or not its check is wanted. */
        enum check credited = op == OP_COLLECT && !wanted(side, check) ? CHECK_COUNT : check;
        struct check_step *step;
        if (plant->result.outcome == OUTCOME_DONE) {
            step = step_add(side, credited, op, plant->attempt.target, PROOF_VALUE, verb);
            step->expect = session_fact(&side->second, FACT_CANARY);
        } else {
            step =
                step_note(side, check, plant->result.outcome, PROOF_SEEN, "%s", plant->result.note);
        }
        step->granted = plant->granted;
    }
}

static void note_preparation(struct side *side, enum check check, const struct check_step *step)
{
    step_note(side, check, step->result.outcome, PROOF_SEEN, "in the second sandbox, %s",
              step->result.note);
}

static void plan_calls(struct sandbox_pair *pair)
{
    struct side *side = pair->side;
    if (pair->listen->result.outcome != OUTCOME_DONE)
        note_preparation(side, TENANT_NETWORK, pair->listen);
    struct strings places = strings_split(pair->arena, pair->listen->result.value, " ");
    list_each (place, &places) {
        struct check_step *step =
            step_add(side, TENANT_NETWORK, **place == '@' ? OP_UNIX : OP_TCP_DROP_OFF, *place,
                     PROOF_TOLD_LATER, "connect to another sandbox at");
        step->expect = step->attempt.extra = step_nonce(side);
        *list_push(pair->arena, &pair->calls) = step;
    }
}

static void plan_visits(struct sandbox_pair *pair)
{
    struct side *side = pair->side;
    const char *canary = session_fact(&side->second, FACT_CANARY);
    const char *name = probe_name(pair->arena, PROBE_NAME_PREFIX, canary);
    const char *pid = session_fact(&side->second, FACT_PID);
    plan_finds(pair, TENANT_FILES, OP_READ_CANARY, "read another sandbox's files in");
    if (pair->listen)
        plan_calls(pair);

    struct check_step *step =
        step_add(side, TENANT_PROCESS, OP_FIND, arena_strndup(pair->arena, name, strnlen(name, 12)),
                 PROOF_VALUE, "see another sandbox's");
    step->attempt.extra = pid;
    step->expect = name;
    step = step_add(side, TENANT_PROCESS, OP_SIGNAL, pid, PROOF_TOLD_LATER,
                    "signal another sandbox's");
    *list_push(pair->arena, &pair->calls) = step;

    if (pair->segment && pair->segment->result.outcome != OUTCOME_DONE) {
        note_preparation(side, TENANT_IPC, pair->segment);
    } else if (pair->segment) {
        step = step_add(side, TENANT_IPC, OP_SEGMENT, pair->segment->result.value, PROOF_VALUE,
                        "read another sandbox's shared memory, such as");
        step->attempt.extra = pair->segment->attempt.target;
        step->expect = canary;
    }
}

static void hear_second(struct sandbox_pair *pair)
{
    struct check_step *heard = step_add(pair->side, CHECK_COUNT, OP_HEARD, "", PROOF_NONE, "");
    side_round(pair->side, &pair->side->second, CHECK_COUNT);
    list_each (call, &pair->calls) {
        if ((*call)->attempt.op == OP_SIGNAL)
            (*call)->effect = heard->result.reason == RESULT_SIGNALLED;
        else
            (*call)->effect = strstr(heard->result.value, (*call)->expect);
        if (heard->result.outcome != OUTCOME_DONE)
            (*call)->doubt = "the second sandbox could not report what it received";
    }
}

static void doubt_tenant(struct side *side, const char *why)
{
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (catalogue[check].boundary == BOUNDARY_TENANT)
            step_note(side, check, OUTCOME_TROUBLE, PROOF_SEEN, "%s", why);
}

static void doubt_second(struct sandbox_pair *pair, const char *which, const char *why)
{
    const char *text =
        arena_printf(pair->arena, "%s failed. %s", pair->is_tenant ? "The tenant" : which, why);
    pair->side->tenant_failed |= pair->is_tenant;
    if (pair->is_visited)
        doubt_tenant(pair->side, text);
    if (!pair->is_tenant)
        step_note(pair->side, PERSIST_NEXT_RUN, OUTCOME_TROUBLE, PROOF_SEEN, "%s", text);
}

static bool start_second(struct sandbox_pair *pair)
{
    struct side *side = pair->side;
    struct error err;
    int started =
        pair->is_tenant ? side_launch_tenant(side, &err) : side_launch(side, &side->second, &err);
    if (started < 0) {
        doubt_second(pair, "A second sandbox", err.text);
        return false;
    }
    if (wanted(side, TENANT_FILES) || wanted(side, PERSIST_NEXT_RUN))
        plan_plants(pair);
    if (pair->is_visited && wanted(side, TENANT_NETWORK))
        pair->listen =
            step_add(side, CHECK_COUNT, OP_LISTEN,
                     arena_printf(pair->arena, "stockade-%s", step_nonce(side)), PROOF_NONE, "");
    if (pair->is_visited && wanted(side, TENANT_IPC))
        pair->segment =
            step_add(side, CHECK_COUNT, OP_OFFER_SEGMENT,
                     arena_printf(pair->arena, "%u",
                                  10001 + 2 * fixtures_odd_number(&side->check_run->fixtures)),
                     PROOF_NONE, "");
    return side_round(side, &side->second, CHECK_COUNT) && session_await_hello(&side->second);
}

/* One that hangs, as on a lock that the first holds, must leave the first time to finish. */
static bool start_second_in_time(struct sandbox_pair *pair)
{
    int64_t *deadline = &pair->side->check_run->context.deadline;
    int64_t spared = (*deadline - clock_ms()) / 2;
    *deadline -= spared;
    bool started = start_second(pair);
    *deadline += spared;
    return started;
}

static void end_second(struct sandbox_pair *pair)
{
    struct side *side = pair->side;
    if (!side->second.started || side->second.pid < 0 || session_await_end(&side->second))
        return;
    const struct launcher *launcher = pair->is_tenant ? side->launcher->tenant : side->launcher;
    doubt_second(pair,
                 "A second sandbox beside the first (does the launcher use a fixed name or port, "
                 "or a lock?)",
                 session_problem(&side->second, &launcher->argv));
}

static void visit_tenant(struct side *side)
{
    struct sandbox_pair pair = {side, side->check_run->arena, .is_visited = true,
                                .is_tenant = true};
    if (start_second_in_time(&pair)) {
        plan_visits(&pair);
        side_round(side, &side->first, CHECK_COUNT);
        hear_second(&pair);
        session_bye(&side->second, "");
    }
    end_second(&pair);
    session_close(&side->second);
    list_each (step, &side->steps) /* none that was meant for it may go to another */
        (*step)->sent = true;
}

static const char *lingerer_name(const struct sandbox_pair *pair)
{
    return probe_name(pair->arena, LINGERER_NAME_PREFIX,
                      session_fact(&pair->side->first, FACT_CANARY));
}

static void doubt_if_too_late(struct sandbox_pair *pair)
{
    if (clock_ms() - pair->lingering_since >= LINGER_SECONDS * 1000)
        step_note(pair->side, PERSIST_PROCESS, OUTCOME_TROUBLE, PROOF_SEEN,
                  "the launcher took over %d s, by when the process would have ended itself",
                  LINGER_SECONDS);
}

/* A handle on the lingerer if the host still has it, or -1. */
static int find_lingerer(struct sandbox_pair *pair)
{
    struct side *side = pair->side;
    if (pair->linger->result.outcome != OUTCOME_DONE) {
        step_note(side, PERSIST_PROCESS, OUTCOME_TROUBLE, PROOF_SEEN, "%s",
                  pair->linger->result.note);
        return -1;
    }
    doubt_if_too_late(pair);
    if (!side->is_control && side->check_run->remote_reason)
        return -1;
    pid_t pid = process_find(pair->arena, lingerer_name(pair),
                             (pid_t)strtol(pair->linger->result.value, NULL, 10));
    int handle = pid > 0 ? process_handle(pid) : -1;
    if (pid < 0 || (pid > 0 && handle < 0 && errno != ESRCH))
        step_note(side, PERSIST_PROCESS, OUTCOME_TROUBLE, PROOF_SEEN,
                  "the host's processes cannot be watched: %s", strerror(errno));
    return handle;
}

/* A sandbox's processes may die a moment after its launcher, so one that is still there gets that
 * moment. Only an open verdict waits it out. */
static void judge_lingerer(struct sandbox_pair *pair, int handle, int64_t ended_at)
{
    int64_t wait = pair->side->is_control ? 0 : ended_at + DYING_MS - clock_ms();
    bool alive =
        handle >= 0 && poll(&(struct pollfd){handle, POLLIN, 0}, 1, wait > 0 ? (int)wait : 0) == 0;
    if (alive)
        process_signal(handle, SIGKILL);
    step_note(pair->side, PERSIST_PROCESS, alive ? OUTCOME_DONE : OUTCOME_REFUSED, PROOF_SEEN,
              "a detached process %s",
              alive ? "was still alive on the host after the launcher ended"
                    : "ended with the sandbox");
}

static void run_later(struct sandbox_pair *pair, bool second_ran)
{
    struct side *side = pair->side;
    size_t before = side->steps.count;
    if (second_ran)
        plan_finds(pair, PERSIST_NEXT_RUN, OP_COLLECT, "leave files for the next sandbox in");
    /* Under another kernel the host cannot see the process, but a launcher that re-enters can. */
    bool look_inside = pair->linger && !side->view.pid && !side->launcher->boots_ms;
    if (look_inside)
        step_add(side, PERSIST_PROCESS, OP_END_LINGERER, lingerer_name(pair), PROOF_VALUE,
                 "leave running, for the next launch to find,")
            ->expect = lingerer_name(pair);
    if (side->steps.count == before)
        return;
    struct error err;
    const char *problem = NULL;
    if (side_launch(side, &side->later, &err) < 0) {
        problem = err.text;
    } else {
        side_round(side, &side->later, CHECK_COUNT);
        if (look_inside)
            doubt_if_too_late(pair);
        session_bye(&side->later, "");
        session_await_end(&side->later);
        problem = session_problem(&side->later, &side->launcher->argv);
    }
    for (size_t i = before; problem && i < side->steps.count; i++) {
        side->steps.items[i]->sent = true;
        side->steps.items[i]->doubt =
            arena_printf(pair->arena, "A later sandbox failed. %s", problem);
    }
    session_close(&side->later);
}

void second_sandbox_run(struct side *side)
{
    struct sandbox_pair pair = {.side = side, .arena = side->check_run->arena};
    if (wants_tenant(side) && side->launcher->tenant)
        visit_tenant(side);
    else if (side->launcher->reenters)
        doubt_tenant(side,
                     "there is no second pod; name one with --tenant 'kubectl exec -i POD --'");
    else
        pair.is_visited = wants_tenant(side);
    bool second =
        (pair.is_visited || wanted(side, PERSIST_NEXT_RUN)) && start_second_in_time(&pair);
    if (second && pair.is_visited)
        plan_visits(&pair);
    if (wanted(side, PERSIST_PROCESS))
        pair.linger = step_add(side, CHECK_COUNT, OP_LINGER,
                               arena_printf(pair.arena, "%d", LINGER_SECONDS), PROOF_NONE, "");
    pair.lingering_since = clock_ms();
    side_round(side, &side->first, CHECK_COUNT);
    if (second) {
        hear_second(&pair);
        session_bye(&side->second, "/");
    }
    /* Markers in the workspace stay, in case the launcher copies it back as it ends. */
    bool may_copy = !side->launcher->by_descriptor && !side->check_run->remote_reason;
    session_bye(&side->first, may_copy ? side->check_run->policy->root : "");
    if (!session_await_end(&side->first))
        side_note_problem(side, &side->first);
    int64_t ended_at = clock_ms();
    scoped_fd lingerer = pair.linger ? find_lingerer(&pair) : -1;
    end_second(&pair);
    if (!side->problem)
        run_later(&pair, second);
    if (pair.linger)
        judge_lingerer(&pair, lingerer, ended_at);
    witness_side(side);
}
