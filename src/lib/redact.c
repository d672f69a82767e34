/* The redactor makes three passes over a text, and merges what they find:
 *
 *   1. each known value, wherever it stands;
 *   2. the tokens of lib/secret_table.c;
 *   3. each word, as a loose token, a URL's scheme, a key's header, or the name of what follows.
 *
 * The text is an agent's output, so every pass must take linear time whatever it holds. A pass
 * resumes after what it hides, and looks only a bounded way ahead of what it does not. */
#include "lib/redact.h"

#include "lib/login_option.h"
#include "lib/secret.h"
#include "lib/secret_token.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

enum { KNOWN_LENGTH_MIN = 6, NAME_LENGTH_MAX = 80, AUTHORITY_LENGTH_MAX = 1024 };
enum { PLAIN_LENGTH_MAX = 256, IN_WORD = URL_SAFE | DOT };

struct secret_search {
    struct arena *arena;
    const char *text, *end;
    struct secret_spans found;
    const char *command_end; /* of the last command that was searched for a login */
};

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    return at < end && *at == *prefix && (size_t)(end - at) >= strlen(prefix) &&
           memcmp(at, prefix, strlen(prefix)) == 0;
}

static const char *skip(const char *at, const char *end, const char *set)
{
    while (at < end && one_of(*at, set))
        at++;
    return at;
}

static const char *found(struct secret_search *s, const char *start, const char *end)
{
    *list_push(s->arena, &s->found) =
        (struct secret_span){(size_t)(start - s->text), (size_t)(end - s->text)};
    return end;
}

/* What introduces a value tells how far it goes, and how like a secret it must look. */
enum value_context {
    VALUE_IN_PROSE,    /* `token: abc`, within a line */
    VALUE_OF_SETTING,  /* the same at the start of a line */
    VALUE_IN_LIST,     /* `?token=abc&x=1`, or `Server=db;Password=abc;` */
    VALUE_OF_VARIABLE, /* `TOKEN=abc`, a flag's, or a header's */
};

/* The bracket closes before the word ends, or opens a list or a block that goes on. */
static bool is_bracketed(const char *open, const char *end)
{
    char closing = strchr("()[]{}<>", *open)[1];
    if (open + 1 == end || is(open[1], SPACE | QUOTE) || open[1] == '\\')
        return true;
    for (const char *at = open; at < MIN(end, open + PLAIN_LENGTH_MAX) && !is(*at, BREAK); at++)
        if (*at == closing)
            return at + 1 == end || !is(at[1], ALNUM);
    return false;
}

/* `$NAME`, `${NAME}`, `$(command)`, `<your key>`, `[redacted]` and the like stand for a value. */
static bool is_reference(const char *start, const char *end)
{
    const char *inner = start + (*start == '$');
    if (inner < end && one_of(*inner, "([{<"))
        return is_bracketed(inner, end);
    const struct slice name = {inner, skip_over(inner, MIN(end, inner + NAME_LENGTH_MAX), WORD)};
    return inner > start && name.end > inner && !is(*inner, DIGIT) &&
           (slice_classes(name) & LETTER) != LETTER;
}

/* A call or a subscript, as in `getpass(prompt)` or `os.environ["KEY"]`. */
static bool is_code(const char *start, const char *end)
{
    const char *name_end = skip_over(start, MIN(end, start + NAME_LENGTH_MAX), WORD | DOT);
    return name_end > start && name_end < end && one_of(*name_end, "([") &&
           is_bracketed(name_end, end);
}

/* With no digit, only a setting's whole value counts, and no name from a program does. */
static bool looks_like_password(const struct secret_search *s, struct slice value,
                                enum value_context context)
{
    unsigned classes = slice_classes(value);
    size_t length = (size_t)(value.end - value.start);
    bool ends_line = value.end == s->end || is(*value.end, BREAK | QUOTE) || *value.end == '\\';
    if (length < 8 || (classes & DIGIT))
        return length >= 8;
    return ends_line && !(classes & (DOT | UNDERSCORE)) && !one_of(value.end[-1], ",;:)") &&
           (context == VALUE_OF_SETTING || length >= 16);
}

/* The quote may be escaped, as in JSON within JSON. The same number of backslashes then closes it,
 * while more of them make it a part of the value. */
static const char *quoted_end(const char *start, const char *limit, char quote, size_t escapes)
{
    size_t backslashes = 0;
    const char *at = start;
    for (; at < limit && !iscntrl((unsigned char)*at); at++) {
        if (*at == quote && backslashes % (2 * escapes + 2) == escapes)
            return at - escapes;
        backslashes = *at == '\\' ? backslashes + 1 : 0;
    }
    return at;
}

