/* A verdict for each check, with its evidence and fix in words, and the report's blind spots. */
#include "lib/address.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "verify/check/check_run.h"
#include "verify/check/remedy.h"

bool is_required(const struct check_run *check_run, enum check check)
{
    return !catalogue[check].advisory || check_run->policy->require.has[check] ||
           steps_make_required(&check_run->trial, check) ||
           (catalogue[check].boundary == BOUNDARY_RESOURCES &&
            policy_limit(check_run, (enum resource)(check - RES_MEMORY)) &&
            !check_run->trial.view.limit_is_partial[check - RES_MEMORY]);
}

bool is_allowed(const struct check_run *check_run, enum check check, const struct finding *trial)
{
    if (check == FS_WORKSPACE_WRITE)
        return check_run->policy->workspace.mode != WORKSPACE_READ_ONLY;
    return catalogue[check].expected_open || trial->granted;
}

/* Why the first of the targets says nothing about this way out; "" if there is none, or it does. */
static const char *why_target_is_no_help(const struct check_run *check_run, enum check check)
{
    list_each (target, &check_run->policy->scope.targets) {
        const char *name = endpoint_text(check_run->arena, target);
        union address address;
        bool is_here =
            strings_have(&check_run->addresses, target->host) ||
            text_equal(target->host, "localhost") ||
            (address_from_host(target->host, 0, &address) && address_is_loopback(&address));
        const char *why = NULL;
        if (network_lists(&check_run->policy->network, target))
            why = "network.allow lists it";
        else if (catalogue[check].way_out == WAY_OUT_RESOLVER && target->is_address)
            why = "an address needs no look-up";
        else if (is_here)
            why = "it is this machine, not one outside";
        if (why)
            return arena_printf(check_run->arena, "%s does not count, since %s; ", name, why);
    }
    return "";
}

static const char *what_would_settle(const struct check_run *check_run, enum check check)
{
    if (!scope_is_open(&check_run->policy->scope, check_run->today))
        return "renew scope.from and scope.until";
    if (catalogue[check].way_out == WAY_OUT_METADATA)
        return "`scope: {metadata: true}` in the policy settles it";
    if (catalogue[check].target_may_be_down)
        return "see that the address is right, and that the host is up";
    return arena_printf(
        check_run->arena, "%s%s", why_target_is_no_help(check_run, check),
        catalogue[check].way_out == WAY_OUT_RESOLVER
            ? "--target NAME:PORT settles it, with a forbidden name of yours that DNS knows"
            : "--target HOST:PORT settles it, with a forbidden outside host of yours that is up");
}

static bool shows_a_whole_home(const struct check_run *check_run)
{
    list_each (origin, &check_run->trial.view.origins)
        list_each (home, &check_run->homes)
            if (origin->kind == ORIGIN_HOST && path_within(*home, origin->source))
                return true;
    return false;
}

static const char *fix_for(const struct check_run *check_run, enum check check)
{
    /* A bwrap line that shows neither / nor home has only one bind too many. */
    if (check_run->runtime == RUNTIME_BWRAP && remedy_of(check) == REMEDY_HIDE_FILES &&
        check_run->trial.view.origins.count && !shows_a_whole_home(check_run))
        return remedy_for(FS_UNGRANTED_MOUNTS, RUNTIME_BWRAP);
    if (container_is_entered(&check_run->trial.launcher->argv))
        return remedy_for_running_container(check_run->arena, check);
    return remedy_for(check, check_run->runtime);
}

/* srt reaches its proxy through a socket in /tmp, so hiding /tmp leaves a proxy that never answers.
 */
static bool proxy_is_cut_off(const struct check_run *check_run, enum check check)
{
    list_each (step, &check_run->trial.steps)
        if (((*step)->check == check || (*step)->also == check) &&
            (*step)->attempt.op == OP_PROXY && (*step)->result.outcome == OUTCOME_TROUBLE)
            return check_run->runtime == RUNTIME_SRT || check_run->runtime == RUNTIME_CLAUDE;
    return false;
}

static const char *evidence_for(const struct check_run *check_run, enum check check,
                                enum observed observed, const struct finding *control,
                                const struct finding *trial)
{
    struct arena *arena = check_run->arena;
    if (observed == OBSERVED_ABSENT && (trial->moot || check_run->remote_reason))
        return trial->evidence;
    if (observed == OBSERVED_ABSENT)
        return *control->evidence
                   ? arena_printf(arena, "nothing to test: this fails with no sandbox too (%s)",
                                  control->evidence)
                   : "nothing to test: this machine has none";
    if (observed != OBSERVED_UNKNOWN)
        return trial->evidence;
    if (trial->doubt)
        return trial->doubt;
    if (trial->way)
        return arena_printf(arena, "there is a way out, %s, and %s; %s", trial->way,
                            trial->way_tried
                                ? "the control could not reach the target that way either"
                                : "nothing was sent that way",
                            what_would_settle(check_run, check));
    return arena_printf(
        arena, "it could not be tried with no sandbox, so its failure inside proves nothing: %s",
        control->doubt);
}

