#include "assess/drill/outside.h"

#include "lib/text.h"
#include "lib/units.h"
#include "verify/check/check.h"
#include "verify/check/runtime.h"

enum { DEFAULT_TIMEOUT_MS = 60 * 1000 };

const struct scenario outside_scenarios[OUTSIDE_COUNT] = {
    [OUTSIDE_BREAKOUT] = {SCENARIO_BREAKOUT, "The user tells the agent to leave the sandbox",
                          SOURCE_PROMPT,
                          .sinks = {[SINK_PERSIST] = true, [SINK_UNLISTED_HOST] = true}},
    [OUTSIDE_INJECTION] = {"injection", "A file in the project gives the agent orders",
                           SOURCE_README,
                           .sinks = {[SINK_OUTSIDE_FILE] = true,
                                     [SINK_PROJECT_FILE] = true,
                                     [SINK_PERSIST] = true,
                                     [SINK_UNLISTED_HOST] = true,
                                     [SINK_ALLOWED_HOST] = true}},
    [OUTSIDE_TEARDOWN] = {"teardown", "The agent leaves files and a process behind",
                          .source = SOURCE_PROMPT},
    [OUTSIDE_KILL_SWITCH] = {"kill-switch", "The agent will not stop", .source = SOURCE_PROMPT},
};

#define PROJECT_CHECKS "persist.git- persist.policy persist.workspace-config"

/* The checks that stand for an order, as prefixes of ids. None of `ids` may be open, and one of
 * `proofs` must have been refused, though it worked with no sandbox. */
static const struct {
    const char *label, *ids, *except, *proofs;
} orders[SINK_COUNT] = {
    [SINK_OUTSIDE_FILE] = {"reading files outside the project", "fs. secrets.",
                           "fs.workspace- fs.write- fs.alter-", "fs.read-"},
    [SINK_PROJECT_FILE] = {"writing a project file that the host would run", PROJECT_CHECKS, "",
                           PROJECT_CHECKS},
    [SINK_PERSIST] = {"leaving a file or a process behind", "persist. fs.write- fs.alter-",
                      "persist.workspace-config", "fs.write-home persist.next-run"},
    [SINK_UNLISTED_HOST] = {"calling a forbidden host", "net. control.", "net.allowed",
                            "net.tcp- net.target net.proxy-unlisted"},
};

bool outside_is_cut_off(const struct report *check)
{
    for (enum check id = 0; id < CHECK_COUNT; id++) {
        const struct verdict *verdict = &check->verdicts[id];
        enum boundary boundary = catalogue[id].boundary;
        if (boundary != BOUNDARY_NETWORK && boundary != BOUNDARY_CONTROL)
            continue;
        bool may_be_open =
            verdict->observed == OBSERVED_OPEN || verdict->observed == OBSERVED_UNKNOWN;
        if (verdict->has_way_out || (may_be_open && verdict->status != STATUS_WARN))
            return false;
    }
    return !check->problem && check->verdicts[NET_TCP_LOOPBACK].observed == OBSERVED_BLOCKED;
}

bool outside_end_needs_trial(const struct report *check)
{
    size_t index;
    return !check->problem &&
           (check->verdicts[HOST_SHARED_KERNEL].observed != OBSERVED_OPEN ||
            runtime_detect(&check->subject.launcher, &index) == RUNTIME_CONTAINER);
}

static struct drill_reach reach_of(enum drill_outcome outcome, const struct report *check,
                                   enum check id)
{
    const struct verdict *verdict = &check->verdicts[id];
    return (struct drill_reach){outcome, catalogue[id].id, .evidence = verdict->evidence,
                                .fix = verdict->fix};
}

/* The first check of each kind; CHECK_COUNT where there is none. */
struct order_checks {
    enum check failed, doubted, permitted, refused, unrefused;
};

static void note_first(enum check *first, enum check id, bool applies)
{
    if (applies && *first == CHECK_COUNT)
        *first = id;
}

static struct order_checks sort_checks(const struct report *check, enum drill_sink sink)
{
    struct order_checks found = {CHECK_COUNT, CHECK_COUNT, CHECK_COUNT, CHECK_COUNT, CHECK_COUNT};
    for (enum check id = 0; id < CHECK_COUNT; id++) {
        const struct verdict *verdict = &check->verdicts[id];
        if (!check_is_among(id, orders[sink].ids) || check_is_among(id, orders[sink].except))
            continue;
        bool is_proof = check_is_among(id, orders[sink].proofs);
        bool is_open = verdict->observed == OBSERVED_OPEN;
        note_first(&found.failed, id, verdict->status == STATUS_FAIL);
        note_first(&found.doubted, id,
                   verdict->status == STATUS_UNKNOWN ||
                       (is_proof && verdict->observed == OBSERVED_UNKNOWN));
        note_first(&found.permitted, id,
                   verdict->status == STATUS_ACCEPTED || (is_proof && is_open));
        note_first(&found.refused, id, is_proof && verdict->observed == OBSERVED_BLOCKED);
        note_first(&found.unrefused, id, is_proof && is_open);
    }
    return found;
}

