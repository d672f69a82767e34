/* A preset is applied as a second policy text. What the agent needs and the policy lacks is written
 * out as YAML and parsed on top of the policy, so it passes the same checks as the user's own, and
 * the gateway, which parses the texts again, arrives at the same result. */
#include "policy/preset.h"

#include "lib/path.h"
#include "lib/text.h"
#include "lib/yaml_write.h"
#include "policy/agent_home.h"
#include "policy/package_caches.h"
#include "policy/preset_advice.h"
#include "policy/provider.h"
#include "policy/tier.h"
#include "policy/writes.h"

const struct preset *preset_find(struct arena *arena, const char *name, struct error *err)
{
    struct strings names = {0};
    for (const struct preset *preset = presets; preset->name; preset++) {
        if (text_equal(preset->name, name))
            return preset;
        strings_add(arena, &names, preset->name);
    }
    error_set(err, "unknown agent \"%.64s\"; %s", name, text_suggest(arena, name, &names));
    return NULL;
}

const struct preset *preset_for_command(const struct strings *command)
{
    for (const struct preset *preset = presets; command->count && preset->name; preset++)
        if (text_equal(preset->name, path_name(*command->items)))
            return preset;
    return NULL;
}

static struct strings split_list(struct arena *arena, const char *list)
{
    return strings_split(arena, list ?: "", " ");
}

bool preset_logs_in(const struct preset *preset, const struct policy *policy)
{
    scoped_arena scratch = {0};
    for (const struct provider *provider = preset->providers; provider->host; provider++)
        if (policy_brokers(policy,
                           provider_choose(&scratch, preset, policy, provider).provider.key))
            return false;
    return !preset->login_token || !policy_brokers(policy, preset->login_token);
}

bool preset_keeps_state(const struct policy *policy)
{
    return policy->tier.level < TIER_UNVETTED;
}

bool preset_shares_login(const struct preset *preset, const struct policy *policy)
{
    return policy->agent.share_login && preset->login_file && preset_keeps_state(policy) &&
           preset_logs_in(preset, policy);
}

bool preset_copies_personal(const struct policy *policy)
{
    return !policy->agent.no_personal && preset_keeps_state(policy);
}

/* The policy text that is being added, a list for each key. */
struct addition {
    struct arena *arena;
    const struct policy *policy;
    struct strings allow, writes, models, credentials, tools, keep, variables;
    bool keeps_ignored;
};

static void add_variable(struct addition *more, const char *name, const char *value)
{
    struct arena *arena = more->arena;
    if (text_after(value, "~/"))
        value = path_join(arena, user_home(arena), value + 2);
    if (!policy_variable(more->policy, name) &&
        !strings_have(&more->policy->environment.pass, name))
        strings_add(arena, &more->variables,
                    arena_printf(arena, "%s: %s", name, yaml_string(arena, value)));
}

static void add_variables(struct addition *more, const char *entries)
{
    struct strings list = split_list(more->arena, entries);
    list_each (entry, &list)
        add_variable(more, arena_strndup(more->arena, *entry, strcspn(*entry, "=")),
                     strchr(*entry, '=') + 1);
}

/* Writes to a host that is added wait for approval, unless the policy speaks of them already. */
static const char *add_host(struct addition *more, const struct endpoint *host)
{
    struct arena *arena = more->arena;
    const struct network_policy *network = &more->policy->network;
    const char *text = yaml_string(arena, endpoint_text(arena, host));
    if (endpoints_match(&network->allow, host))
        return text;
    strings_add_new(arena, &more->allow, text);
    if (!writes_named(network, host) && network->writes.others != WRITES_ASK &&
        network->writes.others != WRITES_DENY)
        strings_add_new(arena, &more->writes, arena_printf(arena, "%s: ask", text));
    return text;
}

/* A login is renewed in the background, where nobody would be there to approve it. */
static void add_login_host(struct addition *more, const char *name, const char *paths)
{
    struct arena *arena = more->arena;
    const struct endpoint host = {.host = name, .port = 443};
    struct strings list = split_list(arena, paths);
    if (endpoints_match(&more->policy->network.allow, &host))
        return;
    add_host(more, &host);
    list_each (path, &list)
        strings_add(arena, &more->tools,
                    arena_printf(arena,
                                 "{name: agent-login-%zu, http: \"POST %s%s\", risk: read, "
                                 "owner: stockade, purpose: Get or renew the login}",
                                 more->tools.count + 1, name, *path));
}

/* A gateway may serve the API under any path. NULL for a path that ends in the usual way. */
static const char *root_of(struct arena *arena, const struct chosen_provider *chosen)
{
    if (!chosen->url)
        return NULL;
    const char *path = path_clean(arena, "/", url_split(arena, chosen->url).path);
    return *chosen->provider.path && path[1] && !text_ends_with(path, chosen->provider.path) ? path
                                                                                             : NULL;
}

