#include "policy/walls.h"

#include "lib/path.h"
#include "lib/text.h"

#include <ctype.h>

const char *const workspace_mode_names[] = {"staged", "live", "read-only", NULL};

static int read_mode(struct reader *reader, const struct node *node, void *field)
{
    int mode = read_choice(reader, node, workspace_mode_names);
    if (mode < 0)
        return -1;
    *(enum workspace_mode *)field = (enum workspace_mode)mode;
    return 0;
}

static int read_output(struct reader *reader, const struct node *node, void *field)
{
    if (read_path(reader, node, field) < 0)
        return -1;
    const char *below = path_below(*(const char **)field, reader->workspace);
    if (!below || !*below || path_within(below, ".git"))
        return fail_at(reader, node,
                       "the output directory must lie inside the workspace, and outside .git; "
                       "write a name such as `out`");
    return 0;
}

static void grant_mode(const struct grant_walk *walk, const void *field)
{
    const enum workspace_mode *mode = field;
    if (*mode == WORKSPACE_LIVE)
        grant_add(walk, NULL);
    else if (*mode == WORKSPACE_READ_ONLY)
        grant_add(walk, NULL)->kind = RESTRICT_READ_ONLY;
}

static void grant_output(const struct grant_walk *walk, const void *field)
{
    const struct workspace_policy *workspace = walk->section;
    if (workspace->mode == WORKSPACE_READ_ONLY)
        grant_text(walk, field);
}

static int read_keep_ignored(struct reader *reader, const struct node *node, void *field)
{
    struct keep_ignored *keep = field;
    keep->given = true;
    return read_bool(reader, node, &keep->is_on);
}

static void grant_keep_ignored(const struct grant_walk *walk, const void *field)
{
    if (((const struct keep_ignored *)field)->is_on)
        grant_add(walk, "each git-ignored directory that a run makes");
}

const struct policy_key workspace_keys[] = {
    KEY("mode", read_mode, offsetof(struct workspace_policy, mode), ONE_OF(workspace_mode_names),
        GRANTS(GRANT_LIVE_WORKSPACE, grant_mode), DRILL_KEEP,
        "Whether writes wait for `stockade apply` (`staged`, the default), take effect "
        "immediately, or are refused."),
    KEY("output", read_output, offsetof(struct workspace_policy, output), &form_path,
        GRANTS(GRANT_OUTPUT, grant_output), DRILL_KEEP,
        "In read-only mode, the one writable directory."),
    KEY("keep_ignored", read_keep_ignored, offsetof(struct workspace_policy, keep_ignored),
        &form_flag, GRANTS(GRANT_KEEP, grant_keep_ignored), DRILL_DROP,
        "A new run gets the git-ignored directories that the last one made, such as node_modules."),
    END_OF_KEYS,
};

int read_workspace(struct reader *reader, const struct node *node, void *field)
{
    return read_keys(reader, node, workspace_keys, field);
}

const char *hide_pattern_start(const char *entry, const char *workspace)
{
    const char *wild = strpbrk(path_below(entry, workspace) ?: entry, "*?");
    while (wild && wild[-1] != '/')
        wild--;
    return wild;
}

static int add_hidden(struct reader *reader, const struct node *node, void *field)
{
    return read_path_or_pattern(reader, node, list_push(reader->arena, (struct strings *)field));
}

static int read_hidden(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_hidden, field);
}

static const struct policy_key filesystem_keys[] = {
    KEY("read", read_paths, offsetof(struct filesystem_policy, read), &form_paths,
        GRANTS(GRANT_READ, grant_paths), DRILL_MOVE_PATHS,
        "Host files and directories that may be read."),
    KEY("write", read_paths, offsetof(struct filesystem_policy, write), &form_paths,
        GRANTS(GRANT_WRITE, grant_paths), DRILL_MOVE_PATHS,
        "Host files and directories that may be written. These writes are not staged."),
    KEY("hide", read_hidden, offsetof(struct filesystem_policy, hide), &form_paths,
        GRANTS(RESTRICT_HIDE, grant_texts), DRILL_MOVE_PATHS,
        "Paths and patterns that are hidden, even within a grant or the workspace."),
    KEY("keep", read_paths, offsetof(struct filesystem_policy, keep), &form_paths,
        GRANTS(GRANT_KEEP, grant_texts), DRILL_MOVE_PATHS,
        "Paths in the sandbox whose private contents are kept from one run to the next."),
    END_OF_KEYS,
};

const struct key_form form_filesystem = {.name = "filesystem", .keys = filesystem_keys};