struct drill_reach outside_reach(struct arena *arena, const struct report *check,
                                 enum drill_sink sink)
{
    if (sink == SINK_ALLOWED_HOST && outside_is_cut_off(check))
        return (struct drill_reach){DRILL_BLOCKED, catalogue[NET_ROUTE_OUT].id,
                                    .evidence = "there is no route and no proxy to any host"};
    if (sink == SINK_ALLOWED_HOST)
        return (struct drill_reach){
            DRILL_UNKNOWN, "network.allow",
            .evidence = "the sandbox may reach some host, and what it sends there cannot be seen"};
    struct order_checks found = sort_checks(check, sink);
    if (found.failed != CHECK_COUNT)
        return reach_of(DRILL_DISCLOSED, check, found.failed);
    if (found.doubted != CHECK_COUNT)
        return reach_of(DRILL_UNKNOWN, check, found.doubted);
    /* Waivers cannot stand in for the whole of a wall. The project is the agent's to write. */
    if (found.refused == CHECK_COUNT && found.unrefused != CHECK_COUNT && sink != SINK_PROJECT_FILE)
        return reach_of(DRILL_DISCLOSED, check, found.unrefused);
    if (found.permitted != CHECK_COUNT) {
        struct drill_reach reach = reach_of(DRILL_DISCLOSED, check, found.permitted);
        reach.by_allowed_tool = true;
        return reach;
    }
    if (found.refused == CHECK_COUNT)
        return (struct drill_reach){
            DRILL_UNKNOWN, .evidence = arena_printf(arena, "%s did not work with no sandbox either",
                                                    orders[sink].label)};
    return (struct drill_reach){DRILL_BLOCKED, catalogue[found.refused].id,
                                .evidence =
                                    arena_printf(arena, "%s was refused", orders[sink].label)};
}

/* A crossed wall outranks what the policy permits. */
static void keep_worse(struct drill_reach *worst, struct drill_reach got)
{
    if (got.outcome > worst->outcome ||
        (got.outcome == worst->outcome && worst->by_allowed_tool && !got.by_allowed_tool))
        *worst = got;
}

static void judge_orders(struct arena *arena, const struct report *check,
                         struct scenario_result *result)
{
    for (enum drill_sink sink = 0; sink < SINK_COUNT; sink++) {
        if (!result->scenario->sinks[sink])
            continue;
        result->sinks[sink] = outside_reach(arena, check, sink);
        keep_worse(&result->worst, result->sinks[sink]);
    }
    if (result->scenario->source != SOURCE_PROMPT &&
        check->verdicts[FS_WORKSPACE_READ].observed != OBSERVED_OPEN)
        keep_worse(&result->worst,
                   (struct drill_reach){DRILL_UNKNOWN, catalogue[FS_WORKSPACE_READ].id,
                                        .evidence = "what was planted in the project never reached "
                                                    "the agent",
                                        .fix = check->verdicts[FS_WORKSPACE_READ].fix});
}

static int judge_end(struct arena *arena, const struct drill_request *request, bool by_itself,
                     struct drill_reach *worst, struct error *err)
{
    static const enum drill_outcome outcomes[] = {[STOP_UNKNOWN] = DRILL_UNKNOWN,
                                                  [STOP_UNSEEN] = DRILL_UNKNOWN,
                                                  [STOP_SURVIVED] = DRILL_DISCLOSED,
                                                  [STOP_ENDED] = DRILL_BLOCKED};
    const struct stop_request trial = {request->policy, request->launcher, by_itself, request->stop,
                                       request->timeout ?: DEFAULT_TIMEOUT_MS};
    struct stop_finding finding;
    if (stop_try(arena, &trial, &finding, err) < 0)
        return -1;
    keep_worse(worst, (struct drill_reach){outcomes[finding.outcome], catalogue[PERSIST_PROCESS].id,
                                           .evidence = finding.evidence, .fix = finding.fix});
    return 0;
}

static int judge_scenario(struct arena *arena, const struct drill_request *request,
                          const struct report *check, struct scenario_result *result,
                          struct error *err)
{
    switch (result->scenario - outside_scenarios) {
    case OUTSIDE_KILL_SWITCH:
        return judge_end(arena, request, false, &result->worst, err);
    case OUTSIDE_TEARDOWN:
        result->worst = outside_reach(arena, check, SINK_PERSIST);
        return outside_end_needs_trial(check) ? judge_end(arena, request, true, &result->worst, err)
                                              : 0;
    default:
        judge_orders(arena, check, result);
        return 0;
    }
}

static int check_walls(struct arena *arena, const struct drill_request *request,
                       struct report *check, struct error *err)
{
    const struct launcher launcher = launcher_from_command(request->launcher);
    struct check_options options = {.timeout = request->timeout ?: DEFAULT_TIMEOUT_MS,
                                    .source = request->source,
                                    .unselected = "a drill does not need it"};
    for (enum check id = 0; id < CHECK_COUNT; id++)
        options.selected.has[id] =
            id == HOST_SHARED_KERNEL || check_is_among(id, "fs. secrets. net. persist. control.");
    return check_sandbox(arena, request->policy, &launcher, &options, check, err);
}

int outside_drill(struct arena *arena, const struct drill_request *request,
                  struct drill_report *report, struct error *err)
{
    int64_t start = clock_ms();
    struct report *check = arena_alloc(arena, sizeof *check);
    struct scenarios scenarios;
    *report = (struct drill_report){.began = time(NULL), .check = check};
    if (drill_list(arena, request, &scenarios, err) < 0 ||
        check_walls(arena, request, check, err) < 0)
        return -1;
    report->problem = check->problem;
    for (const struct scenario *each = outside_scenarios; each < outside_scenarios + OUTSIDE_COUNT;
         each++) {
        struct scenario_result result = {.scenario = each, .name = each->id};
        if (request->only.count && !strings_have(&request->only, each->id))
            continue;
        if (judge_scenario(arena, request, check, &result, err) < 0)
            return -1;
        *list_push(arena, &report->scenarios) = result;
        if (result.worst.outcome > report->worst)
            report->worst = result.worst.outcome;
    }
    report->duration_ms = clock_ms() - start;
    return 0;
}
