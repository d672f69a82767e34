/* A dial is a chain of stages, none of which waits:
 *
 *   find_host -> [find_proxy] -> connect_somewhere -> [ask_proxy] -> [tls_handshake]
 *
 * The name is looked up once, and the addresses that were checked are the ones dialled, so a second
 * DNS answer cannot lead elsewhere. Addresses are tried in turn, two seconds each but the last. In
 * a simulated run the whole chain is reach_mock_server(). */
#include "gateway/dial.h"

#include "gateway/address_check.h"
#include "gateway/admission.h"
#include "gateway/http.h"
#include "gateway/lookup.h"
#include "gateway/tls.h"
#include "gateway/upstream.h"
#include "lib/text.h"
#include "lib/units.h"

enum { DIAL_MS = 30000, NEXT_ADDRESS_MS = 2000, LOOKUP_BESIDE_PROXY_MS = 2000, RETURN_MS = 10 };

struct dial {
    struct arena arena;
    struct gateway *gateway;
    struct net_stream *stream;
    struct endpoint host;
    bool secure, by_proxy;
    /* Each returns as dial_step() does, but 1 means only that the next may begin. */
    int (*stage)(struct dial *dial);
    struct event *timer;
    int64_t give_up_at, move_on_at;

    struct host_lookup *lookup;
    struct LIST(struct candidate {
        union address address;
        bool internal;
    }) candidates;
    size_t tried;
    int error;

    struct http_head asked, answer;
    struct http_reader *reader;
    struct dial_outcome outcome;
};

PRINTF_LIKE(2) static int give_up(struct dial *dial, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    dial->outcome.problem.reason = arena_vprintf(&dial->arena, format, args);
    va_end(args);
    dial->outcome.problem.status = dial->outcome.problem.rule ? 403 : 502;
    return -1;
}

static const char *name_of(struct dial *dial)
{
    return endpoint_text(&dial->arena, &dial->host);
}

static int next(struct dial *dial, int (*stage)(struct dial *dial))
{
    dial->stage = stage;
    return 1;
}

static int tls_handshake(struct dial *dial)
{
    if (!dial->secure)
        return next(dial, NULL);
    if (!dial->stream->tls)
        stream_secure(dial->stream, tls_connect(dial->gateway, &dial->host));
    int done = stream_handshake(dial->stream);
    if (done < 0)
        return give_up(dial,
                       "%s failed certificate verification (%s); if a private CA signs for it, the "
                       "user can add that under network.ca",
                       name_of(dial), tls_failure(dial->stream->tls));
    return done ? next(dial, NULL) : 0;
}

static int ask_proxy(struct dial *dial)
{
    struct net_stream *stream = dial->stream;
    if (!dial->reader) {
        dial->asked = (struct http_head){"CONNECT", name_of(dial), .keep_alive = true};
        http_header_set(&dial->arena, &dial->asked, "Host", dial->asked.target);
        http_header_set(&dial->arena, &dial->asked, "Proxy-Authorization",
                        dial->gateway->upstream->login);
        http_head_write(&dial->asked, &stream->out);
        dial->reader = http_reader_new(&dial->arena, &dial->answer, &dial->asked);
    }
    stream_flush(stream);
    if (!stream_fill(stream) && !stream->broken)
        return 0;
    struct http_event event = http_read(dial->reader, stream_bytes(stream), stream_length(stream),
                                        stream->ended || stream->broken);
    stream_take(stream, event.used);
    if (event.kind == HTTP_BAD)
        return give_up(dial, "the upstream proxy's answer cannot be read: %s", event.bytes);
    if (event.kind == HTTP_HEAD && dial->answer.status / 100 != 2)
        return give_up(dial, "the upstream proxy answered %u for %s%s", dial->answer.status,
                       name_of(dial),
                       dial->answer.status == 407 ? "; it wants a login in its URL" : "");
    return event.kind == HTTP_HEAD ? next(dial, tls_handshake) : 1;
}

