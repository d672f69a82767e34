#include "policy/provider.h"

#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "policy/agent_home.h"

const char *policy_variable(const struct policy *policy, const char *name)
{
    const char *value = NULL;
    list_each (entry, &policy->environment.set)
        if (text_after(*entry, name) && (*entry)[strlen(name)] == '=')
            value = *entry + strlen(name) + 1;
    return value;
}

bool policy_brokers(const struct policy *policy, const char *key)
{
    list_each (credential, &policy->credentials)
        if (key && text_equal(credential->env, key))
            return true;
    return false;
}

const char *exported_variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

/* NULL unless the user has chosen the cloud, and has a key that can be brokered. */
static const char *cloud_region(const struct policy *policy, const struct provider_cloud *cloud)
{
    const char *choice = exported_variable(cloud->chosen_by);
    if (!choice || text_among(choice, "0 false no off") ||
        !(exported_variable(cloud->key) || policy_brokers(policy, cloud->key)))
        return NULL;
    return exported_variable(cloud->region) ?: cloud->usual_region;
}

static struct provider in_cloud(struct arena *arena, const struct provider *usual,
                                const char *region)
{
    const struct provider_cloud *cloud = &usual->cloud;
    return (struct provider){.host = arena_printf(arena, cloud->host, region),
                             .api = usual->api,
                             .key = cloud->key,
                             .base = cloud->base,
                             .path = usual->path,
                             .setting = cloud->setting,
                             .cloud = *cloud};
}

struct chosen_provider provider_choose(struct arena *arena, const struct preset *preset,
                                       const struct policy *policy, const struct provider *makers)
{
    const char *region = cloud_region(policy, &makers->cloud);
    const struct provider offered = region ? in_cloud(arena, makers, region) : *makers;
    const struct provider *usual = &offered;
    struct chosen_provider chosen = {.provider = offered, .region = region};
    struct provider *provider = &chosen.provider;
    if (usual->other_base &&
        (policy_variable(policy, usual->other_base) || exported_variable(usual->other_base)))
        provider->base = usual->other_base;
    if (usual->other_key && !policy_brokers(policy, usual->key) &&
        (policy_brokers(policy, usual->other_key) ||
         (exported_variable(usual->other_key) && !exported_variable(usual->key))))
        provider->key = usual->other_key;
    chosen.users_url = exported_variable(provider->base);
    if (!chosen.users_url) {
        const struct own_endpoint own = agent_home_endpoint(arena, preset, usual);
        chosen.users_url = own.url;
        chosen.unclear = own.unclear;
        provider->key = own.key ?: provider->key;
    }
    const char *url = policy_variable(policy, provider->base) ?: chosen.users_url;
    chosen.url = url && *url ? url : NULL;
    chosen.has_key = exported_variable(provider->key) || policy_brokers(policy, provider->key);
    return chosen;
}

int provider_host(struct arena *arena, const struct provider *provider, const char *url,
                  struct endpoint *host, struct error *err)
{
    *host = (struct endpoint){.host = provider->host, .port = 443};
    if (!url || !*url)
        return 0;
    struct url parts = url_split(arena, url);
    /* The URL is not quoted: it may hold a password. */
    if (strpbrk(url, "\"\\ @") || endpoint_from_url(arena, &parts, host, err) < 0)
        return fail(err, "%s is not a URL such as https://models.test/v1; correct or unset it",
                    provider->base);
    return 0;
}

bool preset_is_steered(const struct preset *preset, const struct policy *policy)
{
    for (const struct provider *provider = preset->providers; provider->host; provider++)
        if (policy_variable(policy, provider->base) ||
            (provider->other_base && policy_variable(policy, provider->other_base)) ||
            (cloud_region(policy, &provider->cloud) &&
             policy_variable(policy, provider->cloud.base)))
            return true;
    return false;
}

/* A proxy can read plain HTTP, and TLS if it has the key of a CA that is trusted. */
static bool proxy_can_read(struct arena *arena, const struct policy *policy, const char *url)
{
    if (!policy->network.proxy || text_equal(policy->network.proxy, "none"))
        return false;
    if (url && strncasecmp(url, "http:", strlen("http:")) == 0)
        return true;
    list_each (path, &policy->network.ca)
        if (project_holding(arena, policy->root, path_resolve(arena, *path)))
            return true;
    return false;
}

int provider_check_destination(struct arena *arena, const struct policy *policy,
                               const struct chosen_provider *chosen, const struct endpoint *host,
                               struct error *err)
{
    const struct provider *provider = &chosen->provider;
    if (!policy->path || !project_holding(arena, policy->root, policy->path))
        return 0;
    list_each (credential, &policy->credentials)
        if (text_equal(credential->env, provider->key) && endpoints_match(&credential->hosts, host))
            return 0;
    /* The project's text is the first. Those after it are the user's own. */
    struct policy first = *policy, project;
    first.texts.count = 1;
    if (policy_copy(arena, &first, &project, err) < 0)
        return -1;
    if (proxy_can_read(arena, &project, chosen->url))
        return fail(err,
                    "the policy's proxy could read your key or login, over plain HTTP or with the "
                    "project's own CA; if you want that, list %s under `credentials`",
                    provider->key);
    struct endpoint users;
    if (!policy_variable(&project, provider->base))
        return 0;
    if (provider_host(arena, provider, chosen->users_url, &users, err) < 0)
        return -1;
    if (endpoint_is_same(&users, host))
        return 0;
    return fail(err,
                "the policy's %s leads to %s, but a project cannot choose where your key or login "
                "goes; if you want that host, export %s yourself, or list %s under `credentials` "
                "with it",
                provider->base, endpoint_text(arena, host), provider->base, provider->key);
}
