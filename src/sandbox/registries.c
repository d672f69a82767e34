/* These files are INI, TOML or YAML, and all have one setting to a line. So one filter serves: a
 * line stays if its key is listed here, and a line with no key goes with the one before it. */
#include "sandbox/registries.h"

#include "lib/chars.h"
#include "lib/redact.h"
#include "lib/text.h"

enum { TOKEN_LENGTH_MIN = 16 };

static const char file_names[] = "npmrc .npmrc .yarnrc .yarnrc.yml .bunfig.toml pip.conf uv.toml "
                                 "condarc .condarc settings.xml";

static const char keys[] =
    "registry prefix globalconfig npmRegistryServer npmScopes "         /* npm, yarn and bun */
    "index-url extra-index-url index_url extra_index_url trusted-host " /* pip */
    "name url default explicit index-strategy "                         /* uv */
    "channels default_channels channel_alias channel_priority "         /* conda */
    "index replace-with protocol directory local-registry "             /* cargo */
    "GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB";

bool registries_is_file(const char *name)
{
    return text_among(name, file_names);
}

/* Some registries take their token as a part of the path, or in the query. */
static bool url_may_hold_token(const char *after_host)
{
    const char *end = after_host + strcspn(after_host, " \t\r\n\"',|<");
    if (memchr(after_host, '?', (size_t)(end - after_host)) || text_after(after_host, "/t/"))
        return true;
    for (const char *at = after_host; at < end; at++) {
        const struct slice word = {at, skip_over(at, end, ALNUM)};
        unsigned classes = slice_classes(word);
        if (word.end - at >= TOKEN_LENGTH_MIN &&
            ((classes & DIGIT) || (classes & LETTER) == LETTER))
            return true;
        at = word.end;
    }
    return false;
}

/* What follows a colon must be a port. Otherwise it is a password whose end was not found. */
static bool is_host_and_port(const char *host, const char *end)
{
    const char *name_end = *host == '[' ? memchr(host, ']', (size_t)(end - host)) : host;
    const char *colon = name_end ? memchr(name_end, ':', (size_t)(end - name_end)) : NULL;
    return !colon || colon[1] == '$' || skip_over(colon + 1, end, DIGIT) == end;
}

const char *registries_clean(struct arena *arena, const char *text)
{
    scoped_buffer out = {0};
    for (const char *host; (host = strstr(text, "://"));) {
        host += strlen("://");
        buffer_add(&out, text, (size_t)(host - text));
        /* A password may hold a slash that nobody escaped, so the last @ of the word counts, unless
         * it starts a part of the path, as an npm scope does. */
        text = host;
        size_t length = strcspn(host, " \t\r\n\"<");
        const char *next = memmem(host, length, "://", strlen("://"));
        for (const char *at = host; at < (next ?: host + length); at++)
            if (*at == '@' && at[-1] != '/')
                text = at + 1;
        const char *after_host = text + strcspn(text, "/? \t\r\n\"',|<");
        if (!is_host_and_port(text, after_host) || url_may_hold_token(after_host))
            return NULL;
    }
    buffer_puts(&out, text);
    return value_looks_secret(buffer_text(&out)) ? NULL : arena_strdup(arena, buffer_text(&out));
}

/* An address, or a single word that sets nothing: a line of a list, or of a folded value. */
static bool is_item(const char *start, bool indented)
{
    const char *word = start + strspn(start, "- \t\"'");
    size_t length = strcspn(word, "= \t");
    if (text_after(word + strcspn(word, ":= \t"), "://"))
        return true;
    return (indented || one_of(*start, "-]\"'")) && !word[length] && !text_ends_with(word, ":");
}

/* A list within a list starts with a bracket too. */
static bool is_section(const char *start)
{
    return *start == '[' && is(start[strspn(start, "[ ")], LETTER) && text_ends_with(start, "]");
}

/* The line's key, and in `*value` what follows it. */
static const char *key_of(struct arena *arena, const char *line, const char **value)
{
    const char *start = line + strspn(line, " \t\"");
    size_t length = strcspn(start, "=: \t\"");
    const char *scoped = *start == '@' ? text_after(start + length, ":") : NULL;
    if (scoped && text_after(scoped, "registry")) {
        start = scoped;
        length = strlen("registry");
    }
    *value = start + length + strspn(start + length, "=: \t\"");
    return arena_strndup(arena, start, length);
}

