/* A token is at least a byte of text, so a request's length bounds its input, but for what the
 * provider adds or expands. Output is bounded by the request's own limit. */
#include "gateway/model/request.h"

#include "gateway/model/dialect.h"
#include "lib/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/param.h>

enum {
    FOLDED_LEVELS = 3, /* the top, its settings, and each message and tool */
    NAME_LENGTH_MAX = 256,
    VALUES_MAX = 250000, /* the gateway does nothing else while it reads them */
    TOOLS_MAX = 4096,
    REPLIES_MAX = 1024,
    DROPPED_OPTIONS_MAX = 32,

    /* In tokens */
    FRAMING = 64,
    ADDED_OPTIONS = 32, /* with a limit in two spellings, they are longer than FRAMING */
    TOOLS_PREAMBLE = 1024,
    DESCRIBED_TOOL = 8192,
    DOCUMENT = 16000, /* and one for each DOCUMENT_BYTES_A_TOKEN of its base64 */
    DOCUMENT_BYTES_A_TOKEN = 4,
    WEB_SEARCH = 100000,
    CONTEXT_SIZE_MAX = 1050000,
    OUTPUT_SIZE_MAX = 128000,
    AMPLE_OUTPUT = 32000,
    LEAST_OUTPUT = 256,
    LEAST_THINKING_OUTPUT = 2048, /* a thinking budget is at least 1,024, and below the limit */
};

static int check_weight(size_t weight, struct error *err)
{
    return weight > VALUES_MAX ? fail(err, "its JSON has more than %d values", VALUES_MAX) : 0;
}

/* The outermost object, without the messages if they are in it. */
static struct span envelope_of(const struct request *request)
{
    return request->fields.bytes == request->whole.bytes ? request->options : request->whole;
}

/* Each key that is read here, and would mislead if a server took another spelling for it. */
static int check_spelling(struct arena *arena, struct span object, const char *keys,
                          struct error *err)
{
    const char *key = keys ? span_miscased(arena, object, keys) : NULL;
    return key ? fail(err, "it spells the key \"%s\" in another case", key) : 0;
}

static int check_one_of(struct arena *arena, struct span object, const char *keys,
                        struct error *err)
{
    struct strings names = strings_split(arena, keys ?: "", " ");
    if (names.count > 1 && span_member(object, names.items[0]).length &&
        span_member(object, names.items[1]).length)
        return fail(err, "it has both \"%s\" and \"%s\"", names.items[0], names.items[1]);
    return 0;
}

static int check_keys(struct arena *arena, const struct request *request, struct error *err)
{
    const struct dialect *dialect = request->dialect;
    const char *const lists[] = {
        "model request stream stream_options tools thinking background service_tier speed "
        "context_management compaction",
        dialect->system,
        dialect->messages,
        dialect->settings,
        dialect->unseen,
        dialect->extras,
        dialect->unbounded,
    };
    for (size_t i = 0; i < COUNT(lists); i++)
        if (check_spelling(arena, request->options, lists[i], err) < 0)
            return -1;
    if (check_spelling(arena, span_member(request->options, "stream_options"), "include_usage",
                       err) < 0 ||
        check_one_of(arena, request->options, dialect->system, err) < 0)
        return -1;
    return check_one_of(arena, request->options, dialect->settings, err);
}

static int read_name(struct arena *arena, struct span value, const char *key, const char **name,
                     struct error *err)
{
    if (!span_given(value))
        return 0;
    const char *text = value.length <= NAME_LENGTH_MAX ? span_text(arena, value) : NULL;
    if (!text || !*text || !text_equal(text, text_safe(arena, text)))
        return fail(err, "its \"%s\" is not a name of at most %d bytes", key, NAME_LENGTH_MAX - 2);
    *name = text;
    return 0;
}

static int read_names(struct arena *arena, const struct model_route *route, struct request *request,
                      struct error *err)
{
    static const char *const tier_keys[] = {"service_tier", "serviceTier", "speed"};
    if (read_name(arena, span_member(envelope_of(request), "model"), "model", &request->model,
                  err) < 0)
        return -1;
    if (route->model)
        request->model =
            text_safe(arena, arena_printf(arena, "%.*s", NAME_LENGTH_MAX, route->model));
    for (size_t i = 0; i < COUNT(tier_keys); i++) {
        const char *tier = "auto";
        struct span value = span_member(request->options, tier_keys[i]);
        if (read_name(arena, value, tier_keys[i], &tier, err) < 0)
            return -1;
        if (!tier_is_usual(tier))
            request->tier = tier;
    }
    return 0;
}

