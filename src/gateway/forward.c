/* Both bodies flow at once, a part at a time, and a part is read only when the last has been sent.
 * A response's parts pass these in turn: decompression, the scrubber, the inspector. A
 * compressed response of known length is first kept back whole; see gzip_check.h. */
#include "gateway/broker.h"
#include "gateway/relay.h"
#include "gateway/upstream.h"
#include "lib/text.h"

#include <sys/param.h>

/* Deflate can grow a thousandfold, so it is read in small parts. */
enum { PART = 64 * 1024, DEFLATED_PART = 1024, HALF_CLOSED_MS = 60000 };

static struct secret_set *secrets_of(const struct http_relay *relay)
{
    return relay->exchange.gateway->secrets;
}

static bool reads_response(const struct http_relay *relay)
{
    return relay->exchange.inspector ||
           (broker_has_secrets(relay->exchange.gateway) &&
            (relay->session->route.forwarded ||
             gateway_reads(relay->exchange.gateway->policy, &relay->exchange.host)));
}

static bool fail_upstream(struct http_relay *relay, const char *why)
{
    struct exchange *exchange = &relay->exchange;
    const char *reason =
        arena_printf(&exchange->arena, "the response of %s cannot be passed on: %s",
                     exchange->firewall_request.target, why);
    /* A kept connection can close just as it is used again. Clients expect that, and retry if the
     * connection is simply closed. */
    if (relay->responding || (relay->reused && !relay->heard))
        return relay_cut(relay, reason);
    exchange_refuse(exchange, 502, NULL, reason);
    return true;
}

static bool send_spooled(struct http_relay *relay)
{
    const struct exchange *exchange = &relay->exchange;
    struct buffer *out = &relay->session->server.out;
    ssize_t length = (ssize_t)MIN(PART, relay->outgoing.length - relay->sent);
    if (length && exchange->inspector)
        buffer_add(out, exchange->body + relay->sent, (size_t)length);
    else if (length && (length = spool_read(&relay->spool, relay->sent, out)) < 0)
        return false;
    relay->sent += (size_t)length;
    relay->request_sent = relay->sent == relay->outgoing.length;
    return true;
}

/* 1 if it got anywhere, 0 if not, -1 if the request is broken. */
static int send_body(struct http_relay *relay)
{
    struct net_stream *client = &relay->session->client, *server = &relay->session->server;
    if (!stream_flush(server) || relay->request_sent)
        return 0;
    if (relay->spooled)
        return send_spooled(relay) ? 1 : -1;
    size_t moved = http_body_left(relay->from_client)
                       ? stream_pass(client, server, http_body_left(relay->from_client))
                       : 0;
    http_body_skip(relay->from_client, moved);
    relay->sent += moved;
    if (moved)
        return 1;
    struct http_event event = relay_read(relay->from_client, client, SIZE_MAX);
    if (event.kind == HTTP_BODY || event.kind == HTTP_END)
        http_body_write(&relay->outgoing, event.bytes, event.length, &server->out);
    stream_take(client, event.used);
    relay->sent += event.length;
    relay->request_read = relay->request_sent = event.kind == HTTP_END;
    return event.kind == HTTP_BAD ? -1 : event.kind != HTTP_MORE || event.used;
}

/* A length of 0 is the body's end. */
static bool deliver(struct http_relay *relay, const char *bytes, size_t length)
{
    struct exchange *exchange = &relay->exchange;
    struct buffer *out = &relay->session->client.out;
    scoped_buffer clean = {0};
    scoped_buffer seen = {0};
    bool end = !length;
    if (reads_response(relay) && broker_has_secrets(relay->exchange.gateway)) {
        scrub_stream(&relay->scrubber, secrets_of(relay), bytes, length, &clean);
        bytes = clean.data;
        length = clean.length;
    }
    if (exchange->inspector && exchange->inspector->data) {
        if ((length && !exchange->inspector->data(exchange, bytes, length, &seen)) ||
            (end && !exchange->inspector->data(exchange, "", 0, &seen)))
            return false;
        bytes = seen.data;
        length = seen.length;
    }
    if (length)
        http_body_write(&exchange->response, bytes, length, out);
    if (end)
        http_body_write(&exchange->response, "", 0, out);
    return true;
}

