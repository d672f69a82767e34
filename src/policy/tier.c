#include "policy/tier.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/redact.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "policy/places.h"
#include "policy/writes.h"

const struct tier_info tiers[TIER_MAX + 1] = {
    {"only drafts or researches, and runs nothing",
     "it is given no secrets, cites its sources, and a person reads the result",
     "the agent cites its sources, and a person reads the result"},
    {"edits docs or a little code", "granted paths only, a reviewed diff, and proof that tests ran",
     "every diff is reviewed, with proof that the tests ran"},
    {"codes, browses or uses MCP", "command rules, listed hosts and a budget", NULL},
    {"opens repositories or tools that nobody has vetted",
     "a fresh sandbox each time, nothing kept, no host secret, and output staged for review", NULL},
    {"can deploy, delete, refund, bill or export",
     "approval in two steps, logged, and someone who owns rollback", NULL},
};

unsigned tier_called_for(const struct worksheet *worksheet)
{
    unsigned level = 0;
    list_each (answer, &worksheet->answers)
        level = answer->term->tier > level ? answer->term->tier : level;
    return level;
}

const char *tier_reason(struct arena *arena, const struct worksheet *worksheet)
{
    unsigned level = tier_called_for(worksheet);
    struct strings causes = {0};
    for (enum topic topic = 0; level && topic < TOPIC_COUNT; topic++) {
        struct strings things = {0};
        list_each (answer, &worksheet->answers)
            if (answer->term->tier == level && answer->term->topic == topic)
                strings_add_new(arena, &things, answer->term->meaning);
        if (things.count)
            strings_add(arena, &causes,
                        arena_printf(arena, "%s %s", topic_names[topic],
                                     strings_join(arena, &things, " and ")));
    }
    return arena_printf(arena, "The agent %s.",
                        level ? strings_join(arena, &causes, ", and ") : tiers[0].fits);
}

/* A test database's password is such a word, and opens nothing that a guess would not. */
static bool variable_holds_secret(const char *entry)
{
    const char *value = strchr(entry, '=');
    return variable_suggests_secret(entry) &&
           !(value && text_among(value + 1, "changeme dev dummy example fake mysql pass password "
                                            "postgres root secret test testing"));
}

static bool dotenv_holds_secret(struct arena *arena, const char *text)
{
    struct strings lines = strings_split(arena, text, "\r\n");
    list_each (line, &lines) {
        struct strings parts =
            strings_split(arena, text_after(*line, "export ") ?: *line, " \t\"'");
        const char *entry = strings_join(arena, &parts, "");
        const char *value = strchr(entry, '=');
        if (value ? variable_holds_secret(entry) || value_looks_secret(value + 1)
                  : *entry && *entry != '#')
            return true;
    }
    return false;
}

/* These two kinds of file often hold only settings. Any other store counts by its name. */
static bool holds_secret(struct arena *arena, const char *path)
{
    bool is_dotenv = text_after(path_name(path), ".env") != NULL;
    if (!is_dotenv && !text_ends_with(path, "/.m2/settings.xml"))
        return true;
    const char *text = path_is_file(path) ? file_text(arena, path) : NULL;
    if (!text)
        return true;
    if (is_dotenv)
        return dotenv_holds_secret(arena, text);
    return strstr(text, "<server>") || strcasestr(text, "password") || strcasestr(text, "token") ||
           value_looks_secret(text);
}

const char *tier_dotenv_advice(struct arena *arena, const struct policy *policy,
                               struct strings names)
{
    bool refused = false, one = names.count == 1;
    list_each (name, &names)
        refused |=
            policy->tier.given && holds_secret(arena, path_clean(arena, policy->root, *name));
    const char *advice =
        arena_printf(arena, "list %s under filesystem.read to show it", one ? "it" : "one");
    if (refused)
        advice = "a tier shows no file with a secret, so list the secrets under `credentials`, and "
                 "give the rest with environment.set";
    return arena_printf(arena, "%s %s hidden from the sandbox; %s", text_list_some(arena, names),
                        one ? "is" : "are", advice);
}

