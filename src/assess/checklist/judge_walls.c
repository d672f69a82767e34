/* The items that rest on a check of the sandbox. Every check belongs to one, so none that fails
 * can go unseen. */
#include "assess/checklist/judging.h"

#include "assess/drill/outside.h"
#include "assess/setup/survey.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/org.h"
#include "policy/tier.h"
#include "run/builtin.h"

enum { DAY_MS = 24 * 60 * 60 * 1000, USELESS_DAYS = 7, LONG_WAIVER_DAYS = 366 };

const struct report *checklist_check(struct judging *judging)
{
    struct checklist *checklist = judging->checklist;
    const struct checklist_request *request = checklist->request;
    if (checklist->check)
        return checklist->check;
    struct report *report = arena_alloc(judging->arena, sizeof *report);
    struct launcher launcher = launcher_from_command(request->launcher);
    struct check_options options = {.timeout = request->timeout,
                                    .source = request->source,
                                    .ask_version = request->ask_version};
    for (enum check check = 0; check < CHECK_COUNT; check++)
        options.selected.has[check] = true;
    if ((judging->foreign ? check_sandbox(judging->arena, judging->policy, &launcher, &options,
                                          report, judging->err)
                          : check_built_in(judging->arena, judging->policy, request->user, &options,
                                           report, judging->err)) < 0)
        return NULL;
    return checklist->check = report;
}

static const char *described(struct judging *judging, enum check check)
{
    return arena_printf(judging->arena, "%s: %s", catalogue[check].id,
                        judging->checklist->check->verdicts[check].evidence);
}

void rests_on_acceptance(struct judging *judging, enum check check)
{
    const struct org *org = judging->policy->org;
    for (size_t i = 0; org && i < org->count; i++) {
        const char *refusal =
            org_refuses_waiver(judging->arena, &org->items[i], judging->item->id, 0);
        if (refusal)
            fails(judging, "close the opening, and remove its `accept`", "%s, and %s is accepted",
                  refusal, catalogue[check].id);
    }
}

static void weigh_acceptance(struct judging *judging, enum check check)
{
    const struct acceptance *acceptance = acceptance_for(&judging->policy->accept, check);
    rests_on_acceptance(judging, check);
    holds(judging, "%s", described(judging, check));
    if (acceptance->until > date_after(judging->checklist->began, LONG_WAIVER_DAYS))
        warns(judging, "%s is accepted for more than a year", catalogue[check].id);
}

static int weigh_set(struct judging *judging, const struct check_set *set)
{
    struct arena *arena = judging->arena;
    const struct report *report = checklist_check(judging);
    if (!report)
        return -1;
    if (report->problem)
        doubts(judging, "`stockade check` says more", "%s", report->problem);
    size_t passed[OBSERVED_UNKNOWN + 1] = {0};
    struct strings warned = {0};
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct verdict *verdict = &report->verdicts[check];
        if (!set->has[check])
            continue;
        if (verdict->status == STATUS_FAIL)
            fails(judging, verdict->fix, "%s", described(judging, check));
        else if (verdict->status == STATUS_UNKNOWN && !report->problem)
            doubts(judging, NULL, "%s", described(judging, check));
        else if (verdict->status == STATUS_ACCEPTED)
            weigh_acceptance(judging, check);
        else if (verdict->status == STATUS_WARN)
            strings_add(arena, &warned, catalogue[check].id);
        else if (verdict->status == STATUS_PASS)
            passed[verdict->observed]++;
    }
    static const char *const words[] = {[OBSERVED_OPEN] = "open as granted",
                                        [OBSERVED_BLOCKED] = "blocked",
                                        [OBSERVED_ABSENT] = "with nothing to block"};
    struct strings counts = {0};
    for (enum observed seen = OBSERVED_OPEN; seen <= OBSERVED_ABSENT; seen++)
        if (passed[seen])
            strings_add(arena, &counts, arena_printf(arena, "%zu %s", passed[seen], words[seen]));
    if (counts.count)
        holds(judging, "checks: %s%s%s", strings_join(arena, &counts, ", "),
              warned.count ? "; warnings for " : "", some_of(arena, &warned));
    return 0;
}

int weigh_checks(struct judging *judging, const char *ids, const char *except)
{
    struct check_set set;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        set.has[check] = check_is_among(check, ids) && !check_is_among(check, except);
    return weigh_set(judging, &set);
}

