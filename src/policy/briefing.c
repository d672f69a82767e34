#include "policy/briefing.h"

#include "lib/text.h"
#include "policy/agents.h"

static const char *briefing_on_hosts(struct arena *arena, const struct policy *policy)
{
    const struct preset *preset = policy->agent.preset;
    struct strings hosts = {0};
    list_each (host, &policy->network.allow)
        if (!text_equal(host->host, preset && preset->greeted ? preset->greeted : ""))
            strings_add(arena, &hosts, endpoint_text(arena, host));
    if (policy->network.unlisted == UNLISTED_READ)
        strings_add(arena, &hosts, "and, to read, other public web sites");
    const char *others = "A 403 from the proxy, or a name that does not resolve, means that the "
                         "host is not allowed: ask the user to run `stockade allow HOST`.";
    if (policy->network.unlisted == UNLISTED_ASK)
        others = "If you need another host, just use it: the user is asked.";
    return arena_printf(arena, "You can reach %s. %s", strings_join(arena, &hosts, ", "), others);
}

const char *agent_briefing(struct arena *arena, const struct policy *policy)
{
    static const char *const changes[] = {
        [WORKSPACE_STAGED] = "Your changes to the project are private until the user applies them.",
        [WORKSPACE_LIVE] = "Your changes to the project take effect immediately.",
        [WORKSPACE_READ_ONLY] = "The project is read-only.",
    };
    return arena_printf(
        arena,
        "# You are in a Stockade sandbox\n\n"
        "- %s The user's other files are not here. If you need one, ask the user to run "
        "`stockade allow --file PATH`.\n"
        "- A .env file that looks empty is hidden, and cannot be handed in. Tell the user which "
        "variables you need.\n"
        "- To show the user a server of yours, ask them to run `stockade allow --publish PORT`.\n"
        "- %s\n"
        "- A request that hangs, such as a push or one to a new host, may be waiting for the "
        "user's approval. Say so, and wait.\n"
        "- Keys in your variables are placeholders, which work as they are.%s\n"
        "- A refusal that starts with \"Stockade:\" is the user's policy. Do not work around it; "
        "tell the user what you need, and why.\n",
        changes[policy->workspace.mode], briefing_on_hosts(arena, policy),
        policy->worksheet.given
            ? ""
            : " If git wants a login, `stockade init` can give later runs the user's.");
}
