/* What the sandbox learns of the user: a few variables, and git's settings. */
#include "lib/path.h"
#include "lib/text.h"
#include "sandbox/plan.h"
#include "workspace/git/user_config.h"

#include <pwd.h>

static const char harmless[] = "PATH SHELL TERM COLORTERM LANG LANGUAGE TZ NO_COLOR";

void plan_set(struct sandbox_plan *plan, const char *name, const char *value)
{
    strings_assign(plan->arena, &plan->environment,
                   arena_printf(plan->arena, "%s=%s", name, value));
}

void plan_environment(struct sandbox_plan *plan, const struct workspace *workspace)
{
    const struct environment_policy *policy = &plan->policy->environment;
    const char *user = plan->account.from_root ? NULL : getenv("USER");
    const struct passwd *entry = user ? NULL : getpwuid(plan->account.uid);
    if (!user)
        user = entry ? entry->pw_name : "agent";
    plan_set(plan, "PATH", "/usr/local/bin:/usr/bin:/bin");
    plan_set(plan, "HOME", plan->home);
    plan_set(plan, "USER", user);
    plan_set(plan, "LOGNAME", user);
    plan_set(plan, "STOCKADE_RUN", workspace->id);
    list_each (needed, &workspace->environment)
        strings_assign(plan->arena, &plan->environment, *needed);
    plan_package_variables(plan);
    for (char **each = environ; *each; each++) {
        const char *name = arena_strndup(plan->arena, *each, strcspn(*each, "="));
        if (text_among(name, harmless) || is_toolchain_variable(name) || text_after(name, "LC_") ||
            strings_have(&policy->pass, name))
            strings_assign(plan->arena, &plan->environment, arena_strdup(plan->arena, *each));
    }
    plan_gateway_variables(plan);
    list_each (assignment, &policy->set)
        strings_assign(plan->arena, &plan->environment, *assignment);
    plan_java_trust(plan);
}

bool plan_is_free(const struct sandbox_plan *plan, const char *at)
{
    list_each (mount, &plan->mounts)
        if (path_within(at, mount->at) &&
            (mount->kept || mount->kind == MOUNT_LINK || text_equal(mount->at, at)))
            return false;
    return !plan_host_mount(plan, at);
}

struct plan_mount *plan_home_file(struct sandbox_plan *plan, const char *name, const char *text,
                                  const char *why)
{
    const char *at = path_join(plan->arena, path_resolve(plan->arena, plan->home), name);
    return plan_is_free(plan, at) ? plan_add(plan, MOUNT_TEXT, at, text, why) : NULL;
}

/* A hidden file looks empty. Git must neither commit it so, nor stash it. */
static const char *patterns_for(struct arena *arena, const char *root,
                                const struct hidden_paths *hidden)
{
    scoped_buffer patterns = {0};
    list_each (each, hidden) {
        struct repository repository;
        if (!path_within(each->path, root) ||
            !repository_find(arena, path_parent(arena, each->path), &repository))
            continue;
        buffer_puts(&patterns, "/");
        for (const char *at = path_below(each->path, repository.top) ?: ""; *at; at++)
            buffer_printf(&patterns, "%s%c", strchr("\\*?[ ", *at) ? "\\" : "",
                          *at == '\n' ? '?' : *at);
        buffer_puts(&patterns, "\n");
    }
    return arena_strdup(arena, buffer_text(&patterns));
}

void plan_git_settings(struct sandbox_plan *plan, const struct git_config *config,
                       const struct hidden_paths *hidden)
{
    /* The system's file is not inside, so its settings come along with the user's. */
    struct git_config all = *config;
    all.settings = (__typeof__(all.settings)){0};
    list_each (setting, &config->settings) {
        struct git_setting *copy = list_push(plan->arena, &all.settings);
        *copy = *setting;
        if (copy->scope == GIT_SCOPE_SYSTEM && !plan_host_mount(plan, "/etc/gitconfig"))
            copy->scope = GIT_SCOPE_USER;
    }
    struct git_user_files files =
        git_user_config(plan->arena, &all, &plan->changeable,
                        patterns_for(plan->arena, plan->policy->root, hidden));
    const char *credentials = plan_git_credentials(plan);
    if (*credentials && !files.count)
        *list_push(plan->arena, &files) = (struct git_user_file){".gitconfig", ""};
    if (*credentials)
        files.items->text = arena_printf(plan->arena, "%s%s", files.items->text, credentials);
    list_each (file, &files)
        if (!plan_home_file(plan, file->name, file->text, "your git settings, without credentials"))
            return;
}
