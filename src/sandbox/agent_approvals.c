#include "sandbox/agent_approvals.h"

#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/preset.h"
#include "sandbox/kept.h"
#include "workspace/tree.h"

enum { FILE_BYTES_MAX = 1 << 20, RULES_MAX = 200, RULE_LENGTH_MAX = 300 };

static bool has_approvals(const struct policy *policy)
{
    return policy->agent.preset && policy->agent.preset->approvals.in_project &&
           preset_keeps_state(policy);
}

/* A rule on each line. No sandbox sees it. */
static const char *kept_file(struct arena *arena, const struct policy *policy)
{
    const struct kept_store store = kept_store_find(arena, policy->root);
    return arena_printf(arena, "%s/%s-approvals", store.inherited ?: store.directory,
                        policy->agent.preset->name);
}

static struct strings kept_rules(struct arena *arena, const char *file)
{
    return strings_split(arena, file_text(arena, file) ?: "", "\n");
}

static struct strings rules_in(struct arena *arena, const struct preset *preset, const char *tree)
{
    struct strings rules = {0};
    scoped_buffer text = {0};
    scoped_fd dir = open(tree, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (tree_read(dir, preset->approvals.in_project, FILE_BYTES_MAX, &text) < 0)
        return rules;
    json_auto_t *settings = json_loads(buffer_text(&text), 0, NULL);
    field_each (item, settings, preset->approvals.key) {
        const char *rule = json_string_value(item) ?: "";
        if (*rule && strlen(rule) <= RULE_LENGTH_MAX && !strchr(rule, '\n'))
            strings_add(arena, &rules, arena_strdup(arena, rule));
    }
    strings_sort(&rules);
    return rules;
}

void agent_approvals_save(const struct policy *policy, const char *copy)
{
    scoped_arena arena = {0};
    if (!copy || !has_approvals(policy))
        return;
    const struct strings now = rules_in(&arena, policy->agent.preset, copy);
    if (!now.count)
        return;
    /* A rule that the user later takes out of their own file must not live on here. */
    const struct strings users = rules_in(&arena, policy->agent.preset, policy->root);
    const char *file = kept_file(&arena, policy);
    struct strings kept = kept_rules(&arena, file);
    size_t before = kept.count;
    list_each (rule, &now)
        if (!sorted_strings_have(&users, *rule) && kept.count < before + RULES_MAX)
            strings_add_new(&arena, &kept, *rule);
    scoped_buffer text = {0};
    for (size_t i = kept.count > RULES_MAX ? kept.count - RULES_MAX : 0; i < kept.count; i++)
        buffer_printf(&text, "%s\n", kept.items[i]);
    if (kept.count > before)
        (void)file_replace(AT_FDCWD, file, 0600, &text, false);
}

struct strings agent_approvals_flags(struct arena *arena, const struct policy *policy)
{
    if (!has_approvals(policy))
        return (struct strings){0};
    struct strings flags = kept_rules(arena, kept_file(arena, policy));
    list_each (rule, &flags)
        *rule = arena_printf(arena, "%s%s", policy->agent.preset->approvals.flag, *rule);
    return flags;
}
