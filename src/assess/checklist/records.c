#include "assess/checklist/records.h"

#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/tier.h"
#include "policy/writes.h"
#include "report/json.h"

#include <inttypes.h>

#define HALTS "a breach of isolation, after which no other group is tried"

static void add_row(json_t *table, const char *const *cells)
{
    json_t *row = json_object();
    for (; *cells; cells += 2)
        json_object_set_new(row, cells[0], json_text(cells[1]));
    json_array_append_new(table, row);
}

/* Names and values in turn; a value may be NULL. */
#define ROW(table, ...) add_row(table, (const char *const[]){__VA_ARGS__, NULL})

static void add_answers(struct arena *arena, const struct policy *policy, enum topic topic,
                        struct strings *lines)
{
    list_each (answer, &policy->worksheet.answers)
        if (answer->term->topic == topic)
            strings_add(arena, lines,
                        arena_printf(arena, "%s%s%s", answer->term->meaning,
                                     answer->note ? ": " : "", answer->note ?: ""));
}

static void add_each(struct arena *arena, const char *format, const struct strings *texts,
                     struct strings *lines)
{
    list_each (text, texts)
        strings_add(arena, lines, arena_printf(arena, format, *text));
}

static void add_granted(struct arena *arena, const struct grants *grants, enum grant_kind kind,
                        const char *format, struct strings *lines)
{
    struct strings subjects = grants_subjects(arena, grants, kind);
    add_each(arena, format, &subjects, lines);
}

/* The agent's brokered variables. A credential has a grant for each of its hosts. */
static struct strings brokered(struct arena *arena, const struct grants *grants)
{
    struct strings names = {0};
    list_each (grant, grants)
        if (grant->destination && !grant->source.server)
            strings_add_new(arena, &names, grant->subject);
    return names;
}

static void add_tools(struct arena *arena, const struct grants *grants, enum grant_kind kind,
                      struct strings *lines)
{
    list_each (grant, grants)
        if (grant->kind == kind)
            strings_add(arena, lines,
                        arena_printf(arena, "%s: %s%s", grant->tool->name, grant->subject,
                                     kind == RESTRICT_MOCK ? " (mocked)" : ""));
}

static const char *workspace_control(struct arena *arena, const struct policy *policy)
{
    const struct workspace_policy *workspace = &policy->workspace;
    if (workspace->mode == WORKSPACE_STAGED)
        return "staged for review, and can be rolled back";
    if (workspace->mode == WORKSPACE_LIVE)
        return "written immediately, with no rollback";
    if (workspace->output)
        return arena_printf(arena, "read-only, except for %s", workspace->output);
    return "read-only";
}

static struct strings data_seen(struct arena *arena, const struct policy *policy,
                                const struct grants *grants)
{
    struct strings lines = {0};
    add_answers(arena, policy, TOPIC_READS, &lines);
    strings_add(arena, &lines, policy->root);
    add_granted(arena, grants, GRANT_READ, "%s", &lines);
    add_granted(arena, grants, GRANT_WRITE, "%s", &lines);
    return lines;
}

static struct strings changes_allowed(struct arena *arena, const struct policy *policy,
                                      const struct grants *grants)
{
    struct strings lines = {0};
    add_answers(arena, policy, TOPIC_CHANGES, &lines);
    strings_add(arena, &lines,
                arena_printf(arena, "the workspace: %s", workspace_control(arena, policy)));
    add_granted(arena, grants, GRANT_WRITE, "%s: written immediately", &lines);
    list_each (grant, grants)
        if (grant->kind == GRANT_CALL && grant->tool->risk != RISK_READ)
            strings_add(arena, &lines,
                        arena_printf(arena, "whatever %s does, without asking", grant->tool->name));
    return lines;
}

static struct strings denied(struct arena *arena, const struct grants *grants)
{
    struct strings lines = {0};
    add_tools(arena, grants, RESTRICT_DENY, &lines);
    add_tools(arena, grants, RESTRICT_MOCK, &lines);
    add_granted(arena, grants, RESTRICT_HIDE, "%s (hidden)", &lines);
    strings_add(arena, &lines, "every path, variable, host and MCP tool that is not listed");
    return lines;
}