static bool deliver_piece(void *relay, const char *bytes, size_t length)
{
    return deliver(relay, bytes, length);
}

static bool decompress_and_deliver(struct http_relay *relay, const char *bytes, size_t length)
{
    if (!relay->decompressor)
        return deliver(relay, bytes, length);
    return decompressor_feed(relay->decompressor, bytes, length, deliver_piece, relay);
}

static bool finish(struct http_relay *relay)
{
    if ((relay->decompressor && !decompressor_is_complete(relay->decompressor)) ||
        !deliver(relay, "", 0))
        return fail_upstream(relay, "its end is malformed");
    if (!relay->incoming.keep_alive || !relay->request_sent ||
        !stream_flush(&relay->session->server))
        session_drop_server(relay->session, !relay->request_sent);
    relay->exchange.response.keep_alive &= relay->request_read;
    relay->end = EXCHANGE_WHOLE;
    relay->stage = stage_finishing;
    return true;
}

static bool receive_body(struct http_relay *relay)
{
    struct net_stream *client = &relay->session->client, *server = &relay->session->server;
    if (!stream_flush(client))
        return false;
    uint64_t left = reads_response(relay) ? 0 : http_body_left(relay->from_server);
    size_t moved = left ? stream_pass(server, client, left) : 0;
    http_body_skip(relay->from_server, moved);
    relay->received += moved;
    if (moved)
        return true;
    /* All that has been read goes out in one write, unless decompression has made it large. */
    for (bool any = false;; any = true) {
        struct http_event event =
            relay_read(relay->from_server, server, relay->decompressor ? DEFLATED_PART : SIZE_MAX);
        if (event.kind == HTTP_BAD)
            return fail_upstream(relay, event.bytes);
        if (event.kind == HTTP_BODY && !decompress_and_deliver(relay, event.bytes, event.length))
            return fail_upstream(relay, "its body is malformed, or past a limit");
        stream_take(server, event.used);
        relay->received += event.length;
        if (event.kind == HTTP_END)
            return finish(relay);
        if (!stream_length(server) || client->out.length >= PART)
            return any || event.used;
    }
}

static bool stage_upgraded(struct http_relay *relay)
{
    struct net_stream *client = &relay->session->client, *server = &relay->session->server;
    size_t up = stream_pass(client, server, UINT64_MAX);
    size_t down = 0;
    if (!reads_response(relay)) {
        down = stream_pass(server, client, UINT64_MAX);
    } else if (stream_flush(client) && (stream_length(server) || stream_fill(server))) {
        down = stream_length(server);
        scrub_stream(&relay->scrubber, secrets_of(relay), stream_bytes(server), down, &client->out);
        stream_take(server, down);
    }
    relay->sent += up;
    relay->received += down;
    if (up || down)
        return true;
    if (client->ended && !stream_length(client) && stream_flush(server))
        stream_shut(server);
    if (!client->broken && !(server->ended && !stream_length(server)))
        return false;
    relay->exchange.response.keep_alive = false;
    relay->end = EXCHANGE_WHOLE;
    relay->stage = stage_finishing;
    return true;
}

/* What cannot be read cannot be searched for secrets, so it does not pass. */
static bool prepare_decompression(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    const char *coding = http_header(&exchange->response, "Content-Encoding");
    if (!reads_response(relay) || !coding || relay->incoming.framing == BODY_NONE)
        return true;
    if (http_header_count(&exchange->response, "Content-Encoding") > 1)
        return false;
    if (!*coding || strcasecmp(coding, "identity") == 0)
        return true;
    /* Not zstd: each connection could cost a 32 MiB window, and one part could grow as large. */
    if (compression_named(coding) != COMPRESSION_ZLIB)
        return false;
    relay->decompressor = decompressor_new(COMPRESSION_ZLIB);
    return relay->decompressor;
}

static void send_response_head(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct http_head *response = &exchange->response;
    struct buffer *out = &relay->session->client.out;
    if (relay->decompressor)
        http_header_set(&exchange->arena, response, "Content-Encoding", NULL);
    if (exchange->inspector && exchange->inspector->head)
        exchange->inspector->head(exchange);
    if (response->framing != BODY_NONE &&
        (response->framing != BODY_LENGTH || relay->decompressor ||
         (exchange->inspector && exchange->inspector->data)))
        response->framing = exchange->request.minor ? BODY_CHUNKED : BODY_UNTIL_CLOSE;
    response->keep_alive = exchange->request.keep_alive;
    http_header_set(&exchange->arena, response, "Alt-Svc", NULL); /* there is no UDP */
    size_t start = out->length;
    http_head_write(response, out);
    scrub_text(secrets_of(relay), out->data + start, out->length - start);
    relay->responding = true;
}

