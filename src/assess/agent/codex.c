/* Codex's layers: system, user, profile, each trusted project directory, -c, and managed. Tables
 * merge, and of other values the highest layer's wins.
 *
 * Codex itself parses them and decides which projects are trusted: its app server answers
 * `config/read` with each layer as JSON. It is started in an empty home that has a link to the one
 * settings file, so it has no login, and it begins no session, so no hook or server runs. */
#include "assess/agent/layers.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/redact.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "lib/units.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define SANDBOX_KEYS                                                                          \
    "sandbox_mode sandbox_workspace_write default_permissions permissions "                   \
    "shell_environment_policy allow_login_shell project_root_markers features.network_proxy " \
    "features.use_legacy_landlock features.use_linux_sandbox_bwrap features.shell_snapshot"
#define REQUIREMENTS_FILE "/etc/codex/requirements.toml"
#define LINK_LEVEL "/.stockade-level"

enum { ANSWER_WAIT_MS = 30 * 1000, EXIT_WAIT_MS = 5000, ANSWER_BYTES_MAX = 8 << 20, READ_ID = 2 };

static int send_request(int fd, json_t *request)
{
    char *text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    bool sent = text && send(fd, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text) &&
                send(fd, "\n", 1, MSG_NOSIGNAL) == 1;
    free(text);
    return sent ? 0 : -1;
}

/* NULL if the server ends, floods or stays silent first. */
static json_t *await_answer(int fd)
{
    scoped_buffer lines = {0};
    for (int64_t end = clock_ms() + ANSWER_WAIT_MS; clock_ms() < end;) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)(end - clock_ms()) + 1) <= 0 ||
            buffer_read(&lines, fd) <= 0 || lines.length > ANSWER_BYTES_MAX)
            return NULL;
        for (const char *stop; (stop = memchr(lines.data, '\n', lines.length));) {
            size_t length = (size_t)(stop - lines.data) + 1;
            json_auto_t *message = json_loadb(lines.data, length, 0, NULL);
            if (field_count(message, "id") == READ_ID)
                return json_incref(message);
            buffer_consume(&lines, length);
        }
    }
    return NULL;
}

static json_t *ask_server(const struct settings_request *request, const char *home,
                          struct error *err)
{
    struct arena *arena = request->arena;
    struct strings argv = {0}, environment = {0};
    strings_add(arena, &argv, request->agent->name);
    struct strings quiet = strings_split(arena, CODEX_QUIET_FLAGS, " ");
    strings_add_all(arena, &argv, quiet);
    const char *own[] = {
        "-c",         "model_provider=\"none\"",
        "-c",         "model_providers.none={name=\"none\",base_url=\"http://127.0.0.1:0\"}",
        "-c",         arena_printf(arena, "sqlite_home=%s", home),
        "-c",         arena_printf(arena, "log_dir=%s", home),
        "app-server",
    };
    for (size_t i = 0; i < COUNT(own); i++)
        strings_add(arena, &argv, own[i]);
    strings_add(arena, &environment, arena_printf(arena, "CODEX_HOME=%s", home));
    strings_add(arena, &environment, arena_printf(arena, "HOME=%s", user_home(arena)));
    strings_add(arena, &environment, arena_printf(arena, "PATH=%s", getenv("PATH") ?: ""));

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set_errno(err, "cannot make a socket pair");
        return NULL;
    }
    const int streams[] = {ends[1], ends[1]};
    pid_t server = spawn_start(&(struct spawn){.argv = argv.items,
                                               .environment = environment.items,
                                               .fds = streams,
                                               .fd_count = COUNT(streams),
                                               .group = SPAWN_OWN_GROUP},
                               err);
    close(ends[1]);
    json_t *answer = NULL;
    if (server > 0 &&
        send_request(ends[0], json_pack("{si ss s{s{ss ss}}}", "id", 1, "method", "initialize",
                                        "params", "clientInfo", "name", "stockade", "version",
                                        STOCKADE_VERSION)) == 0 &&
        send_request(ends[0],
                     json_pack("{si ss s{sb ss}}", "id", READ_ID, "method", "config/read", "params",
                               "includeLayers", true, "cwd", request->directory)) == 0)
        answer = await_answer(ends[0]);
    close(ends[0]);
    if (server > 0)
        spawn_wait(server, EXIT_WAIT_MS);
    if (server > 0 && !answer) {
        error_set(err, "`codex app-server` did not list Codex's settings; see that `codex` starts "
                       "in this directory, and that it is up to date");
        err->code = ECHILD;
    }
    return answer;
}

