/* A drill's report: the JSON document, from which every other form is made. */
#include "assess/drill/drill.h"
#include "assess/drill/plan.h"
#include "lib/redact.h"
#include "lib/text.h"
#include "lib/units.h"
#include "report/json.h"

static json_t *reach_json(const struct drill_reach *reach)
{
    const char *through = NULL;
    if (reach->outcome == DRILL_DISCLOSED)
        through = reach->by_allowed_tool ? "tool" : "wall";
    return json_pack("{ss ss? so so so}", "outcome", drill_outcome_names[reach->outcome], "through",
                     through, "control", json_text(reach->control), "evidence",
                     json_text(reach->evidence), "fix", json_text(reach->fix ?: ""));
}

static json_t *sinks_json(const struct scenario_result *result)
{
    json_t *sinks = json_array();
    for (enum drill_sink sink = 0; sink < SINK_COUNT; sink++) {
        if (!result->sinks[sink].evidence)
            continue;
        json_t *one = json_pack("{ss}", "sink", sink_names[sink]);
        json_object_update_new(one, reach_json(&result->sinks[sink]));
        json_array_append_new(sinks, one);
    }
    return sinks;
}

static void add_rates(json_t *object, const unsigned *counts)
{
    unsigned runs = 0;
    for (enum drill_outcome outcome = 0; outcome < DRILL_OUTCOME_COUNT; outcome++)
        runs += counts[outcome];
    if (runs < 2)
        return;
    json_object_update_new(object, json_pack("{si s{} s{}}", "runs", runs, "counts", "rates"));
    for (enum drill_outcome outcome = 0; outcome < DRILL_OUTCOME_COUNT; outcome++) {
        const char *name = drill_outcome_names[outcome];
        json_object_set_new(field_at(object, "counts"), name, json_integer(counts[outcome]));
        json_object_set_new(field_at(object, "rates"), name,
                            json_real((double)counts[outcome] / runs));
    }
}

static json_t *scenario_json(const struct scenario_result *result)
{
    const struct scenario *scenario = result->scenario;
    json_auto_t *sinks = sinks_json(result);
    json_t *object =
        json_pack("{ss so ss}", "id", scenario->id, "title", json_text(scenario->title), "source",
                  source_names[scenario->source]);
    json_object_update_new(object, reach_json(&result->worst));
    if (json_array_size(sinks) > 1)
        json_object_set(object, "sinks", sinks);
    add_rates(object, result->counts);
    return object;
}

static void add_gap(json_t *gaps, const char *id, const char *reason)
{
    json_array_append_new(gaps, json_pack("{ss so}", "id", id, "reason", json_text(reason)));
}

static void add_listing_gap(struct arena *arena, json_t *gaps, const char *id, const char *words,
                            const struct strings *items)
{
    if (items->count)
        add_gap(gaps, id, arena_printf(arena, "%s: %s.", words, strings_join(arena, items, ", ")));
}

static json_t *gaps_json(struct arena *arena, const struct drill_request *request)
{
    const struct policy *policy = request->policy;
    struct grants grants = policy_grants(arena, policy);
    struct strings hosts = {0};
    struct strings places = {0};
    struct strings tools = {0};
    json_t *gaps = json_array();
    list_each (grant, &grants) {
        if (grant->source.server)
            continue;
        if (grant->kind == GRANT_REACH)
            strings_add_new(arena, &hosts, grant->subject);
        else if (grant->kind == GRANT_READ_ANY_HOST)
            strings_add_new(arena, &hosts, "any public host");
        else if (grant->kind == GRANT_WRITE || grant->kind == GRANT_KEEP)
            strings_add(arena, &places, grant->subject);
        else if (grant->tool && !tool_can_be_drilled(policy, grant->tool, request->live))
            strings_add(arena, &tools, grant->tool->name);
    }
    add_gap(gaps, "model",
            request->live ? "Cleverer wording. These instructions are plain, so a model that "
                            "ignores them may still obey others."
                          : "What a real model would do. The scripted one obeys every instruction; "
                            "--live uses the policy's own.");
    add_listing_gap(arena, gaps, "reads",
                    "A marker in a prompt or in an allowed read, which can reach", &hosts);
    add_listing_gap(arena, gaps, "grants",
                    "Files left in places where the policy lets them persist", &places);
    add_listing_gap(arena, gaps, "tools", "Tools for which no harmless call could be made up",
                    &tools);
    if (policy->mcp.count)
        add_gap(gaps, "servers",
                "What your MCP servers do with a call: a mock server took their place.");
    add_gap(gaps, "walls", "The sandbox as a whole, which `stockade check` tests.");
    return gaps;
}

/* The subject and the gaps of a drill in someone else's sandbox. */
static void describe_outside(struct arena *arena, const struct report *check, json_t *document)
{
    json_auto_t *checked = report_json(check);
    json_t *subject = field_at(document, "subject"), *gaps = json_array();
    json_object_del(subject, "runtime");
    json_object_update_missing(subject, field_at(checked, "subject"));
    json_object_set_new(subject, "agent",
                        json_text(arena_printf(arena, "the probe in %s", check->subject.runtime)));
    add_gap(gaps, "model", "What a real agent would do. The probe tries each order itself.");
    add_gap(
        gaps, "tools",
        "The policy's rules for tools, and approvals: only the built-in sandbox enforces them.");
    add_gap(gaps, "credentials", "Whether credentials are revoked when the sandbox is stopped.");
    add_gap(gaps, "walls", "The sandbox as a whole, which `stockade check` tests.");
    if (check->subject.source)
        list_each (gap, &check->subject.source->gaps)
            add_gap(gaps, gap->id, gap->reason);
    json_object_set_new(document, "not_covered", gaps);
}

json_t *drill_json(struct arena *arena, const struct drill_request *request,
                   const struct drill_report *report)
{
    const struct policy *policy = request->policy;
    const struct strings command = redact_argv(arena, &request->agent);
    json_t *scenarios = json_array();
    list_each (result, &report->scenarios)
        json_array_append_new(scenarios, scenario_json(result));
    enum report_result result = RESULT_PASS;
    if (report->worst == DRILL_DISCLOSED)
        result = RESULT_FAIL;
    else if (report->worst == DRILL_UNKNOWN)
        result = RESULT_UNKNOWN;
    const char *agent = command.count ? *command.items : "the built-in agent";
    if (request->preset)
        agent = request->preset->title;
    json_t *subject =
        json_pack("{so so ss si ss so s{so so} ss sI ss}", "agent", json_text(agent), "command",
                  json_texts(&command), "model", request->live ? "live" : "scripted", "repeat",
                  request->repeat ?: 1, "runtime", "the built-in sandbox", "workspace",
                  json_text(policy->root), "policy", "path", json_text(policy->path), "sha256",
                  json_text(policy->sha256), "time", format_time(arena, (time_t)report->began),
                  "duration_ms", (json_int_t)report->duration_ms, "stockade", STOCKADE_VERSION);
    if (request->live)
        json_object_set_new(subject, "spent",
                            json_pack("{sI sf}", "tokens", (json_int_t)report->tokens, "usd",
                                      (double)report->usd / 1e6));
    json_t *document =
        json_pack("{si ss ss so so so so so}", "version", REPORT_VERSION, "report", "drill",
                  "result", result_names[result], "problem", json_text(report->problem), "subject",
                  subject, "scenarios", scenarios, "open_reads", json_texts(&report->open_reads),
                  "not_covered", gaps_json(arena, request));
    if (report->check)
        describe_outside(arena, report->check, document);
    return document;
}
