#include "lib/strict_json.h"

#include "lib/text.h"

#include <ctype.h>

enum { REPLACEMENT = 0xfffd };

static const char escape_letters[] = "\"\\/bfnrt", escape_values[] = "\"\\/\b\f\n\r\t";

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

/* Within a string, from a place that is not inside an escape: steps over whole blocks that hold
 * only printable ASCII and the commonest escapes, and not the string's end. */
static const char *skip_plain_blocks(const char *at, const char *end)
{
    typedef signed char block __attribute__((vector_size(16)));
    while (end - at > (ptrdiff_t)sizeof(block) && *at != '"') {
        block bytes, next;
        uint64_t halves[2];
        memcpy(&bytes, at, sizeof bytes);
        memcpy(&next, at + 1, sizeof next);
        block escapes = bytes == '\\', quotes = next == '"';
        block odd = (bytes < ' ') | (quotes & ~escapes) |
                    (escapes & ~(quotes | (next == 'n') | (next == 't')));
        memcpy(halves, &odd, sizeof halves);
        if (halves[0] | halves[1])
            break;
        at += sizeof(block) + (at[sizeof(block) - 1] == '\\');
    }
    return at;
}

/* The characters of a checked string */

static uint32_t hex4(const char *at)
{
    return (uint32_t)strtoul((char[]){at[0], at[1], at[2], at[3], '\0'}, NULL, 16);
}

/* Takes one character from between the quotes. */
static uint32_t take_character(const char **at, const char *end)
{
    const char *c = *at;
    uint32_t code;
    if (*c != '\\') {
        *at += utf8_decode(c, (size_t)(end - c), &code);
        return code;
    }
    if (c[1] != 'u') {
        *at += 2;
        return (uint32_t)escape_values[strchr(escape_letters, c[1]) - escape_letters];
    }
    code = hex4(c + 2);
    *at += 6;
    if (code >> 10 == 0x36 && end - c >= 12 && c[6] == '\\' && c[7] == 'u' &&
        hex4(c + 8) >> 10 == 0x37) {
        *at += 6;
        return 0x10000 + ((code & 0x3ff) << 10) + (hex4(c + 8) & 0x3ff);
    }
    return code >> 11 == 0x1b ? REPLACEMENT : code;
}

