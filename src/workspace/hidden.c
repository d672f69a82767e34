#include "workspace/hidden.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/path_glob.h"
#include "lib/search_path.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "policy/places.h"
#include "workspace/tree.h"

#include <limits.h>

enum { TEMPLATE_BYTES_MAX = 1 << 20, GIT_MS_MAX = 10 * 1000 };

/* Whether the file holds just what the current commit has there. `cat-file` runs no filter and no
 * hook. In any doubt the answer is no, and the file stays hidden. */
static bool is_as_committed(const struct hidden *hidden, const char *path)
{
    scoped_arena arena = {0};
    scoped_buffer content = {0};
    scoped_buffer committed = {0};
    struct stat root;
    const char *git = search_path_find(&arena, &hidden->writable, "git");
    if (!git || stat(hidden->root, &root) < 0 ||
        file_read(AT_FDCWD, path, TEMPLATE_BYTES_MAX, &content) < 0)
        return false;
    const struct spawn_user owner = {.uid = root.st_uid, .gid = root.st_gid};
    const struct spawn spawn = {
        .program = git,
        .argv = (const char *const[]){"git", "cat-file", "blob",
                                      arena_printf(&arena, "HEAD:./%s", path_name(path)), NULL},
        .environment = (const char *const[]){"PATH=/usr/bin:/bin", "GIT_NO_LAZY_FETCH=1",
                                             "GIT_ALLOW_PROTOCOL=none", NULL},
        .directory = path_parent(&arena, path),
        .user = geteuid() == 0 && root.st_uid != 0 ? &owner : NULL,
    };
    const struct spawn_io io = {
        .timeout_ms = GIT_MS_MAX, .output = &committed, .output_max = TEMPLATE_BYTES_MAX};
    struct error ignored;
    return spawn_run(&spawn, &io, &ignored) == 0 && committed.length == content.length &&
           memcmp(buffer_text(&committed), buffer_text(&content), content.length) == 0;
}

static bool is_dotenv_name(const char *name)
{
    return (text_equal(name, ".env") || text_after(name, ".env.")) && !place_is_public(name);
}

/* Git's own files, and installed packages, hold nothing of the user's under such a name. */
static bool is_beyond_dotenvs(const char *below_root)
{
    for (const char *at = below_root; at; at = strchr(at, '/')) {
        at += *at == '/';
        if (text_after(at, ".git/") || text_after(at, "node_modules/"))
            return true;
    }
    return false;
}

/* A committed .env.test is a template by another name: it differs between branches, and `git show`
 * gives its content anyway. */
static bool is_template(const struct hidden *hidden, const char *path)
{
    return !text_equal(path_name(path), ".env") && is_as_committed(hidden, path);
}

static bool is_secret_dotenv(const struct hidden *hidden, const char *path)
{
    const char *below = is_dotenv_name(path_name(path)) ? path_below(path, hidden->root) : NULL;
    return below && !is_beyond_dotenvs(below) && !strings_have(&hidden->shown, path) &&
           !is_template(hidden, path);
}

bool hidden_paths_have(const struct hidden_paths *paths, const char *path)
{
    list_each (known, paths)
        if (text_equal(known->path, path))
            return true;
    return false;
}

static void add_path(struct arena *arena, struct hidden_paths *paths, const char *path,
                     enum hidden_reason reason)
{
    if (!hidden_paths_have(paths, path))
        *list_push(arena, paths) = (struct hidden_path){path, reason};
}

/* A link holds no secret, but the file behind it does. */
static void add_link_target(struct arena *arena, struct hidden_paths *paths, const char *link,
                            enum hidden_reason reason)
{
    const char *target = path_resolve(arena, link);
    if (path_is_file(target) && (reason != HIDDEN_DOTENV || !place_is_public(path_name(target))))
        add_path(arena, paths, target, reason);
}

struct hidden hidden_open(struct arena *arena, const struct policy *policy)
{
    struct hidden hidden = {.root = policy->root};
    strings_add(arena, &hidden.writable, policy->root);
    list_each (path, &policy->filesystem.write) {
        strings_add(arena, &hidden.writable, path_resolve(arena, *path));
        strings_add(arena, &hidden.shown, *path);
    }
    strings_add_all(arena, &hidden.shown, policy->filesystem.read);
    list_each (entry, &policy->filesystem.hide) {
        const char *glob = hide_pattern_start(*entry, policy->root);
        if (!glob) {
            add_path(arena, &hidden.named, path_resolve(arena, *entry), HIDDEN_BY_POLICY);
            continue;
        }
        const char *directory = arena_strndup(arena, *entry, (size_t)(glob - *entry));
        *list_push(arena, &hidden.patterns) =
            (struct hidden_pattern){path_resolve(arena, path_clean(arena, "/", directory)), glob};
    }
    struct strings sources = policy_credential_files(arena, policy);
    list_each (source, &sources)
        add_path(arena, &hidden.named, *source, HIDDEN_CREDENTIAL);
    struct strings dotenvs = places_for(arena, SECRETS_WORKSPACE, NULL, policy->root);
    list_each (path, &dotenvs)
        if (path_link(arena, AT_FDCWD, *path) && is_secret_dotenv(&hidden, *path))
            add_link_target(arena, &hidden.named, *path, HIDDEN_DOTENV);
    return hidden;
}

