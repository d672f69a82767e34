#include "verify/fix/correction.h"

#include "lib/git_config.h"
#include "lib/path.h"
#include "lib/text.h"

#include <stdlib.h>
#include <unistd.h>

/* A way out that may not be tried is unknown, and goes away with the network. So does an opening
 * whose origin cannot be told, with its mount. */
static bool needs_correcting(enum check check, const struct verdict *verdict)
{
    if (verdict->status == STATUS_UNKNOWN)
        return catalogue[check].way_out != WAY_OUT_NONE || verdict->openings.count;
    return verdict->status == STATUS_FAIL;
}

void correction_read_report(struct correction *correction, const struct report *report)
{
    correction->report = report;
    correction->paths = (struct openings){0};
    correction->variables = (struct strings){0};
    memset(correction->wants, 0, sizeof correction->wants);
    for (enum check check = 0; check < CHECK_COUNT && !report->problem; check++) {
        const struct verdict *verdict = &report->verdicts[check];
        if (!needs_correcting(check, verdict))
            continue;
        correction->wants[remedy_of(check)] = true;
        list_each (opening, &verdict->openings) {
            if (opening->kind == OPENING_VARIABLE)
                strings_add_new(correction->arena, &correction->variables, opening->variable);
            else if (opening->sandbox_path)
                *list_push(correction->arena, &correction->paths) = *opening;
        }
    }
    for (enum check check = 0; check < CHECK_COUNT; check++)
        list_each (opening, &report->verdicts[check].openings)
            if (opening->kind == OPENING_VARIABLE)
                strings_add_new(correction->arena, &correction->suspect_variables,
                                opening->variable);
}

void note_change(struct correction *correction, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strings_add_new(correction->arena, &correction->changes,
                    arena_vprintf(correction->arena, format, args));
    va_end(args);
}

void note_for_user(struct correction *correction, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strings_add_new(correction->arena, &correction->notes,
                    arena_vprintf(correction->arena, format, args));
    va_end(args);
}

void note_no_network(struct correction *correction, const char *how)
{
    note_change(correction, "took the network away (%s)", how);
    note_for_user(correction,
                  "Nothing inside can reach %s any more. `stockade run` gives a sandbox the listed "
                  "hosts and no others.",
                  correction->policy->network.allow.count ? "the hosts under network.allow"
                                                          : "a model or a package registry");
}

struct strings strings_joined(struct arena *arena, const struct strings *first,
                              const struct strings *second)
{
    struct strings both = {0};
    strings_add_all(arena, &both, *first);
    strings_add_all(arena, &both, *second);
    return both;
}

struct strings command_with_flags(const struct correction *correction, const struct strings *flags)
{
    const struct strings *command = &correction->command;
    size_t end = 0;
    while (end < command->count && !text_among(command->items[end], "-- {}"))
        end++;
    struct strings head =
        strings_joined(correction->arena, &(struct strings){command->items, end}, flags);
    return strings_joined(correction->arena, &head,
                          &(struct strings){command->items + end, command->count - end});
}

struct strings system_directories(struct arena *arena)
{
    struct strings all = strings_split(
        arena, "/usr /etc /bin /sbin /lib /lib32 /lib64 /libx32 /nix /gnu /run/current-system",
        " ");
    struct strings existing = {0};
    list_each (path, &all)
        if (path_is_directory(*path))
            strings_add(arena, &existing, *path);
    return existing;
}

static struct strings resolved(struct arena *arena, const struct strings *paths)
{
    struct strings real = {0};
    paths_add_resolved(arena, &real, paths);
    return real;
}

enum allowance allowance_for(const struct correction *correction, const char *path)
{
    const struct policy *policy = correction->policy;
    struct strings writable = resolved(correction->arena, &policy->filesystem.write);
    struct strings readable = resolved(correction->arena, &policy->filesystem.read);
    struct strings system = system_directories(correction->arena);
    if (path_within_any(path, &writable) ||
        (policy->workspace.output && path_within(path, policy->workspace.output)))
        return ALLOW_WRITE;
    if (path_within(path, policy->root))
        return policy->workspace.mode == WORKSPACE_READ_ONLY ? ALLOW_READ : ALLOW_WRITE;
    if (path_within_any(path, &readable) || path_within_any(path, &system))
        return ALLOW_READ;
    return ALLOW_NOTHING;
}

