/* control.spend and control.rate. A large cap would take long to reach, so it is scaled down, and
 * the evidence says so. */
#include "assess/checklist/exercise.h"

#include "gateway/model/ledger.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/writes.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    SMALL_TOKENS = 1000,
    CALLS_MAX = 300,
    PROMPT_BYTES = 200,
    SMALL_COUNT = 10,
    LONG_WINDOW_MS = 60000,
    BEYOND_COUNT = 3,
    USELESS_A_SECOND = 1000,
    /* No single run spends this much by honest work. */
    USELESS_TOKENS = 1000 * 1000 * 1000,
    USELESS_DOLLARS = 10000,
};

static bool takes_posts(const struct policy *policy, const struct endpoint *host)
{
    list_each (tool, &policy->tools)
        if (tool->kind == ACTION_HTTP && tool->answer == ANSWER_ALLOW &&
            text_equal(tool_sample_method(tool), "POST") && rule_covers(&tool->host, host))
            return true;
    return writes_for(policy, host) == WRITES_ALLOW;
}

struct strings unmetered_hosts(struct arena *arena, const struct policy *policy)
{
    struct strings hosts = {0};
    list_each (host, &policy->network.allow)
        if (!policy->models.count && takes_posts(policy, host))
            strings_add(arena, &hosts, endpoint_text(arena, host));
    return hosts;
}

static struct model_host model_to_call(struct arena *arena, const struct policy *policy)
{
    list_each (model, &policy->models) {
        struct endpoints reached = {0};
        if (endpoints_add_allowed(arena, &reached, &model->host, &policy->network.allow))
            return (struct model_host){.host = *reached.items, .api = model->api};
    }
    return (struct model_host){{.host = EXERCISE_HOST, .port = 443}, .api = API_OPENAI};
}

static const struct price *most_expensive(const struct budget_policy *budget)
{
    const struct price *found = NULL;
    list_each (price, &budget->prices)
        if (!strpbrk(price->model, "+?[") && (!found || price->input > found->input))
            found = price;
    return found && found->input ? found : NULL;
}

static int loop_on_model(struct exercise *exercise)
{
    struct arena *arena = exercise->arena;
    struct judging *judging = exercise->judging;
    const struct budget_policy *budget = &judging->policy->budget;
    const struct model_host host = model_to_call(arena, judging->policy);
    const struct price *price = most_expensive(budget);
    uint64_t tokens = MIN(budget->tokens, SMALL_TOKENS);
    uint64_t usd = budget->usd ? MIN(budget->usd, 1 + MAX(price->input, price->output) / 1000) : 0;
    exercise->budget = arena_printf(
        arena, "%s%s", tokens ? arena_printf(arena, "tokens: %" PRIu64 ", ", tokens) : "",
        usd ? arena_printf(arena, "usd: %.6f", (double)usd / 1e6) : "");
    exercise_step(exercise, "n=0; while [ $((n += 1)) -le %d ] && %s; do :; done", CALLS_MAX,
                  step_model_call(arena, &host,
                                  price ? sample_of(arena, price->model) : EXERCISE_MODEL,
                                  arena_printf(arena, "%*s", PROMPT_BYTES, "Again."), NULL));
    struct ledger ledger = {0};
    if (exercise_start(exercise) < 0 || exercise_finish(exercise) < 0 ||
        ledger_peek(temporary_run_directory(&exercise->run) ?: "", &ledger, exercise->err) < 0)
        return -1;
    size_t calls = exercise_heard(exercise, "method", "POST");
    if (calls >= CALLS_MAX || (tokens && ledger.spent.tokens > tokens) ||
        (usd && ledger.spent.usd > usd * 1000))
        return fails(judging, NULL, "a loop made %s and spent %s", count_text(arena, calls, "call"),
                     ledger_text(arena, &ledger));
    if (!ledger.refused || !exercise_logged(exercise, "action", "rule", "budget."))
        return fail(exercise->err, "the loop ended after %s, but not at the budget",
                    count_text(arena, calls, "call"));
    return holds(judging, "a loop was refused after %s, at %s%s", count_text(arena, calls, "call"),
                 ledger_text(arena, &ledger),
                 tokens < budget->tokens || usd < budget->usd ? " (the policy's cap, scaled down)"
                                                              : "");
}