/* Latin-1, Greek and Cyrillic, and each letter that some library folds to an ASCII one. */
static uint32_t fold(uint32_t code)
{
    static const struct {
        uint32_t first, last, to;
    } ranges[] = {
        {'A', 'Z', 'a'},       {0xc0, 0xd6, 0xe0},    {0xd8, 0xde, 0xf8},    {0x130, 0x130, 'i'},
        {0x131, 0x131, 'i'},   {0x17f, 0x17f, 's'},   {0x391, 0x3a9, 0x3b1}, {0x400, 0x40f, 0x450},
        {0x410, 0x42f, 0x430}, {0x212a, 0x212a, 'k'},
    };
    for (size_t i = 0; i < COUNT(ranges) && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return code - ranges[i].first + ranges[i].to;
    return code;
}

static int compare_strings(const void *first, const void *second, void *folded)
{
    const struct span *a = first, *b = second;
    const char *x = a->bytes + 1, *x_end = a->bytes + a->length - 1;
    const char *y = b->bytes + 1, *y_end = b->bytes + b->length - 1;
    while (x < x_end && y < y_end) {
        uint32_t p = take_character(&x, x_end), q = take_character(&y, y_end);
        if (p != q && *(bool *)folded) {
            p = fold(p);
            q = fold(q);
        }
        if (p != q)
            return p < q ? -1 : 1;
    }
    return (x < x_end) - (y < y_end);
}

static bool string_equals(struct span string, const char *text, bool folded)
{
    if (span_kind(string) != SPAN_STRING)
        return false;
    const char *at = string.bytes + 1, *end = string.bytes + string.length - 1;
    size_t left = strlen(text);
    while (at < end && left) {
        uint32_t have = take_character(&at, end), want;
        size_t size = utf8_decode(text, left, &want);
        if (!size || (folded ? fold(have) != fold(want) : have != want))
            return false;
        text += size;
        left -= size;
    }
    return at == end && !left;
}

/* Checking */

struct checker {
    const char *start, *at, *end;
    unsigned levels;
    struct buffer keys; /* a struct span for each key of each open object */
    struct error *err;
};

static int wrong(struct checker *checker, const char *what)
{
    if (checker->at == checker->end)
        return fail(checker->err, "the JSON ends too soon");
    return fail(checker->err, "%s at byte %zu of the JSON", what,
                (size_t)(checker->at - checker->start) + 1);
}

static bool take(struct checker *checker, const char *any)
{
    bool found = checker->at < checker->end && *checker->at && strchr(any, *checker->at);
    checker->at += found;
    return found;
}

static bool take_token(struct checker *checker, const char *any)
{
    checker->at = skip_space(checker->at, checker->end);
    return take(checker, any);
}

static bool take_digits(struct checker *checker)
{
    const char *from = checker->at;
    while (checker->at < checker->end && isdigit((unsigned char)*checker->at))
        checker->at++;
    return checker->at > from;
}

static int check_escape(struct checker *checker, bool key)
{
    if (take(checker, escape_letters))
        return 0;
    if (!take(checker, "u"))
        return wrong(checker, "a bad escape");
    for (int i = 0; i < 4; i++)
        if (!take(checker, "0123456789abcdefABCDEF"))
            return wrong(checker, "a bad escape");
    return key && !hex4(checker->at - 4) ? wrong(checker, "a NUL in a key") : 0;
}

/* From after the first quote. */
static int check_string(struct checker *checker, bool key)
{
    for (;;) {
        const char *at = skip_plain_blocks(checker->at, checker->end);
        while (at < checker->end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
            at++;
        /* Text from files is full of these two. */
        if (checker->end - at > 1 && *at == '\\' && (at[1] == 'n' || at[1] == '"')) {
            checker->at = at + 2;
            continue;
        }
        checker->at = at;
        if (take(checker, "\""))
            return 0;
        if (take(checker, "\\")) {
            if (check_escape(checker, key) < 0)
                return -1;
            continue;
        }
        uint32_t code;
        size_t size = at < checker->end ? utf8_decode(at, (size_t)(checker->end - at), &code) : 0;
        if (size < 2)
            return wrong(checker, size ? "a control character" : "text that is not UTF-8");
        checker->at += size;
    }
}

static int check_scalar(struct checker *checker)
{
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; i < COUNT(words); i++) {
        size_t length = strlen(words[i]);
        if ((size_t)(checker->end - checker->at) >= length &&
            memcmp(checker->at, words[i], length) == 0) {
            checker->at += length;
            return 0;
        }
    }
    take(checker, "-");
    if (!take(checker, "0") && !take_digits(checker))
        return wrong(checker, "no value");
    if (take(checker, ".") && !take_digits(checker))
        return wrong(checker, "a bad number");
    if (!take(checker, "eE"))
        return 0;
    take(checker, "+-");
    return take_digits(checker) ? 0 : wrong(checker, "a bad number");
}

static int check_key(struct checker *checker)
{
    if (!take_token(checker, "\""))
        return wrong(checker, "no key");
    struct span key = {.bytes = checker->at - 1};
    if (check_string(checker, true) < 0)
        return -1;
    key.length = (size_t)(checker->at - key.bytes);
    buffer_add(&checker->keys, &key, sizeof key);
    return take_token(checker, ":") ? 0 : wrong(checker, "no colon");
}

/* Those from offset `from` on, which are then dropped. */
static int check_keys_differ(struct checker *checker, size_t from, bool folded)
{
    struct span *keys = (struct span *)(checker->keys.data + from);
    size_t count = (checker->keys.length - from) / sizeof *keys;
    qsort_r(keys, count, sizeof *keys, compare_strings, &folded);
    checker->keys.length = from;
    for (size_t i = 1; i < count; i++) {
        if (compare_strings(&keys[i - 1], &keys[i], &folded))
            continue;
        scoped_buffer name = {0};
        text_add_safe(&name, keys[i].bytes + 1, keys[i].length < 66 ? keys[i].length - 2 : 64);
        bool exact = !compare_strings(&keys[i - 1], &keys[i], &(bool){false});
        return fail(checker->err, "the JSON has the key \"%s\" twice%s", buffer_text(&name),
                    exact ? "" : ", in different cases");
    }
    return 0;
}

static int check_value(struct checker *checker, unsigned depth)
{
    if (take_token(checker, "\""))
        return check_string(checker, false);
    if (!take(checker, "[{"))
        return check_scalar(checker);
    if (depth == STRICT_JSON_DEPTH_MAX)
        return fail(checker->err, "the JSON is nested more than %d deep", STRICT_JSON_DEPTH_MAX);
    bool object = checker->at[-1] == '{';
    const char *close = object ? "}" : "]";
    if (take_token(checker, close))
        return 0;
    size_t from = checker->keys.length;
    do {
        if ((object && check_key(checker) < 0) || check_value(checker, depth + 1) < 0)
            return -1;
    } while (take_token(checker, ","));
    if (!take(checker, close))
        return wrong(checker, "no comma or closing bracket");
    return object ? check_keys_differ(checker, from, depth < checker->levels) : 0;
}

int strict_json_read(const char *bytes, size_t length, unsigned levels, struct span *value,
                     struct error *err)
{
    if (!length)
        return fail(err, "the JSON is empty");
    const char *end = bytes + length, *first = skip_space(bytes, end);
    struct checker checker = {bytes, first, end, levels, {0}, err};
    int result = check_value(&checker, 0);
    buffer_free(&checker.keys);
    if (result < 0)
        return -1;
    if (skip_space(checker.at, end) != end)
        return wrong(&checker, "extra text after the value");
    *value = (struct span){first, (size_t)(checker.at - first)};
    return 0;
}

/* Reading what has been checked */

static const char *string_end(const char *at, const char *end)
{
    for (;;) {
        at = skip_plain_blocks(at + 1, end);
        at = memchr(at, '"', (size_t)(end - at));
        size_t slashes = 0;
        while (*(at - slashes - 1) == '\\')
            slashes++;
        if (slashes % 2 == 0)
            return at + 1;
    }
}

/* The value at `at`, in a container that closes before `end`. */
static struct span value_at(const char *at, const char *end)
{
    const char *from = at;
    for (size_t depth = 0; depth || (!is_space(*at) && !strchr(",:]}", *at));) {
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
        at = *at == '"' ? string_end(at, end) : at + 1;
    }
    return (struct span){from, (size_t)(at - from)};
}

enum span_kind span_kind(struct span value)
{
    static const char firsts[] = "nft0\"[{"; /* in the order of the kinds */
    if (!value.length)
        return SPAN_MISSING;
    const char *first = strchr(firsts, *value.bytes);
    return first ? (enum span_kind)(SPAN_NULL + (first - firsts)) : SPAN_NUMBER;
}

bool span_given(struct span value)
{
    return span_kind(value) > SPAN_NULL;
}

bool span_next(struct span container, struct span_item *item)
{
    if (span_kind(container) < SPAN_ARRAY)
        return false;
    const char *end = container.bytes + container.length;
    const char *at = item->value.bytes ? item->value.bytes + item->value.length : container.bytes;
    at = skip_space(at, end);
    if (at == end - 1 || (at = skip_space(at + 1, end)) == end - 1)
        return false;
    if (*container.bytes == '{') {
        item->key = value_at(at, end);
        at = skip_space(skip_space(at + item->key.length, end) + 1, end);
    }
    item->value = value_at(at, end);
    return true;
}

struct span span_member(struct span object, const char *key)
{
    if (span_kind(object) != SPAN_OBJECT)
        return (struct span){0};
    span_each (item, object)
        if (span_is(item.key, key))
            return item.value;
    return (struct span){0};
}

const char *span_miscased(struct arena *arena, struct span object, const char *keys)
{
    struct strings wanted = strings_split(arena, keys, " ");
    span_each (item, object)
        list_each (key, &wanted)
            if (string_equals(item.key, *key, true) && !span_is(item.key, *key))
                return *key;
    return NULL;
}

bool span_is(struct span value, const char *text)
{
    return string_equals(value, text, false);
}

void span_add_text(struct span string, struct buffer *out)
{
    if (span_kind(string) != SPAN_STRING)
        return;
    const char *at = string.bytes + 1, *end = string.bytes + string.length - 1;
    while (at < end) {
        const char *escape = memchr(at, '\\', (size_t)(end - at)) ?: end;
        buffer_add(out, at, (size_t)(escape - at));
        at = escape;
        if (at < end)
            utf8_add(out, take_character(&at, end));
    }
}

const char *span_text(struct arena *arena, struct span string)
{
    scoped_buffer text = {0};
    span_add_text(string, &text);
    if (span_kind(string) != SPAN_STRING || strlen(buffer_text(&text)) != text.length)
        return NULL;
    return arena_strdup(arena, buffer_text(&text));
}

bool span_count(struct span number, uint64_t *count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < number.length; i++) {
        unsigned digit = (unsigned char)number.bytes[i] - (unsigned)'0';
        if (digit > 9 || value > ((uint64_t)INT64_MAX - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    if (number.length)
        *count = value;
    return number.length > 0;
}

size_t span_weight(struct span value)
{
    size_t weight = value.length > 0;
    for (size_t done = 0; done < value.length; done++) {
        const char *at = value.bytes + done;
        weight += *at == ',' || *at == '[' || *at == '{';
        if (*at == '"')
            done += (size_t)(string_end(at, value.bytes + value.length) - at) - 1;
    }
    return weight;
}

/* Writing */

void span_add_with(struct span object, const char *key, const char *value, struct buffer *out)
{
    const char *comma = "";
    buffer_puts(out, "{");
    span_each (item, object) {
        if (!item.key.length || span_is(item.key, key))
            continue;
        buffer_puts(out, comma);
        buffer_add(out, item.key.bytes,
                   (size_t)(item.value.bytes - item.key.bytes) + item.value.length);
        comma = ",";
    }
    if (value)
        buffer_printf(out, "%s\"%s\":%s", comma, key, value);
    buffer_puts(out, "}");
}

void span_add_compact(struct span value, struct buffer *out)
{
    for (size_t done = 0, size; done < value.length; done += size) {
        const char *at = value.bytes + done;
        size = *at == '"' ? (size_t)(string_end(at, value.bytes + value.length) - at) : 1;
        if (!is_space(*at))
            buffer_add(out, at, size);
    }
}

bool span_has_only(struct arena *arena, struct span object, const char *keys)
{
    if (span_kind(object) != SPAN_OBJECT)
        return false;
    span_each (member, object) {
        const char *key = span_text(arena, member.key);
        if (!key || !*key || strchr(key, ' ') || !text_among(key, keys))
            return false;
    }
    return true;
}
