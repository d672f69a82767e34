#include "lib/text.h"

#include <ctype.h>
#include <sys/param.h>
#include <sys/random.h>

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_skip_mark(const char *text)
{
    return text_after(text, "\xef\xbb\xbf") ?: text;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

bool text_among(const char *word, const char *words)
{
    size_t wanted = strlen(word);
    while (*words) {
        const char *end = strchrnul(words, ' ');
        if (wanted && (size_t)(end - words) == wanted && memcmp(word, words, wanted) == 0)
            return true;
        words = end + (*end == ' ');
    }
    return false;
}

size_t utf8_decode(const char *bytes, size_t length, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *in = (const unsigned char *)bytes;
    if (length && in[0] < 0x80) {
        *code = in[0];
        return 1;
    }
    if (!length || in[0] < 0xc0 || in[0] > 0xf4)
        return 0;
    size_t size = in[0] >= 0xf0 ? 4 : in[0] >= 0xe0 ? 3 : 2;
    if (size > length)
        return 0;
    uint32_t value = in[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((in[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (in[i] & 0x3fU);
    }
    if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code = value;
    return size;
}

void utf8_add(struct buffer *out, uint32_t code)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code & 0x3f));
    bytes[0] = (unsigned char)(lead[size] | code);
    buffer_add(out, bytes, size);
}

static bool moves_or_hides_text(uint32_t code)
{
    return (code >= 0x80 && code <= 0x9f) || code == 0x61c || (code >= 0x200b && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2060 && code <= 0x2069) ||
           code == 0xfeff || (code >= 0xe0000 && code <= 0xe007f);
}

void text_add_safe(struct buffer *out, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        uint32_t code = 0;
        size_t size = utf8_decode(bytes + at, length - at, &code);
        if (size && (code == '\n' || code == '\t'))
            buffer_puts(out, code == '\n' ? "\\n" : "\\t");
        else if (!size || code < 0x20 || code == 0x7f)
            buffer_printf(out, "\\x%02x", (unsigned char)bytes[at]);
        else if (moves_or_hides_text(code))
            buffer_printf(out, "\\u%04x", code);
        else
            buffer_add(out, bytes + at, size);
        at += size ? size : 1;
    }
}

char *text_safe(struct arena *arena, const char *text)
{
    scoped_buffer safe = {0};
    text_add_safe(&safe, text, strlen(text));
    return arena_strdup(arena, buffer_text(&safe));
}

const char *text_quote(struct arena *arena, const char *word)
{
    const char *c = word;
    while (isalnum((unsigned char)*c) || (*c && strchr("_-+=/.,:@%", *c)))
        c++;
    if (*word && !*c)
        return word;
    scoped_buffer quoted = {0};
    for (c = word; *c; c++)
        buffer_add(&quoted, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
    return arena_printf(arena, "'%s'", buffer_text(&quoted));
}

/* Edit distance without regard to case; swapping two neighbours counts as one edit. */
static size_t distance(const char *a, const char *b)
{
    enum { LENGTH_MAX = 48 };
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    if (rows > LENGTH_MAX || columns > LENGTH_MAX)
        return SIZE_MAX;
    size_t cost[LENGTH_MAX + 1][LENGTH_MAX + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
                best = MIN(cost[i - 1][j - 1] + !same, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *word, const struct strings *choices)
{
    const char *nearest = NULL;
    size_t least = MIN(strlen(word) / 3 + 1, 3) + 1;
    list_each (choice, choices) {
        size_t edits = distance(word, *choice);
        if (edits < least) {
            least = edits;
            nearest = *choice;
        }
    }
    return nearest;
}

const char *text_suggest(struct arena *arena, const char *word, const struct strings *choices)
{
    const char *nearest = text_nearest(word, choices);
    if (nearest)
        return arena_printf(arena, "did you mean \"%s\"?", nearest);
    return arena_printf(arena, "expected one of: %s", strings_join(arena, choices, ", "));
}

char *text_hex(struct arena *arena, const void *bytes, size_t length)
{
    const unsigned char *in = bytes;
    char *text = arena_alloc(arena, 2 * length + 1);
    for (size_t i = 0; i < length; i++) {
        text[2 * i] = "0123456789abcdef"[in[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[in[i] & 15];
    }
    return text;
}

char *text_random(struct arena *arena, size_t bytes)
{
    unsigned char random[32];
    if (bytes > sizeof random || getrandom(random, bytes, 0) != (ssize_t)bytes)
        abort(); /* a canary that can be guessed would prove nothing */
    return text_hex(arena, random, bytes);
}

char *text_lower(char *text)
{
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

char *text_percent_decode(char *text)
{
    char *out = text;
    for (const char *in = text; *in; out++) {
        bool coded = *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        *out = (char)(coded ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : *in);
        in += coded ? 3 : 1;
    }
    *out = '\0';
    return text;
}

const char *text_shorten(struct arena *arena, const char *text, size_t most)
{
    if (strlen(text) <= most)
        return text;
    while (most && ((unsigned char)text[most] & 0xc0) == 0x80)
        most--;
    return arena_printf(arena, "%.*s...", (int)most, text);
}

const char *text_list_some(struct arena *arena, struct strings items)
{
    enum { SHOWN_MAX = 8 };
    size_t all = items.count;
    if (all <= SHOWN_MAX)
        return strings_join(arena, &items, ", ");
    items.count = SHOWN_MAX;
    return arena_printf(arena, "%s and %zu more", strings_join(arena, &items, ", "),
                        all - SHOWN_MAX);
}

const char *text_replace(struct arena *arena, const char *text, const char *name, const char *value)
{
    scoped_buffer out = {0};
    for (const char *at; (at = strstr(text, name)); text = at + strlen(name))
        buffer_printf(&out, "%.*s%s", (int)(at - text), text, value);
    return arena_printf(arena, "%s%s", buffer_text(&out), text);
}

bool text_is_variable_name(const char *text)
{
    const char *c = text;
    while (isalnum((unsigned char)*c) || *c == '_')
        c++;
    return !*c && c != text && !isdigit((unsigned char)*text);
}

const char *text_quote_all(struct arena *arena, const struct strings *command)
{
    struct strings words = {0};
    list_each (word, command)
        strings_add(arena, &words, text_quote(arena, *word));
    return strings_join(arena, &words, " ");
}