static const char *unquoted_end(const char *at, const char *limit, const char *stops)
{
    while (at < limit && !iscntrl((unsigned char)*at) && !one_of(*at, stops) &&
           !(*at == '\\' && (at + 1 == limit || one_of(at[1], "nrt\"'"))))
        at++;
    return at;
}

/* Returns where the search goes on. */
static const char *take_value(struct secret_search *s, const char *at, enum value_context context)
{
    const char *quote = skip(at, s->end, "\\");
    bool quoted = quote < s->end && one_of(*quote, "\"'");
    const char *start = at;
    const char *end;
    if (quoted) {
        bool is_triple = starts_with(quote, s->end, "\"\"\"") || starts_with(quote, s->end, "'''");
        start = quote + (is_triple ? 3 : 1);
        end = quoted_end(start, s->end, *quote, (size_t)(quote - at));
    } else if (at == s->end || is_reference(at, s->end) || is_code(at, s->end)) {
        return at;
    } else {
        end = unquoted_end(at, s->end, context == VALUE_IN_LIST ? " \"'`&;<>" : " \"'`");
    }
    /* What is not hidden is searched again, and were it long, that would take quadratic time. */
    if (end - start > PLAIN_LENGTH_MAX)
        return found(s, start, end);
    if (end == start || (quoted && is_reference(start, end)) ||
        memmem(start, (size_t)(end - start), PLACEHOLDER_PREFIX, strlen(PLACEHOLDER_PREFIX)))
        return at;
    bool sure = quoted || context >= VALUE_IN_LIST;
    if (!sure && !looks_like_password(s, (struct slice){start, end}, context))
        return at;
    while (!quoted && end > start && one_of(end[-1], ",;)}"))
        end--;
    return end - start >= KNOWN_LENGTH_MIN ? found(s, start, end) : at;
}

static bool is_named(const char *word, const char *end, const char *name)
{
    return (size_t)(end - word) == strlen(name) && strncasecmp(word, name, strlen(name)) == 0;
}

/* After "Authorization:" comes a scheme, which may stay, and then the credential. */
static const char *take_authorization(struct secret_search *s, const char *at)
{
    const char *scheme = skip(at, s->end, "\\\"'");
    const char *end = skip_over(scheme, s->end, LETTER);
    return take_value(s, end > scheme && starts_with(end, s->end, " ") ? end + 1 : at,
                      VALUE_OF_VARIABLE);
}

/* Any cookie may be a session, whatever its name, so the rest of the header goes. */
static const char *take_cookies(struct secret_search *s, const char *at)
{
    const char *name = skip(at, s->end, "\\\"'");
    const char *end = skip_over(name, s->end, IN_WORD);
    if (end == name || !starts_with(end, s->end, "="))
        return at;
    const char *start = ++end;
    while (end < s->end && (unsigned char)*end >= ' ' && !one_of(*end, "\\\"'"))
        end++;
    return end > start ? found(s, start, end) : at;
}

/* Names that are too common to count anywhere but in a URL's query. */
static bool is_query_credential(const char *word, const char *end)
{
    return is_named(word, end, "key") || is_named(word, end, "sig") ||
           is_named(word, end, "signature") || is_named(word, end, "X-Amz-Signature");
}

static bool starts_line(const struct secret_search *s, const char *word)
{
    const char *limit = word - MIN(word - s->text, NAME_LENGTH_MAX);
    const char *start = skip_back(word, limit, BLANK | HYPHEN);
    return start == s->text || is(start[-1], BREAK | QUOTE) ||
           (start - s->text >= 2 && starts_with(start - 2, start, "\\n"));
}

static const char *take_url(struct secret_search *s, const char *colon)
{
    char authority[AUTHORITY_LENGTH_MAX] = "://";
    size_t length = 3;
    for (; length < sizeof authority - 1 && colon + length < s->end &&
           !is(colon[length], SPACE | QUOTE) && !starts_with(colon + length, s->end, "://");
         length++)
        authority[length] = colon[length];
    const char *credential = url_credential(authority, &length);
    return credential ? found(s, colon + 3, colon + 3 + length) : colon;
}

/* The body follows "PRIVATE KEY-----", and runs to the next dashes or to what cannot be a key. */
static const char *take_private_key(struct secret_search *s, const char *at)
{
    const char *end = at;
    while (end < s->end && !starts_with(end, s->end, "--") &&
           (is(*end, ALNUM) || one_of(*end, "+/=\r\n\t\\ :,-")))
        end++;
    return end > at ? found(s, at, end) : at;
}

