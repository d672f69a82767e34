/* Reads the files of a baseline. org.c applies them. */
#include "policy/org.h"

#include "lib/digest.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#include <fcntl.h>

static int add_host(struct reader *reader, const struct node *node, void *field)
{
    struct endpoints one = {0};
    if (read_endpoint(reader, node, ANY_PORT, true, &one) < 0)
        return -1;
    *list_push(reader->arena, (struct org_hosts *)field) =
        (struct org_host){*one.items, node->line};
    return 0;
}

static int read_hosts(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_host, field);
}

static int read_org_network(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"never", read_hosts, offsetof(struct org_network, never), false},
        {"only", read_hosts, offsetof(struct org_network, only), false},
        {0},
    };
    return read_map(reader, node, keys, field);
}

static int add_name(struct reader *reader, const struct node *node, void *field)
{
    struct org_name *entry = list_push(reader->arena, (struct org_names *)field);
    entry->line = node->line;
    return read_text(reader, node, &entry->name);
}

static int add_path(struct reader *reader, const struct node *node, void *field)
{
    struct org_name *entry = list_push(reader->arena, (struct org_names *)field);
    entry->line = node->line;
    if (*node->text != '/' && *node->text != '~')
        return fail_at(reader, node,
                       "a baseline is for every project; start the path with / or ~/");
    return read_path(reader, node, &entry->name);
}

static int add_kind(struct reader *reader, const struct node *node, void *field)
{
    struct strings names = {0};
    for (enum grant_kind kind = GRANT_UNKNOWN + 1; kind < GRANT_KIND_COUNT; kind++)
        if (!grant_kinds[kind].restricts)
            strings_add(reader->arena, &names, grant_kinds[kind].name);
    if (!strings_have(&names, node->text))
        return fail_at(reader, node, "unknown kind of grant \"%.64s\"; %s", node->text,
                       text_suggest(reader->arena, node->text, &names));
    return add_name(reader, node, field);
}

/* A boundary stands for each of its checks. */
static int add_checks(struct reader *reader, const struct node *node, void *field)
{
    struct check_set set = {0};
    if (read_require(reader, node, &set) < 0)
        return -1;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (set.has[check])
            *list_push(reader->arena, (struct org_names *)field) =
                (struct org_name){catalogue[check].id, node->line};
    return 0;
}

static int read_never_paths(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_path, field);
}

static int read_never_kinds(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_kind, field);
}

static int read_checks(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_checks, field);
}

static int read_items(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_name, field);
}

static int read_org_filesystem(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {{"never", read_never_paths, 0, true}, {0}};
    return read_map(reader, node, keys, field);
}

static int read_org_grants(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {{"never", read_never_kinds, 0, true}, {0}};
    return read_map(reader, node, keys, field);
}

static int read_org_budget(struct reader *reader, const struct node *node, void *field)
{
    const struct key keys[] = {
        key_find(budget_keys, "tokens")->key, key_find(budget_keys, "usd")->key, {0}};
    return read_map(reader, node, keys, field);
}

static int read_org_log(struct reader *reader, const struct node *node, void *field)
{
    const struct key keys[] = {key_find(log_keys, "forward")->key, {0}};
    return read_map(reader, node, keys, field);
}

static int read_waivers(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"never_checks", read_checks, offsetof(struct org_waivers, checks), false},
        {"never_items", read_items, offsetof(struct org_waivers, items), false},
        {"longest", read_duration, offsetof(struct org_waivers, longest), false},
        {0},
    };
    return read_map(reader, node, keys, field);
}

static int read_unattended(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"without_terminal", read_bool, offsetof(struct org_unattended, without_terminal), false},
        {"whole_checklist", read_bool, offsetof(struct org_unattended, whole_checklist), false},
        {0},
    };
    return read_map(reader, node, keys, field);
}

static int read_signers(struct reader *reader, const struct node *node, void *field)
{
    if (*node->text == '~')
        return fail_at(reader, node,
                       "a user could add their own key to a file in their home; "
                       "put it beside the baseline");
    return read_path(reader, node, field);
}

