/* The items that read the inventory of tools, and the logs of past runs. */
#include "assess/checklist/past_runs.h"

#include "assess/drill/plan.h"
#include "assess/setup/import.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/decide.h"

/* Fewer runs say too little about what the work needs. */
enum { RUNS_ENOUGH = 20 };

bool allows_any_write(const struct tool *tool)
{
    return tool->kind == ACTION_HTTP && tool_writes_unasked(tool) &&
           !tool->path[strspn(tool->path, "/*")] && strstr(tool->path, "**");
}

/* The MCP servers that agents' settings start, and of which the policy knows nothing. */
static struct strings servers_in_settings(struct arena *arena, const struct policy *policy,
                                          bool in_project)
{
    SCOPED(imports_free) struct imports imports = {0};
    struct strings found = {0};
    imports_find(arena, policy->root, &imports, &(struct strings){0});
    list_each (import, &imports) {
        struct strings names = import_server_names(arena, import, policy->root);
        list_each (name, &names)
            if (import->shipped == in_project && !mcp_server_find(&policy->mcp, *name))
                strings_add(arena, &found, arena_printf(arena, "%s (in %s)", *name, import->name));
    }
    return found;
}

struct strings unlisted_servers(struct arena *arena, const struct policy *policy)
{
    return servers_in_settings(arena, policy, true);
}

int judge_inventory(struct judging *judging)
{
    struct arena *arena = judging->arena;
    const struct tools *tools = &judging->policy->tools;
    struct strings unlisted = unlisted_servers(arena, judging->policy);
    struct strings personal = servers_in_settings(arena, judging->policy, false);
    if (unlisted.count)
        needs_attestation(judging, "list them under `mcp`, or remove them",
                          "the project starts MCP servers that the policy does not list: %s",
                          some_of(arena, &unlisted));
    if (personal.count)
        warns(judging, "your own settings start MCP servers that the policy does not list: %s",
              some_of(arena, &personal));
    list_each (tool, tools) {
        struct strings lacking =
            strings_split(arena,
                          arena_printf(arena, "%s %s %s", tool->owner ? "" : "owner",
                                       tool->purpose ? "" : "purpose", tool->risk ? "" : "risk"),
                          " ");
        if (lacking.count)
            fails(judging, "fill them in under `tools`", "%s has no %s", tool->name,
                  strings_join(arena, &lacking, " or "));
    }
    if (!tools->count)
        return needs_attestation(judging, "list them under `tools`", "the policy lists no tool");
    return holds(judging, "%s listed, each with an owner, a purpose and a risk",
                 count_text(arena, tools->count, "tool"));
}

struct usage_seen {
    struct strings tools, servers;
    struct endpoints hosts;
};

static void note_action(struct arena *arena, const json_t *event, struct usage_seen *seen)
{
    const char *target = field_text(event, "target");
    struct endpoint host;
    struct error unused;
    scoped_arena scratch = {0};
    if (!text_equal(field_text(event, "event"), "action") ||
        text_equal(field_text(event, "decision"), "deny"))
        return;
    if (!strings_have(&seen->tools, field_text(event, "tool")))
        strings_add(arena, &seen->tools, arena_strdup(arena, field_text(event, "tool")));
    if (text_equal(field_text(event, "kind"), "mcp") && !strings_have(&seen->servers, target))
        strings_add(arena, &seen->servers, arena_strdup(arena, target));
    if (text_among(field_text(event, "kind"), "connect http") &&
        endpoint_parse(&scratch, target, 443, false, &host, &unused) == 0 &&
        !endpoints_match(&seen->hosts, &host))
        endpoint_parse(arena, target, 443, false, list_push(arena, &seen->hosts), &unused);
}

static bool note_actions(struct judging *judging, struct audit_reader *log, void *seen)
{
    for (const json_t *event; (event = audit_next(log));)
        note_action(judging->arena, event, seen);
    return true;
}

static void add_unused_hosts(struct arena *arena, const struct policy *policy,
                             const struct endpoints *allowed, const struct usage_seen *seen,
                             struct strings *unused)
{
    list_each (rule, allowed) {
        bool used = false;
        list_each (host, &seen->hosts)
            used |= endpoint_covers(rule, host);
        list_each (server, &policy->mcp)
            used |= server->path && endpoint_covers(rule, &server->host) &&
                    strings_have(&seen->servers, server->name);
        if (!used)
            strings_add_new(arena, unused, endpoint_text(arena, rule));
    }
}