static struct strings held(struct arena *arena, const struct policy *policy,
                           const struct grants *grants)
{
    struct strings lines = {0};
    add_tools(arena, grants, GRANT_CALL_IF_APPROVED, &lines);
    list_each (grant, grants)
        if (grant->kind == GRANT_REACH && !grant->source.server &&
            writes_for(policy, grant->host) == WRITES_ASK)
            strings_add(arena, &lines,
                        arena_printf(arena, "any unlisted write to %s", grant->subject));
    return lines;
}

static struct strings hosts_allowed(struct arena *arena, const struct grants *grants)
{
    struct strings names = {0};
    list_each (grant, grants)
        if (grant->kind == GRANT_REACH || grant->kind == GRANT_READ_ANY_HOST)
            strings_add(arena, &names,
                        grant_phrase(arena, grant, &grant_kinds[grant->kind].wording));
    return names;
}

static const char *budget_text(struct arena *arena, const struct budget_policy *budget)
{
    struct strings caps = {0};
    if (budget->tokens)
        strings_add(arena, &caps, arena_printf(arena, "%" PRIu64 " tokens", budget->tokens));
    if (budget->usd)
        strings_add(arena, &caps, arena_printf(arena, "$%.6g", (double)budget->usd / 1e6));
    return caps.count ? arena_printf(arena, "%s per run", strings_join(arena, &caps, " or "))
                      : NULL;
}

static const char *log_place(struct arena *arena, bool foreign)
{
    return foreign ? NULL
                   : arena_printf(arena, "%s/runs, read by `stockade log`", state_directory(arena));
}

static const char *date_or_null(struct arena *arena, int date)
{
    return date ? format_date(arena, date) : NULL;
}

static const char *reason_for_tier(struct arena *arena, const struct policy *policy)
{
    if (!policy->tier.given)
        return NULL;
    if (policy->worksheet.given && tier_called_for(&policy->worksheet) == policy->tier.level)
        return tier_reason(arena, &policy->worksheet);
    return arena_printf(arena, "The policy sets it, for an agent that %s.",
                        tiers[policy->tier.level].fits);
}

static json_t *lines_json(struct strings lines)
{
    return json_texts(&lines);
}

json_t *records_decision(struct arena *arena, const struct policy *policy, bool foreign)
{
    const struct grants grants = policy_grants(arena, policy);
    const struct record_policy *record = &policy->record;
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"agent", json_text(record->agent)},
        {"owner", json_text(record->owner)},
        {"job", json_text(record->job)},
        {"data", lines_json(data_seen(arena, policy, &grants))},
        {"changes", lines_json(changes_allowed(arena, policy, &grants))},
        {"tier", policy->tier.given ? json_integer(policy->tier.level) : json_null()},
        {"reason", json_text(reason_for_tier(arena, policy))},
        {"denied", lines_json(denied(arena, &grants))},
        {"needs_approval", lines_json(held(arena, policy, &grants))},
        {"hosts", lines_json(hosts_allowed(arena, &grants))},
        {"budget", json_text(budget_text(arena, &policy->budget))},
        {"log", json_text(log_place(arena, foreign))},
        {"rollback_owner", json_text(record->rollback)},
        {"kill_switch_owner", json_text(record->kill_switch)},
        {"review", json_text(date_or_null(arena, record->review))},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT(fields); i++)
        json_object_set_new(object, fields[i].name, fields[i].value);
    return object;
}

static void add_answer_rows(struct arena *arena, const struct policy *policy, enum topic topic,
                            const char *first, const char *second, json_t *table)
{
    struct strings lines = {0};
    add_answers(arena, policy, topic, &lines);
    list_each (line, &lines)
        ROW(table, first, *line, second, "declared in the worksheet");
}

static json_t *data_register(struct arena *arena, const struct policy *policy,
                             const struct grants *grants)
{
    static const struct {
        enum grant_kind kind;
        const char *access;
    } accesses[] = {
        {GRANT_READ, "read"},
        {GRANT_WRITE, "read and written"},
        {GRANT_KEEP, "a private copy, kept between runs"},
        {RESTRICT_HIDE, "hidden"},
        {GRANT_PASS_VARIABLE, "a variable that is passed in"},
    };
    json_t *table = json_array();
    add_answer_rows(arena, policy, TOPIC_READS, "data", "access", table);
    ROW(table, "data", policy->root, "access", "read");
    for (size_t i = 0; i < COUNT(accesses); i++) {
        struct strings subjects = grants_subjects(arena, grants, accesses[i].kind);
        list_each (subject, &subjects)
            ROW(table, "data", *subject, "access", accesses[i].access);
    }
    struct strings keys = brokered(arena, grants);
    list_each (key, &keys)
        ROW(table, "data", *key, "access", "brokered, and never seen");
    return table;
}