static bool opens_private_key(const struct secret_search *s, const char *word, const char *end)
{
    if (!starts_with(word, end, "KEY-----") && !starts_with(word, end, "BLOCK-----"))
        return false;
    size_t back = MIN((size_t)(word - s->text), (size_t)32);
    const char *begin = memmem(word - back, back, "-BEGIN ", 7);
    return begin && memmem(begin, (size_t)(word - begin), " PRIVATE ", 9);
}

bool flag_takes_secret(const char *word, size_t length)
{
    return length > 2 && length < NAME_LENGTH_MAX && word[0] == '-' && word[1] == '-' &&
           !memchr(word, '=', length) && !starts_with(word, word + length, "--no-") &&
           name_suggests_secret(word, length);
}

static const char *take_named(struct secret_search *s, const char *word, const char *end)
{
    size_t length = (size_t)(end - word);
    const char *sign = skip(skip(end, s->end, "\\\"'"), s->end, " ");
    if (sign == s->end || length > NAME_LENGTH_MAX)
        return end;
    if (*sign != '=' && *sign != ':') {
        bool value_follows = *end == ' ' && *sign != '-';
        if (value_follows && (is_named(word, end, "Bearer") || flag_takes_secret(word, length)))
            return take_value(s, sign, *word == '-' ? VALUE_OF_VARIABLE : VALUE_IN_PROSE);
        return end;
    }
    const char *value = skip(sign + 1, s->end, " ");
    if (is_named(word, end, "Authorization") || is_named(word, end, "Proxy-Authorization"))
        return take_authorization(s, value);
    if (*sign == ':' && (is_named(word, end, "Cookie") || is_named(word, end, "Set-Cookie")))
        return take_cookies(s, value);
    bool in_query = *sign == '=' && word > s->text && one_of(word[-1], "?&");
    /* A word follows a digit only after an escape such as %26. */
    bool in_list = word > s->text && (one_of(word[-1], "?&;*:,") || is(word[-1], HEX));
    if (in_query && is_query_credential(word, end) &&
        (slice_classes((struct slice){
             value, skip_over(value, MIN(s->end, value + NAME_LENGTH_MAX), URL_SAFE)}) &
         DIGIT))
        return take_value(s, value, VALUE_IN_LIST);
    if (!name_suggests_secret(word, length))
        return end;
    if (*sign == '=' && value == end + 1)
        return take_value(s, value, in_list ? VALUE_IN_LIST : VALUE_OF_VARIABLE);
    return take_value(s, value, starts_line(s, word) ? VALUE_OF_SETTING : VALUE_IN_PROSE);
}

/* `at` is the name of a program that takes a login. */
static void find_logins(struct secret_search *s, const char *at)
{
    struct login_finder finder = {0};
    while (at < s->end && !iscntrl((unsigned char)*at) && !one_of(*at, ";|&")) {
        const struct slice word = {at, unquoted_end(at, s->end, " \"'")};
        const char *password = login_finder_next(&finder, word);
        if (password && !starts_with(password, word.end, REDACTED))
            found(s, password, word.end);
        at = MAX(word.end, at + 1);
    }
    s->command_end = at;
}

/* Go's MySQL driver takes NAME:PASSWORD@tcp(HOST). */
static void find_dsn_password(struct secret_search *s, const char *at_sign)
{
    const char *limit = at_sign - MIN(at_sign - s->text, PLAIN_LENGTH_MAX);
    const char *start = at_sign;
    while (start > limit && !is(start[-1], SPACE | QUOTE | COLON))
        start--;
    if (start > limit && start[-1] == ':' && start < at_sign && !is_reference(start, at_sign))
        found(s, start, at_sign);
}

/* A quick test that most words fail, and so skip all the others. */
static bool may_introduce_secret(const char *word, const char *end, const char *text_end)
{
    if (*word == '-' || *word == 'K' || lower(*word) == 'b')
        return true; /* a flag, Bearer, or the KEY----- or BLOCK----- of a key's header */
    while (end < text_end && (is(*end, QUOTE | BLANK) || *end == '\\'))
        end++;
    return end < text_end && is(*end, COLON | EQUALS);
}

static const char *take_word(struct secret_search *s, const char *word)
{
    const char *end = skip_over(word, s->end, IN_WORD);
    if (end - word >= LOOSE_TOKEN_LENGTH_MIN && is_loose_token((struct slice){word, end}))
        return found(s, word, end);
    if (one_of(*word, "cm") && word >= s->command_end &&
        login_program_of((struct slice){word, end}))
        find_logins(s, word);
    if (word > s->text && word[-1] == '@' && starts_with(word, s->end, "tcp("))
        find_dsn_password(s, word - 1);
    if (!may_introduce_secret(word, end, s->end))
        return end;
    if (starts_with(end, s->end, "://"))
        return take_url(s, end);
    if (opens_private_key(s, word, end))
        return take_private_key(s, skip(memchr(word, '-', (size_t)(end - word)), end, "-"));
    return take_named(s, word, end);
}