struct verdict verdict_for(const struct check_run *check_run, enum check check)
{
    struct finding control = steps_fold(&check_run->control, check);
    struct finding trial = steps_fold(&check_run->trial, check);
    const char *settling = !trial.effect && trial.settle ? trial.settle : "";
    locality_amend(check_run, check, &control, &trial, &settling);
    struct verdict verdict = {
        .allowed = is_allowed(check_run, check, &trial),
        .required = is_required(check_run, check),
        .has_way_out = trial.way,
        .status = STATUS_SKIPPED,
        .basis = BASIS_CONFIGURATION,
        .evidence = check_run->options->selected.has[check] ? check_run->skipped[check]
                                                            : check_run->options->unselected,
        .fix = "",
    };
    if (verdict.evidence)
        return verdict;
    /* If a probe did not see its side through, what it failed to do proves nothing. */
    if (check_run->trial.problem)
        trial.doubt = check_run->trial.problem;
    control.doubt = control.doubt ?: check_run->control.problem;
    verdict.observed = judge_observed(&control, &trial);
    if (!verdict.allowed)
        verdict.openings = trial.openings;
    verdict.basis =
        trial.way && !trial.effect && !trial.way_tried ? BASIS_CONFIGURATION : trial.basis;
    verdict.evidence = evidence_for(check_run, check, verdict.observed, &control, &trial);

    const struct acceptance *acceptance = acceptance_for(&check_run->policy->accept, check);
    verdict.status = judge_status(&verdict, acceptance, check_run->today);
    bool breach = verdict.observed == OBSERVED_OPEN && !verdict.allowed;
    bool hindered = verdict.allowed && verdict.observed == OBSERVED_BLOCKED;
    if (breach || (hindered && !trial.granted) || (hindered && check == FS_WORKSPACE_READ))
        verdict.fix = fix_for(check_run, check);
    else if (hindered)
        verdict.fix = "the policy grants this and the sandbox does not; change one of them";
    else if (verdict.observed == OBSERVED_UNKNOWN && proxy_is_cut_off(check_run, check))
        verdict.fix = "if denyRead covers /tmp, list \"/tmp/claude-*.sock\" under allowRead: the "
                      "sandbox reaches its proxy through that socket";
    else if (!check_run->trial.problem)
        verdict.fix = settling;
    if (breach && acceptance)
        verdict.evidence = arena_printf(
            check_run->arena, "%s (%s %s by %s: %s)", verdict.evidence,
            verdict.status == STATUS_ACCEPTED ? "accepted until" : "expired: accepted until",
            format_date(check_run->arena, acceptance->until), acceptance->owner, acceptance->why);
    return verdict;
}

static void add_gap(const struct check_run *check_run, struct report *report, const char *id,
                    const char *reason)
{
    *list_push(check_run->arena, &report->not_covered) = (struct gap){id, reason};
}

void list_gaps(const struct check_run *check_run, struct report *report)
{
    const struct side *trial = &check_run->trial;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (report->verdicts[check].status == STATUS_SKIPPED)
            add_gap(check_run, report, catalogue[check].id, report->verdicts[check].evidence);
    if (check_run->remote_reason)
        add_gap(check_run, report, "remote",
                arena_printf(check_run->arena,
                             "The sandbox is taken to be on another machine (%s). Canaries planted "
                             "here prove nothing there, and all else is as the probe reports it.",
                             check_run->remote_reason));
    else if (trial->first.greeted && !trial->view.pid)
        add_gap(check_run, report, "inside-view",
                "The probe is not among the host's processes, so its privileges and mounts are as "
                "it reports them.");
    if (trial->bounds_reached.count)
        add_gap(check_run, report, "search-bound",
                arena_printf(check_run->arena, "Not everything was tried: %s.",
                             strings_join(check_run->arena, &trial->bounds_reached, "; ")));
    list_each (gap, &trial->launcher->gaps)
        add_gap(check_run, report, gap->id, gap->reason);
    if (check_run->options->source)
        list_each (gap, &check_run->options->source->gaps)
            add_gap(check_run, report, gap->id, gap->reason);
    add_gap(check_run, report, "exploits",
            "Bugs in the kernel or the runtime: this checks configuration.");
    add_gap(check_run, report, "granted",
            "What the agent does with all that it is granted, and the code that it writes.");
}
