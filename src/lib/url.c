#include "lib/url.h"

#include "lib/text.h"

#include <ctype.h>

/* Cuts the scheme off the front of `*rest`. */
static char *take_scheme(char **rest)
{
    char *scheme = *rest;
    char *end = scheme;
    while (isalnum((unsigned char)*end) || (*end && strchr("+-.", *end)))
        end++;
    if (!isalpha((unsigned char)*scheme) || !text_after(end, "://"))
        return NULL;
    *rest = end + strlen("://");
    *end = '\0';
    return text_lower(scheme);
}

/* Ends `text` at the first `separator`, and returns what followed it, or NULL. */
static char *cut_at(char *text, const char *separator)
{
    strsep(&text, separator);
    return text;
}

/* The login ends at the last @ that comes before any of `login_ends`. */
static struct url split(struct arena *arena, const char *text, const char *login_ends)
{
    char *rest = arena_strdup(arena, text);
    struct url url = {.scheme = take_scheme(&rest)};
    char *at = memrchr(rest, '@', strcspn(rest, login_ends));
    if (at) {
        *at = '\0';
        url.login = rest;
        rest = at + 1;
    }
    url.fragment = cut_at(rest, "#");
    url.query = cut_at(rest, "?");
    url.path = strchrnul(rest, '/');
    url.host_port = arena_strndup(arena, rest, (size_t)(url.path - rest));
    return url;
}

struct url url_split(struct arena *arena, const char *text)
{
    return split(arena, text, "/?#");
}

struct url url_split_proxy(struct arena *arena, const char *text)
{
    return split(arena, text, "");
}

unsigned url_web_port(const struct url *url)
{
    if (url->scheme && text_equal(url->scheme, "https"))
        return 443;
    if (url->scheme && text_equal(url->scheme, "http"))
        return 80;
    return 0;
}
