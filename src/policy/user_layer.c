/* A later text overrides an earlier one, and its rules come after the earlier one's. A default must
 * do the second and not the first. So the user's text is parsed last, less all that the project
 * has settled. Each file must be valid alone, and trust covers the project's alone. */
#include "policy/user_layer.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "policy/tier.h"

#include <fcntl.h>
#include <sys/stat.h>

const char *user_layer_path(struct arena *arena)
{
    return path_clean(arena, config_home(arena), "stockade/policy.yaml");
}

/* A lone value stands for a list of one. */
static struct node as_list(struct arena *arena, const struct node *node)
{
    if (node->kind == NODE_LIST)
        return *node;
    struct node list = {.kind = NODE_LIST, .text = "", .key = node->key};
    if (node->kind != NODE_EMPTY || text_equal(node->text, "~"))
        *list_push(arena, &list.children) = *node;
    return list;
}

/* What no two entries of a list may share: a credential's variable, a tool's name, or the text. */
static const char *entry_name(const struct node *entry)
{
    const struct node *name = node_child(entry, "env") ?: node_child(entry, "name");
    return (name ?: entry)->text;
}

static void drop_listed(struct arena *arena, struct node *users, const struct node *projects)
{
    const struct node mine = as_list(arena, users), theirs = as_list(arena, projects);
    *users = (struct node){.kind = NODE_LIST, .text = "", .key = users->key};
    list_each (entry, &mine.children) {
        bool listed = false;
        list_each (other, &theirs.children)
            listed |= *entry_name(entry) && text_equal(entry_name(entry), entry_name(other));
        if (!listed)
            *list_push(arena, &users->children) = *entry;
    }
}

/* Both are maps of this form. */
static void drop_settled(struct arena *arena, const struct key_form *form, struct node *users,
                         const struct node *projects)
{
    size_t kept = 0;
    list_each (child, &users->children) {
        const char *name = child->key->text;
        const struct node *theirs = text_equal(name, "version") ? NULL : node_child(projects, name);
        const struct policy_key *row = form->keys ? key_find(form->keys, name) : NULL;
        if (theirs && row && row->form->item)
            drop_listed(arena, child, theirs);
        else if (theirs && row && (row->form->keys || row->form->named))
            drop_settled(arena, row->form, child, theirs);
        else if (theirs)
            continue;
        users->children.items[kept++] = *child;
    }
    users->children.count = kept;
}

static void drop_key(const struct node *section, const char *name)
{
    struct node *map = (struct node *)section;
    if (!map)
        return;
    size_t kept = 0;
    list_each (child, &map->children)
        if (!text_equal(child->key->text, name))
            map->children.items[kept++] = *child;
    map->children.count = kept;
}

/* Defaults that suit the user's own work would have such a project refused. */
static void drop_lasting(struct node *users)
{
    drop_key(users, "workspace");
    drop_key(node_child(users, "filesystem"), "keep");
    drop_key(node_child(users, "filesystem"), "write");
    const struct node *network = node_child(users, "network");
    const struct node *unlisted = network ? node_child(network, "unlisted") : NULL;
    if (unlisted && text_equal(unlisted->text, "read"))
        drop_key(network, "unlisted");
}

/* `trust` showed the project's proxy, but no credential beside it. */
static int check_proxy(struct arena *arena, const struct policy *project,
                       const struct policy *users, const char *path, struct error *err)
{
    if (!project->network.proxy || text_equal(project->network.proxy, "none"))
        return 0;
    list_each (credential, &users->credentials) {
        bool listed = false, readable = project->network.ca.count > 0;
        list_each (own, &project->credentials)
            listed |= text_equal(own->env, credential->env);
        list_each (host, &credential->hosts)
            readable |= credential->plain || host->port != 443;
        if (readable && !listed)
            return fail(err,
                        "the project's proxy could read %s, which %s lists; if you want that, list "
                        "it under the project's `credentials` too",
                        text_safe(arena, credential->env), path);
    }
    return 0;
}

static int fit_to_project(struct arena *arena, const struct policy *policy, const char *path,
                          struct buffer *text, struct error *err)
{
    const struct policy_text *own = policy->texts.items;
    struct node users, projects;
    scoped_buffer content = {0};
    buffer_add(&content, own->bytes, own->length);
    if (yaml_read(arena, path, text, &users, err) < 0 ||
        yaml_read(arena, own->origin, &content, &projects, err) < 0)
        return -1;
    drop_settled(arena, &policy_form, &users, &projects);
    if (policy->tier.level >= TIER_UNVETTED)
        drop_lasting(&users);
    buffer_free(text);
    node_write(arena, &users, text);
    buffer_puts(text, "\n");
    return 0;
}

int user_layer_apply(struct arena *arena, struct policy *policy, struct error *err)
{
    const char *path = user_layer_path(arena);
    struct policy alone = {.root = policy->root};
    scoped_buffer text = {0};
    if (lstat(path, &(struct stat){0}) < 0 &&
        (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
        return 0;
    if (file_read(AT_FDCWD, path, YAML_BYTES_MAX, &text) < 0)
        return fail_errno(err, "cannot read your own policy, %s", path);
    if (policy_parse(arena, path, &text, &alone, err) < 0 ||
        check_proxy(arena, policy, &alone, path, err) < 0 ||
        (policy->texts.count && fit_to_project(arena, policy, path, &text, err) < 0))
        return -1;
    if (policy_parse(arena, path, &text, policy, err) < 0)
        return fail_context(err, "your own policy does not fit with %s", policy->path);
    return 0;
}
