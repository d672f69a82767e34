/* One HTTP request at a time on a session. While a request is open, the session's phase is
 * phase_http(), which calls the relay's `stage`; a stage that is over names the next:
 *
 *   stage_head        reads the head, and finds its host
 *   stage_admission   waits for a person if that host is unlisted, and asks for admission
 *   stage_body        spools the whole body, if a decision or an inspector needs it
 *   stage_waiting     waits for the firewall, a person, or the inspector's `admit`
 *   stage_connecting  waits for fresh credentials and a connection (forward.c)
 *   stage_flowing     sends the request and brings the response back (forward.c)
 *   stage_finishing   flushes the response, and frees the relay
 *
 * Any stage can skip to the last by exchange_refuse() or exchange_answer(). No byte of the request
 * leaves before stage_connecting, and only exchange_send() leads there. A spooled body is sent from
 * the spool, so what was decided on is what the server gets.
 *
 * relay_cut() and relay_free() end the relay, so a stage must return at once after them. A request
 * that a server could read differently from us is refused, and its connection closed. */
#include "gateway/relay.h"

#include "gateway/admission.h"
#include "gateway/unlisted.h"
#include "lib/text.h"
#include "lib/units.h"

#include <sys/param.h>

enum { BODY_PAUSE_MS = 60000 };

struct http_event relay_read(struct http_reader *reader, struct net_stream *stream, size_t most)
{
    for (bool fresh = true;;) {
        size_t length = MIN(most, stream_length(stream));
        struct http_event event =
            http_read(reader, stream_bytes(stream), length,
                      stream->ended && !stream->broken && length == stream_length(stream));
        if (event.kind == HTTP_MORE && stream->ended && event.used == stream_length(stream))
            return (struct http_event){HTTP_BAD, .bytes = "it was cut short", .status = 400};
        if (event.kind != HTTP_MORE || event.used || !fresh || !stream_fill(stream))
            return event;
        fresh = false;
    }
}

static void relay_free(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct session *session = relay->session;
    firewall_withdraw(session->pending_action);
    session->pending_action = NULL;
    if (exchange->inspector && exchange->inspector->end)
        exchange->inspector->end(exchange, relay->end);
    if (relay->responding)
        json_object_set_new(exchange->result, "status", json_integer(exchange->response.status));
    json_object_update_new(exchange->result, json_pack("{sI sI}", "sent", (json_int_t)relay->sent,
                                                       "received", (json_int_t)relay->received));
    firewall_result(exchange->gateway, exchange->line, exchange->result);
    json_decref(relay->arguments);
    decompressor_free(relay->decompressor);
    buffer_free(&relay->scrubber.tail);
    spool_free(&relay->spool);
    gzip_check_free(&relay->gzip_check);
    arena_wipe(&exchange->arena); /* the outgoing head may hold a credential */
    free(relay);
    session->relay = NULL;
}

void relay_abandon(struct session *session)
{
    if (!session->relay)
        return;
    json_t *result = session->relay->exchange.result;
    if (session->relay->stage != stage_finishing && !json_object_get(result, "error"))
        json_object_set_new(result, "error", json_string("the connection was cut"));
    relay_free(session->relay);
}

bool relay_cut(struct http_relay *relay, const char *why)
{
    struct session *session = relay->session;
    /* A client that knows how the body ends will see by itself that it did not. */
    session->reset = !relay->responding || relay->exchange.response.framing == BODY_UNTIL_CLOSE;
    json_object_set_new(relay->exchange.result, "error", audit_text(why));
    relay_free(relay);
    session_drop_server(session, true);
    return session_enter(session, session->reset ? NULL : phase_closing);
}

bool stage_finishing(struct http_relay *relay)
{
    struct session *session = relay->session;
    if (!stream_flush(&session->client) && !session->client.broken)
        return false;
    bool goes_on = relay->exchange.response.keep_alive && !session->client.broken;
    relay_free(relay);
    session->unproven = true;
    return session_enter(session, goes_on ? phase_http : phase_closing);
}

static bool stage_waiting(struct http_relay *relay)
{
    struct net_stream *client = &relay->session->client;
    bool got = stream_length(client) < STREAM_READ_SIZE && stream_fill(client);
    stream_flush(client);
    return client->ended ? relay_cut(relay, "the client disconnected") : got;
}