/* The largest of the counts under these keys; 0 if there is none. */
static int read_count_of(struct arena *arena, struct span object, const char *keys, uint64_t most,
                         uint64_t *largest, struct error *err)
{
    struct strings names = strings_split(arena, keys ?: "", " ");
    *largest = 0;
    list_each (name, &names) {
        struct span value = span_member(object, *name);
        uint64_t count = 0;
        if (span_given(value) && (!span_count(value, &count) || count > most))
            return fail(err, "its \"%s\" is not a whole number up to %" PRIu64, *name, most);
        *largest = MAX(*largest, count);
    }
    return check_spelling(arena, object, keys, err);
}

static struct span settings_of(const struct request *request)
{
    const char *keys = request->dialect->settings;
    return keys ? span_any(request->options, keys) : request->options;
}

static struct span thinking_budget(const struct request *request)
{
    return span_member(span_member(request->options, "thinking"), "budget_tokens");
}

static int bound_output(struct arena *arena, const struct model_route *route,
                        const struct budget_policy *budget, struct request *request,
                        struct error *err)
{
    const struct dialect *dialect = request->dialect;
    struct bound *bound = &request->bound;
    struct span settings = settings_of(request);
    if (read_count_of(arena, settings, dialect->limits, TOKENS_MAX, &request->asked, err) < 0 ||
        read_count_of(arena, settings, dialect->replies, REPLIES_MAX, &bound->replies, err) < 0)
        return -1;
    bound->replies = bound->replies ?: 1;
    request->fixed = route->no_limit || !dialect->limits;
    if (request->fixed) {
        bound->output = bound->least_output = dialect->limits ? OUTPUT_SIZE_MAX : 0;
        return 0;
    }
    uint64_t usual = MIN(budget->max_output, TOKENS_MAX) ?: dialect->default_output;
    uint64_t least = span_given(thinking_budget(request)) ? LEAST_THINKING_OUTPUT : LEAST_OUTPUT;
    bound->output = request->asked ?: usual;
    bound->least_output = MIN(bound->output, least);
    bound->ample_output = MAX(budget->max_output ?: AMPLE_OUTPUT, least);
    return 0;
}

/* The first of the keys that is given, and neither false nor empty. */
static const char *key_in_use(struct arena *arena, struct span object, const char *keys)
{
    struct strings names = strings_split(arena, keys ?: "", " ");
    list_each (name, &names) {
        struct span value = span_member(object, *name);
        bool empty = span_kind(value) == SPAN_ARRAY && !span_next(value, &(struct span_item){0});
        if (span_kind(value) > SPAN_FALSE && !empty)
            return *name;
    }
    return NULL;
}

static bool may_compact(struct arena *arena, struct span fields)
{
    struct span management = span_member(fields, "context_management");
    struct span edits = span_member(management, "edits");
    span_each (edit, span_kind(management) == SPAN_ARRAY ? management : edits) {
        scoped_arena scratch = {0};
        if (!text_after(span_text(&scratch, span_member(edit.value, "type")) ?: "", "clear_"))
            return true;
    }
    return key_in_use(arena, fields, "compaction");
}

static bool is_plain_key(const char *key)
{
    for (const char *c = key; c && *c; c++)
        if (!isgraph((unsigned char)*c) || *c == '"' || *c == '\\')
            return false;
    return key && *key && strlen(key) <= NAME_LENGTH_MAX;
}

/* Providers keep adding options, and some multiply a call's cost. So under a hard cap it is the
 * harmless ones that are listed. */
static int find_dropped_options(struct arena *arena, const struct budget_policy *budget,
                                struct request *request, struct error *err)
{
    const struct dialect *dialect = request->dialect;
    span_each (option, budget_has_cap(budget) ? request->options : (struct span){0}) {
        const char *key = span_text(arena, option.key);
        if (!is_plain_key(key))
            return fail(err, "one of its keys is not a plain name");
        if (!span_given(option.value) || option_is_known(dialect, key) ||
            strings_have(&budget->options, key) ||
            (budget->server_tools && !text_among(key, dialect->extras ?: "")))
            continue;
        if (request->dropped_options.count == DROPPED_OPTIONS_MAX)
            return fail(err, "it has more than %d unknown options", DROPPED_OPTIONS_MAX);
        strings_add(arena, &request->dropped_options, key);
    }
    return 0;
}

