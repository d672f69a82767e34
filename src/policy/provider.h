/* Which of an agent's providers this user has, with which key, and where that key may go. */
#pragma once

#include "policy/agents.h"
#include "policy/policy.h"

/* A provider as this user has it. A key that is meant for a company's own endpoint must not go to
 * the maker's, wherever that endpoint is named. */
struct chosen_provider {
    struct provider provider; /* with the `key` and the `base` that are in use */
    const char *url;          /* NULL for the maker's */
    const char *users_url;    /* the same, without what the policy sets */
    const char *unclear;      /* a settings file that names an endpoint in some other way */
    const char *region;       /* if it is the provider's cloud; else NULL */
    bool has_key;
};

/* What `environment.set` gives the variable, or NULL. */
const char *policy_variable(const struct policy *policy, const char *name);
bool policy_brokers(const struct policy *policy, const char *key);
/* NULL if it is unset or empty. */
const char *exported_variable(const char *name);

struct chosen_provider provider_choose(struct arena *arena, const struct preset *preset,
                                       const struct policy *policy, const struct provider *makers);
/* The provider's host under this value of its variable, which may be NULL. */
int provider_host(struct arena *arena, const struct provider *provider, const char *url,
                  struct endpoint *host, struct error *err);
/* Where the user's key or login goes is for the user to say: by their own variable, by a policy
 * that lies in no project, or by trusting a credential that names the host. A variable or a proxy
 * that a project's policy sets is none of these. */
int provider_check_destination(struct arena *arena, const struct policy *policy,
                               const struct chosen_provider *chosen, const struct endpoint *host,
                               struct error *err);
/* Whether the policy sets a variable that names the URL of one of its providers. */
bool preset_is_steered(const struct preset *preset, const struct policy *policy);
