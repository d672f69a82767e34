/* Corrects the settings of srt, and of Claude Code, whose sandbox is srt with other defaults.
 *
 * srt reads one file, so its settings are the user's own with changes. Claude Code merges several,
 * so its settings are additions to those. */
#include "lib/json.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "verify/fix/correction.h"

#include <fcntl.h>
#include <unistd.h>

enum { SETTINGS_BYTES_MAX = 1 << 20 };

/* The sandbox reaches its proxy through these, so it has no network if they are hidden. */
#define PROXY_SOCKETS "/tmp/claude-*.sock"

static json_t *section(json_t *parent, const char *name)
{
    if (!json_is_object(json_object_get(parent, name)))
        json_object_set_new(parent, name, json_object());
    return json_object_get(parent, name);
}

static json_t *list_in(json_t *parent, const char *name)
{
    if (!json_is_array(json_object_get(parent, name)))
        json_object_set_new(parent, name, json_array());
    return json_object_get(parent, name);
}

/* Takes the value over. False if the list had it. */
static bool add_once(json_t *list, json_t *value)
{
    json_auto_t *owned = value;
    return !json_array_has(list, owned) && json_array_append(list, owned) == 0;
}

static bool add_path(json_t *filesystem, const char *key, const char *path)
{
    return add_once(list_in(filesystem, key), json_string(path));
}

static const char *path_of_entry(const struct correction *correction, const char *entry)
{
    struct arena *arena = correction->arena;
    if (*entry == '~')
        entry = arena_printf(arena, "%s%s", user_home(arena), entry + 1);
    return path_resolve(arena, path_clean(arena, correction->policy->root, entry));
}

static bool was_reached(const struct correction *correction, const char *directory)
{
    list_each (opening, &correction->paths)
        if (opening->host_path && path_within(opening->host_path, directory) &&
            !path_within(opening->host_path, correction->policy->root))
            return true;
    return false;
}

static void drop_ungranted(struct correction *correction, json_t *filesystem, const char *key,
                           enum allowance needed)
{
    json_t *list = json_object_get(filesystem, key);
    for (size_t i = json_array_size(list); i-- > 0;) {
        const char *entry = json_string_value(json_array_get(list, i)) ?: ".";
        const char *path = path_of_entry(correction, entry);
        if (allowance_for(correction, path) >= needed || !was_reached(correction, path) ||
            strings_have(&correction->own_files, path))
            continue;
        note_change(correction, "took %s out of %s", entry, key);
        json_array_remove(list, i);
    }
}

static void narrow_reading(struct correction *correction, json_t *filesystem)
{
    struct arena *arena = correction->arena;
    struct strings system = system_directories(arena);
    struct strings places = allowed_places(correction);
    if (!add_path(filesystem, "denyRead", "/"))
        return;
    list_each (path, &system)
        if (!path_link(arena, AT_FDCWD, *path))
            add_path(filesystem, "allowRead", *path);
    list_each (place, &places)
        add_path(filesystem, "allowRead", *place);
    add_path(filesystem, "allowRead", PROXY_SOCKETS);
    const char *own = allow_own_files(correction);
    if (own)
        add_path(filesystem, "allowRead", own);
    note_change(correction, "let it read only the system, the workspace and the policy's grants");
}

/* What lies within an allowed directory, and so has to be denied by name. */
static void deny_by_name(struct correction *correction, json_t *filesystem)
{
    const char *root = correction->policy->root;
    list_each (opening, &correction->paths) {
        const char *path = opening->host_path;
        if (!path || path_within(root, path) || path_within_any(path, &correction->own_files))
            continue;
        enum allowance allowance = allowance_for(correction, path);
        if (opening->access == OPENING_READ && allowance != ALLOW_NOTHING &&
            add_path(filesystem, "denyRead", path))
            note_change(correction, "hid %s", path);
    }
    struct strings protected = paths_to_protect(correction);
    list_each (path, &protected)
        if (path_within(*path, root) && add_path(filesystem, "denyWrite", *path))
            note_protected(correction, *path);
}

static void correct_sandbox(struct correction *correction, json_t *sandbox)
{
    json_t *filesystem = section(sandbox, "filesystem");
    drop_ungranted(correction, filesystem, "allowRead", ALLOW_READ);
    if (reads_too_much(correction))
        narrow_reading(correction, filesystem);
    deny_by_name(correction, filesystem);
    if (correction->wants[REMEDY_HIDE_SOCKETS] &&
        !json_is_false(field_at(sandbox, "network.allowAllUnixSockets"))) {
        json_object_set_new(section(sandbox, "network"), "allowAllUnixSockets", json_false());
        note_change(correction, "kept it from Unix sockets");
    }
    if (correction->wants[REMEDY_OWN_PIDS] || correction->wants[REMEDY_CLEAN_INIT])
        json_object_set_new(sandbox, "enableWeakerNestedSandbox", json_false());
    if (correction->wants[REMEDY_CLEAR_ENV] || correction->wants[REMEDY_CLEAN_INIT])
        clear_environment(correction);
    unshare_ipc(correction);
    limit_with_systemd(correction);
    limit_time(correction);
}

/* The settings name this workspace, so they must not go in a file that every project uses. */
static const char *project_file(const struct correction *correction, const char *prefix)
{
    return arena_printf(correction->arena, "%s/%s-%s.json", user_home(correction->arena), prefix,
                        path_name(correction->policy->root));
}