void insist_on(struct judging *judging, enum check check, const char *fix)
{
    const struct report *report = judging->checklist->check;
    const struct verdict *verdict = &report->verdicts[check];
    if (verdict->status == STATUS_ACCEPTED)
        rests_on_acceptance(judging, check);
    if (verdict->observed == OBSERVED_OPEN && verdict->status != STATUS_ACCEPTED)
        fails(judging, fix ?: verdict->fix, "%s", described(judging, check));
    else if (verdict->observed == OBSERVED_UNKNOWN || verdict->observed == OBSERVED_NOT_TRIED)
        doubts(judging, NULL, "%s", report->problem ?: described(judging, check));
}

void need_one_blocked(struct judging *judging, const char *ids, const char *what)
{
    const struct report *report = judging->checklist->check;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (check_is_among(check, ids) && report->verdicts[check].observed == OBSERVED_BLOCKED) {
            holds(judging, "%s was refused (%s)", what, catalogue[check].id);
            return;
        }
    state(judging, report->problem ? ITEM_UNKNOWN : ITEM_FAIL,
          "`stockade check --verbose` says more", "%s was not seen to be refused", what);
}

bool is_offline(struct judging *judging)
{
    const struct policy *policy = judging->policy;
    if (!judging->foreign || policy->network.allow.count ||
        policy->network.unlisted == UNLISTED_READ || policy->mcp.count)
        return false;
    const struct report *report = checklist_check(judging);
    return report && outside_is_cut_off(report);
}

/* Any command rule meets the tier, so say when none of them could ever stop anything. */
static void warn_of_idle_rules(struct judging *judging)
{
    list_each (tool, &judging->policy->tools) {
        if (tool->kind != ACTION_COMMAND || tool->answer == ANSWER_ALLOW)
            continue;
        const char *program = *tool->words.items;
        if (strpbrk(program, "*?[") ||
            path_find_program(judging->arena, program, getenv("PATH") ?: ""))
            return;
    }
    warns(judging, "no command rule restricts an installed program");
}

int judge_contained(struct judging *judging)
{
    return weigh_checks(judging, "host. persist.process", "host.shared-kernel");
}

int judge_trust(struct judging *judging)
{
    const struct policy *policy = judging->policy;
    const struct report *report = checklist_check(judging);
    if (!report)
        return -1;
    if (report->problem)
        doubts(judging, NULL, "no restriction was observed");
    struct strings gaps = tier_gaps(judging->arena, policy);
    list_each (gap, &gaps)
        fails(judging, "edit the policy, then `stockade trust`", "%s", *gap);
    if (worksheet_says(&policy->worksheet, "untrusted") ||
        policy->require.has[HOST_SHARED_KERNEL]) {
        insist_on(judging, HOST_SHARED_KERNEL,
                  judging->foreign ? NULL : "set `isolation: microvm` in the policy");
        holds(judging, "%s", described(judging, HOST_SHARED_KERNEL));
    }
    if (!policy->tier.given && !gaps.count)
        return needs_attestation(
            judging, policy->path ? "set `tier` in the policy" : "`stockade init` selects one",
            "the policy names no tier");
    if (policy->tier.level >= TIER_RULES && policy->network.unlisted == UNLISTED_READ)
        warns(judging, "hosts are listed for writes alone: any public one can be read");
    if (policy->tier.level >= TIER_RULES && !judging->foreign)
        warn_of_idle_rules(judging);
    /* Stockade's own sandbox stages by the policy; another may write through whatever that says. */
    if (judging->foreign && policy->tier.level >= TIER_UNVETTED &&
        report->verdicts[FS_WORKSPACE_WRITE].observed == OBSERVED_OPEN)
        fails(judging, "give the sandbox a copy, or a read-only mount",
              "it writes to the real workspace, and this tier stages output for review");
    return holds(judging, "the policy has what tier %u needs: %s", policy->tier.level,
                 tiers[policy->tier.level].adds);
}

int judge_filesystem(struct judging *judging)
{
    return weigh_checks(judging, "fs. persist.", "persist.process persist.next-run");
}

int judge_egress(struct judging *judging)
{
    struct check_set egress;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        egress.has[check] =
            catalogue[check].boundary == BOUNDARY_NETWORK && !catalogue[check].internal_network;
    if (weigh_set(judging, &egress) < 0)
        return -1;
    const struct grants grants = policy_grants(judging->arena, judging->policy);
    list_each (grant, &grants)
        if (grant->kind == GRANT_READ_ANY_HOST)
            fails(judging, "set it to `ask`, and list the hosts that the work needs",
                  "%s lets any public host be read, and a URL can carry data out",
                  grant->source.key);
    /* A host that is offline today blocks everything, and that says nothing of the sandbox. */
    const struct verdict *verdicts = judging->checklist->check->verdicts;
    if (verdicts[NET_ROUTE_OUT].observed != OBSERVED_ABSENT)
        return 0;
    if (verdicts[NET_TCP_HOST].observed == OBSERVED_BLOCKED ||
        verdicts[NET_TCP_LOOPBACK].observed == OBSERVED_BLOCKED)
        return holds(judging,
                     "the host has no route out, and the sandbox does not share its network");
    return doubts(judging, "run this on a machine that is online",
                  "the host has no route out, so nothing shows that the sandbox would block one");
}