static bool stage_delivering_gzip(struct http_relay *relay)
{
    struct gzip_check *check = &relay->gzip_check;
    struct net_stream *client = &relay->session->client;
    scoped_buffer part = {0};
    if (!stream_flush(client))
        return client->broken && relay_cut(relay, "the client disconnected");
    if (check->delivered == check->spool.length)
        return finish(relay);
    if (spool_read(&check->spool, check->delivered, &part) < 0)
        return relay_cut(relay, "the spool cannot be read");
    size_t length = relay->decompressor ? MIN(part.length, DEFLATED_PART) : part.length;
    check->delivered += length;
    return decompress_and_deliver(relay, part.data, length) ||
           fail_upstream(relay, "its body is malformed");
}

static bool end_gzip_check(struct http_relay *relay)
{
    if (!decompressor_is_complete(relay->decompressor))
        return fail_upstream(relay, "its end is malformed");
    decompressor_free(relay->decompressor);
    relay->decompressor = NULL;
    if (relay->gzip_check.found && !(relay->decompressor = decompressor_new(COMPRESSION_ZLIB)))
        return fail_upstream(relay, "it cannot be decompressed");
    send_response_head(relay);
    relay->stage = stage_delivering_gzip;
    return true;
}

static bool receive_gzip(struct http_relay *relay)
{
    struct gzip_check *check = &relay->gzip_check;
    struct net_stream *server = &relay->session->server;
    struct http_event event = relay_read(relay->from_server, server, DEFLATED_PART);
    if (event.kind == HTTP_BAD)
        return fail_upstream(relay, event.bytes);
    if (event.kind == HTTP_END)
        return end_gzip_check(relay);
    if (event.kind != HTTP_BODY)
        return event.used;
    if (spool_add(&check->spool, relay->exchange.gateway->directory, event.bytes, event.length) < 0)
        return fail_upstream(relay, "the gateway has no room for it while others wait");
    if (!decompressor_feed(relay->decompressor, event.bytes, event.length, gzip_check_search,
                           check))
        return fail_upstream(relay, "its body is malformed");
    stream_take(server, event.used);
    relay->received += event.length;
    return true;
}

static bool take_response(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct http_head *response = &exchange->response;
    relay->incoming = *response;
    if (response->upgrade && !(exchange->request.upgrade && relay->request_sent))
        return fail_upstream(relay, "it switches protocols without being asked");
    if (!prepare_decompression(relay))
        return fail_upstream(relay, "it is compressed in a way that cannot be read");
    if (response->status == 401)
        broker_invalidate(exchange->gateway, &exchange->host, &exchange->request);
    if (relay->decompressor && !exchange->inspector && response->framing == BODY_LENGTH &&
        response->length <= SPOOL_MAX) {
        relay->gzip_check.secrets = secrets_of(relay);
        return true;
    }
    send_response_head(relay);
    if (response->upgrade)
        relay->stage = stage_upgraded;
    return true;
}

static bool receive_head(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct net_stream *server = &relay->session->server;
    enum { INTERIM_MAX = 16 };
    struct http_event event = relay_read(relay->from_server, server, SIZE_MAX);
    stream_take(server, event.used);
    relay->heard |= event.used > 0;
    if (event.kind == HTTP_BAD)
        return fail_upstream(relay, event.bytes);
    if (event.kind != HTTP_HEAD)
        return event.used;
    if (exchange->response.status >= 200 || exchange->response.upgrade)
        return take_response(relay);
    relay->from_server = http_reader_new(&exchange->arena, &exchange->response, &relay->outgoing);
    return ++relay->interim < INTERIM_MAX || fail_upstream(relay, "it has no final response");
}

/* A client may close its half and still read. One that has really gone must not hold a
 * reservation, or for long a connection on which nothing moves. */
