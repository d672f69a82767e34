#include "assess/agent/layers.h"

#include "lib/path.h"
#include "lib/repository.h"
#include "lib/text.h"
#include "lib/variable.h"

#include <fcntl.h>

void layer_merge(json_t *into, json_t *layer, bool lists_add_up)
{
    const char *key;
    json_t *value;
    json_object_foreach (layer, key, value) {
        json_t *old = json_object_get(into, key);
        if (json_is_object(old) && json_is_object(value))
            layer_merge(old, value, lists_add_up);
        else if (lists_add_up && json_is_array(old) && json_is_array(value))
            json_array_extend(old, value);
        else
            json_object_set_new(into, key, json_deep_copy(value));
    }
}

json_t *layer_pick(struct arena *arena, const json_t *layer, const char *keys)
{
    json_t *picked = json_object();
    struct strings paths = strings_split(arena, keys, " ");
    list_each (path, &paths) {
        json_auto_t *value = json_incref(field_at(layer, *path));
        struct strings names = strings_split(arena, *path, ".");
        while (value && names.count)
            value = json_pack("{so}", names.items[--names.count], value);
        layer_merge(picked, value, false);
    }
    return picked;
}

void layer_drop(struct arena *arena, json_t *layer, const char *keys)
{
    struct strings paths = strings_split(arena, keys, " ");
    list_each (path, &paths) {
        const char *dot = strrchr(*path, '.');
        json_t *parent =
            dot ? field_at(layer, arena_strndup(arena, *path, (size_t)(dot - *path))) : layer;
        json_object_del(parent, dot ? dot + 1 : *path);
    }
}

/* It is random, so that a repository cannot ship a file of that name for $BASH_ENV to run. */
const char *layer_stand_in(struct arena *arena, const char *name, const char *value)
{
    if (!variable_holds_secret(arena, arena_printf(arena, "%s=%s", name, value),
                               &(struct strings){0}))
        return NULL;
    return arena_printf(arena, "token=made-up-%s", text_random(arena, 8));
}

void layer_record(const struct settings_request *request, enum settings_layer layer,
                  const char *path, const char *ignored)
{
    *list_push(request->arena, &request->settings->origin.files) = (struct settings_file){
        .path = arena_strdup(request->arena, path), .layer = layer, .ignored = ignored};
}

struct strings layer_take_flag(const struct settings_request *request, const char *name,
                               const char *letter)
{
    struct arena *arena = request->arena;
    struct strings values = {0}, others = {0};
    const struct strings *flags = &request->settings->flags;
    list_each (word, flags) {
        const char *joined = text_after(*word, arena_printf(arena, "%s=", name));
        if (!joined && letter)
            joined = text_after(*word, letter);
        if (joined && *joined)
            strings_add(arena, &values, joined + (*joined == '='));
        else if ((joined || text_equal(*word, name)) && word + 1 < flags->items + flags->count)
            strings_add(arena, &values, *++word);
        else
            strings_add(arena, &others, *word);
    }
    request->settings->flags = others;
    return values;
}

int agent_settings_read(struct arena *arena, const struct preset *agent,
                        const struct strings *flags, const char *scratch, bool validate,
                        struct agent_settings *settings, struct error *err)
{
    *settings = (struct agent_settings){.origin.agent = agent->title};
    strings_add_all(arena, &settings->flags, *flags);
    const struct settings_request request = {
        .arena = arena,
        .agent = agent,
        .directory = path_link(arena, AT_FDCWD, "/proc/self/cwd"),
        .scratch = scratch,
        .validate = validate,
        .settings = settings,
    };
    if (!request.directory)
        return fail_errno(err, "cannot find the current directory");
    switch (agent->own_sandbox.settings) {
    case SETTINGS_OF_CLAUDE:
        return claude_settings_read(&request, err);
    case SETTINGS_OF_CODEX:
        return codex_settings_read(&request, err);
    }
    return fail(err, "the settings of %s cannot be read", agent->title);
}

struct strings agent_placeholders(struct arena *arena, const struct preset *agent)
{
    struct strings paths = {0};
    struct strings patterns = strings_split(arena, agent->own_sandbox.placeholders ?: "", " ");
    const char *here = path_link(arena, AT_FDCWD, "/proc/self/cwd") ?: "/";
    struct repository repository;
    bool has_git = repository_find(arena, here, &repository);
    list_each (pattern, &patterns) {
        const char *in_git = text_after(*pattern, ".git/");
        if (in_git && has_git) {
            strings_add_new(arena, &paths, path_join(arena, repository.common, in_git));
            strings_add_new(arena, &paths, path_join(arena, repository.git_dir, in_git));
        } else if (text_after(*pattern, "~/")) {
            strings_add(arena, &paths, path_join(arena, user_home(arena), *pattern + 2));
        } else if (**pattern == '/') {
            strings_add(arena, &paths, arena_printf(arena, *pattern, getuid()));
        } else {
            strings_add(arena, &paths, path_join(arena, here, *pattern));
        }
    }
    return paths;
}
