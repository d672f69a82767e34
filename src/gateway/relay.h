/* One request's way through a session. Private to the gateway's HTTP files:
 *
 *   relay.c     reads the request, and ends the exchange
 *   describe.c  tells what action it is
 *   answer.c    answers in the server's place
 *   forward.c   sends it, and brings the response back */
#pragma once

#include "gateway/exchange.h"
#include "gateway/form.h"
#include "gateway/gzip_check.h"
#include "gateway/scrub.h"
#include "gateway/session.h"
#include "gateway/spool.h"
#include "lib/decompress.h"

#define REFUSAL_START "Stockade: "

struct http_relay {
    struct exchange exchange;
    struct session *session;
    bool (*stage)(struct http_relay *relay); /* as a session's phase */
    struct http_reader *from_client, *from_server;
    bool secure;
    unsigned retry_after;

    json_t *arguments; /* those that describe_head() made */
    bool spooled;      /* the whole body is read before anything is decided */
    struct spool spool;
    struct form form;
    bool request_read;

    struct http_head outgoing;
    int64_t since;
    bool sending, request_sent, reused, heard;
    unsigned interim; /* responses such as 100 and 103, which are dropped */
    uint64_t sent, received;

    bool responding; /* the client has been given a head */
    enum exchange_end end;
    struct http_head incoming; /* the response's framing, as the server sent it */
    struct scrubber scrubber;
    struct decompressor *decompressor; /* NULL if the body passes as it is */
    struct gzip_check gzip_check;
};

static inline struct http_relay *relay_of(struct exchange *exchange)
{
    return (struct http_relay *)exchange;
}

/* relay.c. The next event of a message; it reads from the stream when it must, at most `most`. */
struct http_event relay_read(struct http_reader *reader, struct net_stream *stream, size_t most);
/* Tells a client that sent `Expect: 100-continue` to send its body. */
void relay_send_continue(struct http_relay *relay);
/* Ends the exchange at once, and with it the session. */
bool relay_cut(struct http_relay *relay, const char *why);
bool stage_finishing(struct http_relay *relay);

/* describe.c */
void describe_head(struct exchange *exchange);
/* Why a server might take the request for another than the rules would see; or NULL. */
const char *describe_ambiguity(struct exchange *exchange);
bool describe_needs_body(struct exchange *exchange);
/* Each part of a body, on its way into the spool. */
void describe_part(struct exchange *exchange, const char *bytes, size_t length);
/* With the body in the spool. Returns as describe_ambiguity(). */
const char *describe_body(struct exchange *exchange, const struct spool *spool);
/* What an approver is shown. */
void describe_content(struct exchange *exchange, const struct spool *spool);

/* answer.c */
unsigned firewall_decision_status(const struct firewall_decision *decision);
void answer_mock(struct exchange *exchange, const struct tool *tool);
/* A whole response that ends the connection. */
void refusal_write(const struct refusal *refusal, struct buffer *out);

/* forward.c */
bool stage_connecting(struct http_relay *relay);
