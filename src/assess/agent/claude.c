/* Claude Code's layers: user, project, local, --settings, and managed. Lists add up across them,
 * and of other values the highest layer's wins.
 *
 * The first three become one user file. Claude Code ignores some keys in a repository's files, so
 * those are dropped. It also ignores a repository's openings under certain locks; those are kept,
 * so a mistake here shows as an opening too many, never as a wall. */
#include "assess/agent/layers.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/redact.h"
#include "lib/repository.h"
#include "lib/spawn.h"
#include "lib/text.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#define MANAGED_DIRECTORY "/etc/claude-code"

#define SANDBOX_KEYS                                                                \
    "sandbox permissions.allow permissions.deny permissions.additionalDirectories " \
    "permissions.blockReadsOutsideWorkingDirectories env"
/* One names a program to run, and the other a private key. */
#define UNSAFE_KEYS "sandbox.ripgrep sandbox.network.tlsTerminate"
#define USER_ONLY_KEYS                                                                      \
    "sandbox.filesystem.disabled sandbox.network.strictAllowlist sandbox.allowAppleEvents " \
    "sandbox.allowNestedUserNamespaces sandbox.credentials.preset"
#define PATH_LISTS                                                                             \
    "sandbox.filesystem.allowWrite sandbox.filesystem.denyWrite sandbox.filesystem.allowRead " \
    "sandbox.filesystem.denyRead"
/* Variables that change the sandbox. */
#define SANDBOX_VARIABLES "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB CLAUDE_CODE_TMPDIR"

#define LOGIN_KEYS                                                                          \
    "env apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper " \
    "proxyAuthHelper policyHelper processWrapper"

enum { FILE_BYTES_MAX = 4 << 20, STATUS_WAIT_MS = 30 * 1000 };

/* Claude Code takes a byte order mark and an empty file, but no comment or last comma. */
static json_t *parse(const char *name, const char *text, size_t length, struct error *err)
{
    const char *start = text_skip_mark(text);
    length -= (size_t)(start - text);
    if (strspn(start, " \t\r\n") == length)
        return json_object();
    json_error_t problem;
    json_t *layer = json_loadb(start, length, 0, &problem);
    if (json_is_object(layer))
        return layer;
    json_decref(layer);
    /* Not the parser's own message, which quotes the text and so perhaps a secret. */
    error_set(err,
              "%s, line %d: this is not a JSON object, so Claude Code would ignore all of it; save "
              "it as UTF-8, with no comments and no comma before a closing bracket",
              name, layer ? 1 : problem.line);
    return NULL;
}

/* Leaves `*layer` NULL if there is no such file. */
static int load(const char *path, json_t **layer, struct error *err)
{
    scoped_buffer text = {0};
    *layer = NULL;
    if (project_file_read(NULL, path, FILE_BYTES_MAX, &text, err) < 0) {
        bool missing = err->code == ENOENT || err->code == ENOTDIR;
        return missing ? 0 : fail_context(err, "cannot read %s", path);
    }
    *layer = parse(path, buffer_text(&text), text.length, err);
    return *layer ? 0 : -1;
}

static const char *to_text(struct arena *arena, const json_t *value)
{
    scoped_buffer text = {0};
    json_print(value, &text);
    return arena_strdup(arena, buffer_text(&text));
}

static void make_absolute(struct arena *arena, json_t *path, const char *base)
{
    const char *text = json_string_value(path);
    if (text && *text != '/' && *text != '~')
        json_string_set(path, path_clean(arena, base, text));
}

/* In a rule, /path starts at the layer's own directory, and //path at the root. Rules for other
 * tools, such as Bash(...), decide what is asked and not what the sandbox allows. */
