#include "policy/host.h"

#include "lib/text.h"
#include "lib/units.h"

#include <arpa/inet.h>
#include <ctype.h>

static bool read_address(struct arena *arena, const char *text, struct endpoint *out)
{
    struct in6_addr bytes;
    char spelling[INET6_ADDRSTRLEN];
    int family = strchr(text, ':') ? AF_INET6 : AF_INET;
    if (inet_pton(family, text, &bytes) != 1)
        return false;
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&bytes))
        inet_ntop(AF_INET, &bytes.s6_addr[12], spelling, sizeof spelling);
    else
        inet_ntop(family, &bytes, spelling, sizeof spelling);
    out->host = arena_strdup(arena, spelling);
    out->is_address = true;
    return true;
}

/* A last label that starts with a digit is refused: resolvers read 127.1 and 0x7f000001 as
 * addresses. */
static bool is_name(const char *name)
{
    if (strlen(name) > 253)
        return false;
    for (;;) {
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (!length || length > 63)
            return false;
        if (name[length] != '.')
            return !name[length] && !isdigit((unsigned char)*name);
        name += length + 1;
    }
}

static bool read_name(char *text, struct endpoint *out)
{
    text_lower(text);
    if (text_ends_with(text, "."))
        text[strlen(text) - 1] = '\0';
    out->wildcard = text_after(text, "*.") != NULL;
    out->host = out->wildcard ? text + 2 : text;
    return is_name(out->host);
}

/* Cuts HOST:PORT in two. False if brackets hold no IPv6 address, or are not closed. */
static bool split(char **host, char **port)
{
    char *colon = strchr(*host, ':');
    if (**host == '[') {
        char *end = strchr(++*host, ']');
        if (!end || !colon || colon > end || (end[1] && end[1] != ':'))
            return false;
        *end = '\0';
        *port = end[1] ? end + 2 : NULL;
    } else if (colon && !strchr(colon + 1, ':')) {
        *colon = '\0';
        *port = colon + 1;
    }
    return true;
}

int endpoint_parse(struct arena *arena, const char *text, uint16_t default_port, bool patterns,
                   struct endpoint *out, struct error *err)
{
    if (strchr(text, '/'))
        return fail(err, "\"%.80s\" is not a host; write HOST or HOST:PORT, with no scheme or path",
                    text);
    struct endpoint parsed = {0};
    char *host = arena_strdup(arena, text);
    char *port = NULL;
    if (!split(&host, &port) || (!read_address(arena, host, &parsed) && !read_name(host, &parsed)))
        return fail(err,
                    "\"%.80s\" is not a host; write an ASCII name, 192.0.2.1 or [2001:db8::1], "
                    "then :PORT if needed",
                    text);
    if (parsed.wildcard && !patterns)
        return fail(err, "\"%.80s\" is a pattern; name one host here", text);
    uint64_t number = default_port;
    if (port && (!parse_count(port, &number) || !number || number > UINT16_MAX))
        return fail(err, "\"%.80s\" has no valid port; write one from 1 to 65535", text);
    parsed.port = (uint16_t)number;
    *out = parsed;
    return 0;
}

int endpoint_from_url(struct arena *arena, const struct url *url, struct endpoint *out,
                      struct error *err)
{
    unsigned port = url_web_port(url);
    if (!port)
        return fail(err, "expected a URL that starts with https:// or http://");
    return endpoint_parse(arena, url->host_port, (uint16_t)port, false, out, err);
}

const char *endpoint_text(struct arena *arena, const struct endpoint *endpoint)
{
    const char *port = endpoint->port ? arena_printf(arena, ":%u", endpoint->port) : "";
    if (strchr(endpoint->host, ':'))
        return arena_printf(arena, "[%s]%s", endpoint->host, port);
    return arena_printf(arena, "%s%s%s", endpoint->wildcard ? "*." : "", endpoint->host, port);
}

size_t endpoint_addresses(const struct endpoint *endpoint, union address addresses[2])
{
    if (endpoint->is_address)
        return address_from_host(endpoint->host, endpoint->port, addresses);
    if (endpoint->wildcard || !text_equal(endpoint->host, "localhost"))
        return 0;
    return (size_t)address_from_host("127.0.0.1", endpoint->port, &addresses[0]) +
           address_from_host("::1", endpoint->port, &addresses[1]);
}

static bool covers(const struct endpoint *rule, const struct endpoint *wanted)
{
    if (!rule->wildcard)
        return text_equal(rule->host, wanted->host);
    size_t length = strlen(wanted->host);
    size_t tail = strlen(rule->host);
    return !wanted->is_address && length > tail && wanted->host[length - tail - 1] == '.' &&
           text_ends_with(wanted->host, rule->host);
}

bool endpoint_covers(const struct endpoint *rule, const struct endpoint *wanted)
{
    return (rule->port == ANY_PORT || rule->port == wanted->port) && covers(rule, wanted);
}

bool endpoint_is_same(const struct endpoint *a, const struct endpoint *b)
{
    static const char local[] = "localhost 127.0.0.1 ::1";
    struct endpoint as_b = *a;
    if (text_among(a->host, local) && text_among(b->host, local))
        as_b.host = b->host;
    return endpoint_covers(&as_b, b);
}

bool endpoints_add_allowed(struct arena *arena, struct endpoints *list, const struct endpoint *host,
                           const struct endpoints *allow)
{
    size_t before = list->count;
    for (int round = 0; round < 2 && list->count == before; round++) {
        unsigned port = host->port ?: round ? ANY_PORT : 443;
        list_each (rule, allow) {
            if ((port == ANY_PORT || port == rule->port) &&
                (covers(rule, host) || covers(host, rule) ||
                 (rule->wildcard && host->wildcard && text_equal(rule->host, host->host)))) {
                struct endpoint *added = list_push(arena, list);
                *added = *host;
                added->port = rule->port;
            }
        }
    }
    return list->count > before;
}

const struct endpoint *endpoints_match(const struct endpoints *rules, const struct endpoint *wanted)
{
    list_each (rule, rules)
        if (endpoint_covers(rule, wanted))
            return rule;
    return NULL;
}

int read_endpoint(struct reader *reader, const struct node *node, uint16_t default_port,
                  bool patterns, struct endpoints *list)
{
    const char *text;
    struct error problem;
    if (read_text(reader, node, &text) < 0)
        return -1;
    if (endpoint_parse(reader->arena, text, default_port, patterns, list_push(reader->arena, list),
                       &problem) < 0)
        return fail_at(reader, node, "%s", problem.text);
    return 0;
}

static int add_host_rule(struct reader *reader, const struct node *node, void *field)
{
    return read_endpoint(reader, node, 443, true, field);
}

int read_host_rules(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_host_rule, field);
}

static int add_host_name(struct reader *reader, const struct node *node, void *field)
{
    return read_endpoint(reader, node, ANY_PORT, true, field);
}

int read_host_names(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_host_name, field);
}

bool endpoint_needs_tunnel(const struct endpoint *endpoint)
{
    static const uint16_t ports[] = {22, 25, 465, 587, 993, 1433, 3306, 5432, 6379, 9418, 27017};
    for (size_t i = 0; i < COUNT(ports); i++)
        if (endpoint->port == ports[i])
            return true;
    return false;
}