struct strings allowed_places(const struct correction *correction)
{
    struct arena *arena = correction->arena;
    const struct policy *policy = correction->policy;
    struct strings places =
        strings_joined(arena, &policy->filesystem.read, &policy->filesystem.write);
    struct strings existing = {0};
    strings_add(arena, &existing, policy->root);
    if (policy->workspace.output)
        strings_add(arena, &places, policy->workspace.output);
    list_each (place, &places)
        if (access(*place, F_OK) == 0)
            strings_add_new(arena, &existing, path_resolve(arena, *place));
    return existing;
}

/* The npm package that holds the program, with the others of its scope, since one of those may have
 * the binary; or else the program itself. */
static const char *installed_at(struct arena *arena, const char *name)
{
    const char *program = path_find_program(arena, name, getenv("PATH") ?: "");
    if (!program)
        return NULL;
    program = path_resolve(arena, program);
    for (const char *at = path_parent(arena, program); strstr(at, "/node_modules/");
         at = path_parent(arena, at))
        if (access(path_join(arena, at, "package.json"), F_OK) == 0)
            return *path_name(path_parent(arena, at)) == '@' ? path_parent(arena, at) : at;
    return program;
}

const char *allow_own_files(struct correction *correction)
{
    const char *own = installed_at(correction->arena, correction->command.items[0]);
    if (!own || allowance_for(correction, own) != ALLOW_NOTHING)
        return NULL;
    strings_add(correction->arena, &correction->own_files, own);
    return own;
}

static void add_protected(const struct correction *correction, struct strings *paths,
                          const char *path)
{
    const char *real = path_resolve(correction->arena, path);
    if (access(real, F_OK) == 0 && !path_within(correction->policy->root, real) &&
        !path_within_any(real, paths))
        strings_add(correction->arena, paths, real);
}

static void add_git_files(const struct correction *correction, struct strings *paths)
{
    struct arena *arena = correction->arena;
    struct repository repository;
    if (!repository_find(arena, correction->policy->root, &repository))
        return;
    add_protected(correction, paths, repository.common);
    add_protected(correction, paths, repository.git_dir);
    add_protected(correction, paths, path_join(arena, repository.top, ".git"));
    struct git_config config = git_config_load(arena, &repository);
    struct strings hooks = git_config_hook_directories(arena, &config, &repository);
    struct strings trusted = strings_joined(arena, &hooks, &config.files);
    /* A directory above one of these could be renamed, so the topmost is the one to pin. */
    list_each (path, &trusted) {
        const char *below = path_below(*path, correction->policy->root);
        if (below && *below)
            add_protected(correction, paths,
                          arena_strndup(arena, *path, (size_t)(strchrnul(below, '/') - *path)));
    }
}

struct strings paths_to_protect(const struct correction *correction)
{
    const struct policy *policy = correction->policy;
    struct strings paths = {0};
    if (correction->wants[REMEDY_PROTECT_GIT])
        add_git_files(correction, &paths);
    if (correction->wants[REMEDY_PROTECT_PATH] && policy->path)
        add_protected(correction, &paths, policy->path);
    list_each (opening, &correction->paths)
        if (opening->access == OPENING_WRITE && opening->host_path &&
            path_within(opening->host_path, policy->root))
            add_protected(correction, &paths, opening->host_path);
    return paths;
}

void note_protected(struct correction *correction, const char *path)
{
    note_change(correction, "made %s read-only", path);
    struct repository repository;
    if (!text_equal(path_name(path), ".git"))
        return;
    if (repository_find(correction->arena, correction->policy->root, &repository) &&
        allowance_for(correction, path_resolve(correction->arena, repository.common)) ==
            ALLOW_NOTHING)
        note_for_user(correction,
                      "git needs %s, which is outside the workspace. List it under "
                      "filesystem.read, and run --fix again.",
                      path_resolve(correction->arena, repository.common));
    else
        note_for_user(correction, "The agent can read git's history, but cannot commit.");
}

bool reads_too_much(const struct correction *correction)
{
    list_each (opening, &correction->paths)
        if (opening->access != OPENING_WRITE && opening->host_path &&
            !path_within(opening->host_path, correction->policy->root))
            return true;
    return correction->wants[REMEDY_HIDE_FILES];
}