/* Codex takes a relative path in the file from the directory of the link. */
static void move_paths(struct arena *arena, json_t *value, const char *from, const char *to)
{
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach (value, key, inner)
        move_paths(arena, inner, from, to);
    json_array_foreach (value, index, inner)
        move_paths(arena, inner, from, to);
    const char *text = json_string_value(value);
    for (; text && strstr(from, LINK_LEVEL);
         from = path_parent(arena, from), to = path_parent(arena, to)) {
        const char *below = *text == '/' ? path_below(text, from) : NULL;
        if (below) {
            json_string_set(value, path_clean(arena, to, below));
            return;
        }
    }
}

/* The layers, highest first, with `file` as the user's. */
static json_t *read_layers(const struct settings_request *request, const char *file,
                           struct error *err)
{
    struct arena *arena = request->arena;
    /* As deep as the real directory, so that each ".." of a path can be told. */
    const char *home = path_join(arena, request->scratch, text_random(arena, 4));
    for (size_t depth = strings_split(arena, file, "/").count; depth; depth--)
        home = path_join(arena, home, path_name(LINK_LEVEL));
    const char *link = path_join(arena, home, "config.toml");
    if (make_directories(home, 0700) < 0 || (access(file, F_OK) == 0 && symlink(file, link) < 0)) {
        error_set_errno(err, "cannot make %s", link);
        return NULL;
    }
    json_auto_t *answer = ask_server(request, home, err);
    json_t *layers = field_at(answer, "result.layers");
    if (json_is_array(layers)) {
        move_paths(arena, layers, home, path_parent(arena, file));
        return json_incref(layers);
    }
    if (answer) {
        const char *message = field_text(answer, "error.message");
        const char *at = strstr(message, link);
        message = at ? arena_printf(arena, "%s%s", file, at + strlen(link)) : message;
        error_set(err, "Codex cannot use its settings: %s; correct that, and check again",
                  redact_text(arena, message, &(struct strings){0}));
    }
    return NULL;
}

/* A layer chooses either a mode or a profile of permissions, and overrules both below it. */
static void add_layer(struct arena *arena, const json_t *layer, json_t *merged)
{
    json_auto_t *part = layer_pick(arena, field_at(layer, "config"), SANDBOX_KEYS);
    if (field_at(part, "sandbox_mode") || field_at(part, "default_permissions"))
        layer_drop(arena, merged, "sandbox_mode default_permissions");
    layer_merge(merged, part, false);
}

static int add_profile(const struct settings_request *request, const char *home, const char *name,
                       json_t *merged, struct error *err)
{
    const char *file = arena_printf(request->arena, "%s/%s.config.toml", home, name);
    if (access(file, F_OK) < 0)
        return fail_errno(err, "cannot read Codex's profile %s", file);
    json_auto_t *layers = read_layers(request, file, err);
    if (!layers)
        return -1;
    size_t index;
    json_t *layer;
    json_array_foreach (layers, index, layer)
        if (field_is(layer, "name.type", "user"))
            add_layer(request->arena, layer, merged);
    layer_record(request, LAYER_PROFILE, file, NULL);
    return 0;
}

/* Codex reads this layer itself, so its servers are turned off by name. */
static void add_administrators(const struct settings_request *request, const json_t *layer,
                               enum settings_layer kind)
{
    struct arena *arena = request->arena;
    const char *name;
    json_t *server;
    json_object_foreach (field_at(layer, "config.mcp_servers"), name, server) {
        strings_add(arena, &request->settings->flags, "-c");
        strings_add(arena, &request->settings->flags,
                    arena_printf(arena, "mcp_servers.%s.enabled=false", name));
    }
    if (access(field_text(layer, "name.file"), F_OK) == 0)
        layer_record(request, kind, field_text(layer, "name.file"), NULL);
}

static void add_project(const struct settings_request *request, const json_t *layer, json_t *merged)
{
    const char *file =
        path_join(request->arena, field_text(layer, "name.dotCodexFolder"), "config.toml");
    bool trusted = !*field_text(layer, "disabledReason");
    if (trusted)
        add_layer(request->arena, layer, merged);
    if (access(file, F_OK) == 0)
        layer_record(request, LAYER_PROJECT, file, trusted ? NULL : "Codex does not trust it yet");
}

/* JSON's strings, numbers and booleans are TOML's too. */
static void add_toml(const json_t *value, struct buffer *out);

static void add_toml_pair(const char *key, const json_t *value, struct buffer *out)
{
    json_auto_t *name = json_string(key);
    add_toml(name, out);
    buffer_puts(out, " = ");
    add_toml(value, out);
}

