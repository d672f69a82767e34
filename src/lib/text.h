/* Text from users and agents: making it safe to show, and guessing what was meant. */
#pragma once

#include "lib/buffer.h"

#include <stdint.h>
#include <string.h>

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* What follows `prefix`, or NULL if the text starts otherwise. */
const char *text_after(const char *text, const char *prefix);
/* What follows a UTF-8 byte order mark, or the whole text if it has none. */
const char *text_skip_mark(const char *text);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `word` is one of the space-separated `words`. */
bool text_among(const char *word, const char *words);
/* Letters, digits and _, with no digit first. */
bool text_is_variable_name(const char *text);

/* Decodes one character and returns its length, or 0 if the bytes are not UTF-8. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *code);
void utf8_add(struct buffer *out, uint32_t code);

/* One line of valid UTF-8: controls, direction overrides and stray bytes become escapes. */
void text_add_safe(struct buffer *out, const char *bytes, size_t length);
char *text_safe(struct arena *arena, const char *text);
/* A word as a shell would need it typed. */
const char *text_quote(struct arena *arena, const char *word);
/* The same for a whole command. */
const char *text_quote_all(struct arena *arena, const struct strings *command);
/* The choice that `word` is most likely a slip for, or NULL. */
const char *text_nearest(const char *word, const struct strings *choices);
/* `did you mean "x"?` for a slip, else `expected one of: a, b`. */
const char *text_suggest(struct arena *arena, const char *word, const struct strings *choices);

/* At most `most` bytes of it, in whole characters, and "..." if there were more. */
const char *text_shorten(struct arena *arena, const char *text, size_t most);
/* The first few, separated by commas, and how many more there are. */
const char *text_list_some(struct arena *arena, struct strings items);

/* `text` with `value` in the place of each `name`. */
const char *text_replace(struct arena *arena, const char *text, const char *name,
                         const char *value);

/* These two work in place. */
char *text_lower(char *text);
char *text_percent_decode(char *text);
char *text_hex(struct arena *arena, const void *bytes, size_t length);
/* `bytes` (at most 32) random bytes, in hexadecimal. */
char *text_random(struct arena *arena, size_t bytes);