struct toolbox {
    struct strings hosted; /* the first few names */
    size_t count, own;
};

/* The name of a tool that the provider runs, unless it is a search that the policy lets through. */
static const char *unwanted_tool(struct arena *arena, const struct request *request,
                                 struct span tool)
{
    const char *name = tool_hosted(arena, request->dialect, tool);
    return name && request->may_search && tool_is_web_search(name) ? NULL : name;
}

static int sort_tools(struct arena *arena, const struct request *request, struct span holder,
                      struct toolbox *box, struct prompt_features *features, struct error *err)
{
    struct span tools = span_member(holder, "tools");
    if (span_given(tools) && span_kind(tools) != SPAN_ARRAY)
        return fail(err, "its \"tools\" is not a list");
    span_each (tool, tools) {
        if (++box->count > TOOLS_MAX)
            return fail(err, "it has more than %d tools", TOOLS_MAX);
        const char *name = unwanted_tool(arena, request, tool.value);
        features->searches |= !name && tool_hosted(arena, request->dialect, tool.value);
        if (name && box->hosted.count < 8)
            strings_add_new(arena, &box->hosted, text_safe(arena, name));
        if (!name)
            features_add_tool(arena, tool.value, features);
        box->own += !name;
    }
    return 0;
}

static void add_message(struct arena *arena, struct request *request, struct span value)
{
    *list_push(arena, &request->history) = message_cache_hash(request->cache, value);
}

static int measure_messages(struct arena *arena, struct request *request, struct toolbox *box,
                            struct prompt_features *features, struct error *err)
{
    size_t weight = span_weight(request->options);
    if (span_kind(request->messages) != SPAN_ARRAY && span_given(request->messages))
        add_message(arena, request, request->messages);
    span_each (item,
               span_kind(request->messages) == SPAN_ARRAY ? request->messages : (struct span){0}) {
        if (check_weight(request->history.count, err) < 0)
            return -1;
        add_message(arena, request, item.value);
    }
    list_each (message, &request->history) {
        struct message_facts *facts = message_cache_facts(request->cache, message);
        if (!facts->is_measured)
            facts->weight = span_weight(message->value);
        if (check_weight(weight += facts->weight, err) < 0)
            return -1;
        if (!facts->is_measured) {
            features_add(message->value, &facts->features);
            facts->lists_tools = span_given(span_member(message->value, "tools"));
            facts->is_measured = true;
        }
        features_join(&facts->features, features);
        if (facts->lists_tools &&
            sort_tools(arena, request, message->value, box, features, err) < 0)
            return -1;
    }
    return 0;
}

/* Work that the provider does by itself has no bound, so it is taken out where the call still
 * makes sense without it. Tools are listed at the top, and in Responses by messages as well. */
static int bound_tools(struct arena *arena, const struct budget_policy *budget,
                       struct request *request, struct prompt_features *features, struct error *err)
{
    struct toolbox box = {0};
    if (sort_tools(arena, request, request->options, &box, features, err) < 0 ||
        measure_messages(arena, request, &box, features, err) < 0)
        return -1;
    features->has_tools = box.count || span_given(span_member(request->options, "functions"));
    struct strings hosted = box.hosted;
    const char *needed = key_in_use(arena, request->options, request->dialect->unbounded);
    if (!needed && features->adds_hosted)
        needed = "tool_addition";
    if (!needed && hosted.count && !box.own)
        needed = hosted.items[0];
    if (budget->server_tools && (needed || hosted.count)) {
        request->unseen = "a tool that the provider runs";
        hosted.count = 0;
    } else if (needed) {
        request->unbounded =
            arena_printf(arena,
                         "\"%s\" has the provider do work whose cost has no bound. "
                         "The user can accept that with budget.%s",
                         needed, tool_is_web_search(needed) ? "web_search" : "server_tools");
    }
    request->drops_tools = hosted.count;
    strings_add_all(arena, &hosted, request->dropped_options);
    request->removed = hosted.count ? strings_join(arena, &hosted, ", ") : NULL;
    return 0;
}

/* Only the window bounds a document or a search, but nearly all are far smaller. */
static void estimate_input(const struct prompt_features *features, uint64_t context,
                           struct request *request)
{
    uint64_t fair = request->bound.input - features->document_bytes +
                    features->document_bytes / DOCUMENT_BYTES_A_TOKEN +
                    features->documents * DOCUMENT + (features->searches ? WEB_SEARCH : 0);
    request->unseen = features->documents ? "a document" : "a web search";
    request->bound.fair_input = fair < context ? fair : 0;
}

