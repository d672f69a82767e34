#include "proto/scan_request.h"

#include "lib/json.h"
#include "lib/text.h"

#define FIELD(name, type)                                \
    {                                                    \
#name, type, offsetof(struct scan_request, name) \
    }

static const struct request_field {
    const char *name;
    enum { TEXT, TEXTS, NUMBER, SWITCH } type;
    size_t offset;
} fields[] = {
    FIELD(root, TEXT),           FIELD(paths, TEXTS),
    FIELD(sources, TEXTS),       FIELD(columns, TEXTS),
    FIELD(domains, TEXTS),       FIELD(exclude, TEXTS),
    FIELD(leave_out, TEXTS),     FIELD(accepted, TEXTS),
    FIELD(limit, NUMBER),        FIELD(limit_alike, NUMBER),
    FIELD(all, SWITCH),          FIELD(profile, SWITCH),
    FIELD(progress, SWITCH),     FIELD(ignore_comments, SWITCH),
    FIELD(walled, SWITCH),       FIELD(without_landlock, SWITCH),
    FIELD(work_trees, TEXTS),    FIELD(without_history, SWITCH),
    FIELD(pattern_names, TEXTS), FIELD(patterns, TEXTS),
    FIELD(confidence, NUMBER),   FIELD(list_doubtful, SWITCH),
    FIELD(keep, TEXTS),
};

/* A path need not be UTF-8, so each byte travels as one character. */
static json_t *pack_text(const char *text)
{
    scoped_buffer wide = {0};
    for (; *text; text++)
        utf8_add(&wide, (unsigned char)*text);
    return json_string(buffer_text(&wide));
}

static const char *unpack_text(struct arena *arena, const json_t *json)
{
    const char *wide = json_string_value(json);
    size_t left = json_string_length(json);
    char *text = arena_alloc(arena, left + 1);
    uint32_t code;
    for (size_t size, at = 0; left && (size = utf8_decode(wide, left, &code)); left -= size) {
        text[at++] = (char)code;
        wide += size;
    }
    return text;
}

static json_t *pack_field(const struct request_field *field, const void *value)
{
    if (field->type == TEXT)
        return pack_text(*(const char *const *)value);
    if (field->type == NUMBER)
        return json_integer(*(const json_int_t *)value);
    if (field->type == SWITCH)
        return json_boolean(*(const bool *)value);
    json_t *list = json_array();
    list_each (text, (const struct strings *)value)
        json_array_append_new(list, pack_text(*text));
    return list;
}

json_t *scan_request_pack(const struct scan_request *request)
{
    json_t *json = json_pack("{ss}", "release", STOCKADE_VERSION);
    for (const struct request_field *field = fields; field < fields + COUNT(fields); field++)
        json_object_set_new(json, field->name,
                            pack_field(field, (const char *)request + field->offset));
    return json;
}

int scan_request_unpack(struct arena *arena, const json_t *json, struct scan_request *request,
                        struct error *err)
{
    if (!field_is(json, "release", STOCKADE_VERSION))
        return fail(err, "stockade-scan is from release " STOCKADE_VERSION ", and stockade is not; "
                         "install them together");
    for (const struct request_field *field = fields; field < fields + COUNT(fields); field++) {
        const json_t *given = json_object_get(json, field->name);
        void *value = (char *)request + field->offset;
        if (field->type == TEXT)
            *(const char **)value = unpack_text(arena, given);
        else if (field->type == NUMBER)
            *(uint64_t *)value = (uint64_t)json_integer_value(given);
        else if (field->type == SWITCH)
            *(bool *)value = json_is_true(given);
        for (size_t i = 0; i < json_array_size(given); i++)
            strings_add(arena, value, unpack_text(arena, json_array_get(given, i)));
    }
    return 0;
}
