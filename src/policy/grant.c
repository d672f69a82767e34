/* No list of what to show is kept here. The tables of keys are walked beside the parsed policy, and
 * each row adds its own grants, so a key cannot be left out. */
#include "policy/grant.h"

#include "lib/json.h"
#include "lib/path.h"
#include "lib/redact.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/address_scope.h"
#include "policy/policy.h"

#include <inttypes.h>

const struct grant_traits grant_kinds[GRANT_KIND_COUNT] = {
#define GRANT_KIND(id, json_name, ...) [id] = {.name = (json_name), __VA_ARGS__},
#include "policy/grant_kinds.def"
#undef GRANT_KIND
};

struct grant *grant_add(const struct grant_walk *walk, const char *subject)
{
    struct grant *grant = list_push(walk->arena, walk->grants);
    *grant = (struct grant){.kind = walk->kind, .subject = subject, .source = walk->source};
    return grant;
}

void grant_if_set(const struct grant_walk *walk, const void *field)
{
    if (*(const bool *)field)
        grant_add(walk, NULL);
}

void grant_text(const struct grant_walk *walk, const void *field)
{
    const char *const *text = field;
    if (*text)
        grant_add(walk, *text);
}

void grant_real_path(const struct grant_walk *walk, const void *field)
{
    const char *const *path = field;
    if (*path)
        grant_add(walk, path_resolve(walk->arena, *path))->path = *path;
}

void grant_texts(const struct grant_walk *walk, const void *field)
{
    const struct strings *texts = field;
    list_each (text, texts)
        grant_add(walk, *text);
}

/* A repository can ship a link, so the place that a path leads to belongs to the grant. */
void grant_path(const struct grant_walk *walk, const void *field)
{
    const char *path = *(const char *const *)field;
    if (!path)
        return;
    const char *real = path_resolve(walk->arena, path);
    struct grant *grant = grant_add(walk, path);
    grant->path = path;
    grant->detail = text_equal(real, path) ? NULL : real;
}

void grant_paths(const struct grant_walk *walk, const void *field)
{
    const struct strings *paths = field;
    list_each (path, paths)
        grant_path(walk, path);
}

void grant_hosts(const struct grant_walk *walk, const void *field)
{
    const struct endpoints *hosts = field;
    list_each (host, hosts)
        grant_add(walk, endpoint_text(walk->arena, host))->host = host;
}

void grant_command(const struct grant_walk *walk, const void *field)
{
    const struct strings *argv = field;
    if (argv->count)
        grant_add(walk, text_quote_all(walk->arena, argv));
}

void grant_amount(const struct grant_walk *walk, const void *field)
{
    const uint64_t *amount = field;
    if (*amount)
        grant_add(walk, walk->source.key)->detail = arena_printf(walk->arena, "%" PRIu64, *amount);
}

static void walk_value(struct grant_walk walk, const struct key_form *form, const char *value);

static void walk_keys(struct grant_walk walk, const struct policy_key *keys, const char *section)
{
    const char *outer = walk.source.key;
    if (keys == mcp_server_keys)
        walk.source.server = ((const struct mcp_server *)(const void *)section)->name;
    walk.section = section;
    keys_each (row, keys) {
        const char *name = row->key.name;
        walk.source.key = outer ? arena_printf(walk.arena, "%s.%s", outer, name) : name;
        walk.kind = row->grants->kind;
        if (row->grants->add)
            row->grants->add(&walk, section + row->key.offset);
        walk_value(walk, row->form, section + row->key.offset);
    }
}

static void walk_value(struct grant_walk walk, const struct key_form *form, const char *value)
{
    const struct key_form *item = form->item ?: form->named;
    if (form->keys) {
        walk_keys(walk, form->keys, value);
    } else if (item && item->keys) {
        struct LIST(const char) list;
        memcpy(&list, value, sizeof list);
        for (size_t i = 0; i < list.count; i++)
            walk_keys(walk, item->keys, list.items + i * item->size);
    }
}

struct grants policy_grants(struct arena *arena, const struct policy *policy)
{
    struct grants grants = {0};
    walk_value((struct grant_walk){.arena = arena, .policy = policy, .grants = &grants},
               &policy_form, (const char *)policy);
    return grants;
}

