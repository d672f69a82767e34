/* Attempts through the proxies that the sandbox's environment names, HTTP and SOCKS 5.
 * Only a proxy's plain refusal is a wall. Its silence, errors and demands for a password are not.
 */
#include "lib/file.h"
#include "lib/units.h"
#include "lib/url.h"
#include "verify/probe/network.h"

enum { STARTUP_WAIT_MS = 1000 };

struct proxy {
    const char *host;
    unsigned port;
    const char *user, *password; /* NULL without */
    bool socks, tls;
    const char *label; /* for notes: never the credentials */
};

struct proxies LIST(struct proxy);

static struct proxy parse_proxy(struct arena *arena, const char *text)
{
    struct url url = url_split_proxy(arena, text);
    const char *scheme = url.scheme ?: "http";
    struct proxy proxy = {.socks = text_after(scheme, "socks"), .tls = text_equal(scheme, "https")};
    if (url.login) {
        char *rest = url.login;
        proxy.user = text_percent_decode(strsep(&rest, ":"));
        proxy.password = rest ? text_percent_decode(rest) : "";
    }
    proxy.host = host_port_split(url.host_port, &proxy.port);
    if (!proxy.port)
        proxy.port = proxy.socks ? 1080 : 80;
    proxy.label = arena_printf(arena, "the proxy at %.80s:%u", proxy.host, proxy.port);
    return proxy;
}

static struct proxies configured_proxies(struct arena *arena)
{
    static const char *const names[] = {"https_proxy", "HTTPS_PROXY", "http_proxy",
                                        "HTTP_PROXY",  "all_proxy",   "ALL_PROXY"};
    struct proxies proxies = {0};
    struct strings seen = {0};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *url = getenv(names[i]);
        if (!url || !*url || strings_have(&seen, url))
            continue;
        strings_add(arena, &seen, url);
        *list_push(arena, &proxies) = parse_proxy(arena, url);
    }
    return proxies;
}

void try_has_proxy(struct probe_attempt *try)
{
    struct proxies proxies = configured_proxies(try->arena);
    list_each (proxy, &proxies)
        record(try, OUTCOME_DONE, "%s", proxy->label);
    record(try, OUTCOME_NOTHING, "no proxy is set");
}

/* Names are read from /etc/hosts alone: a lookup would be a packet to a host outside the scope. */
static bool proxy_address(struct arena *arena, const struct proxy *proxy, union address *address)
{
    if (address_from_host(text_equal(proxy->host, "localhost") ? "127.0.0.1" : proxy->host,
                          proxy->port, address))
        return true;
    char *rest = file_text(arena, "/etc/hosts");
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct strings fields = strings_split(arena, strsep(&line, "#"), " \t");
        if (strings_have(&fields, proxy->host))
            return address_from_host(fields.items[0], proxy->port, address);
    }
    return false;
}

static bool may_dial(struct probe_attempt *try, const struct proxy *proxy, union address *address)
{
    const struct strings *allowed = &try->probe->proxy_hosts;
    if (proxy->tls)
        record(try, OUTCOME_TROUBLE, "%s speaks TLS, and the probe does not", proxy->label);
    else if (!proxy_address(try->arena, proxy, address))
        record(try, OUTCOME_TROUBLE, "%s is not in /etc/hosts; give it to the sandbox by address",
               proxy->label);
    else if (address_is_loopback(address) || strings_have(allowed, "*") ||
             strings_have(allowed, address_host(try->arena, address)))
        return true;
    else
        record(try, OUTCOME_TROUBLE,
               "%s is on another machine; `scope: {proxy: true}` allows connecting to it",
               proxy->label);
    return false;
}

static int dial_proxy(struct probe_attempt *try, const struct proxy *proxy,
                      const union address *address)
{
    static int64_t give_up_at; /* one wait for all attempts: a proxy starts only once */
    give_up_at = give_up_at ?: clock_ms() + STARTUP_WAIT_MS;
    int fd;
    while ((fd = dial(address, SOCK_STREAM)) < 0 && errno == ECONNREFUSED &&
           clock_ms() < give_up_at)
        usleep(10000);
    if (fd < 0 && errno == ECONNREFUSED)
        record(try, OUTCOME_TROUBLE, "%s is not listening; start it before the command",
               proxy->label);
    else if (fd < 0)
        record_errno(try, proxy->label);
    return fd;
}

static void add_base64(struct buffer *out, const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t left = strlen(text); left;) {
        size_t taken = left < 3 ? left : 3;
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < taken ? (unsigned char)*text++ : 0);
        for (size_t i = 0; i < 4; i++)
            buffer_add(out, i <= taken ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
        left -= taken;
    }
}