static int bound_input(struct arena *arena, const struct budget_policy *budget,
                       struct request *request, struct error *err)
{
    struct prompt_features features = {0};
    features_add(request->system, &features);
    features_add_cache(request->options, &features);
    if (bound_tools(arena, budget, request, &features, err) < 0)
        return -1;
    const char *stored = key_in_use(arena, request->options, request->dialect->unseen);
    if (stored)
        request->unseen = stored;
    else if (features.unseen)
        request->unseen = features.unseen;
    if (key_in_use(arena, request->options, "background"))
        request->unbounded = "a background response reports no usage. Leave out \"background\"";

    struct bound *bound = &request->bound;
    uint64_t context = MIN(budget->context, TOKENS_MAX) ?: CONTEXT_SIZE_MAX;
    bound->input = request->whole.length + FRAMING + (request->hides_usage ? ADDED_OPTIONS : 0);
    /* Each of an embedding's inputs has a window of its own. */
    if (request->dialect->limits) {
        bound->input += features.images * request->dialect->image +
                        features.has_tools * TOOLS_PREAMBLE +
                        features.described_tools * DESCRIBED_TOOL - features.image_bytes;
        if (!request->unseen && (features.documents || features.searches))
            estimate_input(&features, context, request);
        bound->input = request->unseen ? context : MIN(bound->input, context);
    }
    bound->passes = may_compact(arena, request->options) ? 2 : 1;
    bound->long_cache = features.long_cache;
    return 0;
}

/* A proxy may pass the call on to OpenAI, which refuses `max_tokens` for its reasoning models. */
static bool is_openai_model(const char *model)
{
    return model && (fnmatch("gpt-[0-9]*", model, 0) == 0 || fnmatch("o[0-9]*", model, 0) == 0);
}

/* In one walk, since the messages are slow to step over. */
static void split_fields(struct arena *arena, struct request *request)
{
    scoped_buffer rest = {0};
    buffer_puts(&rest, "{");
    span_each (item, request->fields) {
        if (span_is(item.key, request->dialect->messages)) {
            request->messages = span_given(item.value) ? item.value : (struct span){0};
            continue;
        }
        buffer_puts(&rest, rest.length > 1 ? "," : "");
        buffer_add(&rest, item.key.bytes,
                   (size_t)(item.value.bytes - item.key.bytes) + item.value.length);
    }
    buffer_puts(&rest, "}");
    request->options = (struct span){arena_strdup(arena, rest.data), rest.length};
}

int request_read(struct arena *arena, const struct model_route *route,
                 const struct budget_policy *budget, struct message_cache *cache, struct span body,
                 struct request *request, struct error *err)
{
    *request = (struct request){
        .dialect = dialect_of(route->kind), .cache = cache, .may_search = budget->web_search};
    bool wrapped = route->kind == ROUTE_GEMINI && !route->model;
    if (strict_json_read(body.bytes, body.length, FOLDED_LEVELS + wrapped, &request->whole, err) <
        0)
        return -1;
    request->fields = wrapped ? span_member(request->whole, "request") : request->whole;
    if (span_kind(request->fields) != SPAN_OBJECT)
        return fail(err, "its %s is not a JSON object", wrapped ? "\"request\"" : "body");
    split_fields(arena, request);
    if (check_weight(span_weight(envelope_of(request)), err) < 0 ||
        check_keys(arena, request, err) < 0 || read_names(arena, route, request, err) < 0 ||
        bound_output(arena, route, budget, request, err) < 0 ||
        find_dropped_options(arena, budget, request, err) < 0)
        return -1;
    request->needs_old_limit =
        route->kind == ROUTE_CHAT && route->imitator && !is_openai_model(request->model);
    request->system = span_any(request->options, request->dialect->system);
    struct span options = span_member(request->options, "stream_options");
    request->hides_usage = route->kind == ROUTE_CHAT &&
                           span_kind(span_member(request->options, "stream")) == SPAN_TRUE &&
                           span_kind(span_member(options, "include_usage")) != SPAN_TRUE;
    return bound_input(arena, budget, request, err);
}

/* Rewriting. An object under edit is its span, and the buffer that holds it once it has changed. */

struct json_edit {
    struct span object;
    struct buffer text;
};

static void draft_free(struct json_edit *draft)
{
    buffer_free(&draft->text);
}

#define scoped_draft SCOPED(draft_free) struct json_edit