void exchange_send(struct exchange *exchange)
{
    relay_of(exchange)->stage = stage_connecting;
    relay_of(exchange)->since = clock_ms();
    session_wake(relay_of(exchange)->session);
}

static void on_decided(void *context, const struct firewall_decision *decision)
{
    struct http_relay *relay = context;
    struct exchange *exchange = &relay->exchange;
    relay->session->pending_action = NULL;
    relay->retry_after = decision->retry_after;
    exchange->line = decision->answer == ANSWER_DENY ? 0 : decision->line;
    if (decision->answer == ANSWER_DENY)
        exchange_refuse(exchange, firewall_decision_status(decision), NULL, decision->reason);
    else if (decision->answer == ANSWER_MOCK)
        answer_mock(exchange, decision->tool);
    else if (exchange->inspector && exchange->inspector->admit)
        exchange->inspector->admit(exchange);
    else
        exchange_send(exchange);
}

static bool refuse_ambiguous(struct http_relay *relay, unsigned status, const char *why)
{
    struct exchange *exchange = &relay->exchange;
    exchange->request.keep_alive = false;
    exchange_refuse(exchange, status, "ambiguous",
                    arena_printf(&exchange->arena, "the request is refused, since %s", why));
    return true;
}

static bool submit(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct session *session = relay->session;
    exchange->body = buffer_text(&relay->spool.front);
    exchange->body_length = relay->spool.front.length;
    if (exchange->inspector && exchange->inspector->releases(exchange))
        exchange->inspector = NULL;
    const char *ambiguity = relay->spooled ? describe_body(exchange, &relay->spool) : NULL;
    if (ambiguity)
        return refuse_ambiguous(relay, 400, ambiguity);
    relay->stage = stage_waiting;
    session->unproven = false;
    session_set_timeout(session, 0);
    exchange->firewall_request.counted = session->counted;
    session->counted = false;
    if (exchange->inspector && exchange->inspector->describe &&
        (!exchange->inspector->describe(exchange) || relay->stage != stage_waiting))
        return true;
    exchange->firewall_request.body = &relay->spool;
    if (!exchange->firewall_request.content && relay->spooled &&
        decide(&exchange->arena, exchange->gateway->policy, &exchange->action).answer == ANSWER_ASK)
        describe_content(exchange, &relay->spool);
    session->pending_action =
        firewall_submit(exchange->gateway, &exchange->firewall_request, on_decided, relay);
    return true;
}

static uint64_t body_max(const struct exchange *exchange)
{
    return exchange->inspector ? exchange->inspector->body_max : SPOOL_MAX;
}

static bool refuse_large(struct exchange *exchange)
{
    exchange_refuse(exchange, 413, "size",
                    arena_printf(&exchange->arena,
                                 "this request must be read whole before it is sent, and it is "
                                 "larger than %s",
                                 format_size(&exchange->arena, body_max(exchange))));
    return true;
}

static bool stage_body(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct session *session = relay->session;
    stream_flush(&session->client);
    struct http_event event = relay_read(relay->from_client, &session->client, SIZE_MAX);
    if (event.kind == HTTP_BAD)
        return refuse_ambiguous(relay, event.status, event.bytes);
    if (event.kind == HTTP_BODY && relay->spool.length + event.length > body_max(exchange))
        return refuse_large(exchange);
    if (event.kind == HTTP_BODY &&
        spool_add(&relay->spool, exchange->inspector ? -1 : exchange->gateway->directory,
                  event.bytes, event.length) < 0) {
        exchange_refuse(exchange, 503, "size",
                        "the gateway has no room for this request while others wait; try later");
        return true;
    }
    if (event.kind == HTTP_BODY)
        describe_part(exchange, event.bytes, event.length);
    stream_take(&session->client, event.used);
    if (event.kind == HTTP_END) {
        relay->request_read = true;
        return submit(relay);
    }
    if (event.used)
        session_set_timeout(session, BODY_PAUSE_MS);
    return session->timed_out ? refuse_ambiguous(relay, 408, "its body stopped arriving")
                              : event.used;
}

void relay_send_continue(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    if (exchange->request.minor && http_header_lists(&exchange->request, "Expect", "100-continue"))
        buffer_puts(&relay->session->client.out, "HTTP/1.1 100 Continue\r\n\r\n");
    http_header_set(&exchange->arena, &exchange->request, "Expect", NULL);
}