static void add_toml(const json_t *value, struct buffer *out)
{
    const char *separator = "";
    const char *key;
    size_t index;
    json_t *inner;
    if (json_is_object(value)) {
        buffer_puts(out, "{");
        json_object_foreach ((json_t *)value, key, inner) {
            buffer_puts(out, separator);
            add_toml_pair(key, inner, out);
            separator = ", ";
        }
        buffer_puts(out, "}");
    } else if (json_is_array(value)) {
        buffer_puts(out, "[");
        json_array_foreach (value, index, inner) {
            buffer_puts(out, index ? ", " : "");
            add_toml(inner, out);
        }
        buffer_puts(out, "]");
    } else {
        char *text = json_dumps(value, JSON_ENCODE_ANY);
        buffer_puts(out, text ?: "");
        free(text);
    }
}

static const char *config_text(const struct settings_request *request, json_t *merged)
{
    struct arena *arena = request->arena;
    const char *key;
    json_t *value;
    json_object_foreach (field_at(merged, "shell_environment_policy.set"), key, value) {
        const char *stand_in = layer_stand_in(arena, key, json_string_value(value) ?: "");
        if (stand_in)
            json_string_set(value, stand_in);
    }
    /* Or Codex would read the project's files again, with their hooks and servers. */
    json_t *projects = json_object();
    for (const char *at = request->directory; at[1]; at = path_parent(arena, at))
        json_object_set_new(projects, at, json_pack("{ss}", "trust_level", "untrusted"));
    json_object_set_new(merged, "projects", projects);
    /* It would then ask before each command. Approvals are no part of the sandbox. */
    json_object_set_new(merged, "approval_policy", json_string("never"));
    scoped_buffer text = {0};
    json_object_foreach (merged, key, value) {
        add_toml_pair(key, value, &text);
        buffer_puts(&text, "\n");
    }
    return arena_strdup(arena, buffer_text(&text));
}

static bool flags_choose_sandbox(const struct strings *flags)
{
    list_each (flag, flags)
        if (text_after(*flag, "-s") || text_after(*flag, "--sandbox") ||
            text_after(*flag, "--dangerously-bypass-approvals") || text_equal(*flag, "--yolo") ||
            strstr(*flag, "sandbox_mode") || strstr(*flag, "default_permissions"))
            return true;
    return false;
}

int codex_settings_read(const struct settings_request *request, struct error *err)
{
    struct arena *arena = request->arena;
    struct agent_settings *settings = request->settings;
    const char *chosen = getenv("CODEX_HOME");
    const char *home = chosen && *chosen ? path_clean(arena, request->directory, chosen)
                                         : path_join(arena, user_home(arena), ".codex");
    const char *file = path_join(arena, home, "config.toml");
    struct strings profiles = layer_take_flag(request, "--profile", "-p");
    bool is_chosen = flags_choose_sandbox(&settings->flags);
    json_auto_t *layers = read_layers(request, file, err);
    if (!layers)
        return -1;
    json_auto_t *merged = json_object();
    for (size_t i = json_array_size(layers); i--;) {
        const json_t *layer = json_array_get(layers, i);
        if (field_is(layer, "name.type", "user")) {
            add_layer(arena, layer, merged);
            if (access(file, F_OK) == 0)
                layer_record(request, LAYER_USER, file, NULL);
            if (profiles.count &&
                add_profile(request, home, profiles.items[profiles.count - 1], merged, err) < 0)
                return -1;
        } else if (field_is(layer, "name.type", "project")) {
            add_project(request, layer, merged);
        } else if (*field_text(layer, "name.file")) {
            add_administrators(request, layer,
                               field_is(layer, "name.type", "system") ? LAYER_SYSTEM
                                                                      : LAYER_MANAGED);
            is_chosen |= field_at(layer, "config.sandbox_mode") ||
                         field_at(layer, "config.default_permissions");
        }
    }
    if (access(REQUIREMENTS_FILE, F_OK) == 0)
        layer_record(request, LAYER_MANAGED, REQUIREMENTS_FILE, NULL);
    if (!is_chosen && !field_at(merged, "sandbox_mode") &&
        !field_at(merged, "default_permissions")) {
        json_object_set_new(merged, "sandbox_mode", json_string("workspace-write"));
        settings->origin.assumed = "no setting chooses a sandbox, so this is workspace-write, its "
                                   "default in a project that you trust";
    }
    settings->file_name = "config.toml";
    settings->file_text = config_text(request, merged);
    return 0;
}