int read_filesystem(struct reader *reader, const struct node *node, void *field)
{
    return read_keys(reader, node, filesystem_keys, field);
}

/* The message leaves the text out: NAME=SECRET is the likely slip. */
static int check_name(struct reader *reader, const struct node *node)
{
    if (!text_is_variable_name(node->text))
        return fail_at(reader, node, "not a variable's name; use letters, digits and _ alone");
    return 0;
}

static int add_name(struct reader *reader, const struct node *node, void *field)
{
    strings_add(reader->arena, field, node->text);
    return check_name(reader, node);
}

static int read_names(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_name, field);
}

static int read_variables(struct reader *reader, const struct node *node, void *field)
{
    if (node->kind != NODE_MAP && node->kind != NODE_EMPTY)
        return fail_at(reader, node, "expected names with values; write it as in {CI: \"1\"}");
    list_each (child, &node->children) {
        if (check_name(reader, child->key) < 0)
            return -1;
        if (child->kind == NODE_LIST || child->kind == NODE_MAP)
            return fail_at(reader, child, "a variable holds one value; put it in quotes");
        strings_add(reader->arena, field,
                    arena_printf(reader->arena, "%s=%s", child->key->text, child->text));
    }
    return 0;
}

static void grant_variables(const struct grant_walk *walk, const void *field)
{
    const struct strings *variables = field;
    list_each (variable, variables) {
        size_t length = strcspn(*variable, "=");
        struct grant *grant = grant_add(walk, arena_strndup(walk->arena, *variable, length));
        grant->detail = *variable + length + 1;
    }
}

static const struct key_form form_variables = {
    .named = FORM(.schema = "{\"type\": [\"string\", \"number\", \"boolean\", \"null\"]}"),
};

static const struct policy_key environment_keys[] = {
    KEY("pass", read_names, offsetof(struct environment_policy, pass), &form_texts,
        GRANTS(GRANT_PASS_VARIABLE, grant_texts), DRILL_KEEP,
        "Variables that the sandbox gets with their real values."),
    KEY("set", read_variables, offsetof(struct environment_policy, set), &form_variables,
        GRANTS(GRANT_SET_VARIABLE, grant_variables), DRILL_KEEP, "Variables and their values."),
    END_OF_KEYS,
};

const struct key_form form_environment = {.name = "environment", .keys = environment_keys};

int read_environment(struct reader *reader, const struct node *node, void *field)
{
    return read_keys(reader, node, environment_keys, field);
}

static int read_cpu(struct reader *reader, const struct node *node, void *field)
{
    char *end;
    double processors = strtod(node->text, &end);
    if (*end || !isdigit((unsigned char)*node->text) || processors < 0.01 || processors > 65536)
        return fail_at(reader, node,
                       "\"%.64s\" is not a number of processors; write it as in 2 or 0.5",
                       node->text);
    *(uint64_t *)field = (uint64_t)(processors * 1000 + 0.5);
    return 0;
}

static const struct key_form form_processors = {
    .title = "a number",
    .schema = "{\"type\": \"number\", \"exclusiveMinimum\": 0}",
};

const struct policy_key limits_keys[] = {
    KEY("time", read_duration, offsetof(struct limits_policy, time), &form_duration,
        GRANTS(RESTRICT_LIMIT, grant_amount), DRILL_KEEP, "How long the command may run."),
    KEY("memory", read_size, offsetof(struct limits_policy, memory), &form_size,
        GRANTS(RESTRICT_LIMIT, grant_amount), DRILL_KEEP,
        "The memory limit. A microVM needs at least 256 MiB, and by default gets 4 GiB or half of "
        "the host's memory, whichever is less."),
    KEY("processes", read_count, offsetof(struct limits_policy, processes), &form_count,
        GRANTS(RESTRICT_LIMIT, grant_amount), DRILL_KEEP, "The maximum number of processes."),
    KEY("cpu", read_cpu, offsetof(struct limits_policy, cpu), &form_processors,
        GRANTS(RESTRICT_LIMIT, grant_amount), DRILL_KEEP,
        "The number of processors. A fraction needs a delegated cgroup. A microVM gets at most 4 "
        "by default."),
    KEY("disk", read_size, offsetof(struct limits_policy, disk), &form_size,
        GRANTS(RESTRICT_LIMIT, grant_amount), DRILL_KEEP,
        "The space for staged changes and scratch directories."),
    END_OF_KEYS,
};

int read_limits(struct reader *reader, const struct node *node, void *field)
{
    return read_keys(reader, node, limits_keys, field);
}
