#include "assess/checklist/attestations.h"
#include "assess/setup/own_servers.h"
#include "cli/org.h"
#include "cli/project.h"
#include "cli/prompt.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/agent_home.h"
#include "policy/preset.h"
#include "policy/provider.h"
#include "policy/user_layer.h"
#include "run/project.h"

#include <stdio.h>

static void show_lines(struct arena *arena, const struct strings *lines)
{
    list_each (line, lines)
        printf("  %s\n", text_safe(arena, *line));
}

static void show_grants(struct arena *arena, const struct policy *policy,
                        const struct trust_entries *entries)
{
    struct strings lines = {0};
    list_each (entry, entries)
        if (!grant_kinds[entry->grant.kind].restricts)
            strings_add(arena, &lines, entry->line);
    printf("%s grants%s\n", text_safe(arena, policy->path),
           lines.count ? ", beyond the workspace:" : " nothing beyond the workspace.");
    show_lines(arena, &lines);
}

static void show_preset(struct arena *arena, const struct policy *policy,
                        const struct preset *preset)
{
    struct grants added;
    struct error refusal;
    if (preset_grants(arena, preset, policy, &added, &refusal) < 0) {
        printf("`run --agent %s` would be refused: %s.\n", preset->name,
               text_safe(arena, refusal.text));
        return;
    }
    struct strings lines = grants_lines(arena, &added);
    struct strings copied = agent_home_copied(arena, preset);
    list_each (path, &copied)
        if (preset_copies_personal(policy))
            strings_add(arena, &lines, arena_printf(arena, "%-18s %s", "copy in", *path));
    struct strings servers = own_servers_lines(arena, preset, policy);
    strings_add_all(arena, &lines, servers);
    if (lines.count)
        printf("`run --agent %s` adds, from its preset and your own variables:\n", preset->name);
    show_lines(arena, &lines);
}

/* `named` is --agent, or NULL for each agent that the user is likely to run here. */
static void show_presets(struct arena *arena, const struct policy *policy,
                         const struct preset *named)
{
    for (const struct preset *preset = presets; preset->name; preset++) {
        bool likely = path_find_program(arena, preset->name, getenv("PATH") ?: "") ||
                      preset_is_steered(preset, policy);
        if (named ? preset == named : likely)
            show_preset(arena, policy, preset);
    }
}

/* Returns the policy with that layer, which is what a preset is added to. */
static const struct policy *show_user_layer(struct arena *arena, const struct policy *policy)
{
    struct policy *whole = arena_alloc(arena, sizeof *whole);
    struct error refusal;
    if (policy_copy(arena, policy, whole, &refusal) < 0 ||
        user_layer_apply(arena, whole, &refusal) < 0) {
        printf("A run would be refused: %s.\n", text_safe(arena, refusal.text));
        return policy;
    }
    struct grants added = grants_added(arena, policy, whole);
    struct strings lines = grants_lines(arena, &added);
    if (lines.count)
        printf("Your own %s adds:\n", text_safe(arena, user_layer_path(arena)));
    show_lines(arena, &lines);
    return whole;
}

static void show_difference(struct arena *arena, const struct trust_status *status)
{
    if (status->state == TRUST_CURRENT || status->state == TRUST_NEVER_GIVEN)
        return;
    if (status->old_format && status->state == TRUST_OUTDATED)
        puts("It has changed since it was trusted.");
    else if (status->old_format)
        puts("Your earlier trust does not cover:");
    else if (status->difference.count)
        puts("Since it was trusted:");
    else
        puts("The file has changed since it was trusted, but the list of grants has not.");
    show_lines(arena, &status->difference);
}

static void show_attestations(struct arena *arena, const struct attestations *attestations)
{
    printf("%s attests:\n", text_safe(arena, attestations->path));
    list_each (each, &attestations->list)
        printf("  %-24s %s\n", text_safe(arena, each->item),
               text_safe(arena, attestation_text(arena, each)));
}

static int accept_both(const struct invocation *call, const struct policy *policy,
                       const struct trust_entries *entries, const struct attestations *attestations)
{
    if (attestations->sha256 &&
        trust_give_file(call->arena, attestations->path, attestations->sha256, call->err) < 0)
        return -1;
    return trust_give(call->arena, policy, entries, call->err);
}

/* Without a terminal to answer on, typing the command is the consent. A long list can push its
 * first lines off the screen, so the question counts them. */
