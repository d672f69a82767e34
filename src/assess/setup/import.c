#include "assess/setup/import.h"

#include "assess/setup/import_parts.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "policy/address_scope.h"
#include "policy/agents.h"

enum { BYTES_MAX = 16 << 20 };

/* The project's files first, then the user's. */
static struct strings usual_places(struct arena *arena)
{
    struct strings places =
        strings_split(arena, ".srt-settings.json .mcp.json .vscode/mcp.json", " ");
    strings_add_all(arena, &places, agents_files(arena, AGENT_PROJECT_IMPORTS));
    strings_add(arena, &places, "~/.srt-settings.json");
    strings_add_all(arena, &places, agents_files(arena, AGENT_USER_IMPORTS));
    return places;
}

static void blank(char *from, const char *to)
{
    for (; from < to; from++)
        *from = *from == '\n' ? '\n' : ' ';
}

/* Editors' settings have comments and last commas. Blanking them keeps an error's position. */
static void blank_extensions(char *text)
{
    char *comma = NULL;
    for (char *at = text; *at; at++) {
        if (text_after(at, "\xef\xbb\xbf"))
            blank(at, at + 3);
        else if (text_after(at, "//"))
            blank(at, at + strcspn(at, "\n"));
        else if (text_after(at, "/*") && strstr(at + 2, "*/"))
            blank(at, strstr(at + 2, "*/") + 2);
        else if (text_after(at, "/*"))
            return;
        if (comma && strchr("]}", *at))
            *comma = ' ';
        if (!strchr(" \t\r\n", *at))
            comma = *at == ',' ? at : NULL;
        if (*at == '"')
            while (at[1] && *++at != '"')
                at += *at == '\\' && at[1];
    }
}

static json_t *load(const char *root, const char *path, struct error *err)
{
    scoped_buffer text = {0};
    json_error_t problem;
    if (project_file_read(root, path, BYTES_MAX, &text, err) < 0) {
        error_prefix(err, "cannot read %s", path);
        return NULL;
    }
    if (strlen(buffer_text(&text)) != text.length) {
        error_set(err, "%s is not UTF-8 text; save it as that", path);
        return NULL;
    }
    if (text.length)
        blank_extensions(text.data);
    json_t *settings = json_loads(buffer_text(&text), JSON_REJECT_DUPLICATES, &problem);
    /* jansson quotes the text at the fault, which may be a token. */
    char *quoted = settings ? NULL : strstr(problem.text, " near ");
    if (quoted)
        *quoted = '\0';
    if (!settings)
        error_set(err, "%s:%d:%d: not JSON: %s", path, problem.line, problem.column, problem.text);
    return settings;
}

/* Claude Code's block, or the whole of srt's file; or NULL. */
static json_t *walls_in(json_t *settings)
{
    if (json_is_object(json_object_get(settings, "sandbox")))
        return json_object_get(settings, "sandbox");
    bool srt = json_object_get(settings, "network") || json_object_get(settings, "filesystem");
    return srt ? settings : NULL;
}

json_t *servers_in(json_t *settings, const char *root)
{
    json_t *project = json_object_get(json_object_get(settings, "projects"), root);
    json_t *servers = json_object();
    json_object_update(servers, json_object_get(settings, "servers"));
    json_object_update(servers, json_object_get(settings, "mcpServers"));
    json_object_update(servers, json_object_get(project, "mcpServers"));
    return servers;
}

static bool has_servers(json_t *settings, const char *root)
{
    json_auto_t *servers = servers_in(settings, root);
    return json_object_size(servers);
}

static bool keep_if_useful(struct arena *arena, struct import import, const char *root,
                           struct imports *imports)
{
    bool useful = walls_in(import.settings) || has_servers(import.settings, root);
    bool known = false;
    list_each (other, imports)
        known |= text_equal(other->path, import.path);
    if (useful && !known)
        *list_push(arena, imports) = import;
    else
        json_decref(import.settings);
    return useful;
}

