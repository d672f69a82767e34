/* From answers to grants. */
#include "assess/setup/questions.h"

#include "lib/text.h"
#include "policy/package_caches.h"
#include "policy/preset_advice.h"
#include "policy/tier.h"

static void add_agent_hosts(struct policy_draft *draft, const struct preset *preset,
                            const struct policy *needs)
{
    struct draft_hosts hosts = {0};
    list_each (endpoint, &needs->network.allow) {
        struct draft_host host = {*endpoint, HOST_LOGIN, "the agent's login",
                                  .login_paths = preset->login_paths};
        list_each (model, &needs->models)
            if (endpoint_covers(&model->host, endpoint))
                host = (struct draft_host){*endpoint, HOST_MODEL, "the model", .api = model->api,
                                           .root = model->root};
        if (text_equal(endpoint->host, preset->login_model.host ?: ""))
            host.login_paths = preset->login_model.paths;
        draft_hosts_add(draft->arena, &hosts, host);
    }
    /* After the agent's own, whose roles must stand. */
    list_each (other, &draft->hosts)
        draft_hosts_add(draft->arena, &hosts, *other);
    draft->hosts = hosts;
}

/* The preset's variables are left to `run --agent`: they hold this user's own paths. */
static int grant_agent(struct policy_draft *draft, const struct preset *preset, struct error *err)
{
    struct arena *arena = draft->arena;
    struct policy needs = {.root = draft->root, .tier = {true, draft->tier}};
    bool keeps = draft->tier < TIER_UNVETTED;
    if (preset_apply(arena, preset, !keeps || !preset->login_hosts, &needs, &draft->left_out, err) <
        0)
        return -1;
    if (preset_logs_in(preset, &needs))
        draft_leave_out(draft, "%s", preset_login_advice(arena, preset, &needs));
    add_agent_hosts(draft, preset, &needs);
    list_each (each, &needs.credentials) {
        struct draft_credential credential = {.env = each->env};
        list_each (host, &each->hosts)
            strings_add(arena, &credential.hosts, draft_host_text(arena, host));
        *list_push(arena, &draft->credentials) = credential;
        if (!*(getenv(each->env) ?: ""))
            draft_leave_out(draft, "an API key: set $%s before `stockade run`", each->env);
    }
    if (keeps)
        draft->filesystem.keep = needs.filesystem.keep;
    return 0;
}

static void drop_tunnels(struct policy_draft *draft)
{
    struct draft_hosts hosts = {0};
    list_each (host, &draft->hosts)
        if (endpoint_needs_tunnel(&host->endpoint))
            draft_leave_out(draft,
                            "%s: its traffic cannot be held for approval, which this tier requires",
                            endpoint_text(draft->arena, &host->endpoint));
        else
            draft_hosts_add(draft->arena, &hosts, *host);
    draft->hosts = hosts;
}

static bool has_host(const struct policy_draft *draft, const struct endpoint *endpoint)
{
    list_each (host, &draft->hosts)
        if (endpoint_covers(&host->endpoint, endpoint))
            return true;
    return false;
}

static void grant_remotes(struct interview *interview)
{
    struct policy_draft *draft = &interview->draft;
    list_each (remote, &interview->survey.remotes)
        if (interview->git_login &&
            (!survey_needs_naming(remote) || has_host(draft, &remote->endpoint)))
            git_login_grant(draft, remote);
    list_each (name, &interview->survey.ssh_remotes)
        if (!interview->git_login)
            draft_leave_out(draft,
                            "git remote %s: only HTTP can wait for approval; push it yourself "
                            "after `stockade apply`, or answer `git_login: yes`",
                            *name);
}

/* A draft would make a tunnel of a port that seldom speaks HTTP, which is more than was allowed. */
static void carry_saved(struct policy_draft *draft, const struct network_policy *saved)
{
    list_each (host, &saved->allow)
        if (!endpoint_needs_tunnel(host))
            draft_hosts_add(draft->arena, &draft->hosts,
                            (struct draft_host){*host, .why = "allowed during a run"});
        else if (!has_host(draft, host))
            draft_leave_out(draft, "%s: that port seldom speaks HTTP; name it among the hosts",
                            endpoint_text(draft->arena, host));
    list_each (port, &saved->publish)
        strings_add(draft->arena, &draft->publish, draft_port_text(draft->arena, *port));
}

int interview_conclude(struct interview *interview, struct error *err)
{
    struct policy_draft *draft = &interview->draft;
    draft->tier = tier_called_for(&draft->worksheet);
    if (interview->preset && grant_agent(draft, interview->preset, err) < 0)
        return -1;
    if (!interview->preset)
        draft_leave_out(draft, "a model: no known agent was named; add its host under `network`, "
                               "`models` and `credentials`");
    grant_remotes(interview);
    carry_saved(draft, &interview->saved.network);
    draft->keeps_ignored = draft->tier > 0 && draft->tier < TIER_UNVETTED;
    struct strings caches = package_caches(draft->arena, draft->root);
    list_each (cache, &caches)
        if (draft->keeps_ignored)
            strings_add_new(draft->arena, &draft->filesystem.keep, *cache);
    list_each (path, &interview->paths)
        draft_grant_path(draft, *path, false, "reading");
    list_each (setting, &interview->survey.settings)
        list_each (host, &draft->hosts)
            if (endpoint_covers(&host->endpoint, &setting->host))
                strings_add_new(draft->arena, &draft->environment.set, setting->variable);
    list_each (found, &interview->survey.hosts)
        if (survey_needs_naming(found) && !has_host(draft, &found->endpoint))
            draft_leave_out(draft,
                            "%s (%s): it is on this machine or its network; if the agent needs it, "
                            "name it among the hosts",
                            draft_host_text(draft->arena, &found->endpoint), found->why);
    list_each (remark, &interview->survey.remarks)
        draft_leave_out(draft, "%s", *remark);
    list_each (import, &interview->imports)
        import_apply(import, draft);
    if (draft->tier >= TIER_TWO_STEPS)
        drop_tunnels(draft);
    if (draft->usd)
        draft_leave_out(draft,
                        "prices: a budget in dollars needs your model's, under budget.prices");
    return 0;
}