static bool take_request(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;

    describe_head(exchange);
    relay->arguments = exchange->firewall_request.arguments;
    list_each (each, &exchange->gateway->inspectors)
        if (!exchange->inspector && each->inspector->covers(exchange))
            exchange->inspector = each->inspector;
    const char *ambiguity = describe_ambiguity(exchange);
    if (ambiguity)
        return refuse_ambiguous(relay, 400, ambiguity);
    relay->spooled = exchange->inspector || describe_needs_body(exchange);
    if (!relay->spooled)
        return submit(relay);
    if (exchange->request.length > body_max(exchange))
        return refuse_large(exchange);
    relay_send_continue(relay);
    relay->stage = stage_body;
    return true;
}

static bool take_connect(struct http_relay *relay, const struct endpoint *host)
{
    struct session *session = relay->session;
    if (session->host.host)
        return refuse_ambiguous(relay, 400, "it asks for a tunnel within a tunnel");
    scoped_arena scratch = {0};
    struct endpoint kept = *host;
    kept.host = arena_strdup(&scratch, host->host);
    relay_free(relay);
    session_drop_server(session, false);
    session->owes_answer = true;
    return session_bind_host(session, &kept);
}

static bool stage_admission(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct refusal refusal;
    if (unlisted_waits(exchange->gateway, &exchange->host)) {
        session_set_timeout(relay->session, 0);
        return stage_waiting(relay);
    }
    session_set_timeout(relay->session, HEAD_MS);
    if (admission_admits(exchange->gateway, &exchange->arena, &exchange->host, &refusal))
        return take_request(relay);
    exchange_refuse(exchange, refusal.status, NULL, refusal.reason);
    return true;
}

static bool take_head(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct session *session = relay->session;
    const struct endpoint *bound = session->host.host ? &session->host : NULL;
    struct http_target destination;
    struct error err;
    relay->request_read = exchange->request.framing == BODY_NONE;
    if (http_target_read(&exchange->arena, &exchange->request, bound ? bound->port : 80,
                         &destination, &err) < 0)
        return refuse_ambiguous(relay, 400, err.text);
    if (text_equal(exchange->request.method, "CONNECT"))
        return take_connect(relay, &destination.host);
    if (!bound && !destination.in_line)
        return refuse_ambiguous(relay, 400, "this is a proxy, and it names no whole URL");
    if (bound && destination.has_host && !endpoint_is_same(bound, &destination.host))
        return refuse_ambiguous(relay, 421,
                                arena_printf(&exchange->arena, "it names %s on a connection to %s",
                                             endpoint_text(&exchange->arena, &destination.host),
                                             endpoint_text(&exchange->arena, bound)));
    exchange->host = bound ? *bound : destination.host;
    exchange->path = destination.path;
    exchange->query = destination.query;
    relay->secure = bound ? session->client.tls != NULL : destination.secure;
    if (bound)
        return take_request(relay);
    relay->stage = stage_admission;
    return true;
}

static bool stage_head(struct http_relay *relay)
{
    struct session *session = relay->session;
    struct http_event event = relay_read(relay->from_client, &session->client, SIZE_MAX);
    stream_take(&session->client, event.used);
    if (event.kind == HTTP_HEAD)
        return take_head(relay);
    if (event.kind == HTTP_BAD)
        return refuse_ambiguous(relay, event.status, event.bytes);
    return session->timed_out ? refuse_ambiguous(relay, 408, "its head took more than 30 seconds")
                              : event.used;
}

bool phase_http(struct session *session)
{
    struct net_stream *client = &session->client;
    if (session->relay)
        return session->relay->stage(session->relay);
    if (stream_fill(&session->server))
        session_drop_server(session, false);
    if (!stream_length(client))
        stream_fill(client);
    stream_take(client, strspn(stream_bytes(client), "\r\n"));
    if (!stream_length(client))
        return client->ended || session->timed_out ? session_enter(session, phase_closing)
                                                   : !client->dry;
    struct http_relay *relay = session->relay = must_realloc(NULL, sizeof *relay);
    *relay = (struct http_relay){
        .exchange = {.gateway = session->gateway, .host = session->host, .result = json_object()},
        .session = session,
        .stage = stage_head};
    relay->from_client = http_reader_new(&relay->exchange.arena, &relay->exchange.request, NULL);
    session_set_timeout(session, HEAD_MS);
    return true;
}