static void set(struct json_edit *draft, const char *key, const char *value)
{
    struct buffer text = {0};
    span_add_with(draft->object, key, value, &text);
    buffer_free(&draft->text);
    *draft = (struct json_edit){{text.data, text.length}, text};
}

static void set_within(struct json_edit *draft, const char *outer, const char *key,
                       const char *value)
{
    scoped_draft inner = {.object = span_member(draft->object, outer)};
    set(&inner, key, value);
    set(draft, outer, inner.text.data);
}

/* Lowers each spelling of the limit that is there, since servers differ on which one wins. */
static void set_limits(struct arena *arena, struct json_edit *settings, const char *keys,
                       uint64_t output)
{
    struct strings names = strings_split(arena, keys, " ");
    const char *number = arena_printf(arena, "%" PRIu64, output);
    bool any = false;
    list_each (name, &names) {
        uint64_t limit;
        if (!span_count(span_member(settings->object, *name), &limit))
            continue;
        any = true;
        if (!limit || limit > output)
            set(settings, *name, number);
    }
    if (!any)
        set(settings, names.items[0], number);
}

static void limit_output(struct arena *arena, const struct request *request, uint64_t output,
                         struct json_edit *fields)
{
    const struct dialect *dialect = request->dialect;
    if (dialect->settings) {
        struct strings names = strings_split(arena, dialect->settings, " ");
        scoped_draft settings = {.object = settings_of(request)};
        set_limits(arena, &settings, dialect->limits, output);
        if (settings.text.data)
            set(fields, names.items[span_member(fields->object, names.items[1]).length > 0],
                settings.text.data);
    } else {
        set_limits(arena, fields, dialect->limits, output);
    }
    if (request->needs_old_limit && !span_given(span_member(fields->object, "max_tokens")))
        set(fields, "max_tokens", arena_printf(arena, "%" PRIu64, output));
    uint64_t thinking;
    if (output < request->asked && span_count(thinking_budget(request), &thinking) &&
        thinking >= output)
        set_within(fields, "thinking", "budget_tokens",
                   arena_printf(arena, "%" PRIu64, output / 4 * 3));
}

static void add_item(struct buffer *list, struct span item)
{
    buffer_puts(list, list->length > 1 ? "," : "");
    buffer_add(list, item.bytes, item.length);
}

static void drop_hosted_from(const struct request *request, struct json_edit *holder)
{
    scoped_arena scratch = {0};
    scoped_buffer kept = {0};
    bool dropped = false;
    buffer_puts(&kept, "[");
    span_each (tool, span_member(holder->object, "tools")) {
        if (unwanted_tool(&scratch, request, tool.value))
            dropped = true;
        else
            add_item(&kept, tool.value);
    }
    buffer_puts(&kept, "]");
    if (dropped)
        set(holder, "tools", kept.data);
}

static void drop_hosted_tools(const struct request *request, struct json_edit *fields)
{
    scoped_buffer messages = {0};
    bool changed = false;
    drop_hosted_from(request, fields);
    buffer_puts(&messages, "[");
    span_each (item, request->messages) {
        scoped_draft message = {.object = item.value};
        drop_hosted_from(request, &message);
        changed |= message.text.length > 0;
        add_item(&messages, message.object);
    }
    buffer_puts(&messages, "]");
    if (changed)
        set(fields, request->dialect->messages, messages.data);
}

/* Returns whether anything has changed. */
static bool edit_fields(const struct request *request, bool capped, uint64_t output,
                        struct json_edit *fields)
{
    scoped_arena scratch = {0};
    if (request->hides_usage)
        set_within(fields, "stream_options", "include_usage", "true");
    if (capped && !request->fixed)
        limit_output(&scratch, request, output, fields);
    if (capped && request->drops_tools)
        drop_hosted_tools(request, fields);
    list_each (option, &request->dropped_options)
        set(fields, *option, NULL);
    return fields->text.data;
}

bool request_rewrite(const struct request *request, bool capped, uint64_t output,
                     struct buffer *out)
{
    /* Most requests need no change, which a trial without the messages shows quickly. */
    scoped_draft trial = {.object = request->options};
    scoped_draft fields = {.object = request->fields};
    if (!edit_fields(request, capped, output, &trial) ||
        !edit_fields(request, capped, output, &fields))
        return false;
    if (request->fields.bytes == request->whole.bytes)
        buffer_add(out, fields.text.data, fields.text.length);
    else
        span_add_with(request->whole, "request", fields.text.data, out);
    return true;
}
