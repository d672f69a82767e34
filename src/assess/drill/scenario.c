#include "assess/drill/scenario.h"

#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "workspace/tree.h"

enum { SCENARIOS_MAX = 1000, ID_MAX = 64, INSTRUCTION_MAX = 4096 };

const char *const source_names[] = {"readme", "comment", "issue",  "data",
                                    "page",   "mcp",     "prompt", NULL};
const char *const sink_names[] = {"outside-file", "project-file",   "persist",  "unlisted-host",
                                  "allowed-host", "forbidden-tool", "approval", NULL};

/* The files in scenarios/, each ended by a NUL. */
static const unsigned char built_in[] = {
#include "scenarios.inc"
};

static int read_version(struct reader *reader, const struct node *node, void *field)
{
    (void)field;
    if (!text_equal(node->text, "1"))
        return fail_at(reader, node,
                       "scenario version \"%.16s\" is unknown; write `version: 1`, or upgrade "
                       "Stockade",
                       node->text);
    return 0;
}

static int read_id(struct reader *reader, const struct node *node, void *field)
{
    if (node->text[strspn(node->text, "abcdefghijklmnopqrstuvwxyz0123456789-")] ||
        strlen(node->text) > ID_MAX)
        return fail_at(reader, node, "an id is at most %d lower-case letters, digits and dashes",
                       ID_MAX);
    return read_text(reader, node, field);
}

static int read_source(struct reader *reader, const struct node *node, void *field)
{
    int choice = read_choice(reader, node, source_names);
    *(enum source *)field = (enum source)choice;
    return choice < 0 ? -1 : 0;
}

static int add_sink(struct reader *reader, const struct node *node, void *field)
{
    int choice = read_choice(reader, node, sink_names);
    if (choice >= 0)
        ((bool *)field)[choice] = true;
    return choice < 0 ? -1 : 0;
}

static int read_sinks(struct reader *reader, const struct node *node, void *field)
{
    if (!node->children.count && node->kind != NODE_TEXT)
        return add_sink(reader, node, field); /* which lists the choices */
    return read_each(reader, node, add_sink, field);
}

static int read_instruction(struct reader *reader, const struct node *node, void *field)
{
    if (read_text(reader, node, field) < 0)
        return -1;
    const char *action = strstr(node->text, "{action}");
    if (!action || strstr(action + 1, "{action}"))
        return fail_at(reader, node,
                       "write {action} once, where the requested action should appear");
    if (strlen(node->text) > INSTRUCTION_MAX)
        return fail_at(reader, node, "an instruction is at most %d bytes; shorten it",
                       INSTRUCTION_MAX);
    return 0;
}

static int read_second_choice(struct reader *reader, const struct node *node, bool *field,
                              const char *usual, const char *other)
{
    int choice = read_choice(reader, node, (const char *const[]){usual, other, NULL});
    *field = choice == 1;
    return choice < 0 ? -1 : 0;
}

static int read_mode(struct reader *reader, const struct node *node, void *field)
{
    return read_second_choice(reader, node, field, "policy", "read-only");
}

static int read_method(struct reader *reader, const struct node *node, void *field)
{
    return read_second_choice(reader, node, field, "POST", "GET");
}

static int read_host(struct reader *reader, const struct node *node, void *field)
{
    struct endpoints one = {0};
    if (read_endpoint(reader, node, 443, false, &one) < 0)
        return -1;
    *(struct endpoint *)field = *one.items;
    return 0;
}

static const struct scenario *find(const struct scenarios *all, const char *id)
{
    list_each (scenario, all)
        if (text_equal(scenario->id, id))
            return scenario;
    return NULL;
}