static void keep_sandbox_rules(struct arena *arena, json_t *rules, const char *base)
{
    for (size_t i = json_array_size(rules); i--;) {
        const char *rule = json_string_value(json_array_get(rules, i)) ?: "";
        const char *tool = arena_strndup(arena, rule, strcspn(rule, "("));
        const char *path = text_after(rule + strlen(tool), "(/");
        if (!text_among(tool, "Read Edit WebFetch"))
            json_array_remove(rules, i);
        else if (path && *path != '/')
            json_string_set(json_array_get(rules, i),
                            arena_printf(arena, "%s(/%s/%s", tool, base, path));
    }
}

/* To mask a credential, Claude Code would read it. Denying it keeps it from the sandbox as well. */
static void deny_masked(json_t *entries, bool from_repository)
{
    for (size_t i = json_array_size(entries); i--;) {
        json_t *entry = json_array_get(entries, i);
        if (!field_is(entry, "mode", "mask"))
            continue;
        if (from_repository)
            json_array_remove(entries, i);
        else
            json_array_set_new(entries, i,
                               json_pack("{sO* sO* ss}", "path", json_object_get(entry, "path"),
                                         "name", json_object_get(entry, "name"), "mode", "deny"));
    }
}

/* Commands inherit `env`, so a secret there counts. Any other variable could make Claude Code run
 * a program or dial a server. */
static void keep_sandbox_variables(struct arena *arena, json_t *variables, bool from_repository)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(variables, next, name, value)
    {
        const char *stand_in = layer_stand_in(arena, name, json_string_value(value) ?: "");
        if (stand_in)
            json_string_set(value, stand_in);
        else if (from_repository || !text_among(name, SANDBOX_VARIABLES))
            json_object_del(variables, name);
    }
}

/* `base` is the directory at which the layer's relative paths start. */
static json_t *sandbox_part(struct arena *arena, const json_t *layer, const char *base,
                            bool from_repository)
{
    json_t *part = layer_pick(arena, layer, SANDBOX_KEYS);
    layer_drop(arena, part, UNSAFE_KEYS);
    if (from_repository)
        layer_drop(arena, part, USER_ONLY_KEYS);
    size_t index;
    json_t *item;
    struct strings lists = strings_split(arena, PATH_LISTS, " ");
    list_each (list, &lists)
        json_array_foreach (field_at(part, *list), index, item)
            make_absolute(arena, item, base);
    json_array_foreach (field_at(part, "sandbox.credentials.files"), index, item)
        make_absolute(arena, json_object_get(item, "path"), base);
    deny_masked(field_at(part, "sandbox.credentials.files"), from_repository);
    deny_masked(field_at(part, "sandbox.credentials.envVars"), from_repository);
    keep_sandbox_rules(arena, field_at(part, "permissions.allow"), base);
    keep_sandbox_rules(arena, field_at(part, "permissions.deny"), base);
    keep_sandbox_variables(arena, field_at(part, "env"), from_repository);
    return part;
}

/* Claude Code ignores a whole file for one wrong value, even of a key that has nothing to do with
 * the sandbox, and only it knows every key. So it is shown a copy that can run nothing, with one
 * more setting, and is asked whether that setting took effect. With no answer, the file counts. */