static bool client_has_left(struct http_relay *relay)
{
    struct session *session = relay->session;
    struct net_stream *client = &session->client;
    if (relay->request_read && !stream_length(client))
        stream_fill(client);
    if (client->ended && relay->request_read && !evtimer_pending(session->alarm, NULL) &&
        !session->timed_out)
        session_set_timeout(session, HALF_CLOSED_MS);
    return client->broken || session->timed_out || (client->ended && relay->exchange.inspector);
}

static bool receive(struct http_relay *relay)
{
    if (relay->responding)
        return receive_body(relay);
    if (relay->gzip_check.secrets)
        return receive_gzip(relay);
    return receive_head(relay);
}

static bool stage_flowing(struct http_relay *relay)
{
    struct session *session = relay->session; /* it outlasts a cut */
    stream_flush(&session->client);
    int sent = send_body(relay);
    if (sent < 0)
        return relay_cut(relay, "the request's body is malformed, or was cut short");
    if (receive(relay)) {
        if (session->client.ended && session->relay)
            session_set_timeout(session, 0);
        return true;
    }
    return client_has_left(relay) ? relay_cut(relay, "the client disconnected") : sent;
}

static void make_outgoing(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct arena *arena = &exchange->arena;
    struct http_head *outgoing = &relay->outgoing;
    bool forwarded = relay->session->route.forwarded;
    struct endpoint host = exchange->host;
    host.port = host.port == (relay->secure ? 443 : 80) ? ANY_PORT : host.port;
    relay_send_continue(relay);
    *outgoing = (struct http_head){.method = exchange->request.method,
                                   .framing = exchange->request.framing,
                                   .length = exchange->request.length,
                                   .keep_alive = true,
                                   .upgrade = exchange->request.upgrade};
    list_each (header, &exchange->request.headers)
        *list_push(arena, &outgoing->headers) = *header;
    outgoing->target = arena_printf(arena, "%s%s%s%s%s", forwarded ? "http://" : "",
                                    forwarded ? endpoint_text(arena, &host) : "", exchange->path,
                                    exchange->query ? "?" : "", exchange->query ?: "");
    http_header_set(arena, outgoing, "Host", endpoint_text(arena, &host));
    http_header_set(arena, outgoing, "Proxy-Authorization",
                    forwarded ? exchange->gateway->upstream->login : NULL);
    if (relay->spooled) {
        outgoing->length = exchange->inspector ? exchange->body_length : relay->spool.length;
        outgoing->framing = outgoing->length || outgoing->framing ? BODY_LENGTH : BODY_NONE;
    }
    if (reads_response(relay)) {
        http_header_set(arena, outgoing, "Accept-Encoding", "identity");
        http_header_set(arena, outgoing, "Sec-WebSocket-Extensions", NULL);
    }
}

bool stage_connecting(struct http_relay *relay)
{
    struct exchange *exchange = &relay->exchange;
    struct session *session = relay->session;
    struct error err;
    int ready =
        broker_ready(exchange->gateway, &exchange->host, &exchange->request, relay->since, &err);
    if (ready < 0)
        exchange_refuse(exchange, 502, NULL, err.text);
    if (ready > 0 &&
        (ready = session_connect(session, &exchange->arena, &exchange->host, relay->secure)) < 0)
        exchange_refuse(exchange, session->route.problem.status, NULL,
                        session->route.problem.reason);
    if (ready <= 0)
        return ready;
    make_outgoing(relay);
    /* Plain text to port 443 is the agent's choice, not the server's. */
    bool exposed = !relay->secure && (!session->route.internal || exchange->host.port == 443);
    if (broker_swap(exchange->gateway, &exchange->arena, &exchange->host, exposed, &relay->outgoing,
                    &err) < 0) {
        exchange_refuse(exchange, 403, "credentials", err.text);
        return true;
    }
    relay->reused = session->server.bytes_in > 0;
    http_head_write(&relay->outgoing, &session->server.out);
    relay->from_server = http_reader_new(&exchange->arena, &exchange->response, &relay->outgoing);
    relay->sending = true;
    relay->end = EXCHANGE_CUT;
    relay->stage = stage_flowing;
    /* The head and the start of the body go out together. */
    return !relay->spooled || send_spooled(relay) || relay_cut(relay, "the spool cannot be read");
}
