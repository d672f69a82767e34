#include "policy/preset_advice.h"

#include "lib/secret.h"
#include "lib/text.h"
#include "policy/preset.h"
#include "policy/provider.h"

static const char *how_to_pass(struct arena *arena, const struct preset *preset, const char *name)
{
    const struct provider_cloud *cloud = &preset->providers->cloud;
    if (text_equal(name, cloud->chosen_by ?: ""))
        return arena_printf(arena, "export %s too, since only such a key can be brokered",
                            cloud->key);
    return name_suggests_secret(name, strlen(name)) ? "list it under `credentials`, with its hosts"
                                                    : "list it under environment.pass";
}

void preset_mention_withheld(struct arena *arena, const struct preset *preset,
                             const struct policy *policy, struct strings *notices)
{
    struct strings names = strings_split(arena, preset->withheld ?: "", " ");
    list_each (name, &names)
        if (exported_variable(*name) && !policy_brokers(policy, *name) &&
            !policy_variable(policy, *name) && !strings_have(&policy->environment.pass, *name))
            strings_add(arena, notices,
                        arena_printf(arena, "%s is set, but %s does not get it; if it should, %s",
                                     *name, preset->title, how_to_pass(arena, preset, *name)));
}

const char *preset_login_advice(struct arena *arena, const struct preset *preset,
                                const struct policy *policy)
{
    bool shared = preset_shares_login(preset, policy);
    return arena_printf(arena,
                        "%s is not set, so %s uses a login of its own, which it can read. "
                        "Log in once for %s: stockade run --agent %s%s%s",
                        provider_choose(arena, preset, policy, preset->providers).provider.key,
                        preset->title, shared ? "all your projects" : "this project", preset->name,
                        *preset->login ? " -- " : "", preset->login);
}

const char *preset_login_warning(struct arena *arena, const struct preset *preset,
                                 const struct policy *policy)
{
    if (!preset_logs_in(preset, policy))
        return NULL;
    return arena_printf(arena,
                        "%s holds its own login, in its private state. That is not brokered: the "
                        "agent and its commands can read it, and `kill` does not revoke it.",
                        preset->title);
}
