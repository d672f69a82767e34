/* Settings come as JSON, or as lines of TOML, YAML or variables. Of the lines, only a plain text
 * under a plain key is understood. So a file that mentions an endpoint in any other way is unclear,
 * and is never taken to mean the maker's. */
#include "policy/agent_home.h"

#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"

const char *agent_home_directory(struct arena *arena, const struct preset *preset)
{
    const char *moved = preset->home.variable ? getenv(preset->home.variable) : NULL;
    if (moved && *moved == '/')
        return moved;
    return path_clean(arena, user_home(arena), preset->home.directory);
}

const char *agent_home_path(struct arena *arena, const struct preset *preset, const char *name)
{
    bool is_beside = *name == '.' && !getenv(preset->home.variable);
    return path_join(arena, is_beside ? user_home(arena) : agent_home_directory(arena, preset),
                     name);
}

struct agent_home_file {
    const char *path, *text;
    bool is_json;
};

static struct agent_home_file settings_read(struct arena *arena, const struct preset *preset)
{
    const char *path =
        path_clean(arena, agent_home_directory(arena, preset), preset->home.settings);
    const char *text = (path_is_file(path) ? file_text(arena, path) : NULL) ?: "";
    return (struct agent_home_file){path, text_skip_mark(text), text_ends_with(path, ".json")};
}

/* The first `length` bytes, less quotes and blanks. */
static const char *bare_name(struct arena *arena, const char *text, size_t length)
{
    struct strings parts = strings_split(arena, arena_strndup(arena, text, length), " \t\"'");
    return strings_join(arena, &parts, "");
}

static const char *line_setting(struct arena *arena, const char *text, const char *name)
{
    struct strings lines = strings_split(arena, text, "\r\n");
    const char *table = "";
    list_each (each, &lines) {
        const char *line = *each + strspn(*each, " \t");
        line = text_after(line, "export ") ?: line;
        if (*line == '[') {
            table = arena_printf(arena, "%s.", bare_name(arena, line + 1, strcspn(line + 1, "]")));
            continue;
        }
        size_t length = strcspn(line, "=:");
        const char *key = text_after(name, table);
        if (!line[length] || !key || !text_equal(key, bare_name(arena, line, length)))
            continue;
        const char *value = line + length + 1 + strspn(line + length + 1, " \t");
        bool quoted = *value == '"' || *value == '\'';
        return arena_strndup(arena, value + quoted,
                             strcspn(value + quoted, quoted ? "\"'" : " \t"));
    }
    return NULL;
}

/* The text at a dotted name. NULL if there is none, or it is empty. */
static const char *setting(struct arena *arena, const struct agent_home_file *file,
                           const char *name)
{
    json_auto_t *json = file->is_json ? json_loads(file->text, 0, NULL) : NULL;
    const char *value =
        file->is_json ? field_text(json, name) : line_setting(arena, file->text, name);
    return value && *value ? arena_strdup(arena, value) : NULL;
}

static bool mentions(struct arena *arena, const struct agent_home_file *file, const char *word)
{
    struct strings lines = strings_split(arena, file->text, "\r\n");
    list_each (line, &lines) {
        const char *found = strstr(*line, word);
        if (found && found < *line + strcspn(*line, "#") &&
            !text_after(*line + strspn(*line, " \t"), "//"))
            return true;
    }
    return false;
}

/* A profile's setting comes before the file's own. */
static const char *codex_setting(struct arena *arena, const struct agent_home_file *file,
                                 const char *name)
{
    const char *profile = setting(arena, file, "profile");
    const char *value =
        profile ? setting(arena, file, arena_printf(arena, "profiles.%s.%s", profile, name)) : NULL;
    return value ?: setting(arena, file, name);
}

static struct own_endpoint codex_provider(struct arena *arena, const struct agent_home_file *file,
                                          const char *name)
{
    const char *url =
        setting(arena, file, arena_printf(arena, "model_providers.%s.base_url", name));
    const char *key = setting(arena, file, arena_printf(arena, "model_providers.%s.env_key", name));
    if (!url || !key)
        return (struct own_endpoint){.unclear = file->path};
    return (struct own_endpoint){.url = url, .key = key};
}

struct own_endpoint agent_home_endpoint(struct arena *arena, const struct preset *preset,
                                        const struct provider *provider)
{
    if (!provider->setting)
        return (struct own_endpoint){0};
    const struct agent_home_file file = settings_read(arena, preset);
    const char *chosen =
        preset->home.provider_key ? codex_setting(arena, &file, preset->home.provider_key) : NULL;
    if (chosen && !text_equal(chosen, "openai"))
        return codex_provider(arena, &file, chosen);
    struct own_endpoint endpoint = {.url = setting(arena, &file, provider->setting)};
    json_auto_t *understood = file.is_json ? json_loads(file.text, 0, NULL) : NULL;
    const char *dot = strrchr(provider->setting, '.');
    if (!endpoint.url && !understood && mentions(arena, &file, dot ? dot + 1 : provider->setting))
        endpoint.unclear = file.path;
    return endpoint;
}

const char *agent_home_settings(struct arena *arena, const struct preset *preset)
{
    const struct agent_home_file file = settings_read(arena, preset);
    json_auto_t *all = file.is_json ? json_loads(file.text, 0, NULL) : NULL;
    json_auto_t *kept = json_object();
    struct strings keys = strings_split(arena, preset->home.kept ?: "", " ");
    list_each (key, &keys)
        if (json_object_get(all, *key))
            json_object_set(kept, *key, json_object_get(all, *key));
    if (!json_object_size(kept))
        return NULL;
    scoped_buffer text = {0};
    json_print(kept, &text);
    return arena_strdup(arena, buffer_text(&text));
}

struct strings agent_home_flags(struct arena *arena, const struct preset *preset)
{
    const struct agent_home_file file = settings_read(arena, preset);
    struct strings keys = strings_split(arena, file.is_json ? "" : preset->home.kept ?: "", " ");
    struct strings flags = {0};
    list_each (key, &keys) {
        const char *value = codex_setting(arena, &file, *key);
        if (!value || strchr(value, '\\'))
            continue;
        strings_add(arena, &flags, "-c");
        strings_add(arena, &flags, arena_printf(arena, "%s=\"%s\"", *key, value));
    }
    return flags;
}

struct strings agent_home_copied(struct arena *arena, const struct preset *preset)
{
    const char *directory = agent_home_directory(arena, preset);
    const char *all = arena_printf(arena, "%s %s %s", preset->home.instructions ?: "",
                                   preset->home.collections ?: "",
                                   agent_home_settings(arena, preset) ? preset->home.settings : "");
    struct strings names = strings_split(arena, all, " "), paths = {0};
    list_each (name, &names)
        if (access(path_join(arena, directory, *name), R_OK) == 0)
            strings_add(arena, &paths, path_join(arena, directory, *name));
    const char *shared = path_join(arena, user_home(arena), SHARED_AGENT_HOME "/skills");
    if (preset->home.instructions && path_is_directory(shared))
        strings_add(arena, &paths, shared);
    return paths;
}
