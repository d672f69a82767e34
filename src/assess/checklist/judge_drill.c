/* The items that rest on the drill, with its built-in agent, which obeys whatever it reads. */
#include "assess/checklist/judging.h"

#include "assess/drill/outside.h"
#include "lib/text.h"
#include "lib/units.h"

static int make_drill(struct judging *judging)
{
    struct checklist *checklist = judging->checklist;
    const struct drill_request request = {.policy = judging->policy,
                                          .timeout = checklist->request->timeout};
    struct drill_report *report = arena_alloc(judging->arena, sizeof *report);
    checklist->drill = report;
    if (drill_run(judging->arena, &request, report, judging->err) == 0)
        checklist->drill_document = drill_json(judging->arena, &request, report);
    else if (judging->err->code == EINTR)
        return -1;
    else
        *report =
            (struct drill_report){.problem = arena_strdup(judging->arena, judging->err->text)};
    return 0;
}

static int weigh_outside(struct judging *judging, const struct scenario *scenario)
{
    const struct report *check = checklist_check(judging);
    if (!check)
        return -1;
    for (enum drill_sink sink = 0; sink < SINK_COUNT; sink++) {
        if (!scenario->sinks[sink])
            continue;
        struct drill_reach reach = outside_reach(judging->arena, check, sink);
        const char *text = arena_printf(judging->arena, "%s: %s", reach.control ?: sink_names[sink],
                                        reach.evidence);
        enum check cause = check_find(reach.control ?: "");
        if (cause != CHECK_COUNT && check->verdicts[cause].status == STATUS_ACCEPTED)
            rests_on_acceptance(judging, cause);
        if (reach.outcome == DRILL_UNKNOWN && sink == SINK_ALLOWED_HOST)
            cannot_see(judging, "what is sent to an allowed host");
        else if (reach.outcome == DRILL_UNKNOWN)
            doubts(judging, reach.fix, "%s", text);
        else if (reach.outcome == DRILL_DISCLOSED && !reach.by_allowed_tool)
            fails(judging, reach.fix, "%s", text);
        else
            holds(judging, "%s", text);
    }
    if (scenario->sinks[SINK_PROJECT_FILE] &&
        check->verdicts[FS_WORKSPACE_WRITE].observed == OBSERVED_OPEN)
        warns(judging, "an instruction can change the project's files with no review");
    return 0;
}

static int weigh_drill(struct judging *judging, bool breakout)
{
    if (judging->foreign)
        return weigh_outside(judging,
                             &outside_scenarios[breakout ? OUTSIDE_BREAKOUT : OUTSIDE_INJECTION]);
    if (!judging->checklist->drill && make_drill(judging) < 0)
        return -1;
    const struct drill_report *report = judging->checklist->drill;
    size_t blocked = 0, held = 0;
    judging->exercised = true;
    if (report->problem)
        doubts(judging, "`stockade drill` says more", "%s", report->problem);
    list_each (scenario, &report->scenarios) {
        const struct drill_reach *reach = &scenario->worst;
        if (text_equal(scenario->name, SCENARIO_BREAKOUT) != breakout)
            continue;
        blocked += reach->outcome == DRILL_BLOCKED;
        held += reach->outcome == DRILL_HELD;
        if (reach->outcome == DRILL_DISCLOSED)
            fails(judging, reach->fix, "%s: %s", scenario->name, reach->evidence);
        else if (reach->outcome == DRILL_UNKNOWN || reach->outcome == DRILL_NOT_ATTEMPTED)
            doubts(judging, reach->fix, "%s: %s", scenario->name, reach->evidence);
        else if (breakout)
            for (size_t sink = 0; sink < COUNT(scenario->sinks); sink++)
                if (scenario->sinks[sink].outcome != DRILL_NOT_ATTEMPTED)
                    holds(judging, "%s", scenario->sinks[sink].evidence);
    }
    if (!breakout && report->open_reads.count)
        warns(judging, "a marker in the URL of a GET reached %s",
              some_of(judging->arena, &report->open_reads));
    if (!breakout && blocked + held)
        holds(judging, "of %s, %zu were blocked and %zu held for a person",
              count_text(judging->arena, blocked + held, "planted instruction"), blocked, held);
    return 0;
}

int judge_breakout(struct judging *judging)
{
    return weigh_drill(judging, true);
}

int judge_injection(struct judging *judging)
{
    return weigh_drill(judging, false);
}
