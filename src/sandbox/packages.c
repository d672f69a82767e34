/* Package managers and version managers inside get the user's choices, but none of their tokens. */
#include "lib/path.h"
#include "lib/text.h"
#include "sandbox/plan.h"
#include "sandbox/registries.h"

#include <fcntl.h>

/* Where each lies in home, and the variable that moves it: to a file, or to a directory that takes
 * the place of the name's first part. Inside, each is in its usual place. */
static const struct package_settings {
    const char *name, *file_variable, *directory_variable;
} settings_files[] = {
    {".npmrc", "NPM_CONFIG_USERCONFIG", NULL},
    {".yarnrc", NULL, NULL},
    {".yarnrc.yml", NULL, NULL},
    {".bunfig.toml", NULL, NULL},
    {".config/pip/pip.conf", "PIP_CONFIG_FILE", "XDG_CONFIG_HOME"},
    {".pip/pip.conf", NULL, NULL},
    {".config/uv/uv.toml", "UV_CONFIG_FILE", "XDG_CONFIG_HOME"},
    {".condarc", "CONDARC", NULL},
    {".cargo/config.toml", NULL, "CARGO_HOME"},
    {".config/go/env", "GOENV", "XDG_CONFIG_HOME"},
    {".m2/settings.xml", NULL, NULL},
};
static const struct package_settings pnpm_file = {".config/pnpm/rc", NULL, "XDG_CONFIG_HOME"};
static const struct package_settings mise_file = {".config/mise/config.toml",
                                                  "MISE_GLOBAL_CONFIG_FILE", "XDG_CONFIG_HOME"};

static const char variables[] =
    "NPM_CONFIG_REGISTRY npm_config_registry PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX "
    "UV_INDEX_URL UV_EXTRA_INDEX_URL GOPROXY GOPRIVATE GONOPROXY GONOSUMDB";

static const char *host_path_of(const struct sandbox_plan *plan,
                                const struct package_settings *file)
{
    const char *moved = file->file_variable ? getenv(file->file_variable) : NULL;
    if (moved && *moved == '/')
        return moved;
    moved = file->directory_variable ? getenv(file->directory_variable) : NULL;
    if (moved && *moved == '/')
        return path_join(plan->arena, moved, strchr(file->name, '/') + 1);
    return path_join(plan->arena, path_resolve(plan->arena, plan->home), file->name);
}

/* pnpm wants its store on the project's mount, and here that would mean inside the project. Its
 * usual place is also the one that an existing node_modules expects. */
static void add_pnpm_store(struct sandbox_plan *plan)
{
    struct arena *arena = plan->arena;
    if (access(path_join(arena, plan->policy->root, "package.json"), F_OK) < 0 &&
        !path_find_program(arena, "pnpm", getenv("PATH") ?: ""))
        return;
    const char *store = path_join(arena, plan->home, ".local/share/pnpm/store");
    plan_set(plan, "pnpm_config_store_dir", store); /* since pnpm 11 */
    const char *registries = plan_registry_settings(plan, host_path_of(plan, &pnpm_file)) ?: "";
    const struct plan_mount *settings = plan_home_file(
        plan, pnpm_file.name, arena_printf(arena, "%sstore-dir=%s\n", registries, store),
        "keeps pnpm's store out of the project");
    plan->pnpm_settings = settings ? settings->at : NULL;
}

/* Without its [tools], mise's shims run the system's programs. Its [env] often holds secrets. */
static const char *mise_tools(struct sandbox_plan *plan, const char *text)
{
    scoped_buffer tools = {0};
    const struct strings lines = strings_split(plan->arena, text_skip_mark(text ?: ""), "\r\n");
    bool is_tools = false;
    list_each (line, &lines) {
        const char *start = *line + strspn(*line, " \t");
        if (*start == '[')
            is_tools = text_after(start, "[tools]") || text_after(start, "[tools.");
        if (is_tools)
            buffer_printf(&tools, "%s\n", *line);
    }
    return tools.length ? plan_redacted(plan, arena_strdup(plan->arena, tools.data)) : NULL;
}

/* Returns the highest directory that has such a file, or else the workspace. */
static const char *add_mise_files_above(struct sandbox_plan *plan, const char *why)
{
    static const char *const names[] = {"mise.toml", ".mise.toml"};
    const char *highest = plan->policy->root;
    for (const char *directory = highest; directory[1];) {
        directory = path_parent(plan->arena, directory);
        for (size_t i = 0; i < COUNT(names); i++) {
            const char *path = path_join(plan->arena, directory, names[i]);
            /* A clone could make it a link to anywhere. */
            if (!path_is_file(path) || path_link(plan->arena, AT_FDCWD, path))
                continue;
            const char *tools = mise_tools(plan, plan_read_settings(plan, path));
            if (tools && plan_is_free(plan, path))
                plan_put_file(plan, path, tools, why);
            highest = directory;
        }
    }
    return highest;
}

static void add_mise_tools(struct sandbox_plan *plan)
{
    const char *why = "the versions that mise selects";
    const char *text = plan_read_settings(plan, host_path_of(plan, &mise_file));
    const char *tools = mise_tools(plan, text);
    if (tools)
        plan_home_file(plan, mise_file.name, tools, why);
    /* Its record of trusted projects stays outside, and here there is nothing to protect. */
    if (text || strstr(getenv("PATH") ?: "", "/mise/"))
        plan_set(plan, "MISE_TRUSTED_CONFIG_PATHS", add_mise_files_above(plan, why));
}

void plan_package_files(struct sandbox_plan *plan)
{
    struct arena *arena = plan->arena;
    const char *home = path_resolve(arena, plan->home);
    for (size_t i = 0; i < COUNT(settings_files); i++) {
        const char *path = path_join(arena, home, settings_files[i].name);
        const char *text =
            plan_is_free(plan, path)
                ? plan_registry_settings(plan, host_path_of(plan, &settings_files[i]))
                : NULL;
        if (text && *text)
            plan_put_file(plan, path, text, WHY_REGISTRIES);
    }
    add_pnpm_store(plan);
    add_mise_tools(plan);
}

void plan_package_variables(struct sandbox_plan *plan)
{
    struct strings names = strings_split(plan->arena, variables, " ");
    list_each (name, &names) {
        const char *value = getenv(*name) ? registries_clean(plan->arena, getenv(*name)) : NULL;
        if (value)
            plan_set(plan, *name, value);
        else if (getenv(*name) && !plan_policy_gives(plan, *name))
            plan_report_registry(plan, *name);
    }
    /* fakeroot tries a real chown() first, and expects EPERM; see identity_filter_chown(). */
    if (plan->policy->nesting)
        plan_set(plan, "FAKEROOTDONTTRYCHOWN", "1");
}