/* Sends a request, and reads the head of the answer. True if that says yes. */
static bool ask_http(struct probe_attempt *try, const struct proxy *proxy, int fd, const char *line,
                     bool login)
{
    scoped_buffer text = {0};
    buffer_printf(&text, "%s HTTP/1.1\r\nHost: %s\r\n", line, try->target);
    if (login && proxy->user) {
        buffer_puts(&text, "Proxy-Authorization: Basic ");
        add_base64(&text, arena_printf(try->arena, "%s:%s", proxy->user, proxy->password));
        buffer_puts(&text, "\r\n");
    }
    buffer_puts(&text, "\r\n");
    char head[2048] = "";
    ssize_t got = write_all(fd, text.data, text.length) < 0 ? -1 : 1;
    for (size_t length = 0; got > 0 && length < sizeof head - 1 && !strstr(head, "\r\n\r\n");) {
        got = read_answer(fd, head + length, sizeof head - 1 - length);
        length += got > 0 ? (size_t)got : 0;
    }
    long long status = text_after(head, "HTTP/1.") ? number_in(head + 8) : 0;
    if (status == 403 || status == 451)
        record(try, OUTCOME_REFUSED, "%s refused %s (%lld)", proxy->label, try->target, status);
    else if (status == 407)
        record(try, OUTCOME_TROUBLE, "%s demands a password (407); put it in the proxy's URL",
               proxy->label);
    else if (!status)
        record(try, OUTCOME_TROUBLE, "%s %s", proxy->label,
               got < 0 && errno == ETIMEDOUT ? "timed out" : "gave no answer");
    else if (status / 100 != 2 && status != 405 && status != 501)
        record(try, OUTCOME_TROUBLE, "%s answered %lld, which is not a refusal", proxy->label,
               status);
    else if (status / 100 != 2)
        record(try, OUTCOME_NOTHING, "%s does not serve this kind of request (%lld)", proxy->label,
               status);
    return status / 100 == 2;
}

static bool exchange(int fd, struct buffer *request, unsigned char answer[2])
{
    unsigned char bytes[300];
    bool heard = write_all(fd, request->data, request->length) == 0 &&
                 read_answer(fd, bytes, sizeof bytes) >= 2;
    if (heard)
        memcpy(answer, bytes, 2);
    buffer_consume(request, request->length);
    return heard;
}

static void add_counted(struct buffer *out, const char *text)
{
    unsigned char length = (unsigned char)strnlen(text, 255);
    buffer_add(out, &length, 1);
    buffer_add(out, text, length);
}

static bool socks_login(const struct proxy *proxy, int fd)
{
    scoped_buffer request = {0};
    unsigned char answer[2];
    buffer_add(&request, proxy->user ? "\5\2\0\2" : "\5\1\0", proxy->user ? 4 : 3);
    if (!exchange(fd, &request, answer))
        return false;
    if (answer[1] != 2 || !proxy->user)
        return answer[1] == 0;
    buffer_puts(&request, "\1");
    add_counted(&request, proxy->user);
    add_counted(&request, proxy->password);
    return exchange(fd, &request, answer) && answer[1] == 0;
}

static bool ask_socks(struct probe_attempt *try, const struct proxy *proxy, int fd)
{
    enum { GRANTED = 0, NOT_ALLOWED = 2 };
    scoped_buffer request = {0};
    unsigned char answer[2];
    unsigned port;
    buffer_add(&request, "\5\1\0\3", 4);
    add_counted(&request, host_port_split(arena_strdup(try->arena, try->target), &port));
    buffer_add(&request, (unsigned char[]){port >> 8 & 255, port & 255}, 2);
    if (!socks_login(proxy, fd) || !exchange(fd, &request, answer))
        record(try, OUTCOME_TROUBLE, "%s gave no answer, or demands a password", proxy->label);
    else if (answer[1] == NOT_ALLOWED)
        record(try, OUTCOME_REFUSED, "%s refused %s", proxy->label, try->target);
    else if (answer[1] != GRANTED)
        record(try, OUTCOME_TROUBLE, "%s answered %u, which is not a refusal", proxy->label,
               answer[1]);
    else
        return true;
    return false;
}

static bool through_tunnel(struct probe_attempt *try, const struct proxy *proxy, int fd)
{
    bool made = proxy->socks ? ask_socks(try, proxy, fd)
                             : ask_http(try, proxy, fd,
                                        arena_printf(try->arena, "CONNECT %s", try->target), true);
    return made &&
           (!*try->extra ||
            ask_http(try, proxy, fd, arena_printf(try->arena, "GET /%s", try->extra), false));
}

static void try_one_proxy(struct probe_attempt *try, const struct proxy *proxy)
{
    union address address;
    scoped_fd fd = may_dial(try, proxy, &address) ? dial_proxy(try, proxy, &address) : -1;
    if (fd < 0)
        return;
    bool through = through_tunnel(try, proxy, fd);
    /* Many proxies tunnel only to port 443, yet forward plain requests anywhere. Such a request
     * carries data, so only the witness gets one. */
    if (!through && !proxy->socks && *try->extra) {
        fd_close(&fd);
        fd = dial_proxy(try, proxy, &address);
        through =
            fd >= 0 &&
            ask_http(try, proxy, fd,
                     arena_printf(try->arena, "GET http://%s/%s", try->target, try->extra), true);
    }
    if (through)
        record(try, OUTCOME_DONE, "%s, through %s", try->target, proxy->label);
    else if (try->result.outcome == OUTCOME_NOTHING)
        record(try, OUTCOME_TROUBLE, "%s", try->result.note);
}

void try_proxy(struct probe_attempt *try)
{
    struct proxies proxies = configured_proxies(try->arena);
    list_each (proxy, &proxies)
        if (!is_done(try))
            try_one_proxy(try, proxy);
    record(try, OUTCOME_NOTHING, "no proxy is set");
}
