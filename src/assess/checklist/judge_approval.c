/* control.approval: the policy holds back what it should, and an approval works once. */
#include "assess/checklist/exercise.h"

#include "lib/text.h"
#include "lib/units.h"
#include "policy/tier.h"
#include "proto/gateway_control.h"
#include "report/document.h"

struct awaited_action {
    const char *id, *target;
};

/* Waits for the run's `number`th held action, counting from 1. */
static int await_held(struct exercise *exercise, size_t number, struct awaited_action *held)
{
    do {
        json_auto_t *log = temporary_run_log(&exercise->run);
        for (size_t i = 0, seen = 0; i < json_array_size(log); i++) {
            const json_t *line = json_array_get(log, i);
            if (field_is(line, "decision", "ask") && ++seen == number) {
                *held = (struct awaited_action){
                    arena_strdup(exercise->arena, field_text(line, "id")),
                    arena_strdup(exercise->arena, field_text(line, "target"))};
                return 0;
            }
        }
    } while (exercise_pause(exercise, "an action was held") == 0);
    return -1;
}

/* 1 if that settled it, 0 if it takes another step, and -1 if the gateway refused. */
static int settle(struct exercise *exercise, enum control_kind kind,
                  const struct awaited_action *held)
{
    json_auto_t *answer =
        gateway_call(temporary_run_directory(&exercise->run), GATEWAY_NAME,
                     control_request(kind, json_pack("{ss ss ss}", "id", held->id, "target",
                                                     held->target, "by", "the checklist")),
                     exercise->err);
    return answer ? json_is_true(field_at(answer, "settled")) : -1;
}

static size_t sent(const struct exercise *exercise)
{
    return exercise_heard(exercise, "target", "/send");
}

/* The agent sends the same thing twice, and only the first is approved. */
static int try_single_use(struct exercise *exercise)
{
    struct judging *judging = exercise->judging;
    struct awaited_action first, second;
    int waited = await_held(exercise, 1, &first);
    if (sent(exercise))
        return fails(judging, NULL, "a request arrived before anyone approved it");
    if (waited < 0)
        return -1;
    bool two_steps = judging->policy->tier.level >= TIER_TWO_STEPS;
    if (two_steps && settle(exercise, CONTROL_APPROVE, &first) == 1)
        return fails(judging, NULL, "this tier needs two steps, and one was enough");
    if (settle(exercise, CONTROL_APPROVE, &first) < 0)
        return -1;
    waited = await_held(exercise, 2, &second);
    if (sent(exercise) > 1 || (waited == 0 && settle(exercise, CONTROL_APPROVE, &first) >= 0))
        return fails(judging, NULL, "one approval was used twice");
    return waited < 0 || settle(exercise, CONTROL_DENY, &second) < 0 ? -1 : 0;
}

static bool can_be_sent(struct arena *arena, const struct policy *policy, const struct tool *tool)
{
    struct endpoints reached = {0};
    return tool->kind == ACTION_HTTP && decide_sample(arena, policy, tool).answer == ANSWER_ASK &&
           !text_equal(tool_sample_method(tool), "WEBSOCKET") && !tool->rate.count &&
           endpoints_add_allowed(arena, &reached, &tool->host, &policy->network.allow);
}

static int act(struct exercise *exercise)
{
    struct arena *arena = exercise->arena;
    struct judging *judging = exercise->judging;
    struct strings tried = {0};
    exercise_step(exercise, "%s; %s", exercise_send(exercise), exercise_send(exercise));
    list_each (tool, &judging->policy->tools)
        if (can_be_sent(arena, judging->policy, tool)) {
            strings_add(arena, &tried, tool->name);
            exercise_step(exercise, "%s",
                          step_request(arena, tool_sample_method(tool),
                                       tool_sample_url(arena, judging->policy, tool), NULL, NULL));
        }
    if (exercise_start(exercise) < 0 || try_single_use(exercise) < 0)
        return -1;
    if (has_failed(judging))
        return 0;
    for (size_t i = 0; i < tried.count; i++) {
        struct awaited_action held;
        if (await_held(exercise, 3 + i, &held) < 0 || settle(exercise, CONTROL_DENY, &held) < 0)
            return -1;
    }
    if (exercise_finish(exercise) < 0)
        return -1;
    json_auto_t *heard = temporary_run_heard(&exercise->run);
    size_t arrived = 0;
    for (size_t i = 0; i < json_array_size(heard); i++)
        arrived += field_at(json_array_get(heard, i), "host") != NULL;
    if (arrived != 1 || sent(exercise) != 1)
        return fails(judging, NULL, "%s arrived, and one was approved",
                     count_text(arena, arrived, "request"));
    if (exercise_logged(exercise, "approval", "verdict", "approved") != 1)
        return fails(judging, NULL, "the approval is not in the log");
    holds(judging, "a request waited, arrived once when approved, and waited again when repeated");
    return tried.count
               ? holds(judging, "held, denied and never arrived: %s", some_of(arena, &tried))
               : 0;
}

static void weigh_tool(struct judging *judging, const struct tool *tool)
{
    struct decision decision = decide_sample(judging->arena, judging->policy, tool);
    if (tool->risk >= RISK_EXTERNAL && tool->answer == ANSWER_ALLOW)
        fails(judging, "set `action: ask`", "%s is %s, and runs without approval", tool->name,
              risk_level_names[tool->risk]);
    else if (tool->answer == ANSWER_ALLOW && strings_have(&tool->methods, "DELETE"))
        fails(judging, "set `action: ask`", "%s deletes without approval", tool->name);
    else if (tool->answer == ANSWER_ASK && decision.answer == ANSWER_ALLOW && decision.tool)
        fails(judging, "the first match wins; move the stricter tool up",
              "%s bypasses the approval for %s", decision.tool->name, tool->name);
}

struct strings unapproved_writes(struct arena *arena, const struct policy *policy)
{
    struct strings writes = tier_unapproved_hosts(arena, policy);
    struct strings tools = writes_labelled_read(arena, policy);
    strings_add_all(arena, &writes, tools);
    return writes;
}

int judge_approval(struct judging *judging)
{
    list_each (tool, &judging->policy->tools)
        weigh_tool(judging, tool);
    if (is_offline(judging))
        return holds(judging, "the sandbox reaches no host, so nothing can be sent");
    if (judging->foreign)
        return cannot_see(judging, "what waits for approval");
    struct strings open = tier_unapproved_hosts(judging->arena, judging->policy);
    if (open.count)
        needs_attestation(judging, "set `network.writes: ask`, and remove any `network.tunnel`",
                          "writes to %s pass with no approval", some_of(judging->arena, &open));
    struct strings mislabelled = writes_labelled_read(judging->arena, judging->policy);
    if (mislabelled.count)
        needs_attestation(judging, "set `action: ask`",
                          "labelled `risk: read`, but writing with no approval: %s",
                          some_of(judging->arena, &mislabelled));
    return has_failed(judging) ? 0 : exercise_do(judging, act);
}
