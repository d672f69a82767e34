/* What programs inside need in order to find the gateway, and to trust it. */
#include "lib/path.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "policy/agents.h"
#include "sandbox/listeners.h"
#include "sandbox/plan.h"

static void add_override(struct sandbox_plan *plan, const char *at, const char *inside,
                         const char *text)
{
    if (!text_equal(at, inside) && access(at, F_OK) < 0)
        return;
    plan_add(plan, MOUNT_OVERRIDE, text_equal(at, inside) ? at : plan_follow(plan, at), inside,
             "for the gateway")
        ->text = text;
}

static void set_each(struct sandbox_plan *plan, const char *names, const char *value)
{
    struct strings each = strings_split(plan->arena, names, " ");
    list_each (name, &each)
        plan_set(plan, *name, value);
}

const char *plan_host_name(const struct sandbox_plan *plan)
{
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return arena_strdup(plan->arena, name);
}

/* The names of the agent's own servers. The machine's name is one, unless the policy allows the
 * real machine by it. */
static const char *local_names(const struct sandbox_plan *plan)
{
    const char *always = "localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8";
    const char *name = plan_host_name(plan);
    list_each (rule, &plan->policy->network.allow)
        if (strcasecmp(rule->host, name) == 0)
            return always;
    return arena_printf(plan->arena, "%s,%s", always, name);
}

static void add_chromium_links(struct sandbox_plan *plan)
{
    static const char *const browsers[] = {"chromium", "opt/chrome", "opt/chrome_for_testing"};
    for (size_t i = 0; i < COUNT(browsers); i++) {
        const char *at =
            arena_printf(plan->arena, "/etc/%s/policies/managed/stockade.json", browsers[i]);
        if (plan_is_free(plan, at))
            plan_add(plan, MOUNT_LINK, at, CA_CHROMIUM_FILE, "for the gateway");
    }
}

static bool project_sets_budget(const struct policy *policy)
{
    scoped_arena scratch = {0};
    scoped_buffer text = {0};
    struct policy alone = {.root = policy->root};
    if (!policy->path || !policy->texts.count)
        return false;
    buffer_add(&text, policy->texts.items->bytes, policy->texts.items->length);
    return policy_parse(&scratch, policy->path, &text, &alone, &(struct error){0}) < 0 ||
           budget_has_cap(&alone.budget);
}

/* `init` writes a budget whatever the answers, and says itself if it knows of no model. The user's
 * default budget comes with every run, those that call no model included. */
static bool budget_misses_its_models(const struct policy *policy)
{
    if (!budget_has_cap(&policy->budget) || policy->models.count)
        return false;
    for (const struct preset *preset = presets; preset->name; preset++)
        for (const struct provider *provider = preset->providers; provider->host; provider++)
            if (endpoints_match(&policy->network.allow,
                                &(struct endpoint){.host = provider->host, .port = 443}))
                return true;
    return !policy->worksheet.given && project_sets_budget(policy);
}

void plan_gateway_files(struct sandbox_plan *plan)
{
    if (!policy_has_network(plan->policy))
        return;
    if (budget_misses_its_models(plan->policy))
        strings_add(plan->arena, &plan->notices,
                    "the budget has no effect: list the hosts that it is for under `models`");
    if (!policy_changes_cas(plan->policy))
        return;
    add_override(plan, CA_FILE, CA_FILE, "");
    add_override(plan, CA_BUNDLE_FILE, CA_BUNDLE_FILE, "");
    add_override(plan, CA_JAVA_FILE, CA_JAVA_FILE, "");
    add_override(plan, CA_CHROMIUM_FILE, CA_CHROMIUM_FILE, "");
    add_chromium_links(plan);
    if (system_ca_bundle())
        add_override(plan, system_ca_bundle(), CA_BUNDLE_FILE, "");
}

void plan_gateway_variables(struct sandbox_plan *plan)
{
    struct arena *arena = plan->arena;
    if (!policy_has_network(plan->policy))
        return;
    set_each(plan, "HTTPS_PROXY https_proxy HTTP_PROXY http_proxy",
             arena_printf(arena, "http://127.0.0.1:%d", PROXY_PORT));
    set_each(plan, "NO_PROXY no_proxy", local_names(plan));
    if (policy_changes_cas(plan->policy)) {
        plan_set(plan, "NODE_EXTRA_CA_CERTS", CA_FILE);
        set_each(plan,
                 "SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT "
                 "CARGO_HTTP_CAINFO AWS_CA_BUNDLE DENO_CERT",
                 CA_BUNDLE_FILE);
    }
    list_each (credential, &plan->policy->credentials) {
        const char *value =
            arena_printf(arena, PLACEHOLDER_PREFIX "%s" PLACEHOLDER_SUFFIX, text_random(arena, 16));
        strings_add(arena, &plan->placeholders, value);
        plan_set(plan, credential->env, value);
    }
}

/* The policy's own options come after, and so have their way. */
void plan_java_trust(struct sandbox_plan *plan)
{
    if (!policy_changes_cas(plan->policy))
        return;
    const char *options = "-Djavax.net.ssl.trustStore=" CA_JAVA_FILE;
    list_each (entry, &plan->environment) {
        const char *own = text_after(*entry, "JAVA_TOOL_OPTIONS=");
        if (own)
            options = arena_printf(plan->arena, "%s %s", options, own);
    }
    plan_set(plan, "JAVA_TOOL_OPTIONS", options);
}

/* Through a proxy, pnpm 10 makes a new TLS connection for each request, and an install takes
 * several times as long. */
static const char *pnpm_without_proxy(const struct sandbox_plan *plan)
{
    struct strings hosts = strings_split(plan->arena, local_names(plan), ",");
    list_each (rule, &plan->policy->network.allow)
        strings_add_new(plan->arena, &hosts, rule->host);
    return arena_printf(plan->arena, "noproxy=%s\n", strings_join(plan->arena, &hosts, ","));
}

struct listeners plan_listeners(const struct sandbox_plan *plan, int gateway)
{
    struct listeners listeners = {.wanted = policy_has_network(plan->policy),
                                  .gateway = gateway,
                                  .direct_file = plan->pnpm_settings,
                                  .direct_settings = pnpm_without_proxy(plan)};
    list_each (rule, &plan->policy->network.allow) {
        union address addresses[2];
        for (size_t i = endpoint_addresses(rule, addresses); i--;)
            *list_push(plan->arena, &listeners.addresses) = addresses[i];
    }
    return listeners;
}