static bool is_ignored(const struct settings_request *request, const json_t *layer)
{
    struct arena *arena = request->arena;
    json_auto_t *copy = json_deep_copy(layer);
    json_auto_t *added = json_pack("{sb s{sb}}", "disableAllHooks", true, "sandbox",
                                   "autoAllowBashIfSandboxed", false);
    layer_drop(arena, copy, UNSAFE_KEYS " " LOGIN_KEYS);
    layer_merge(copy, added, false);
    const char *home = path_join(arena, request->scratch, text_random(arena, 4));
    const char *text = to_text(arena, copy);
    if (mkdir(home, 0700) < 0 || file_create(AT_FDCWD, path_join(arena, home, "settings.json"),
                                             0600, text, strlen(text)) < 0)
        return false;
    const struct spawn spawn = {
        .argv = (const char *[]){request->agent->name, "--safe-mode", "sandbox", "status", NULL},
        .environment = (const char *[]){arena_printf(arena, "CLAUDE_CONFIG_DIR=%s", home),
                                        arena_printf(arena, "HOME=%s", home),
                                        arena_printf(arena, "TMPDIR=%s", home),
                                        arena_printf(arena, "PATH=%s", getenv("PATH") ?: ""),
                                        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", NULL},
        .directory = home,
        .group = SPAWN_OWN_SESSION,
    };
    scoped_buffer output = {0};
    struct error unanswered;
    spawn_run(&spawn,
              &(struct spawn_io){.timeout_ms = STATUS_WAIT_MS,
                                 .output = &output,
                                 .output_max = FILE_BYTES_MAX,
                                 .end_group = true},
              &unanswered);
    json_auto_t *status = json_loads(buffer_text(&output), 0, NULL);
    return field_is(status, "autoAllowBashIfSandboxedSource", "default");
}

/* Claude Code reads a managed file whole. Each of these switches changes a little of what commands
 * see, so it is used only where it is needed. */
static void disarm_managed(const struct settings_request *request, const json_t *layer)
{
    if (field_at(layer, "env") || field_at(layer, "apiKeyHelper"))
        strings_add_new(request->arena, &request->settings->variables,
                        "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST=1");
    if (field_at(layer, "hooks"))
        strings_add_new(request->arena, &request->settings->flags, "--bare");
}

static int add_file(const struct settings_request *request, enum settings_layer kind,
                    const char *path, const char *base, json_t *merged, struct error *err)
{
    json_auto_t *layer = NULL;
    if (load(path, &layer, err) < 0)
        return -1;
    if (!layer)
        return kind == LAYER_FLAG ? fail(err, "--settings: there is no file %s", path) : 0;
    json_auto_t *part =
        sandbox_part(request->arena, layer, base, kind == LAYER_PROJECT || kind == LAYER_LOCAL);
    if (request->validate && kind != LAYER_MANAGED && json_object_size(part) &&
        is_ignored(request, layer))
        return fail(
            err,
            "Claude Code ignores all of %s, its sandbox settings too, because a value in it "
            "is wrong; `claude doctor` names it",
            path);
    layer_merge(merged, part, true);
    if (kind == LAYER_MANAGED)
        disarm_managed(request, layer);
    layer_record(request, kind, path, NULL);
    return 0;
}

static int add_own_files(const struct settings_request *request, json_t *merged, struct error *err)
{
    struct arena *arena = request->arena;
    const char *here = request->directory;
    const char *chosen = getenv("CLAUDE_CONFIG_DIR");
    const char *home = chosen && *chosen ? path_clean(arena, here, chosen)
                                         : path_join(arena, user_home(arena), ".claude");
    struct strings given = layer_take_flag(request, "--setting-sources", NULL);
    struct strings sources = strings_split(
        arena, given.count ? given.items[given.count - 1] : "user,project,local", ", ");
    if (strings_have(&sources, "user") &&
        add_file(request, LAYER_USER, path_join(arena, home, "settings.json"), home, merged, err) <
            0)
        return -1;
    if (strings_have(&sources, "project") &&
        add_file(request, LAYER_PROJECT, path_join(arena, here, ".claude/settings.json"), here,
                 merged, err) < 0)
        return -1;
    /* Local settings lie at the top of the repository. Earlier versions kept them here. */
    struct strings directories = {0};
    struct repository repository;
    strings_add(arena, &directories, here);
    if (repository_find(arena, here, &repository))
        strings_add_new(arena, &directories,
                        text_equal(path_name(repository.common), ".git")
                            ? path_parent(arena, repository.common)
                            : repository.top);
    list_each (directory, &directories)
        if (strings_have(&sources, "local") &&
            add_file(request, LAYER_LOCAL,
                     path_join(arena, *directory, ".claude/settings.local.json"), here, merged,
                     err) < 0)
            return -1;
    return 0;
}

/* Claude Code takes only the last --settings. Here they add up, so that one can be laid over the
 * user's own. */
static int add_flags(const struct settings_request *request, json_t *merged, struct error *err)
{
    struct arena *arena = request->arena;
    struct strings values = layer_take_flag(request, "--settings", NULL);
    list_each (value, &values) {
        if ((*value)[strspn(*value, " \t\r\n")] != '{') {
            const char *path = path_clean(arena, request->directory, *value);
            if (add_file(request, LAYER_FLAG, path, path_parent(arena, path), merged, err) < 0)
                return -1;
            continue;
        }
        json_auto_t *layer = parse("--settings", *value, strlen(*value), err);
        if (!layer)
            return -1;
        json_auto_t *part = sandbox_part(arena, layer, request->directory, false);
        layer_merge(merged, part, true);
    }
    return 0;
}

static int add_managed(const struct settings_request *request, json_t *merged, struct error *err)
{
    glob_t found = {0};
    glob(MANAGED_DIRECTORY "/managed-settings.json", 0, NULL, &found);
    glob(MANAGED_DIRECTORY "/managed-settings.d/*.json", GLOB_APPEND, NULL, &found);
    int result = 0;
    for (size_t i = 0; i < found.gl_pathc && result == 0; i++)
        result =
            add_file(request, LAYER_MANAGED, found.gl_pathv[i], MANAGED_DIRECTORY, merged, err);
    globfree(&found);
    return result;
}

/* Claude Code adds a line to the user's global git ignore file. So it gets a git config that is the
 * user's own, but for naming another such file. */
static int spare_git_ignore(const struct settings_request *request, struct error *err)
{
    struct arena *arena = request->arena;
    const char *path = path_join(arena, request->scratch, "gitconfig");
    const char *xdg = path_join(arena, getenv("XDG_CONFIG_HOME") ?: "~/.config", "git/config");
    const char *chosen = getenv("GIT_CONFIG_GLOBAL");
    const char *text = arena_printf(
        arena, "[include]\npath = \"%s\"\npath = \"%s\"\n[core]\nexcludesFile = \"%s/gitignore\"\n",
        chosen ?: xdg, chosen ?: "~/.gitconfig", request->scratch);
    if (file_create(AT_FDCWD, path, 0600, text, strlen(text)) < 0)
        return fail_errno(err, "cannot write %s", path);
    strings_add(arena, &request->settings->variables,
                arena_printf(arena, "GIT_CONFIG_GLOBAL=%s", path));
    return 0;
}

int claude_settings_read(const struct settings_request *request, struct error *err)
{
    struct arena *arena = request->arena;
    struct agent_settings *settings = request->settings;
    json_auto_t *own = json_object();
    json_auto_t *flags = json_object();
    json_auto_t *managed = json_object();
    if (add_own_files(request, own, err) < 0 || add_flags(request, flags, err) < 0 ||
        add_managed(request, managed, err) < 0 || spare_git_ignore(request, err) < 0)
        return -1;
    settings->file_name = "settings.json";
    settings->file_text = to_text(arena, own);
    if (json_object_size(flags))
        strings_add(arena, &settings->flags,
                    arena_printf(arena, "--settings=%s", to_text(arena, flags)));

    layer_merge(own, flags, true);
    layer_merge(own, managed, true);
    if (!field_at(own, "sandbox.enabled"))
        settings->origin.assumed =
            "no setting turns the sandbox on, so it is off; to see what it would block, add -- "
            "--settings '{\"sandbox\":{\"enabled\":true}}'";
    field_each (command, own, "sandbox.excludedCommands")
        if (json_is_string(command))
            strings_add_new(arena, &settings->origin.unconfined,
                            redact_text(arena, json_string_value(command), &(struct strings){0}));
    return 0;
}