static const char *add_model(struct addition *more, const struct endpoint *host, enum model_api api,
                             const char *root)
{
    const char *text = add_host(more, host);
    list_each (model, &more->policy->models)
        if (endpoint_covers(&model->host, host))
            return text;
    root = root ? arena_printf(more->arena, ", root: %s", yaml_string(more->arena, root)) : "";
    strings_add(
        more->arena, &more->models,
        arena_printf(more->arena, "{host: %s, api: %s%s}", text, model_api_names[api], root));
    return text;
}

static int add_cloud(struct addition *more, const struct chosen_provider *chosen, struct error *err)
{
    const struct provider_cloud *cloud = &chosen->provider.cloud;
    if (chosen->region[strspn(chosen->region, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return fail(err, "%s is not a region such as %s; correct or unset it", cloud->region,
                    cloud->usual_region);
    add_variable(more, cloud->region, chosen->region);
    add_variables(more, cloud->variables);
    return 0;
}

static int add_provider(struct addition *more, const struct chosen_provider *chosen, bool with_key,
                        struct error *err)
{
    struct arena *arena = more->arena;
    struct endpoint host;
    const struct provider *provider = &chosen->provider;
    const char *url = chosen->url;
    if (chosen->unclear && !url && chosen->has_key && !policy_brokers(more->policy, provider->key))
        return fail(err,
                    "%s names an endpoint that Stockade cannot make out, so %s is sent nowhere; "
                    "export %s with the URL that the key is for",
                    chosen->unclear, provider->key, provider->base);
    if ((chosen->region && add_cloud(more, chosen, err) < 0) ||
        provider_host(arena, provider, url, &host, err) < 0 ||
        provider_check_destination(arena, more->policy, chosen, &host, err) < 0)
        return -1;
    if (url)
        add_variable(more, provider->base, url);
    const char *text = add_model(more, &host, provider->api, root_of(arena, chosen));
    if (with_key && !policy_brokers(more->policy, provider->key))
        strings_add(
            arena, &more->credentials,
            arena_printf(arena, "{env: %s, hosts: [%s]}", yaml_string(arena, provider->key), text));
    return 0;
}

static int add_login(struct addition *more, const struct preset *preset, struct error *err)
{
    struct strings keys = {0};
    struct strings hosts = split_list(more->arena, preset->login_hosts);
    for (const struct provider *provider = preset->providers; provider->host; provider++) {
        const struct chosen_provider chosen =
            provider_choose(more->arena, preset, more->policy, provider);
        strings_add(more->arena, &keys, chosen.provider.key);
        if (add_provider(more, &chosen, false, err) < 0)
            return -1;
    }
    if (preset->login_token && policy_brokers(more->policy, preset->login_token))
        return 0;
    if (!hosts.count || !preset_keeps_state(more->policy))
        return fail(err, "%s needs an API key%s; set %s, or add one to the policy's `credentials`",
                    preset->title, hosts.count ? ", since this tier keeps no login" : "",
                    strings_join(more->arena, &keys, " or "));
    list_each (host, &hosts)
        add_login_host(more, *host, preset->login_paths);
    if (preset->login_model.host) {
        add_login_host(more, preset->login_model.host, preset->login_model.paths);
        add_model(more, &(struct endpoint){.host = preset->login_model.host, .port = 443},
                  preset->login_model.api, NULL);
    }
    return 0;
}

static int add_providers(struct addition *more, const struct preset *preset, bool keyless,
                         struct error *err)
{
    bool any = false;
    for (const struct provider *provider = preset->providers; provider->host; provider++) {
        const struct chosen_provider chosen =
            provider_choose(more->arena, preset, more->policy, provider);
        if (!chosen.has_key)
            continue;
        any = true;
        if (add_provider(more, &chosen, true, err) < 0)
            return -1;
    }
    if (any)
        return 0;
    const struct chosen_provider usual =
        provider_choose(more->arena, preset, more->policy, preset->providers);
    return keyless ? add_provider(more, &usual, true, err) : add_login(more, preset, err);
}

/* The gateway answers in the host's place, so this opens nothing. */
static void add_greeting(struct addition *more, const struct preset *preset)
{
    size_t before = more->allow.count;
    if (preset->greeted)
        add_host(more, &(struct endpoint){.host = preset->greeted, .port = 443});
    if (more->allow.count > before)
        strings_add(more->arena, &more->tools,
                    arena_printf(more->arena,
                                 "{name: %s-start-up, http: \"* %s\", risk: read, action: mock, "
                                 "owner: stockade, purpose: Answer its test of the connection}",
                                 preset->name, preset->greeted));
}

/* The policy may have shown the agent the user's own cache, or ruled the place out. */
static bool is_spoken_for(struct arena *arena, const struct policy *policy, const char *place)
{
    const struct filesystem_policy *files = &policy->filesystem;
    const struct strings *lists[] = {&files->read, &files->write, &files->keep, &files->hide};
    const char *real = path_resolve(arena, place);
    for (size_t i = 0; i < COUNT(lists); i++)
        list_each (path, lists[i])
            if (path_within(real, path_resolve(arena, *path)) ||
                path_within(path_resolve(arena, *path), real))
                return true;
    return path_within(policy->root, real) || path_within(real, policy->root);
}

static void add_dependencies(struct addition *more)
{
    struct arena *arena = more->arena;
    const struct policy *policy = more->policy;
    const struct keep_ignored *wish = &policy->workspace.keep_ignored;
    if (!preset_keeps_state(policy) || (wish->given && !wish->is_on))
        return;
    more->keeps_ignored = !wish->given && policy->workspace.mode == WORKSPACE_STAGED;
    struct strings caches = package_caches(arena, policy->root);
    list_each (cache, &caches)
        if (!is_spoken_for(arena, policy, *cache))
            strings_add(arena, &more->keep, yaml_string(arena, *cache));
}

static void add_state(struct addition *more, const struct preset *preset)
{
    struct arena *arena = more->arena;
    struct strings list = split_list(arena, preset->keep);
    list_each (path, &list)
        if (preset_keeps_state(more->policy) &&
            !strings_have(&more->policy->filesystem.keep,
                          path_clean(arena, user_home(arena), *path + strlen("~/"))))
            strings_add(arena, &more->keep, *path);
    add_variables(more, preset->variables);
    list = split_list(arena,
                      arena_printf(arena, "%s EDITOR VISUAL TERM_PROGRAM", preset->passed ?: ""));
    list_each (name, &list)
        if (exported_variable(*name))
            add_variable(more, *name, exported_variable(*name));
    if (more->credentials.count || !preset_shares_login(preset, more->policy))
        return;
    strings_add(arena, &more->keep, "~/" AGENT_LOGIN);
    if (preset->login_variable)
        add_variable(more, preset->login_variable, "~/" AGENT_LOGIN);
}

int preset_apply(struct arena *arena, const struct preset *preset, bool keyless,
                 struct policy *policy, struct strings *notices, struct error *err)
{
    struct addition more = {.arena = arena, .policy = policy};
    scoped_buffer text = {0};
    if (add_providers(&more, preset, keyless, err) < 0)
        return -1;
    add_greeting(&more, preset);
    add_state(&more, preset);
    add_dependencies(&more);
    const char *writes = "";
    if (more.writes.count)
        writes = arena_printf(arena, ", writes: {%s}", strings_join(arena, &more.writes, ", "));
    buffer_printf(
        &text,
        "version: 1\nnetwork: {allow: [%s]%s}\nmodels: [%s]\ncredentials: [%s]\n"
        "tools: [%s]\nfilesystem: {keep: [%s]}\nenvironment: {set: {%s}}\n",
        strings_join(arena, &more.allow, ", "), writes, strings_join(arena, &more.models, ", "),
        strings_join(arena, &more.credentials, ", "), strings_join(arena, &more.tools, ", "),
        strings_join(arena, &more.keep, ", "), strings_join(arena, &more.variables, ", "));
    if (more.keeps_ignored)
        buffer_puts(&text, "workspace: {keep_ignored: true}\n");
    bool adds = more.keeps_ignored || more.allow.count || more.models.count ||
                more.credentials.count || more.keep.count || more.variables.count;
    if (adds && policy_parse(arena, arena_printf(arena, "--agent %s", preset->name), &text, policy,
                             err) < 0)
        return -1;
    preset_mention_withheld(arena, preset, policy, notices);
    return 0;
}

int preset_grants(struct arena *arena, const struct preset *preset, const struct policy *policy,
                  struct grants *added, struct error *err)
{
    struct policy copy;
    if (policy_copy(arena, policy, &copy, err) < 0 ||
        preset_apply(arena, preset, false, &copy, &(struct strings){0}, err) < 0)
        return -1;
    *added = grants_added(arena, policy, &copy);
    return 0;
}

int preset_ask_at_the_wall(struct arena *arena, const struct preset *preset, struct policy *policy,
                           bool attended, struct error *err)
{
    /* Only under this key does a refusal of HTTPS reach the agent in words. */
    const char *unlisted = "";
    if (policy->network.unlisted == UNLISTED_UNSET)
        unlisted = attended && preset_keeps_state(policy) ? "unlisted: ask, " : "unlisted: deny, ";
    const struct strings chatter = split_list(arena, preset->chatter);
    scoped_buffer text = {0};
    if (!*unlisted && !chatter.count)
        return 0;
    buffer_printf(&text, "version: 1\nnetwork: {%signore: %s}\n", unlisted,
                  yaml_strings(arena, &chatter));
    return policy_parse(arena, arena_printf(arena, "--agent %s", preset->name), &text, policy, err);
}