/* Takes --settings off the command, since the corrected ones are given in its place. */
static const char *load_srt_settings(struct correction *correction)
{
    struct arena *arena = correction->arena;
    const struct strings *argv = &correction->command;
    struct strings kept = {0};
    const char *given = NULL;
    for (size_t i = 0; i < argv->count; i++) {
        const char *word = argv->items[i];
        bool is_own = !strings_have(&kept, "--");
        if (is_own && text_among(word, "-s --settings") && i + 1 < argv->count)
            given = argv->items[++i];
        else if (is_own && text_after(word, "--settings="))
            given = text_after(word, "--settings=");
        else
            strings_add(arena, &kept, word);
    }
    const char *file = given ?: path_join(arena, user_home(arena), ".srt-settings.json");
    scoped_buffer text = {0};
    struct error problem;
    if (project_file_read(NULL, file, SETTINGS_BYTES_MAX, &text, &problem) < 0 &&
        (given || problem.code != ENOENT))
        return arena_printf(arena, "%s cannot be read: %s", file, problem.text);
    correction->settings = json_loads(text.data ?: "{}", 0, NULL);
    if (!json_is_object(correction->settings))
        return arena_printf(arena, "%s holds no JSON object", file);
    correction->settings_file = given ?: project_file(correction, ".srt-settings");
    correction->command = kept;
    return NULL;
}

static void narrow_domains(struct correction *correction, json_t *network)
{
    json_t *list = list_in(network, "allowedDomains");
    for (size_t i = json_array_size(list); i-- > 0;) {
        const char *entry = json_string_value(json_array_get(list, i)) ?: "";
        struct endpoint host;
        struct error ignored;
        if (endpoint_parse(correction->arena, entry, 443, true, &host, &ignored) == 0 &&
            endpoints_match(&correction->policy->network.allow, &host))
            continue;
        note_change(correction, "took %s out of allowedDomains", entry);
        json_array_remove(list, i);
    }
}

/* An unknown way out is no reason to take a host away: the proxy is one whatever it allows. */
static bool reaches_unlisted_host(const struct correction *correction)
{
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (catalogue[check].boundary == BOUNDARY_NETWORK &&
            correction->report->verdicts[check].status == STATUS_FAIL)
            return true;
    return false;
}

const char *correct_srt(struct correction *correction)
{
    const char *obstacle = correction->settings ? NULL : load_srt_settings(correction);
    if (obstacle)
        return obstacle;
    json_t *network = section(correction->settings, "network");
    json_t *filesystem = section(correction->settings, "filesystem");
    /* srt refuses a file that lacks any of these. */
    list_in(network, "allowedDomains");
    list_in(network, "deniedDomains");
    list_in(filesystem, "denyRead");
    list_in(filesystem, "denyWrite");
    bool has_defaults = !json_object_get(filesystem, "allowWrite");
    size_t writable = json_array_size(list_in(filesystem, "allowWrite"));
    drop_ungranted(correction, filesystem, "allowWrite", ALLOW_WRITE);
    /* What was taken out may have held the workspace, and srt's defaults cannot write it at all. */
    struct strings places = allowed_places(correction);
    if (has_defaults || writable != json_array_size(list_in(filesystem, "allowWrite")))
        list_each (place, &places)
            if (allowance_for(correction, *place) == ALLOW_WRITE &&
                add_path(filesystem, "allowWrite", *place))
                note_change(correction, "let it write %s, as the policy does", *place);
    if (reaches_unlisted_host(correction))
        narrow_domains(correction, network);
    if (json_array_size(field_at(filesystem, "denyRead")) &&
        correction->wants[REMEDY_OWN_NETWORK] && add_path(filesystem, "allowRead", PROXY_SOCKETS))
        note_change(correction, "let it reach its own proxy");
    correct_sandbox(correction, correction->settings);
    return NULL;
}

struct strings srt_command(const struct correction *correction, const char *file)
{
    const struct strings *command = &correction->command;
    struct strings head = {(const char *[]){command->items[0], "--settings", file}, 3};
    return strings_joined(correction->arena, &head,
                          &(struct strings){command->items + 1, command->count - 1});
}

const char *correct_claude(struct correction *correction)
{
    if (!correction->through_agent)
        return "Claude Code is checked with `stockade check --agent claude`";
    if (!correction->settings) {
        correction->settings =
            json_pack("{s{sb sb sb}}", "sandbox", "enabled", true, "failIfUnavailable", true,
                      "allowUnsandboxedCommands", false);
        correction->settings_file = project_file(correction, ".claude-sandbox");
        correction->shared_scratch = arena_printf(correction->arena, "/tmp/claude-%u", getuid());
        note_change(correction, "made every command run in its sandbox");
    }
    json_t *sandbox = section(correction->settings, "sandbox");
    list_each (name, &correction->variables)
        if (add_once(list_in(section(sandbox, "credentials"), "envVars"),
                     json_pack("{ss ss}", "name", *name, "mode", "deny")))
            note_change(correction, "stopped passing %s", *name);
    correct_sandbox(correction, sandbox);
    if (correction->wants[REMEDY_CLEAR_ENV])
        note_for_user(correction, "If Claude Code logs in with ANTHROPIC_API_KEY, add that after "
                                  "`env -i`, and deny it under sandbox.credentials.envVars.");
    return NULL;
}

struct strings claude_command(const struct correction *correction, const char *file)
{
    return command_with_flags(correction,
                              &(struct strings){(const char *[]){"--settings", file}, 2});
}
