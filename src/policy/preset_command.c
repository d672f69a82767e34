/* The command lines with which an agent is started. */
#include "policy/preset.h"

#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/agent_home.h"
#include "policy/provider.h"

static bool starts_with_program(struct arena *arena, const struct preset *preset,
                                const struct strings *argv)
{
    const char *first = argv->count ? *argv->items : "-";
    return *first != '-' && !text_among(first, preset->verbs ?: "") &&
           (text_equal(path_name(first), preset->name) ||
            path_find_program(arena, first, getenv("PATH") ?: ""));
}

/* An entry of the same name in the project's own list gives way to these, so no call to such a
 * server can pass the firewall by. */
static void add_claude_servers(struct arena *arena, const struct policy *policy,
                               struct strings *command)
{
    json_t *servers = json_object();
    list_each (server, &policy->mcp)
        json_object_set_new(servers, server->name,
                            server->url ? json_pack("{ss ss}", "type", "http", "url", server->url)
                                        : json_pack("{ss s[ss]}", "command", "stockade", "args",
                                                    "mcp", server->name));
    json_auto_t *config = json_pack("{so}", "mcpServers", servers);
    scoped_free char *text = json_dumps(config, JSON_COMPACT);
    strings_add(arena, command, arena_printf(arena, "--mcp-config=%s", text));
}

static void add_codex_servers(struct arena *arena, const struct policy *policy,
                              struct strings *command)
{
    list_each (server, &policy->mcp) {
        /* Codex reads a dot as the end of a name. */
        char *name = arena_strdup(arena, server->name);
        for (char *dot = name; (dot = strchr(dot, '.'));)
            *dot = '-';
        json_auto_t *url = json_text(server->url);
        scoped_free char *quoted = json_dumps(url, JSON_ENCODE_ANY);
        strings_add(arena, command, "-c");
        strings_add(
            arena, command,
            server->url
                ? arena_printf(arena, "mcp_servers.%s={url=%s}", name, quoted)
                : arena_printf(arena, "mcp_servers.%s={command=\"stockade\",args=[\"mcp\",\"%s\"]}",
                               name, server->name));
    }
}

/* The flags that tell it of a brokered key. */
static struct strings key_flags(struct arena *arena, const struct preset *preset,
                                const struct policy *policy)
{
    if (!preset->key_flags || preset_logs_in(preset, policy))
        return (struct strings){0};
    const struct chosen_provider chosen = provider_choose(arena, preset, policy, preset->providers);
    const struct provider *provider = &chosen.provider;
    const char *url =
        chosen.url ?: arena_printf(arena, "https://%s%s", provider->host, provider->path);
    return strings_split(arena, arena_printf(arena, preset->key_flags, provider->key, url), " ");
}

struct strings preset_command(struct arena *arena, const struct preset *preset,
                              const struct policy *policy, const struct strings *flags,
                              const struct strings *argv)
{
    bool whole = starts_with_program(arena, preset, argv);
    if (whole && preset_for_command(argv) != preset)
        return *argv;
    struct strings command = {0};
    strings_add(arena, &command, preset->name);
    strings_add_all(arena, &command, strings_split(arena, preset->flags ?: "", " "));
    strings_add_all(arena, &command, key_flags(arena, preset, policy));
    if (!policy->nesting)
        strings_add_all(arena, &command, strings_split(arena, preset->unnested_flags ?: "", " "));
    if (policy->agent.preset && preset_copies_personal(policy))
        strings_add_all(arena, &command, agent_home_flags(arena, preset));
    if (policy->agent.preset && policy->mcp.count && preset->mcp == MCP_AS_CLAUDE)
        add_claude_servers(arena, policy, &command);
    if (policy->agent.preset && preset->mcp == MCP_AS_CODEX)
        add_codex_servers(arena, policy, &command);
    strings_add_all(arena, &command, *flags);
    if (whole)
        *command.items = *argv->items;
    for (size_t i = whole; i < argv->count; i++)
        strings_add(arena, &command, argv->items[i]);
    return command;
}

int preset_need_program(struct arena *arena, const struct preset *preset, struct error *err)
{
    if (path_find_program(arena, preset->name, getenv("PATH") ?: ""))
        return 0;
    return fail(err, "%s is not on PATH; install %s first", preset->name, preset->title);
}

int preset_own_launcher(struct arena *arena, const struct preset *preset, const char *relay,
                        const struct strings *flags, struct strings *launcher, struct error *err)
{
    if (!preset->own_sandbox.flags)
        return fail(err,
                    "--agent can measure the sandboxes of " OWN_SANDBOX_NAMES "; for %s, name the "
                    "launcher that it runs in",
                    preset->name);
    if (flags->count && **flags->items != '-')
        return fail(err, "with --agent, only %s's own flags may follow --; omit the launcher",
                    preset->name);
    if (preset_need_program(arena, preset, err) < 0)
        return -1;
    struct strings argv = {0};
    strings_add(arena, &argv, relay);
    strings_add(arena, &argv, "through");
    strings_add(arena, &argv, preset->name);
    strings_add_all(arena, &argv, *flags);
    strings_add(arena, &argv, "--");
    *launcher = argv;
    return 0;
}

bool preset_converses(struct arena *arena, const struct preset *preset, const struct strings *argv)
{
    bool whole = starts_with_program(arena, preset, argv);
    if (whole && preset_for_command(argv) != preset)
        return false;
    const char *first = argv->count > whole ? argv->items[whole] : "-";
    return !text_among(first, preset->verbs ?: "") ||
           text_among(first, preset->conversation.task ?: "");
}

bool preset_can_continue(struct arena *arena, const struct preset *preset,
                         const struct strings *argv)
{
    list_each (word, argv)
        if (text_among(arena_strndup(arena, *word, strcspn(*word, "=")),
                       preset->conversation.chosen))
            return false;
    return preset_converses(arena, preset, argv);
}

struct strings preset_continue(struct arena *arena, const struct preset *preset,
                               const struct strings *argv, bool is_recalled)
{
    struct strings all = {0};
    /* Among flags, a sentence could be the value of one. */
    bool has_prompt = is_recalled && argv->count == 1 && **argv->items != '-' &&
                      strchr(*argv->items, ' ') && !starts_with_program(arena, preset, argv);
    size_t at = has_prompt;
    for (; at < argv->count && !text_equal(argv->items[at], "--"); at++)
        strings_add(arena, &all, argv->items[at]);
    strings_add_all(arena, &all, strings_split(arena, preset->conversation.flags, " "));
    for (; at < argv->count; at++)
        strings_add(arena, &all, argv->items[at]);
    return all;
}