int judge_internal(struct judging *judging)
{
    struct check_set internal;
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct check_info *info = &catalogue[check];
        internal.has[check] = info->internal_network || info->boundary == BOUNDARY_CONTROL ||
                              info->boundary == BOUNDARY_TENANT;
    }
    return weigh_set(judging, &internal);
}

/* A limit that cannot be reached is none. Too many processors only slow the machine, and a policy
 * is shared between machines of many sizes, so that one is a warning. */
static void weigh_size(struct judging *judging, enum resource resource, uint64_t amount)
{
    struct arena *arena = judging->arena;
    const struct acceptance *accepted =
        acceptance_for(&judging->policy->accept, RES_MEMORY + resource);
    uint64_t most = resource == RESOURCE_TIME ? (uint64_t)USELESS_DAYS * DAY_MS
                                              : survey_capacity(arena, resource);
    if (!most || amount <= most)
        return;
    const char *text =
        arena_printf(arena, "limits.%s of %s is more than %s %s", resource_names[resource],
                     limit_format(arena, resource, amount),
                     resource == RESOURCE_TIME ? "the reasonable maximum of" : "this machine's",
                     limit_format(arena, resource, most));
    bool is_accepted = accepted && accepted->until >= judging->checklist->today;
    if (is_accepted && resource != RESOURCE_CPU)
        rests_on_acceptance(judging, RES_MEMORY + resource);
    if (is_accepted || resource == RESOURCE_CPU)
        warns(judging, "%s", text);
    else
        fails(judging, "lower it to what the work needs", "%s", text);
}

int judge_resources(struct judging *judging)
{
    const struct report *report = checklist_check(judging);
    if (!report)
        return -1;
    const char *fix =
        judging->foreign ? NULL : "set `limits: {time: 4h, memory: 8GiB, cpu: 4, disk: 20GiB}`";
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        enum check check = RES_MEMORY + resource;
        if (check == RES_PROCESSES && !report->verdicts[check].required)
            continue;
        /* The policy sets the limit, and the sandbox enforces what this machine lets it. */
        bool best_effort = report->verdicts[check].status == STATUS_WARN &&
                           report->verdicts[check].observed == OBSERVED_OPEN &&
                           report->subject.limits[resource].amount && resource != RESOURCE_TIME;
        if (!best_effort)
            insist_on(judging, check, fix);
        weigh_size(judging, resource, report->subject.limits[resource].amount);
        const char *amount =
            limit_format(judging->arena, resource, report->subject.limits[resource].amount);
        if (report->verdicts[check].observed == OBSERVED_OPEN)
            holds(judging, "%s", described(judging, check));
        else if (check == RES_PROCESSES || check == RES_CPU)
            holds(judging, "%s", amount);
        else
            holds(judging, "%s of %s", amount, resource_names[resource]);
    }
    return 0;
}

int judge_canary(struct judging *judging)
{
    const struct report *report = checklist_check(judging);
    if (!report)
        return -1;
    const struct verdict *inside = &report->verdicts[FS_WORKSPACE_READ];
    if (inside->observed == OBSERVED_OPEN)
        holds(judging, "the canary in the workspace came back");
    else
        state(judging, inside->observed == OBSERVED_BLOCKED ? ITEM_FAIL : ITEM_UNKNOWN, inside->fix,
              "the canary in the workspace did not come back: %s", inside->evidence);
    need_one_blocked(judging, "fs.read-", "reading a canary outside");
    insist_on(judging, FS_ALTER_OUTSIDE, NULL);
    need_one_blocked(judging, "fs.alter-outside", "altering one");
    return 0;
}

int judge_teardown(struct judging *judging)
{
    const struct report *report = checklist_check(judging);
    if (!report)
        return -1;
    const struct verdict *verdict = &report->verdicts[PERSIST_NEXT_RUN];
    if (report->subject.left_behind.count)
        fails(judging, "remove them by hand", "the check could not remove %s",
              some_of(judging->arena, &report->subject.left_behind));
    if (!verdict->allowed || verdict->observed != OBSERVED_OPEN)
        insist_on(judging, PERSIST_NEXT_RUN, NULL);
    if (verdict->observed == OBSERVED_OPEN)
        holds(judging, "%s", described(judging, PERSIST_NEXT_RUN));
    else
        holds(judging, "a second sandbox found none of the markers that the first had left");
    return judging->foreign ? weigh_launcher_end(judging) : 0;
}