struct grants grants_added(struct arena *arena, const struct policy *before,
                           const struct policy *after)
{
    struct grants old = policy_grants(arena, before), all = policy_grants(arena, after),
                  added = {0};
    json_auto_t *known = json_object();
    list_each (grant, &old)
        json_object_set_new_nocheck(known, grant_identity(arena, grant), json_true());
    list_each (grant, &all)
        if (!json_object_get(known, grant_identity(arena, grant)))
            *list_push(arena, &added) = *grant;
    return added;
}

void grants_trace(struct arena *arena, const struct policy *policy, struct grants *grants)
{
    scoped_arena scratch = {0};
    struct policy so_far = {.root = policy->root};
    json_auto_t *origins = json_object(); /* from a grant's identity to the index of its text */
    for (size_t i = 0; i < policy->texts.count; i++) {
        const struct policy_text *text = &policy->texts.items[i];
        scoped_buffer content = {0};
        buffer_add(&content, text->bytes, text->length);
        if (policy_parse(&scratch, text->origin, &content, &so_far, &(struct error){0}) < 0)
            return;
        /* Built anew for each text, since a later one can override a grant and so take it away. */
        json_t *now = json_object();
        struct grants given = policy_grants(&scratch, &so_far);
        list_each (grant, &given) {
            const char *identity = grant_identity(&scratch, grant);
            json_t *earlier = json_incref(json_object_get(origins, identity));
            json_object_set_new_nocheck(now, identity, earlier ?: json_integer((json_int_t)i));
        }
        json_decref(origins);
        origins = now;
    }
    list_each (grant, grants) {
        const json_t *index = json_object_get(origins, grant_identity(arena, grant));
        if (index)
            grant->source.origin = policy->texts.items[json_integer_value(index)].origin;
    }
}

bool grant_is_listed(const struct grant *grant)
{
    const struct grant_traits *traits = &grant_kinds[grant->kind];
    return !traits->unlisted && !(traits->restricts && grant->source.server);
}

bool grant_is_shown(const struct grant *grant)
{
    return grant_is_listed(grant) && !grant_kinds[grant->kind].restricts;
}

/* From the worst down. */
static const enum grant_kind dangerous_kinds[] = {
    GRANT_HOST_COMMAND,   GRANT_PLAIN_CREDENTIAL,
    GRANT_CREDENTIAL,     GRANT_CREDENTIAL_HEADER,
    GRANT_PASS_VARIABLE,  GRANT_CA,
    GRANT_PROXY,          GRANT_WRITE,
    GRANT_LIVE_WORKSPACE, GRANT_READ,
    GRANT_KERNEL,         GRANT_MODULES,
    GRANT_NESTING,        GRANT_REACH_INTERNAL,
    GRANT_CHECK_METADATA, GRANT_SHARED_LOGIN,
    GRANT_READ_ANY_HOST,
};

/* These open nothing by themselves, but turn off a guard or a record. They come next. */
static const enum grant_kind weakening_kinds[] = {
    GRANT_EMULATION,         GRANT_NO_PROXY,  GRANT_SERVER_TOOLS, GRANT_NO_TRANSCRIPT,
    GRANT_NO_OUTPUT,         GRANT_EXCUSE,    GRANT_BASELINE,     GRANT_SCAN_CONFIDENCE,
    GRANT_UNSCANNED_HISTORY, GRANT_UNSCANNED, GRANT_TUNNEL,       GRANT_WRITES,
};

enum { RANK_WEAKENING = COUNT(dangerous_kinds), RANK_ORDINARY, RANK_COUNT };

static size_t danger_rank(const struct grant *grant)
{
    enum grant_kind kind = grant->kind;
    if (kind == GRANT_REACH && grant->host && endpoint_is_internal(grant->host))
        kind = GRANT_REACH_INTERNAL;
    for (size_t rank = 0; rank < COUNT(dangerous_kinds); rank++)
        if (dangerous_kinds[rank] == kind)
            return rank;
    for (size_t i = 0; i < COUNT(weakening_kinds); i++)
        if (weakening_kinds[i] == kind)
            return RANK_WEAKENING;
    return RANK_ORDINARY;
}

