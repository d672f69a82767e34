/* Text beyond ASCII, in any script. All that is known about a character comes from ICU. */
#pragma once

#include "lib/chars.h"

enum { FOLD_MAX = 3 };

uint32_t slice_take_high(struct slice *slice);
size_t char_fold_high(uint32_t code, uint32_t into[FOLD_MAX]);

/* Takes one character from a slice that is not empty: UTF-8 where valid, else Windows-1252. */
static inline uint32_t slice_take(struct slice *slice)
{
    return *slice->start & 0x80 ? slice_take_high(slice) : (uint32_t)*slice->start++;
}

/* Appends the slice as valid UTF-8. */
void slice_add_utf8(struct buffer *out, struct slice slice);
/* The same for equal text in UTF-8 and in Windows-1252. */
uint64_t slice_hash(struct slice slice);

/* Writes a letter without its case, accents or width, or a digit as ASCII. Returns how many
 * characters that takes: 2 for a sharp s, and 0 for what is neither a letter nor a digit. */
static inline size_t char_fold_all(uint32_t code, uint32_t into[FOLD_MAX])
{
    if (code >= 0x80)
        return char_fold_high(code, into);
    into[0] = code | 0x20;
    return is((char)code, ALNUM) ? 1 : 0;
}

/* The first of those characters, or 0. */
static inline uint32_t char_fold(uint32_t code)
{
    uint32_t folded[FOLD_MAX];
    return char_fold_all(code, folded) ? folded[0] : 0;
}

/* A combining accent or an invisible character. It folds to nothing, and does not end a word. */
bool char_is_accent(uint32_t code);