struct strings hidden_templates(struct arena *arena, const struct policy *policy)
{
    struct strings templates = {0};
    const struct hidden hidden = hidden_open(arena, policy);
    struct strings dotenvs = places_for(arena, SECRETS_WORKSPACE, NULL, policy->root);
    list_each (path, &dotenvs)
        if (path_is_file(*path) && is_template(&hidden, *path))
            strings_add(arena, &templates, *path);
    return templates;
}

/* It matches the path, or a directory above it. No pattern reaches into a git directory, where
 * `*.pack` or `*config*` would break the repository. */
static bool pattern_covers(const struct hidden_pattern *pattern, const char *path)
{
    const char *below = path_below(path, pattern->directory);
    char part[PATH_MAX];
    if (!below || !*below)
        return false;
    if (strlen(below) >= sizeof part)
        return true;
    for (const char *name = below;;) {
        const char *end = strchrnul(name, '/');
        if (end - name == 4 && text_after(name, ".git"))
            return false;
        memcpy(part, below, (size_t)(end - below));
        part[end - below] = '\0';
        if (path_glob_matches(pattern->glob, part, DOUBLE_STAR_SEGMENTS))
            return true;
        if (!*end)
            return false;
        name = end + 1;
    }
}

static enum hidden_reason reason_by_name(const struct hidden *hidden, const char *path,
                                         bool may_be_dotenv)
{
    list_each (named, &hidden->named)
        if (path_within(path, named->path))
            return named->reason;
    list_each (pattern, &hidden->patterns)
        if (pattern_covers(pattern, path))
            return HIDDEN_BY_POLICY;
    return may_be_dotenv && is_secret_dotenv(hidden, path) ? HIDDEN_DOTENV : NOT_HIDDEN;
}

enum hidden_reason hidden_reason(const struct hidden *hidden, const char *path, mode_t mode)
{
    /* A directory called .env is a Python environment. A link's target is judged by itself. */
    return S_ISLNK(mode) ? NOT_HIDDEN : reason_by_name(hidden, path, !S_ISDIR(mode));
}

const char *hidden_add_link(struct arena *arena, struct hidden *hidden, const char *path)
{
    size_t count = hidden->named.count;
    enum hidden_reason reason = reason_by_name(hidden, path, true);
    if (reason)
        add_link_target(arena, &hidden->named, path, reason);
    return hidden->named.count > count ? hidden->named.items[count].path : NULL;
}

static void find_below(struct arena *arena, const struct hidden *hidden, const char *directory,
                       int depth, struct hidden_paths *found)
{
    scoped_arena scratch = {0};
    scoped_dir dir = opendir(directory);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        bool is_plain_file =
            entry->d_type == DT_REG && *entry->d_name != '.' && !hidden->patterns.count;
        if (is_plain_file || text_among(entry->d_name, ". .. .git"))
            continue;
        const char *path = path_join(&scratch, directory, entry->d_name);
        mode_t mode = entry->d_type == DT_UNKNOWN ? tree_mode(dirfd(dir), entry->d_name)
                                                  : (mode_t)DTTOIF(entry->d_type);
        enum hidden_reason reason = reason_by_name(hidden, path, !S_ISDIR(mode));
        if (reason && S_ISLNK(mode))
            add_link_target(arena, found, path, reason);
        else if (reason)
            add_path(arena, found, arena_strdup(arena, path), reason);
        else if (S_ISDIR(mode) && depth > 1 &&
                 (hidden->patterns.count || !text_equal(entry->d_name, "node_modules")))
            find_below(arena, hidden, path, depth - 1, found);
    }
}

static int depth_of(const char *glob)
{
    int depth = 1;
    for (const char *at = glob; *at; at++)
        depth += *at == '/';
    return strstr(glob, "**") ? TREE_DEPTH_LIMIT : depth;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct hidden_path *)a)->path, ((const struct hidden_path *)b)->path);
}

struct hidden_paths hidden_find_in(struct arena *arena, const struct hidden *hidden,
                                   const struct strings *directories,
                                   const struct hidden_paths *known)
{
    const char *root = hidden->root;
    struct hidden_paths found = {0};
    list_each (each, known)
        *list_push(arena, &found) = *each;
    list_each (named, &hidden->named)
        if (access(named->path, F_OK) == 0)
            add_path(arena, &found, named->path, named->reason);
    list_each (pattern, &hidden->patterns)
        if (!path_within(pattern->directory, root))
            find_below(arena, hidden, pattern->directory, depth_of(pattern->glob), &found);
    list_each (directory, directories)
        if (hidden->patterns.count || text_equal(*directory, root) ||
            !text_equal(path_name(*directory), "node_modules"))
            find_below(arena, hidden, *directory, TREE_DEPTH_LIMIT, &found);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_paths);
    return found;
}

struct hidden_paths hidden_find(struct arena *arena, const struct hidden *hidden)
{
    struct strings workspace = {0};
    strings_add(arena, &workspace, hidden->root);
    return hidden_find_in(arena, hidden, &workspace, &(struct hidden_paths){0});
}

struct strings hidden_by_policy(struct arena *arena, const struct policy *policy)
{
    struct strings paths = {0};
    bool has_patterns = false;
    list_each (entry, &policy->filesystem.hide) {
        if (hide_pattern_start(*entry, policy->root))
            has_patterns = true;
        else
            strings_add_new(arena, &paths, path_resolve(arena, *entry));
    }
    if (!has_patterns)
        return paths;
    struct hidden hidden = hidden_open(arena, policy);
    struct hidden_paths found = hidden_find(arena, &hidden);
    list_each (each, &found)
        if (each->reason == HIDDEN_BY_POLICY)
            strings_add_new(arena, &paths, each->path);
    return paths;
}