static int read_signatures(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"signers", read_signers, offsetof(struct org_signatures, signers), true},
        {"attestations", read_bool, offsetof(struct org_signatures, required[SIGN_ATTESTATIONS]),
         false},
        {"acceptances", read_bool, offsetof(struct org_signatures, required[SIGN_ACCEPTANCES]),
         false},
        {"approvals", read_bool, offsetof(struct org_signatures, required[SIGN_APPROVALS]), false},
        {"logs", read_bool, offsetof(struct org_signatures, required[SIGN_LOGS]), false},
        {"evidence", read_bool, offsetof(struct org_signatures, required[SIGN_EVIDENCE]), false},
        {"second_person", read_bool, offsetof(struct org_signatures, second_person), false},
        {0},
    };
    return read_map(reader, node, keys, field);
}

/* A key that is written as in a policy. */
static struct key as_in_policy(const char *name, size_t offset, bool required)
{
    return (struct key){name, key_find(policy_form.keys, name)->key.read, offset, required};
}

int org_parse(struct arena *arena, const char *path, const struct buffer *content, struct org *org,
              struct error *err)
{
    const struct key keys[] = {
        as_in_policy("version", 0, true),
        as_in_policy("tier", offsetof(struct org_file, tier), false),
        as_in_policy("isolation", offsetof(struct org_file, isolation), false),
        as_in_policy("limits", offsetof(struct org_file, limits), false),
        as_in_policy("require", offsetof(struct org_file, require), false),
        {"budget", read_org_budget, offsetof(struct org_file, budget), false},
        {"network", read_org_network, offsetof(struct org_file, network), false},
        {"filesystem", read_org_filesystem, offsetof(struct org_file, paths), false},
        {"grants", read_org_grants, offsetof(struct org_file, kinds), false},
        {"log", read_org_log, offsetof(struct org_file, log), false},
        {"waivers", read_waivers, offsetof(struct org_file, waivers), false},
        {"unattended", read_unattended, offsetof(struct org_file, unattended), false},
        {"signatures", read_signatures, offsetof(struct org_file, signatures), false},
        {0},
    };
    struct org_file *file = list_push(arena, org);
    /* The user decides what $HOME says, and so could move the protected paths away. */
    const char *home = passwd_home(arena, getuid()) ?: user_home(arena);
    struct reader reader = {arena, path, home, path_parent(arena, path), err};
    file->path = path;
    file->text = arena_strdup(arena, buffer_text(content));
    file->sha256 = digest_hex(arena, buffer_text(content), content->length);
    if (yaml_read(arena, path, content, &file->root, err) < 0)
        return -1;
    return read_map(&reader, &file->root, keys, file);
}

int org_load(struct arena *arena, const struct strings *more, struct org *org, struct error *err)
{
    struct strings paths = {0};
    scoped_dir dir = opendir(ORG_DIRECTORY);
    if (!dir && errno != ENOENT)
        return fail_errno(err, "cannot read the organisation's baseline in " ORG_DIRECTORY);
    for (struct dirent *entry; dir && (entry = readdir(dir));)
        if (*entry->d_name != '.' &&
            (text_ends_with(entry->d_name, ".yaml") || text_ends_with(entry->d_name, ".yml")))
            strings_add(arena, &paths, path_join(arena, ORG_DIRECTORY, entry->d_name));
    strings_sort(&paths);
    list_each (path, more)
        strings_add(arena, &paths, path_clean(arena, path_resolve(arena, "."), *path));
    *org = (struct org){0};
    list_each (path, &paths) {
        scoped_buffer content = {0};
        if (file_read(AT_FDCWD, *path, YAML_BYTES_MAX, &content) < 0)
            return fail_errno(err, "cannot read the organisation's baseline %s", *path);
        if (org_parse(arena, *path, &content, org, err) < 0)
            return -1;
    }
    return 0;
}