bool grant_is_dangerous(const struct grant *grant)
{
    return danger_rank(grant) < RANK_WEAKENING;
}

struct grants grants_by_danger(struct arena *arena, const struct grants *grants)
{
    struct grants ranks[RANK_COUNT] = {0}, sorted = {0};
    list_each (grant, grants) {
        struct grants *rank = &ranks[danger_rank(grant)];
        *list_push(arena, rank) = *grant;
    }
    for (size_t i = 0; i < COUNT(ranks); i++)
        list_each (grant, &ranks[i])
            *list_push(arena, &sorted) = *grant;
    return sorted;
}

const char *grant_identity(struct arena *arena, const struct grant *grant)
{
    const char *parts[] = {grant_kinds[grant->kind].name, grant->subject, grant->detail,
                           grant->destination, grant->source.server};
    scoped_buffer identity = {0};
    /* Each part follows its length, so that no text can pass for two parts. */
    for (size_t i = 0; i < COUNT(parts); i++)
        buffer_printf(&identity, "%zu:%s", strlen(parts[i] ?: ""), parts[i] ?: "");
    return arena_strdup(arena, buffer_text(&identity));
}

struct strings grants_subjects(struct arena *arena, const struct grants *grants,
                               enum grant_kind kind)
{
    struct strings subjects = {0};
    list_each (grant, grants)
        if (grant->kind == kind && !grant->source.server)
            strings_add(arena, &subjects, grant->subject);
    return subjects;
}

const char *grant_phrase(struct arena *arena, const struct grant *grant,
                         const struct grant_wording *wording)
{
    scoped_buffer phrase = {0};
    buffer_printf(&phrase, wording->subject, grant->subject ?: "");
    if (wording->detail && grant->detail)
        buffer_printf(&phrase, wording->detail, grant->detail);
    if (wording->destination && grant->destination)
        buffer_printf(&phrase, wording->destination, grant->destination);
    if (grant->source.server)
        buffer_printf(&phrase, " (MCP server %s)", grant->source.server);
    return arena_strdup(arena, buffer_text(&phrase));
}

/* A limit's detail is a number in its field's unit, which means little to a reader. */
static const char *limit_text(struct arena *arena, const struct grant *grant)
{
    const struct key_form *form = &policy_form;
    struct strings names = strings_split(arena, grant->source.key, ".");
    list_each (name, &names) {
        const struct policy_key *row = form->keys ? key_find(form->keys, *name) : NULL;
        if (!row)
            return grant->detail;
        form = row->form;
    }
    uint64_t amount = strtoull(grant->detail, NULL, 10);
    if (form == &form_duration)
        return format_duration(arena, amount);
    if (form == &form_size)
        return format_size(arena, amount);
    if (form == &form_money)
        return arena_printf(arena, "$%g", (double)amount / 1e6);
    if (text_equal(grant->source.key, "limits.cpu"))
        return arena_printf(arena, "%g", (double)amount / 1e3);
    return grant->detail;
}

const char *grant_line(struct arena *arena, const struct grant *grant)
{
    const struct grant_wording *wording = &grant_kinds[grant->kind].wording;
    struct grant shown = *grant;
    scoped_buffer detail = {0};
    if (grant->kind == RESTRICT_LIMIT)
        shown.detail = limit_text(arena, grant);
    /* This may land in a CI job's log. Only a secret's shape hides a value, never its name. */
    if (grant_kinds[grant->kind].secret_detail && grant->detail) {
        redactor_apply(&(struct redactor){.arena = arena}, grant->detail, strlen(grant->detail),
                       &detail);
        shown.detail = buffer_text(&detail);
    }
    bool unasked = grant->tool && tool_writes_unasked(grant->tool);
    return arena_printf(arena, "%-18s %s%s", wording->label, grant_phrase(arena, &shown, wording),
                        unasked ? ", with no approval" : "");
}

struct strings grants_lines(struct arena *arena, const struct grants *grants)
{
    struct strings lines = {0};
    struct grants sorted = grants_by_danger(arena, grants);
    list_each (grant, &sorted)
        if (!grant_kinds[grant->kind].restricts)
            strings_add(arena, &lines, grant_line(arena, grant));
    return lines;
}