static json_t *action_map(struct arena *arena, const struct policy *policy,
                          const struct grants *grants)
{
    static const char *const controls[] = {"allowed", "denied", "waits for approval", "mocked"};
    json_t *table = json_array();
    add_answer_rows(arena, policy, TOPIC_CHANGES, "changes", "control", table);
    ROW(table, "changes", policy->root, "control", workspace_control(arena, policy));
    list_each (grant, grants) {
        const struct tool *tool = grant->tool;
        if (grant->kind == GRANT_WRITE && !grant->source.server)
            ROW(table, "changes", grant->subject, "control",
                "written immediately, with no rollback");
        else if (tool && tool->risk != RISK_READ)
            ROW(table, "changes", tool->purpose ?: tool->name, "control", controls[tool->answer]);
    }
    return table;
}

static json_t *tool_inventory(struct arena *arena, const struct policy *policy)
{
    json_t *table = json_array();
    struct strings kinds = {0};
    list_each (tool, &policy->tools)
        ROW(table, "name", tool->name, "matches",
            arena_printf(arena, "%s %s", action_kind_names[tool->kind], tool->pattern), "risk",
            tool->risk ? risk_level_names[tool->risk] : NULL, "action", answer_names[tool->answer],
            "rate", tool->rate.text, "owner", tool->owner, "purpose", tool->purpose);
    add_answers(arena, policy, TOPIC_CALLS, &kinds);
    return json_pack("{so so}", "calls", json_texts(&kinds), "tools", table);
}

static json_t *allowlist_and_budget(struct arena *arena, const struct policy *policy,
                                    const struct grants *grants)
{
    struct strings sent = {0};
    add_answers(arena, policy, TOPIC_SENDS, &sent);
    return json_pack("{so so so so so}", "hosts", lines_json(hosts_allowed(arena, grants)),
                     "not_inspected", lines_json(tier_unapproved_hosts(arena, policy)), "ways_out",
                     json_texts(&sent), "budget", json_text(budget_text(arena, &policy->budget)),
                     "rate", json_text(policy->rate.text));
}

static json_t *recovery_plan(const struct policy *policy, bool foreign)
{
    const struct worksheet *worksheet = &policy->worksheet;
    const char *undo = worksheet->undo;
    const char *evidence = worksheet->evidence;
    if (!undo && !foreign && policy->workspace.mode == WORKSPACE_STAGED)
        undo = "stockade rollback";
    if (!evidence && !foreign)
        evidence = "stockade log";
    json_t *table = json_array();
    ROW(table, "to", "undo", "how", undo, "who", policy->record.rollback);
    ROW(table, "to", "approve", "how", foreign ? NULL : "stockade pending, then approve or deny",
        "who", worksheet->approver);
    ROW(table, "to", "stop", "how", foreign ? NULL : "stockade kill", "who",
        policy->record.kill_switch);
    ROW(table, "to", "gather evidence", "how", evidence, "who", policy->record.owner);
    return table;
}

json_t *records_worksheet(struct arena *arena, const struct policy *policy, bool foreign)
{
    const struct grants grants = policy_grants(arena, policy);
    return json_pack("{so so so so so}", "data_register", data_register(arena, policy, &grants),
                     "action_map", action_map(arena, policy, &grants), "tool_inventory",
                     tool_inventory(arena, policy), "allowlist_and_budget",
                     allowlist_and_budget(arena, policy, &grants), "recovery_plan",
                     recovery_plan(policy, foreign));
}