const char *tier_exposed_secret(struct arena *arena, const struct policy *policy, const char *path)
{
    struct strings homes = {0};
    strings_add(arena, &homes, user_home(arena));
    const char *shown = path_resolve(arena, path);
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        /* The password hashes are the system's, and a grant of /etc does not make them readable. */
        if (catalogue[check].files != FILES_SECRET || check == SECRETS_SHADOW)
            continue;
        struct strings places = places_for(arena, check, &homes, policy->root);
        list_each (place, &places) {
            const char *real = path_resolve(arena, *place);
            /* The workspace's .env is hidden unless it is named itself. */
            bool within =
                check == SECRETS_WORKSPACE ? text_equal(real, shown) : path_within(real, shown);
            if (within && access(real, F_OK) == 0 && !path_is_directory(real) &&
                !path_within_any(*place, &policy->filesystem.hide) && holds_secret(arena, *place))
                return *place;
        }
    }
    return NULL;
}

static void add_unapproved_hosts(struct arena *arena, const struct policy *policy,
                                 struct strings *names)
{
    struct endpoints open = hosts_without_approval(arena, policy);
    list_each (host, &open)
        strings_add_new(arena, names, endpoint_text(arena, host));
}

struct strings tier_unapproved_hosts(struct arena *arena, const struct policy *policy)
{
    struct strings names = {0};
    add_unapproved_hosts(arena, policy, &names);
    list_each (server, &policy->mcp)
        add_unapproved_hosts(arena, mcp_server_policy(arena, policy, server), &names);
    return names;
}

struct inquiry {
    struct arena *arena;
    const struct policy *policy;
    struct strings gaps;
};

PRINTF_LIKE(2) static void lacks(struct inquiry *inquiry, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strings_add(inquiry->arena, &inquiry->gaps, arena_vprintf(inquiry->arena, format, args));
    va_end(args);
}

/* `whose` is "" for the agent's own grants, or "mcp.NAME." for a server's. */
static void refuse_secrets(struct inquiry *inquiry, const char *whose,
                           const struct filesystem_policy *filesystem,
                           const struct environment_policy *environment)
{
    list_each (name, &environment->pass)
        if (name_suggests_secret(*name, strlen(*name)))
            lacks(inquiry, "%senvironment.pass hands over %s (list it under `credentials` instead)",
                  whose, *name);
    list_each (entry, &environment->set)
        if (variable_holds_secret(*entry))
            lacks(inquiry,
                  "%senvironment.set hands over %.*s (list it under `credentials` instead)", whose,
                  (int)strcspn(*entry, "="), *entry);
    const struct strings *granted[] = {&filesystem->read, &filesystem->write};
    for (size_t i = 0; i < COUNT(granted); i++)
        list_each (path, granted[i]) {
            const char *secret = tier_exposed_secret(inquiry->arena, inquiry->policy, *path);
            if (secret)
                lacks(inquiry, "%sfilesystem.%s shows %s (grant less, or hide it)", whose,
                      i ? "write" : "read", secret);
        }
}

static void need_no_secrets(struct inquiry *inquiry)
{
    refuse_secrets(inquiry, "", &inquiry->policy->filesystem, &inquiry->policy->environment);
}

static void need_granted_paths(struct inquiry *inquiry)
{
    const char *home = path_resolve(inquiry->arena, user_home(inquiry->arena));
    list_each (path, &inquiry->policy->filesystem.write)
        if (path_within(home, path_resolve(inquiry->arena, *path)))
            lacks(inquiry, "filesystem.write opens your whole home directory (name the directories "
                           "that it needs)");
}

static void need_rules(struct inquiry *inquiry)
{
    const struct policy *policy = inquiry->policy;
    if (!tools_have(&policy->tools, ACTION_COMMAND))
        lacks(inquiry, "it has no command rules (add one under `tools`, as in "
                       "{name: push, command: git push, action: deny})");
    list_each (host, &policy->network.allow)
        if (host->wildcard && !strchr(host->host, '.'))
            lacks(inquiry, "network.allow opens all of .%s (list the hosts)", host->host);
    if (!policy->budget.tokens && !policy->budget.usd)
        lacks(inquiry, "it has no budget (add `budget: {tokens: " BUDGET_OF_A_DAY "}`)");
}

