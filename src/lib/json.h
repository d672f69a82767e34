/* JSON documents, on top of jansson. Strings that are written pass through text_safe(), so any
 * bytes give valid, harmless JSON. A field that is missing or of the wrong type reads as empty. */
#pragma once

#include "lib/buffer.h"

#include <jansson.h>
#include <stdint.h>

/* null for NULL. */
json_t *json_text(const char *text);
json_t *json_texts(const struct strings *list);
/* Appends the value, indented. */
void json_print(const json_t *value, struct buffer *out);
/* The same, and releases it. */
void json_write(json_t *value, struct buffer *out);
/* Appends the value as one line of printable ASCII, with reals to so many digits. */
void json_print_line(const json_t *value, int digits, struct buffer *out);
bool json_array_has(const json_t *array, const json_t *value);

/* The value at a dotted path such as "subject.policy.sha256", or NULL. */
json_t *field_at(const json_t *object, const char *path);
/* The string there, or "". */
const char *field_text(const json_t *object, const char *path);
/* The integer there, or 0. */
uint64_t field_count(const json_t *object, const char *path);
bool field_is(const json_t *object, const char *path, const char *text);

/* Each element of the array at a path. `item_index` counts them. */
#define field_each(item, object, path)                                                    \
    for (const json_t *item##_list = field_at(object, path), *item = json_null(); item;   \
         item = NULL)                                                                     \
        for (size_t item##_index = 0; (item = json_array_get(item##_list, item##_index)); \
             item##_index++)
