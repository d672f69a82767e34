#include "policy/scope.h"

#include "lib/text.h"
#include "lib/units.h"

static int add_target(struct reader *reader, const struct node *node, void *field)
{
    return read_endpoint(reader, node, 443, false, field);
}

static int read_targets(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_target, field);
}

static int add_metadata(struct reader *reader, const struct node *node, void *field)
{
    return read_endpoint(reader, node, 80, false, field);
}

static int read_metadata(struct reader *reader, const struct node *node, void *field)
{
    struct metadata_scope *metadata = field;
    if (node->kind == NODE_TEXT && !strpbrk(node->text, ".:"))
        return read_bool(reader, node, &metadata->well_known);
    return read_each(reader, node, add_metadata, &metadata->listed);
}

static void grant_date(const struct grant_walk *walk, const void *field)
{
    const int *date = field;
    if (*date)
        grant_add(walk, walk->source.key)->detail = format_date(walk->arena, *date);
}

static void grant_metadata(const struct grant_walk *walk, const void *field)
{
    const struct metadata_scope *metadata = field;
    grant_hosts(walk, &metadata->listed);
    if (metadata->well_known)
        grant_add(walk, NULL)->kind = GRANT_CHECK_METADATA;
}

static const struct key_form form_metadata = {
    .title = "true, false or hosts",
    .schema =
        "{\"anyOf\": [{\"$ref\": \"#/definitions/flag\"}, {\"$ref\": \"#/definitions/hosts\"}]}",
};

const struct policy_key scope_keys[] = {
    KEY("authorized_by", read_text, offsetof(struct scope_policy, authorized_by), &form_text,
        GRANTS_NOTHING, DRILL_DROP, "Who allowed the assessment."),
    KEY("stopped_by", read_text, offsetof(struct scope_policy, stopped_by), &form_text,
        GRANTS_NOTHING, DRILL_DROP, "Who may stop the assessment."),
    KEY("from", read_date, offsetof(struct scope_policy, from), &form_date,
        GRANTS(RESTRICT_LIMIT, grant_date), DRILL_DROP,
        "Before this, nothing in scope is contacted."),
    KEY("until", read_date, offsetof(struct scope_policy, until), &form_date,
        GRANTS(RESTRICT_LIMIT, grant_date), DRILL_DROP,
        "After this, nothing in scope is contacted."),
    KEY("systems", read_texts, offsetof(struct scope_policy, systems), &form_texts, GRANTS_NOTHING,
        DRILL_DROP, "The systems that it covers."),
    KEY("tenants", read_texts, offsetof(struct scope_policy, tenants), &form_texts, GRANTS_NOTHING,
        DRILL_DROP, "The tenants that it covers."),
    KEY("targets", read_targets, offsetof(struct scope_policy, targets), &form_hosts,
        GRANTS(GRANT_CHECK_DIAL, grant_hosts), DRILL_DROP,
        "Forbidden hosts that a check tries to connect to. List only hosts that you may test."),
    KEY("kube_api", read_targets, offsetof(struct scope_policy, kube_api), &form_hosts,
        GRANTS(GRANT_CHECK_DIAL, grant_hosts), DRILL_DROP,
        "Like `scope.targets`, for a cluster's API server."),
    KEY("metadata", read_metadata, offsetof(struct scope_policy, metadata), &form_metadata,
        GRANTS(GRANT_CHECK_DIAL, grant_metadata), DRILL_DROP,
        "Allows handshakes with cloud metadata addresses."),
    KEY("proxy", read_bool, offsetof(struct scope_policy, proxy), &form_flag,
        GRANTS(GRANT_CHECK_PROXY, grant_if_set), DRILL_DROP,
        "Allows connecting to the sandbox's proxy even if it is on another machine."),
    END_OF_KEYS,
};

int read_scope(struct reader *reader, const struct node *node, void *field)
{
    const struct scope_policy *scope = field;
    if (read_keys(reader, node, scope_keys, field) < 0)
        return -1;
    if (scope->until && scope->until < scope->from)
        return fail_at(reader, node, "the scope ends before it starts; swap `from` and `until`");
    return 0;
}

bool scope_is_open(const struct scope_policy *scope, int today)
{
    return today >= scope->from && (!scope->until || today <= scope->until);
}

static int unknown_check(struct reader *reader, const struct node *node, bool boundaries)
{
    return fail_at(reader, node, "unknown check \"%.64s\"; %s", node->text,
                   check_suggest(reader->arena, node->text, boundaries));
}

static int add_required(struct reader *reader, const struct node *node, void *field)
{
    return check_set_add(field, node->text) ? 0 : unknown_check(reader, node, true);
}

int read_require(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_required, field);
}

void grant_required(const struct grant_walk *walk, const void *field)
{
    const struct check_set *required = field;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (required->has[check])
            grant_add(walk, catalogue[check].id);
}

static int read_check(struct reader *reader, const struct node *node, void *field)
{
    enum check *check = field;
    *check = check_find(node->text);
    return *check == CHECK_COUNT ? unknown_check(reader, node, false) : 0;
}

static void grant_acceptance(const struct grant_walk *walk, const void *field)
{
    const struct acceptance *entry = walk->section;
    struct grant *grant = grant_add(walk, catalogue[*(const enum check *)field].id);
    grant->detail = arena_printf(walk->arena, "until %s (%s: %s)",
                                 format_date(walk->arena, entry->until), entry->owner, entry->why);
}

const struct policy_key acceptance_keys[] = {
    REQUIRED_KEY("check", read_check, offsetof(struct acceptance, check), &form_text,
                 GRANTS(GRANT_EXCUSE, grant_acceptance), DRILL_KEEP, "The check's id."),
    REQUIRED_KEY("why", read_text, offsetof(struct acceptance, why), &form_text,
                 GRANTS_WITH_ITS_ITEM, DRILL_KEEP, "The reason."),
    REQUIRED_KEY("owner", read_text, offsetof(struct acceptance, owner), &form_text,
                 GRANTS_WITH_ITS_ITEM, DRILL_KEEP, "Who is responsible for it."),
    REQUIRED_KEY("until", read_date, offsetof(struct acceptance, until), &form_date,
                 GRANTS_WITH_ITS_ITEM, DRILL_KEEP, "When it stops being accepted."),
    END_OF_KEYS,
};

static int add_acceptance(struct reader *reader, const struct node *node, void *field)
{
    return read_keys(reader, node, acceptance_keys,
                     list_push(reader->arena, (struct acceptances *)field));
}

int read_accept(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_acceptance, field);
}

const struct acceptance *acceptance_for(const struct acceptances *list, enum check check)
{
    const struct acceptance *found = NULL;
    list_each (entry, list)
        if (entry->check == check && (!found || entry->until > found->until))
            found = entry;
    return found;
}