static int connect_next(struct dial *dial)
{
    if (dial->tried == dial->candidates.count)
        return give_up(dial, "cannot connect to %s: %s",
                       dial->by_proxy ? "the upstream proxy" : name_of(dial),
                       strerror(dial->error));
    const struct candidate *candidate = &dial->candidates.items[dial->tried++];
    const union address *address = &candidate->address;
    scoped_fd fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (connect(fd, &address->any, address_size(address)) < 0 && errno != EINPROGRESS))
        dial->error = errno;
    else
        stream_open(dial->stream, dial->gateway->loop, fd_take(&fd));
    dial->outcome.internal = candidate->internal;
    dial->move_on_at = dial->tried < dial->candidates.count ? clock_ms() + NEXT_ADDRESS_MS : 0;
    return 1;
}

static int connect_somewhere(struct dial *dial)
{
    union address peer;
    int error = 0;
    if (dial->stream->fd < 0)
        return connect_next(dial);
    if (getpeername(dial->stream->fd, &peer.any, &(socklen_t){sizeof peer}) == 0) {
        dial->move_on_at = 0;
        dial->outcome.forwarded =
            !dial->secure && upstream_forwards(dial->gateway->upstream, &dial->host);
        return next(dial, dial->by_proxy && !dial->outcome.forwarded ? ask_proxy : tls_handshake);
    }
    getsockopt(dial->stream->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (!error && (!dial->move_on_at || clock_ms() < dial->move_on_at))
        return 0;
    dial->error = error ?: ETIMEDOUT;
    stream_close(dial->stream, true);
    return 1;
}

/* A family with no route often fails only by silence, so the second try is in the other one. */
static void alternate_families(struct dial *dial)
{
    struct candidate *all = dial->candidates.items;
    for (size_t i = 1; i < dial->candidates.count; i++) {
        if (all[i].address.any.sa_family != all[0].address.any.sa_family) {
            struct candidate other = all[i];
            all[i] = all[1];
            all[1] = other;
            return;
        }
    }
}

static bool must_be_public(const struct dial *dial)
{
    return network_only_reads(&dial->gateway->policy->network, &dial->host);
}

static int refuse_address(struct dial *dial, enum address_scope scope)
{
    struct refusal *problem = &dial->outcome.problem;
    problem->rule = scope == ADDRESS_INTERNAL ? "network.internal" : "address";
    if (scope != ADDRESS_INTERNAL)
        return give_up(dial, "%s leads to %s, which cannot be reached through a host name",
                       name_of(dial),
                       scope == ADDRESS_METADATA ? "a metadata address" : "a reserved address");
    if (must_be_public(dial))
        return give_up(dial,
                       "%s leads to an internal address, and only public hosts may be read; the "
                       "user can open it with `stockade allow --internal %s`",
                       name_of(dial), rule_text(&dial->arena, &dial->host));
    problem->key = problem->rule;
    problem->value = dial->host.host;
    return give_up(dial,
                   "%s leads to an internal address; the user can list it under network.internal, "
                   "or open it for this run with `stockade allow --internal %s`",
                   name_of(dial), rule_text(&dial->arena, &dial->host));
}

static int check_addresses(struct dial *dial)
{
    struct strings own = {0};
    enum address_scope refused = ADDRESS_PUBLIC;
    if (own_addresses(&dial->arena, &own) < 0)
        return give_up(dial, "cannot list this machine's addresses: %s", strerror(errno));
    for (size_t i = 0; i < dial->lookup->count; i++) {
        const union address *address = &dial->lookup->addresses[i];
        enum address_scope scope = address_scope_of(address, &own);
        if (address_is_allowed(&dial->gateway->policy->network, &dial->host, address, scope))
            *list_push(&dial->arena, &dial->candidates) =
                (struct candidate){*address, scope == ADDRESS_INTERNAL};
        else
            refused = scope;
    }
    /* A proxy chooses among them itself, so then all must pass. */
    return refused != ADDRESS_PUBLIC && (dial->by_proxy || !dial->candidates.count)
               ? refuse_address(dial, refused)
               : 0;
}

static int find_proxy(struct dial *dial)
{
    if (!dial->lookup)
        dial->lookup = lookup_start(dial->gateway, &dial->gateway->upstream->proxy,
                                    dial->stream->wake, dial->stream->context);
    if (!dial->lookup->done)
        return 0;
    if (dial->lookup->problem)
        return give_up(dial, "cannot look up the upstream proxy: %s", dial->lookup->problem);
    dial->candidates.count = 0;
    for (size_t i = 0; i < dial->lookup->count; i++)
        *list_push(&dial->arena, &dial->candidates) =
            (struct candidate){dial->lookup->addresses[i], false};
    return next(dial, connect_somewhere);
}

/* Behind a proxy a name may have no address here. Where it has, that is checked all the same.
 * An unlisted one must have, or nothing would show that it is public. */
static int find_host(struct dial *dial)
{
    struct upstream *upstream = dial->gateway->upstream;
    if (!dial->lookup) {
        dial->lookup =
            lookup_start(dial->gateway, &dial->host, dial->stream->wake, dial->stream->context);
        if (dial->by_proxy && !must_be_public(dial))
            dial->move_on_at =
                clock_ms() + (upstream->resolver_is_silent ? RETURN_MS : LOOKUP_BESIDE_PROXY_MS);
    }
    if (!dial->lookup->done && (!dial->move_on_at || clock_ms() < dial->move_on_at))
        return 0;
    dial->move_on_at = 0;
    if (dial->lookup->done && check_addresses(dial) < 0)
        return -1;
    if (dial->by_proxy && (dial->candidates.count || !must_be_public(dial))) {
        upstream->resolver_is_silent = !dial->lookup->done;
        lookup_free(dial->lookup);
        dial->lookup = NULL;
        return next(dial, find_proxy);
    }
    if (dial->lookup->problem)
        return give_up(dial, "cannot look up %s: %s", dial->host.host, dial->lookup->problem);
    alternate_families(dial);
    return next(dial, connect_somewhere);
}

static int reach_mock_server(struct dial *dial)
{
    int fd = gateway_dial_mock(dial->gateway, SOCK_NONBLOCK);
    if (fd < 0)
        return give_up(dial, "cannot reach the mock server for %s: %s", name_of(dial),
                       strerror(errno));
    stream_open(dial->stream, dial->gateway->loop, fd);
    buffer_printf(&dial->stream->out, "%s\n", name_of(dial));
    dial->outcome.internal = true;
    return next(dial, NULL);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    const struct dial *dial = context;
    (void)fd, (void)what;
    dial->stream->wake(dial->stream->context);
}

struct dial *dial_start(struct gateway *gateway, const struct endpoint *host, bool secure,
                        struct net_stream *stream)
{
    struct dial *dial = must_realloc(NULL, sizeof *dial);
    *dial =
        (struct dial){.gateway = gateway,
                      .stream = stream,
                      .host = *host,
                      .secure = secure,
                      .by_proxy = upstream_serves(gateway->upstream, host),
                      .stage = gateway_mocks_host(gateway, host) ? reach_mock_server : find_host,
                      .timer = evtimer_new(gateway->loop, on_timer, dial),
                      .give_up_at = clock_ms() + DIAL_MS};
    dial->host.host = arena_strdup(&dial->arena, host->host);
    return dial;
}

int dial_step(struct dial *dial, struct arena *arena, struct dial_outcome *outcome)
{
    int result = 1;
    while (dial->stage && (result = dial->stage(dial)) > 0)
        ;
    if (!result && clock_ms() >= dial->give_up_at)
        result = give_up(dial, "%s did not answer within 30 seconds", name_of(dial));
    if (!result)
        timer_set(dial->timer, (dial->move_on_at ?: dial->give_up_at) - clock_ms() + 1);
    *outcome = dial->outcome;
    if (result < 0) {
        struct refusal *problem = &outcome->problem;
        problem->kind = "connect";
        problem->target = endpoint_text(arena, &dial->host);
        problem->reason = arena_strdup(arena, problem->reason);
        problem->value = problem->value ? arena_strdup(arena, problem->value) : NULL;
        if (problem->rule)
            refusal_log(dial->gateway, problem);
        stream_close(dial->stream, true);
    }
    return result;
}

void dial_free(struct dial *dial)
{
    if (!dial)
        return;
    event_free(dial->timer);
    lookup_free(dial->lookup);
    arena_free(&dial->arena);
    free(dial);
}