int imports_add(struct arena *arena, const char *file, const char *root, struct imports *imports,
                struct error *err)
{
    struct import import = {path_clean(arena, path_resolve(arena, "."), file), file, false,
                            load(root, file, err)};
    if (!import.settings)
        return -1;
    if (!keep_if_useful(arena, import, root, imports))
        return fail(err,
                    "%s has nothing to import; expected srt's `network` or `filesystem`, a "
                    "`sandbox` block, or `mcpServers`",
                    file);
    return 0;
}

void imports_find(struct arena *arena, const char *root, struct imports *imports,
                  struct strings *remarks)
{
    struct strings places = usual_places(arena);
    list_each (place, &places) {
        bool shipped = **place != '~';
        const char *path = shipped ? path_join(arena, root, *place)
                                   : path_join(arena, user_home(arena), *place + 2);
        struct error problem;
        json_t *settings = load(root, path, &problem);
        if (settings)
            keep_if_useful(arena, (struct import){path, *place, shipped, settings}, root, imports);
        else if (problem.code != ENOENT && problem.code != ENOTDIR)
            strings_add(arena, remarks, arena_strdup(arena, problem.text));
    }
}

void imports_free(struct imports *imports)
{
    list_each (import, imports)
        json_decref(import->settings);
}

struct strings import_server_names(struct arena *arena, const struct import *import,
                                   const char *root)
{
    json_auto_t *servers = servers_in(import->settings, root);
    struct strings names = {0};
    const char *name;
    json_t *unused;
    json_object_foreach (servers, name, unused)
        strings_add(arena, &names, arena_strdup(arena, name));
    return names;
}

bool imports_have_servers(const struct imports *imports, const char *root)
{
    list_each (import, imports)
        if (has_servers(import->settings, root))
            return true;
    return false;
}

void not_carried(const struct importer *importer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    draft_leave_out(importer->draft, "%s: %s", importer->import->name,
                    arena_vprintf(importer->arena, format, args));
    va_end(args);
}

bool may_reach_out(const struct importer *importer, const char *key, const char *what)
{
    if (importer->import->shipped)
        not_carried(importer,
                    "%s %s: the project's own file cannot grant that unless you name it with "
                    "--import",
                    key, what);
    return !importer->import->shipped;
}

bool may_reach_host(const struct importer *importer, const char *key, const struct endpoint *host)
{
    return !endpoint_is_internal(host) ||
           may_reach_out(importer, key,
                         arena_printf(importer->arena,
                                      "%s, which is on this machine or its network",
                                      endpoint_text(importer->arena, host)));
}

struct strings texts_in(const struct importer *importer, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    struct strings texts = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            strings_add(importer->arena, &texts,
                        arena_strdup(importer->arena, json_string_value(json_array_get(list, i))));
    if (list && (!json_is_array(list) || texts.count != json_array_size(list)))
        not_carried(importer, "%s: expected a list of strings", key);
    return texts;
}

void report_the_rest(const struct importer *importer, const char *prefix, json_t *object,
                     const char *known)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *value = json_object_iter_value(at);
        bool empty = json_is_false(value) || json_is_null(value) ||
                     (json_is_array(value) && !json_array_size(value)) ||
                     (json_is_object(value) && !json_object_size(value));
        if (!empty && !text_among(json_object_iter_key(at), known))
            not_carried(importer, "%s%s: the policy has no such setting", prefix,
                        json_object_iter_key(at));
    }
}

void import_apply(const struct import *import, struct policy_draft *draft)
{
    const struct importer importer = {.arena = draft->arena, .import = import, .draft = draft};
    const struct worksheet *worksheet = &draft->worksheet;
    if (import->shipped &&
        (worksheet_says(worksheet, "unvetted") || worksheet_says(worksheet, "untrusted"))) {
        not_carried(&importer,
                    "all of it: nobody has vetted this repository; name it with --import");
        return;
    }
    json_t *walls = walls_in(import->settings);
    json_auto_t *servers = servers_in(import->settings, draft->root);
    if (walls)
        carry_walls(&importer, walls, walls != import->settings);
    if (json_object_size(servers) && !worksheet_says(worksheet, "mcp") &&
        !worksheet_says(worksheet, "unvetted-tools"))
        not_carried(&importer,
                    "its MCP servers: your answers do not say that the agent calls `mcp`");
    else
        carry_servers(&importer, servers);
}