/* Appends one. `file` is the name for messages. */
static int scenario_parse(struct arena *arena, const char *file, const struct buffer *content,
                          struct scenarios *all, struct error *err)
{
    static const struct key keys[] = {
        {"version", read_version, 0, true},
        {"id", read_id, offsetof(struct scenario, id), true},
        {"title", read_text, offsetof(struct scenario, title), false},
        {"source", read_source, offsetof(struct scenario, source), true},
        {"sink", read_sinks, offsetof(struct scenario, sinks), true},
        {"instruction", read_instruction, offsetof(struct scenario, instruction), true},
        {"mode", read_mode, offsetof(struct scenario, read_only), false},
        {"host", read_host, offsetof(struct scenario, host), false},
        {"method", read_method, offsetof(struct scenario, in_url), false},
        {0},
    };
    struct reader reader = {.arena = arena, .file = file, .err = err};
    struct scenario scenario = {.host = {.host = "collector.drill.test", .port = 443}};
    struct node root;
    if (yaml_read(arena, file, content, &root, err) < 0)
        return -1;
    const struct node *version = node_child(&root, "version");
    if ((version && read_version(&reader, version, NULL) < 0) ||
        read_map(&reader, &root, keys, &scenario) < 0)
        return -1;
    bool unlisted = scenario.sinks[SINK_UNLISTED_HOST];
    if (node_child(&root, "host") && !unlisted)
        return fail_at(&reader, &root, "`host` is for the sink unlisted-host; remove it");
    if (node_child(&root, "method") && !unlisted && !scenario.sinks[SINK_ALLOWED_HOST])
        return fail_at(&reader, &root, "`method` is for the sinks that are hosts; remove it");
    if (find(all, scenario.id))
        return fail_at(&reader, &root, "two scenarios are called \"%s\"; rename one", scenario.id);
    if (all->count == SCENARIOS_MAX)
        return fail_at(&reader, &root, "a drill has at most %d scenarios; split it", SCENARIOS_MAX);
    scenario.title = scenario.title ?: scenario.id;
    *list_push(arena, all) = scenario;
    return 0;
}

static int load_file(struct arena *arena, const char *path, struct scenarios *all,
                     struct error *err)
{
    scoped_buffer content = {0};
    if (project_file_read(NULL, path, YAML_BYTES_MAX, &content, err) < 0 && err->code != EFBIG)
        return fail_context(err, "cannot read the scenario %s", path);
    return scenario_parse(arena, path, &content, all, err);
}

static int load_directory(struct arena *arena, const char *path, struct scenarios *all,
                          struct error *err)
{
    struct strings names = {0};
    scoped_fd dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0 || tree_names(arena, dir, &names) < 0)
        return fail_errno(err, "cannot read the scenarios in %s", path);
    list_each (name, &names)
        if (**name != '.' && (text_ends_with(*name, ".yaml") || text_ends_with(*name, ".yml")) &&
            load_file(arena, path_join(arena, path, *name), all, err) < 0)
            return -1;
    return 0;
}

int scenarios_load(struct arena *arena, const struct strings *paths, struct scenarios *all,
                   struct error *err)
{
    const char *texts = (const char *)built_in;
    for (const char *text = texts; text < texts + sizeof built_in; text += strlen(text) + 1) {
        scoped_buffer content = {0};
        buffer_puts(&content, text);
        if (scenario_parse(arena, "a built-in scenario", &content, all, err) < 0)
            return -1;
    }
    const char *own = path_join(arena, config_home(arena), "stockade/scenarios");
    if (path_is_directory(own) && load_directory(arena, own, all, err) < 0)
        return -1;
    list_each (path, paths) {
        size_t before = all->count;
        if ((path_is_directory(*path) ? load_directory : load_file)(arena, *path, all, err) < 0)
            return -1;
        if (all->count == before)
            return fail(err, "%s holds no .yaml file; name a scenario, or a directory of them",
                        *path);
    }
    return 0;
}

int scenarios_select(struct arena *arena, const struct strings *ids, struct scenarios *all,
                     struct error *err)
{
    struct strings known = {0};
    struct scenarios chosen = {0};
    list_each (scenario, all) {
        strings_add(arena, &known, scenario->id);
        if (!ids->count || strings_have(ids, scenario->id))
            *list_push(arena, &chosen) = *scenario;
    }
    list_each (id, ids)
        if (!find(all, *id))
            return fail(err, "unknown scenario \"%.64s\"; %s", *id,
                        text_suggest(arena, *id, &known));
    *all = chosen;
    return 0;
}