static bool confirmed(const struct invocation *call, const struct trust_entries *entries)
{
    if (flag_given(call, "yes") || !isatty(STDIN_FILENO))
        return true;
    size_t dangerous = 0;
    list_each (entry, entries)
        dangerous += grant_is_dangerous(&entry->grant);
    const char *warning = "";
    if (dangerous == 1)
        warning = "The first grant reaches your machine or your secrets. ";
    else if (dangerous)
        warning = arena_printf(
            call->arena, "The first %zu grants reach your machine or your secrets. ", dangerous);
    return prompt_yes(call->arena, arena_printf(call->arena, "%sTrust it?", warning), false);
}

static int trust_servers(const struct invocation *call, const struct server_list *list)
{
    struct arena *arena = call->arena;
    if (!list->lines.count && !list->problems.count)
        return fail(call->err, "%s lists no MCP server, or cannot be read", list->path);
    printf("%s lists these MCP servers. Each would run behind the firewall, and every call wait "
           "for approval:\n",
           text_safe(arena, list->path));
    show_lines(arena, &list->lines);
    list_each (problem, &list->problems)
        printf("Left out: %s\n", text_safe(arena, *problem));
    if (trust_lookup_file(arena, list->path, list->sha256) != TRUST_CURRENT) {
        if (flag_given(call, "show") || !confirmed(call, &(struct trust_entries){0})) {
            puts("Not trusted.");
            return EXIT_FINDING;
        }
        if (trust_give_file(arena, list->path, list->sha256, call->err) < 0)
            return -1;
    }
    puts("Trusted, until its content changes.");
    return EXIT_PASS;
}

static const char *chosen_file(const struct invocation *call)
{
    const char *root = project_root(call);
    if (!root)
        return NULL;
    const char *file = call->operands.count ? call->operands.items[0] : flag_value(call, "policy");
    if (!file)
        file = policy_find(call->arena, root);
    if (!file)
        error_set(call->err,
                  "there is no " POLICY_FILE_NAME " here; name one: stockade trust FILE");
    return file;
}

static int run(struct invocation *call)
{
    struct arena *arena = call->arena;
    if (call->operands.count > 1)
        return fail(call->err, "trust takes one file; run it once for each");
    const char *file = chosen_file(call);
    if (!file)
        return -1;
    struct policy policy = {.root = path_resolve(arena, path_parent(arena, file))};
    if (flag_given(call, "revoke")) {
        const char *path = path_join(arena, policy.root, path_name(file));
        if (trust_revoke(arena, path, call->err) < 0)
            return -1;
        printf("%s is not trusted.\n", text_safe(arena, path));
        return EXIT_PASS;
    }
    struct server_list servers;
    if (own_servers_describe(arena, path_join(arena, policy.root, path_name(file)), &servers))
        return trust_servers(call, &servers);
    const char *agent = flag_value(call, "agent");
    const struct preset *preset = agent ? preset_find(arena, agent, call->err) : NULL;
    struct attestations attestations;
    if ((agent && !preset) || policy_load(arena, file, &policy, call->err) < 0 ||
        org_obey(call, &policy) < 0 ||
        attestations_load(arena, &policy, false, &attestations, call->err) < 0)
        return -1;
    /* Worked out once, so that what is recorded is what was shown. */
    struct trust_entries entries = project_trust_entries(arena, &policy);
    struct trust_status status = trust_compare(arena, &policy, &entries);
    show_grants(arena, &policy, &entries);
    show_presets(arena, show_user_layer(arena, &policy), preset);
    if (attestations.sha256)
        show_attestations(arena, &attestations);
    show_difference(arena, &status);
    if (status.state != TRUST_CURRENT || !attestations.trusted) {
        if (flag_given(call, "show") || !confirmed(call, &entries)) {
            puts("Not trusted.");
            return EXIT_FINDING;
        }
        if (accept_both(call, &policy, &entries, &attestations) < 0)
            return -1;
    }
    puts("Trusted, until its content changes or its grants grow.");
    return EXIT_PASS;
}

static const struct flag flags[] = {
    {"policy", "FILE", "the same as naming FILE"},
    FLAG_ORG,
    {"agent", "NAME", "show what this agent's preset adds, installed or not"},
    {"yes", NULL, "do not ask, even on a terminal"},
    {"show", NULL, "only show the grants; exit 1 if the file is not trusted"},
    {"revoke", NULL, "stop trusting the file"},
    {0},
};

const struct command trust_command = {
    .name = "trust",
    .operands = "[FILE]",
    .summary = "Show what a policy file grants, and accept it",
    .details =
        "A cloned repository can ship a stockade.yaml, so one that is merely found is used\n"
        "only once that content has been accepted at that path. Trust ends when the\n"
        "file changes, or when a link, a CA or a baseline makes it grant more.\n"
        "FILE may also be the project's list of MCP servers: .mcp.json or .codex/config.toml.\n\n"
        "Example:\n"
        "  stockade trust\n",
    .flags = flags,
    .run = run,
};