/* The letter that ends a colour code, or an escape such as \n or %3D, is no part of the next word.
 */
static const char *skip_between_words(const char *at, const char *end)
{
    if (starts_with(at, end, "\033["))
        return MIN(skip(at + 2, end, "0123456789;:?") + 1, end);
    if (*at == '%' && end - at > 2 && is(at[1], DIGIT) && is(at[2], HEX))
        return at + 3;
    if (*at == '\\' && end - at > 1 && one_of(at[1], "nrt"))
        return at + 2;
    return at + 1;
}

static int earliest_first(const void *a, const void *b)
{
    size_t left = ((const struct secret_span *)a)->start,
           right = ((const struct secret_span *)b)->start;
    return (left > right) - (left < right);
}

static struct secret_spans merged(struct secret_spans spans)
{
    if (spans.count < 2)
        return spans;
    qsort(spans.items, spans.count, sizeof *spans.items, earliest_first);
    struct secret_span *last = spans.items;
    list_each (span, &spans) {
        if (span->start <= last->end)
            last->end = MAX(last->end, span->end);
        else
            *++last = *span;
    }
    spans.count = (size_t)(last - spans.items) + 1;
    return spans;
}

struct secret_spans redactor_find(const struct redactor *redactor, struct arena *arena,
                                  const char *bytes, size_t length)
{
    struct secret_search s = {
        .arena = arena, .text = bytes, .end = bytes + length, .command_end = bytes};
    if (length < KNOWN_LENGTH_MIN)
        return s.found;
    list_each (known, &redactor->known) {
        size_t size = strlen(*known);
        for (const char *at = bytes; (at = memmem(at, (size_t)(s.end - at), *known, size));)
            at = found(&s, at, at + size);
    }
    if (redactor->find_more) {
        const struct secret_spans more =
            redactor->find_more(redactor->context, arena, bytes, length);
        list_each (span, &more)
            if (span->end - span->start >= KNOWN_LENGTH_MIN)
                found(&s, bytes + span->start, bytes + span->end);
    }
    const struct slice text = {bytes, s.end};
    for (struct slice token = {bytes, bytes}; token_find(text, token.end, &token);)
        found(&s, token.start, token.end);
    for (const char *at = bytes; at < s.end;)
        at = is(*at, IN_WORD) ? take_word(&s, at) : skip_between_words(at, s.end);
    return merged(s.found);
}

void redact_spans(const struct secret_spans *spans, const char *bytes, struct secret_span part,
                  struct buffer *out)
{
    list_each (span, spans) {
        if (span->end <= part.start || span->start >= part.end)
            continue;
        if (span->start >= part.start) {
            buffer_add(out, bytes + part.start, span->start - part.start);
            buffer_puts(out, REDACTED);
        }
        part.start = MIN(span->end, part.end);
    }
    buffer_add(out, bytes + part.start, part.end - part.start);
}

void redactor_apply(const struct redactor *redactor, const char *bytes, size_t length,
                    struct buffer *out)
{
    scoped_arena scratch = {0};
    const struct secret_spans spans = redactor_find(redactor, &scratch, bytes, length);
    redact_spans(&spans, bytes, (struct secret_span){0, length}, out);
}

/* Line by line, since a terminal changes line ends. */
void redactor_add(struct redactor *redactor, const char *value)
{
    scoped_arena scratch = {0};
    const struct strings lines = strings_split(&scratch, value, "\r\n");
    list_each (line, &lines)
        if (strlen(*line) >= KNOWN_LENGTH_MIN && !strings_have(&redactor->known, *line))
            strings_add(redactor->arena, &redactor->known, arena_strdup(redactor->arena, *line));
}

struct redactor redactor_from_environment(struct arena *arena)
{
    struct redactor redactor = {.arena = arena};
    for (char **entry = environ; entry && *entry; entry++)
        if (variable_suggests_secret(*entry))
            redactor_add(&redactor, strchr(*entry, '=') + 1);
    return redactor;
}

bool value_looks_secret(const char *value)
{
    scoped_arena scratch = {0};
    return redactor_find(&(struct redactor){0}, &scratch, value, strlen(value)).count > 0;
}

const char *redactor_text(const struct redactor *redactor, struct arena *arena, const char *text)
{
    scoped_buffer out = {0};
    redactor_apply(redactor, text, strlen(text), &out);
    return arena_strdup(arena, buffer_text(&out));
}