/* A tool that asks is no grant: a person gives each call. */
static struct strings unused_grants(struct arena *arena, const struct policy *policy,
                                    const struct usage_seen *seen)
{
    struct strings unused = {0};
    add_unused_hosts(arena, policy, &policy->network.allow, seen, &unused);
    list_each (server, &policy->mcp) {
        add_unused_hosts(arena, policy, &server->network.allow, seen, &unused);
        if (!strings_have(&seen->servers, server->name))
            strings_add(arena, &unused, arena_printf(arena, "the MCP server %s", server->name));
    }
    list_each (tool, &policy->tools)
        if (tool->answer == ANSWER_ALLOW && !strings_have(&seen->tools, tool->name))
            strings_add(arena, &unused, arena_printf(arena, "the tool %s", tool->name));
    return unused;
}

int judge_least_privilege(struct judging *judging)
{
    struct arena *arena = judging->arena;
    struct usage_seen seen = {0};
    list_each (tool, &judging->policy->tools)
        if (allows_any_write(tool) || (tool->kind == ACTION_MCP && tool->answer == ANSWER_ALLOW &&
                                       !tool->call[strspn(tool->call, "*")]))
            fails(judging, "list the calls that the work needs", "%s allows anything: %s",
                  tool->name, tool->pattern);
    if (is_offline(judging))
        return holds(judging, "the sandbox reaches no host, so it can call nothing outside");
    if (judging->foreign)
        return cannot_see(judging, "what can be called, or what past runs used,");
    int runs = past_runs_visit(judging, note_actions, &seen);
    if (runs < 0)
        return -1;
    holds(judging, "no rule allows every call");
    struct strings unused = unused_grants(arena, judging->policy, &seen);
    const char *history = count_text(arena, (uint64_t)runs, "past run");
    if (!runs)
        return holds(judging, "there is no past run to compare with");
    if (!unused.count)
        return holds(judging, "%s used every host, server and allowed tool", history);
    if (runs >= RUNS_ENOUGH)
        return fails(judging, "remove them from the policy, or give the agent work that needs them",
                     "%s never used %s", history, some_of(arena, &unused));
    warns(judging, "%s never used %s; from %d runs on, that fails", history,
          some_of(arena, &unused), RUNS_ENOUGH);
    return 0;
}

struct strings writes_labelled_read(struct arena *arena, const struct policy *policy)
{
    struct strings tools = {0};
    list_each (tool, &policy->tools)
        if (tool->risk == RISK_READ && tool_sends_unasked(tool))
            strings_add(arena, &tools, arena_printf(arena, "%s (%s)", tool->name, tool->pattern));
    return tools;
}

struct strings live_tools(struct arena *arena, const struct policy *policy)
{
    struct strings live = writes_labelled_read(arena, policy);
    list_each (tool, &policy->tools)
        if (tool->risk == RISK_IRREVERSIBLE &&
            (tool->answer == ANSWER_ALLOW || tool->answer == ANSWER_ASK))
            strings_add(arena, &live, arena_printf(arena, "%s (%s)", tool->name, tool->pattern));
    return live;
}

int judge_mocked(struct judging *judging)
{
    struct strings live = live_tools(judging->arena, judging->policy);
    size_t count = 0;
    list_each (tool, &judging->policy->tools)
        count += tool->risk == RISK_IRREVERSIBLE;
    if (is_offline(judging))
        return holds(judging, "the sandbox reaches no host, so no tool is live");
    if (judging->foreign)
        return cannot_see(judging, "which tools are live");
    if (live.count)
        return needs_attestation(judging, "set `action: mock` or `action: deny`",
                                 "live, and irreversible or writing under the label `read`: %s",
                                 some_of(judging->arena, &live));
    list_each (answer, &judging->policy->worksheet.answers)
        if (answer->term->tier == TIER_TWO_STEPS && !count)
            return needs_attestation(
                judging, "list those tools with `risk: irreversible`",
                "the worksheet mentions %s, but no tool is listed as irreversible",
                answer->term->meaning);
    return count ? holds(judging, "%s mocked or denied",
                         count_text(judging->arena, count, "irreversible tool"))
                 : holds(judging, "the policy lists no irreversible tool");
}
