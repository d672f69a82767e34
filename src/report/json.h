/* JSON output. Strings pass through text_safe(), so any bytes give valid, harmless JSON. */
#pragma once

#include "report/report.h"

#include <jansson.h>

/* null for NULL. */
json_t *json_text(const char *text);
json_t *json_texts(const struct strings *list);
/* Appends the value, indented. */
void json_print(const json_t *value, struct buffer *out);
/* The same, and releases it. */
void json_write(json_t *value, struct buffer *out);

json_t *report_json(const struct report *report);
/* The reverse, with every text copied. A check that the document lacks is skipped. Returns how many
 * of its checks had no place: repeated ones, and those of a later release. */
size_t report_from_json(struct arena *arena, const json_t *document, struct report *report);