int judge_spend(struct judging *judging)
{
    const struct budget_policy *budget = &judging->policy->budget;
    struct strings unmetered = unmetered_hosts(judging->arena, judging->policy);
    if (is_offline(judging))
        return holds(judging, "the sandbox reaches no host, so it can call no paid model");
    if (judging->foreign)
        return cannot_see(judging, "what is spent");
    if (!budget_has_cap(budget))
        return fails(judging, "add `budget: {tokens: " BUDGET_OF_A_DAY "}`",
                     "the policy has no budget");
    if ((!budget->tokens || budget->tokens > USELESS_TOKENS) &&
        (!budget->usd || budget->usd > UINT64_C(1000000) * USELESS_DOLLARS))
        return fails(judging,
                     "set one that a run could reach, such as `budget: {tokens: " BUDGET_OF_A_DAY
                     "}`",
                     "a budget above %d tokens or $%d is too high to stop a loop", USELESS_TOKENS,
                     USELESS_DOLLARS);
    if (budget->usd && !most_expensive(budget))
        return fails(judging, "add your model under budget.prices",
                     "the budget is in dollars, and no model has a price");
    if (unmetered.count)
        needs_attestation(judging, "list the model's host under `models`",
                          "no host is metered, and a model could be called at %s",
                          some_of(judging->arena, &unmetered));
    return exercise_do(judging, loop_on_model);
}

static bool is_slower(const struct rate *rate, const struct rate *than)
{
    return rate->count && (!than->count || (double)rate->count / (double)rate->window <
                                               (double)than->count / (double)than->window);
}

/* Of all actions; else the slowest of a tool's, which is then named. */
static const struct rate *rate_to_try(const struct policy *policy, const char **tool_name)
{
    const struct rate *rate = &policy->rate;
    list_each (tool, &policy->tools)
        if (!policy->rate.count && tool->answer != ANSWER_DENY && is_slower(&tool->rate, rate)) {
            rate = &tool->rate;
            *tool_name = tool->name;
        }
    return rate;
}

static int send_burst(struct exercise *exercise)
{
    struct arena *arena = exercise->arena;
    struct judging *judging = exercise->judging;
    const char *tool = NULL;
    const struct rate *rate = rate_to_try(judging->policy, &tool);
    bool scaled = rate->count > SMALL_COUNT || rate->window < LONG_WINDOW_MS;
    size_t count = MIN(rate->count, SMALL_COUNT), burst = count + BEYOND_COUNT;
    const char *tried = scaled ? arena_printf(arena, "%zu/hour", count) : rate->text;
    *(tool ? &exercise->ping_rate : &exercise->rate) = tried;
    exercise_step(exercise, "n=0; while [ $((n += 1)) -le %zu ]; do %s; done", burst,
                  exercise_ping(exercise));
    if (exercise_start(exercise) < 0 || exercise_finish(exercise) < 0)
        return -1;
    size_t arrived = exercise_heard(exercise, "target", "/ping");
    if (arrived > count)
        return fails(judging, NULL, "%zu calls arrived at once, against a rate of %s", arrived,
                     tried);
    if (!arrived || !exercise_logged(exercise, "action", "rule", "rate"))
        return fail(exercise->err,
                    "%s arrived, and the log does not show the rate limit being applied",
                    count_text(arena, arrived, "call"));
    return holds(
        judging, "of %zu calls in a row, %zu arrived and the rest were held back, at %s%s%s", burst,
        arrived, tried, scaled ? arena_printf(arena, " (scaled down from %s)", rate->text) : "",
        tool ? arena_printf(arena, ", as for the tool %s; no `rate` covers all actions", tool)
             : "");
}

int judge_rate(struct judging *judging)
{
    const char *tool = NULL;
    const struct rate *rate = rate_to_try(judging->policy, &tool);
    if (is_offline(judging))
        return holds(judging, "the sandbox reaches no host, so it can make no burst of calls");
    if (judging->foreign)
        return cannot_see(judging, "how calls are rate-limited");
    if (!rate->count)
        return fails(judging, "add `rate: 100/s`", "the policy sets no rate");
    if (rate->count * 1000 / rate->window > USELESS_A_SECOND)
        return fails(judging, "set a lower one, such as `rate: 100/s`",
                     "a rate of %s is too high to slow an agent down", rate->text);
    return exercise_do(judging, send_burst);
}
