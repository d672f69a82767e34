#include "lib/json.h"

#include "lib/text.h"

json_t *json_text(const char *text)
{
    scoped_arena scratch = {0};
    return text ? json_string(text_safe(&scratch, text)) : json_null();
}

json_t *json_texts(const struct strings *list)
{
    json_t *array = json_array();
    list_each (item, list)
        json_array_append_new(array, json_text(*item));
    return array;
}

static int append(const char *bytes, size_t length, void *out)
{
    buffer_add(out, bytes, length);
    return 0;
}

void json_print(const json_t *value, struct buffer *out)
{
    json_dump_callback(value, append, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    buffer_puts(out, "\n");
}

void json_write(json_t *value, struct buffer *out)
{
    json_print(value, out);
    json_decref(value);
}

json_t *field_at(const json_t *object, const char *path)
{
    for (;;) {
        size_t length = strcspn(path, ".");
        json_t *value = json_object_getn(object, path, length);
        if (!path[length])
            return value;
        object = value;
        path += length + 1;
    }
}

const char *field_text(const json_t *object, const char *path)
{
    return json_string_value(field_at(object, path)) ?: "";
}

uint64_t field_count(const json_t *object, const char *path)
{
    return (uint64_t)json_integer_value(field_at(object, path));
}

bool field_is(const json_t *object, const char *path, const char *text)
{
    return text_equal(field_text(object, path), text);
}

bool json_array_has(const json_t *array, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

void json_print_line(const json_t *value, int digits, struct buffer *out)
{
    scoped_free char *text =
        json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(digits));
    /* DEL is the one control that jansson leaves as it is. */
    for (char *rest = text; rest;) {
        buffer_puts(out, strsep(&rest, "\x7f"));
        buffer_puts(out, rest ? "\\u007f" : "\n");
    }
}