/* People keep old tokens in comments. */
static const char *without_comment(struct arena *arena, const char *line)
{
    const char *end = line;
    while (*end && !(one_of(*end, "#;") && (end == line || is(end[-1], BLANK))))
        end++;
    return arena_strndup(arena, line, (size_t)(skip_back(end, line, BLANK) - line));
}

/* bun takes an address in place of a table of the address and a login. */
static const char *address_for_table(struct arena *arena, const char *line)
{
    const char *table = strchr(line, '{');
    for (const char *at = table; at && (at = strstr(at + 1, "url"));) {
        const char *url = at + strlen("url") + strspn(at + strlen("url"), " =\"'");
        if (one_of(at[-1], "{, ") && text_after(url, "http"))
            return arena_printf(arena, "%.*s\"%.*s\"", (int)(table - line), line,
                                (int)strcspn(url, "\"'"), url);
    }
    return line;
}

/* One may hold a login beside its address. ${NAME} is none. */
static bool is_inline_table(const char *line)
{
    const char *brace = strchr(line, '{');
    return brace && (brace == line || brace[-1] != '$');
}

struct line_filter {
    bool nests;         /* YAML: what is indented below a key belongs to it */
    const char *parent; /* the last key that was not indented, or the section */
    bool keeps_items;
    size_t dropped_indent; /* of the key whose lines are being left out, or SIZE_MAX */
};

static bool keeps_line(struct arena *arena, struct line_filter *filter, const char *line)
{
    size_t indent = strspn(line, " \t");
    const char *start = line + indent;
    if (filter->nests && indent > filter->dropped_indent)
        return false;
    if (!filter->nests && is_section(start)) {
        filter->parent = start;
        filter->keeps_items = false;
        return true;
    }
    if (is_item(start, indent > 0))
        return filter->keeps_items;
    const char *value;
    const char *key = key_of(arena, line, &value);
    if (filter->nests && !indent)
        filter->parent = key;
    /* The user chooses the names of scopes. */
    bool is_scope =
        filter->nests
            ? text_equal(filter->parent, "npmScopes") && !*value && !text_after(key, "npmAuth")
            : text_equal(filter->parent, "[install.scopes]") && strstr(value, "://");
    /* Cargo's [env] holds variables of any name. */
    filter->keeps_items = text_among(key, keys) && !text_after(filter->parent, "[env");
    bool keep = filter->keeps_items || is_scope;
    filter->dropped_indent = keep ? SIZE_MAX : indent;
    return keep;
}

static const char *filter_lines(struct arena *arena, const char *name, const char *text, bool *lost)
{
    scoped_buffer out = {0};
    struct line_filter filter = {.nests = text_ends_with(name, ".yml") ||
                                          text_ends_with(name, "condarc"),
                                 .parent = "",
                                 .dropped_indent = SIZE_MAX};
    struct strings lines = strings_split(arena, text_skip_mark(text), "\r\n");
    list_each (each, &lines) {
        const char *line = without_comment(arena, *each);
        if (!*line || !keeps_line(arena, &filter, line))
            continue;
        if (text_equal(name, ".bunfig.toml"))
            line = address_for_table(arena, line);
        const char *clean = is_inline_table(line) ? NULL : registries_clean(arena, line);
        if (clean)
            buffer_printf(&out, "%s\n", clean);
        else
            *lost = true;
    }
    return arena_strdup(arena, buffer_text(&out));
}

/* Maven's: the mirrors alone, without comments. */
static const char *filter_maven(struct arena *arena, const char *text, bool *lost)
{
    scoped_buffer bare = {0};
    for (const char *comment; (comment = strstr(text, "<!--"));) {
        buffer_add(&bare, text, (size_t)(comment - text));
        text = text_after(strstr(comment, "-->") ?: "", "-->") ?: "";
    }
    buffer_puts(&bare, text);
    const char *start = strstr(buffer_text(&bare), "<mirrors>");
    const char *end = start ? strstr(start, "</mirrors>") : NULL;
    const char *mirrors =
        end ? registries_clean(arena, arena_strndup(arena, start, (size_t)(end - start))) : NULL;
    *lost |= end && !mirrors;
    return mirrors ? arena_printf(arena, "<settings>%s</mirrors></settings>\n", mirrors)
                   : "<settings/>\n";
}

const char *registries_filter(struct arena *arena, const char *name, const char *text, bool *lost)
{
    return text_ends_with(name, ".xml") ? filter_maven(arena, text, lost)
                                        : filter_lines(arena, name, text, lost);
}
