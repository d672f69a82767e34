/* Notices about what works outside the sandbox, and would not inside. */
#include "lib/path.h"
#include "lib/text.h"
#include "sandbox/plan.h"

static bool is_shown(const struct sandbox_plan *plan, const char *path)
{
    return plan_host_mount(plan, path_resolve(plan->arena, path));
}

static bool has_replacement(const struct sandbox_plan *plan, const char *name)
{
    struct strings directories = toolchain_path_directories(plan);
    list_each (directory, &directories) {
        const char *path = path_join(plan->arena, *directory, name);
        if (*path == '/' && access(path, X_OK) == 0 && is_shown(plan, path))
            return true;
    }
    return false;
}

/* A shell passes over a program that is missing, and takes the next of that name on PATH. */
static void report_missing_programs(struct sandbox_plan *plan, const char *directory)
{
    struct arena *arena = plan->arena;
    const char *real = path_resolve(arena, directory);
    const struct plan_mount *mount = plan_host_mount(plan, real);
    /* plan_toolchains() has followed every link in these. */
    if (mount && !mount->owners)
        return;
    /* show_project_python() has said its word on that. */
    bool is_venv = path_is_file(path_join(arena, directory, "../pyvenv.cfg"));
    struct strings entries = directory_entries(arena, directory);
    list_each (entry, &entries) {
        const char *path = path_join(arena, directory, *entry);
        if (!path_is_file(path) || access(path, X_OK) < 0 || is_shown(plan, path) ||
            !has_replacement(plan, *entry) || (text_after(*entry, "python") && is_venv))
            continue;
        plan_notify(plan,
                    "%s is on PATH but not in the sandbox, so another %s runs in its place; "
                    "if it is intended, list %s under filesystem.read",
                    path, *entry, path_resolve(arena, path));
        return;
    }
}

/* Only at the top, where people link shared data and settings. */
static void report_links_out(struct sandbox_plan *plan)
{
    struct arena *arena = plan->arena;
    struct strings dangling = {0};
    scoped_dir dir = opendir(plan->policy->root);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        if (entry->d_type != DT_LNK)
            continue;
        const char *path = path_join(arena, plan->policy->root, entry->d_name);
        if (path_is_directory(path) && !is_shown(plan, path))
            strings_add(arena, &dangling,
                        arena_printf(arena, "%s -> %s", entry->d_name, path_resolve(arena, path)));
    }
    if (dangling.count)
        plan_notify(
            plan,
            "links out of the workspace lead nowhere in the sandbox (%s); if one is needed, "
            "list its target under filesystem.read",
            text_list_some(arena, dangling));
}

void plan_report_missing(struct sandbox_plan *plan)
{
    struct strings directories = toolchain_path_directories(plan);
    list_each (directory, &directories)
        if (**directory == '/' && !toolchain_is_of_windows(*directory))
            report_missing_programs(plan, *directory);
    report_links_out(plan);
}