static void refuse_lasting(struct inquiry *inquiry, const char *whose,
                           const struct filesystem_policy *filesystem)
{
    if (filesystem->keep.count)
        lacks(inquiry, "%sfilesystem.keep lasts between runs (remove it)", whose);
    if (filesystem->write.count)
        lacks(inquiry, "%sfilesystem.write is not staged for review (remove it)", whose);
}

static void refuse_open_reads(struct inquiry *inquiry, const char *whose,
                              const struct network_policy *network)
{
    if (network->unlisted == UNLISTED_READ)
        lacks(inquiry, "%snetwork.unlisted lets data out to any host (set it to `ask`)", whose);
}

static void need_fresh_sandbox(struct inquiry *inquiry)
{
    const struct policy *policy = inquiry->policy;
    if (policy->workspace.mode == WORKSPACE_LIVE)
        lacks(inquiry,
              "a live workspace is not staged for review (set `workspace: {mode: staged}`)");
    if (policy->workspace.keep_ignored.is_on)
        lacks(inquiry, "workspace.keep_ignored lasts between runs (remove it)");
    refuse_lasting(inquiry, "", &policy->filesystem);
    refuse_open_reads(inquiry, "", &policy->network);
    list_each (server, &policy->mcp) {
        const char *whose = arena_printf(inquiry->arena, "mcp.%s.", server->name);
        refuse_lasting(inquiry, whose, &server->filesystem);
        refuse_open_reads(inquiry, whose, &server->network);
        refuse_secrets(inquiry, whose, &server->filesystem, &server->environment);
    }
}

static void need_approval(struct inquiry *inquiry)
{
    const struct policy *policy = inquiry->policy;
    list_each (tool, &policy->tools)
        if (tool->risk >= RISK_EXTERNAL && tool->answer == ANSWER_ALLOW)
            lacks(inquiry, "the %s tool %s runs without approval (set `action: ask`)",
                  risk_level_names[tool->risk], tool->name);
    struct strings open = tier_unapproved_hosts(inquiry->arena, policy);
    if (open.count)
        lacks(inquiry,
              "traffic to %s is not held for approval (set `network.writes: ask`, and leave it out "
              "of `network.tunnel`)",
              strings_join(inquiry->arena, &open, ", "));
    if (!policy->record.rollback)
        lacks(inquiry, "nobody owns rollback (add `record: {rollback: NAME}`)");
}

struct strings tier_gaps(struct arena *arena, const struct policy *policy)
{
    static void (*const needs[TIER_MAX + 1])(struct inquiry *) = {
        need_no_secrets, need_granted_paths, need_rules, need_fresh_sandbox, need_approval};
    struct inquiry inquiry = {arena, policy, {0}};
    unsigned called_for = tier_called_for(&policy->worksheet);
    if (policy->worksheet.given && (!policy->tier.given || policy->tier.level < called_for))
        lacks(&inquiry, "the worksheet calls for tier %u (set `tier: %u`)", called_for, called_for);
    for (unsigned level = 0; policy->tier.given && level <= policy->tier.level; level++)
        needs[level](&inquiry);
    return inquiry.gaps;
}

int tier_enforce(struct arena *arena, const struct policy *policy, struct error *err)
{
    struct strings gaps = tier_gaps(arena, policy);
    if (worksheet_says(&policy->worksheet, "untrusted") && policy->isolation != ISOLATION_MICROVM)
        strings_add(arena, &gaps,
                    "untrusted code needs a kernel of its own (set `isolation: microvm`)");
    if (!gaps.count)
        return 0;
    return fail(err, "the policy does not meet %s: %s",
                policy->tier.given ? arena_printf(arena, "tier %u", policy->tier.level)
                                   : "its worksheet",
                strings_join(arena, &gaps, "; "));
}