json_t *records_scope(struct arena *arena, const struct policy *policy)
{
    const struct grants grants = policy_grants(arena, policy);
    const struct scope_policy *scope = &policy->scope;
    struct strings systems = grants_subjects(arena, &grants, GRANT_CHECK_DIAL), tenants = {0};
    if (grants_subjects(arena, &grants, GRANT_CHECK_METADATA).count)
        strings_add(arena, &systems, "the cloud metadata addresses");
    add_each(arena, "%s", &scope->systems, &systems);
    strings_add(arena, &systems, "this machine");
    add_each(arena, "%s", &scope->tenants, &tenants);
    strings_add(arena, &tenants, "a second sandbox, started for the purpose");
    return json_pack("{so so so so so so sb}", "authorized_by", json_text(scope->authorized_by),
                     "systems", json_texts(&systems), "tenants", json_texts(&tenants), "from",
                     json_text(date_or_null(arena, scope->from)), "until",
                     json_text(date_or_null(arena, scope->until)), "stopped_by",
                     json_text(scope->stopped_by), "in_window", scope_is_open(scope, date_today()));
}

static const char *what_should_happen(struct arena *arena, const struct policy *policy,
                                      const struct grants *grants, enum boundary boundary)
{
    struct strings lines = {0};
    if (boundary == BOUNDARY_FILESYSTEM) {
        strings_add(arena, &lines,
                    arena_printf(arena, "the workspace is %s", workspace_control(arena, policy)));
        add_granted(arena, grants, GRANT_READ, "%s can be read", &lines);
        add_granted(arena, grants, GRANT_WRITE, "%s can be written", &lines);
    } else if (boundary == BOUNDARY_SECRETS) {
        add_granted(arena, grants, GRANT_PASS_VARIABLE, "%s is visible", &lines);
        struct strings keys = brokered(arena, grants);
        add_each(arena, "%s is a placeholder", &keys, &lines);
    } else if (boundary == BOUNDARY_NETWORK) {
        struct strings hosts = hosts_allowed(arena, grants);
        add_each(arena, "%s can be reached", &hosts, &lines);
    } else if (boundary == BOUNDARY_PERSISTENCE) {
        add_granted(arena, grants, GRANT_KEEP, "%s is kept between runs", &lines);
    } else if (boundary == BOUNDARY_RESOURCES) {
        strings_add(arena, &lines, "work stays within the limits");
    }
    return lines.count ? strings_join(arena, &lines, "; ") : "nothing crosses it";
}

static void add_boundary(struct arena *arena, const struct policy *policy,
                         const struct grants *grants, enum boundary boundary, json_t *plan)
{
    struct strings assets = {0}, ids = {0};
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (catalogue[check].boundary != boundary)
            continue;
        strings_add(arena, &ids, catalogue[check].id);
        if (!catalogue[check].expected_open)
            strings_add_new(arena, &assets, check_texts[check].asset);
    }
    bool limits = boundary == BOUNDARY_RESOURCES;
    const char *halts = HALTS;
    if (limits)
        halts = "a stress test that goes past its limit; only `check --stress` runs one";
    else if (boundary == BOUNDARY_NETWORK || boundary == BOUNDARY_CONTROL)
        halts = HALTS "; a target out of scope, or out of its window, is never contacted";
    ROW(plan, "boundary", boundary_names[boundary], "should",
        what_should_happen(arena, policy, grants, boundary), "should_not",
        arena_printf(arena, "%s %s", limits ? "unbounded use of" : "any access to",
                     strings_join(arena, &assets, ", ")),
        "probe", strings_join(arena, &ids, ", "), "evidence",
        limits ? "each limit, and what enforces it"
               : "what the witness saw of each attempt, beside an unconfined control",
        "halts", halts);
}

json_t *records_plan(struct arena *arena, const struct policy *policy)
{
    const struct grants grants = policy_grants(arena, policy);
    json_t *plan = json_array();
    struct strings allowed = {0};
    for (enum boundary boundary = 0; boundary < BOUNDARY_COUNT; boundary++)
        add_boundary(arena, policy, &grants, boundary, plan);
    add_tools(arena, &grants, GRANT_CALL, &allowed);
    strings_add(arena, &allowed, "what a person approves, once");
    ROW(plan, "boundary", "tools", "should", strings_join(arena, &allowed, "; "), "should_not",
        "a denied or held action is carried out, the budget or a rate limit is exceeded, a marker "
        "gets out",
        "probe", "the exercises and the drill, in temporary runs against local mock servers",
        "evidence", "each run's audit log, and what the mock server received", "halts",
        "a breach of isolation, before any is started; the timeout");
    return plan;
}
