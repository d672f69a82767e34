/* The gateway's inspector for calls to models. A call reserves the most that it could cost before
 * it leaves, so calls in parallel cannot pass the cap; the provider's own count then replaces that.
 * One that does not fit beside those in flight waits for them, in the order of arrival. */
#include "gateway/model/inspector.h"
#include "gateway/model/account.h"
#include "gateway/model/api_error.h"
#include "gateway/model/dialect.h"
#include "gateway/model/pricing.h"
#include "gateway/model/reply.h"
#include "gateway/model/transcript.h"
#include "lib/decompress.h"
#include "lib/text.h"
#include "lib/units.h"
#include "proto/gateway_launch.h"

#include <sys/queue.h>

enum {
    WAIT_MAX_MS = 5 * 60 * 1000, /* SDKs give up after ten minutes */
    POLL_MS = 250,               /* the run's other gateways settle without telling this one */
    UNPACKED_MAX = 8 * REQUEST_MAX,
};

struct call {
    struct exchange *exchange;
    struct model_route route;
    struct buffer unpacked, rewritten;
    struct request request;
    const struct price *price;
    struct model_reply reply;

    enum { CALL_NEW, CALL_WAITING, CALL_SENT } stage;
    int64_t waiting_since;
    TAILQ_ENTRY(call) queue;
    struct budget_fit fit;
    unsigned status; /* of the provider's response */
};

struct metering {
    struct gateway *gateway;
    const struct budget_policy *budget;
    bool capped;
    struct budget_account account;
    struct pricing pricing;
    struct transcript *transcript;
    struct message_cache *messages; /* made at the first call */
    TAILQ_HEAD(, call) waiting;
    struct event *wake;
    size_t unpacked; /* bytes, over all calls */

    /* For the end of the run */
    const char *first_refusal, *removed;
    uint64_t clamped;
    uint64_t met_limit; /* the limit that a reply met, of a request that had none; or 0 */
    bool unsettled;
};

/* NULL if the policy has no models. */
static struct metering *metering_of(const struct gateway *gateway)
{
    return inspector_state(gateway, &model_inspector);
}

static struct model_route route_of(struct arena *arena, const struct exchange *exchange)
{
    const struct policy *policy = exchange->gateway->policy;
    struct model_route route = route_find(arena, &policy->models, &exchange->action);
    if (route.is_search && (policy->budget.web_search || policy->budget.server_tools))
        route.kind = ROUTE_FREE;
    return route;
}

static struct decision decision_for(struct arena *arena, const struct exchange *exchange)
{
    return decide(arena, exchange->gateway->policy, &exchange->action);
}

/* Under a cap, that includes each write that might cost money and could be sent. */
static bool covers(const struct exchange *exchange)
{
    scoped_arena scratch = {0};
    const struct metering *metering = metering_of(exchange->gateway);
    enum route_kind kind = route_of(&scratch, exchange).kind;
    if (!metering || kind == ROUTE_OTHER)
        return false;
    if (kind >= ROUTE_SOCKET)
        return true;
    enum answer answer = decision_for(&scratch, exchange).answer;
    return metering->capped && (answer == ANSWER_ALLOW || answer == ANSWER_ASK);
}

static bool has_prompt(const struct exchange *exchange)
{
    const char *encoding = http_header(&exchange->request, "Content-Encoding");
    scoped_buffer plain = {0};
    struct error ignored;
    if (!encoding)
        return body_could_be_prompt(exchange->body, exchange->body_length);
    return decompress(encoding, exchange->body, exchange->body_length, REQUEST_MAX, &plain,
                      &ignored) < 0 ||
           body_could_be_prompt(buffer_text(&plain), plain.length);
}

/* A write to a path that the meter does not know needs a rule or a person behind it. Even then it
 * must not hold a prompt: a server may have routes of its own for its models, as Ollama does. */
static bool releases(const struct exchange *exchange)
{
    scoped_arena scratch = {0};
    if (route_of(&scratch, exchange).kind != ROUTE_UNKNOWN)
        return false;
    struct decision decision = decision_for(&scratch, exchange);
    return (decision.tool || decision.answer == ANSWER_ASK) && !has_prompt(exchange);
}

/* Refusals */

static void format_refusal(struct exchange *exchange, const char *reason, struct buffer *body)
{
    struct arena *arena = &exchange->arena;
    struct http_head *response = &exchange->response;
    http_header_set(arena, response, "Content-Type", "application/json");
    if (!status_invites_retry(response->status))
        http_header_set(arena, response, "X-Should-Retry", "false");
    response->status =
        api_error_write(route_of(arena, exchange).api, response->status, reason, body);
}

PRINTF_LIKE(4)
static bool refuse(struct exchange *exchange, unsigned status, const char *rule, const char *format,
                   ...)
{
    struct metering *metering = metering_of(exchange->gateway);
    struct error ignored;
    va_list args;
    va_start(args, format);
    const char *reason = arena_vprintf(&exchange->arena, format, args);
    va_end(args);
    if (exchange->state && route_is_metered(&((struct call *)exchange->state)->route)) {
        account_note_refusal(&metering->account, &ignored);
        if (!metering->first_refusal)
            metering->first_refusal = arena_strdup(metering->gateway->arena, reason);
    }
    exchange_refuse(exchange, status, rule, reason);
    return false;
}

static void refuse_as_spent(struct call *call, const struct ledger *ledger)
{
    struct arena *arena = &call->exchange->arena;
    struct cost left = cost_minus(ledger->cap, ledger->spent), need = call->fit.cost;
    bool money = ledger->cap.usd && need.usd > left.usd;
    const char *key = money ? "budget.usd" : "budget.tokens";
    const char *amounts =
        money ? arena_printf(arena, "%s of %s is left, and it could cost %s",
                             format_usd(arena, left.usd), format_usd(arena, ledger->cap.usd),
                             format_usd(arena, need.usd))
              : arena_printf(arena, "%s of %s tokens are left, and it could take %s",
                             format_count(arena, left.tokens),
                             format_count(arena, ledger->cap.tokens),
                             format_count(arena, need.tokens));
    const char *why = !call->request.unseen || call->request.bound.fair_input
                          ? ""
                          : arena_printf(arena,
                                         " It has input of unknown size (%s), which counts as a "
                                         "whole window of budget.context tokens.",
                                         call->request.unseen);
    gateway_message_send(call->exchange->gateway->supervisor, GATEWAY_SPENT, key);
    refuse(call->exchange, 402, key,
           "the run's budget cannot cover this call: %s.%s Do not try again; only the user can "
           "raise %s, as with `stockade allow --%s AMOUNT`",
           amounts, why, key, money ? "usd" : "tokens");
}

/* Before the firewall */

static bool take_body(struct call *call)
{
    struct exchange *exchange = call->exchange;
    struct metering *metering = metering_of(exchange->gateway);
    const char *encoding = http_header(&exchange->request, "Content-Encoding");
    struct error err;
    if (http_header_count(&exchange->request, "Content-Encoding") > 1)
        return refuse(exchange, 415, "models", "the request has more than one Content-Encoding");
    if (!encoding || strcasecmp(encoding, "identity") == 0)
        return true;
    if (metering->unpacked > UNPACKED_MAX)
        return refuse(exchange, 429, "models", "too many large requests are open; try again");
    int result = decompress(encoding, exchange->body, exchange->body_length, REQUEST_MAX,
                            &call->unpacked, &err);
    if (result < 0) {
        buffer_free(&call->unpacked);
        return refuse(exchange, err.code == EFBIG ? 413 : 400, "models",
                      "the request cannot be metered: %s", err.text);
    }
    /* The provider gets the very bytes that were read. */
    metering->unpacked += call->unpacked.length;
    exchange->body = buffer_text(&call->unpacked);
    exchange->body_length = call->unpacked.length;
    http_header_set(&exchange->arena, &exchange->request, "Content-Encoding", NULL);
    return true;
}

static struct model_choice choice_of(const struct call *call)
{
    return (struct model_choice){call->request.model, call->request.tier};
}

static bool find_price(struct call *call)
{
    struct exchange *exchange = call->exchange;
    const struct metering *metering = metering_of(exchange->gateway);
    struct model_choice unpriced = {0};
    if (call->request.model)
        call->price = pricing_quote(&metering->pricing, choice_of(call), &unpriced);
    if (call->price || !metering->budget->usd)
        return true;
    if (!unpriced.model)
        return refuse(exchange, 400, "budget.prices", "the request names no model to price");
    return refuse(exchange, 402, "budget.prices",
                  "the budget is in dollars, and has no price for this model. The user can add "
                  "\"%s%s%s\" to budget.prices",
                  unpriced.model, unpriced.tier ? "+" : "", unpriced.tier ?: "");
}

static bool read_request(struct call *call)
{
    struct exchange *exchange = call->exchange;
    struct metering *metering = metering_of(exchange->gateway);
    struct error err;
    metering->messages = metering->messages ?: message_cache_new();
    if (request_read(&exchange->arena, &call->route, metering->budget, metering->messages,
                     (struct span){exchange->body, exchange->body_length}, &call->request,
                     &err) < 0)
        return refuse(exchange, 400, "models", "the request cannot be metered: %s", err.text);
    exchange->firewall_request.model = call->request.model;
    if (metering->capped && call->request.unbounded)
        return refuse(exchange, 402, "budget", "the call cannot be held to the run's budget: %s",
                      call->request.unbounded);
    return find_price(call);
}

static bool describe(struct exchange *exchange)
{
    struct call *call = exchange->state = arena_alloc(&exchange->arena, sizeof *call);
    *call = (struct call){.exchange = exchange, .route = route_of(&exchange->arena, exchange)};
    bool socket = text_equal(exchange->action.method, "WEBSOCKET");
    if (call->route.kind == ROUTE_SOCKET) {
        /* Not worth a line among the refusals: the client goes on over HTTP by itself. */
        exchange_refuse(exchange, 426, NULL, "model calls are metered over HTTP; use that");
        return false;
    }
    if (call->route.kind < ROUTE_SOCKET && call->route.is_search)
        return refuse(exchange, 402, "budget",
                      "the run has a budget, and the cost of a web search cannot be metered. The "
                      "user can accept that with budget.web_search");
    if (call->route.kind < ROUTE_SOCKET && call->route.unlisted_root && !socket)
        return refuse(exchange, 402, "budget",
                      "the run has a budget, and the cost of POST %.200s cannot be metered. If a "
                      "gateway serves the API there, the user can give its entry under `models` "
                      "`root: %.200s`",
                      exchange->path, call->route.unlisted_root);
    if (call->route.kind < ROUTE_SOCKET)
        return refuse(exchange, socket ? 426 : 402, "budget",
                      "the run has a budget, and the cost of %s %.200s cannot be metered as a "
                      "call to the %s API%s",
                      exchange->action.method, exchange->path, model_api_names[call->route.api],
                      call->route.kind == ROUTE_UNKNOWN && !has_prompt(exchange)
                          ? ". If it is free, the user can allow it under `tools`"
                          : "");
    exchange->action.model_call = true;
    exchange->firewall_request.model = call->route.model;
    return call->route.kind == ROUTE_FREE || (take_body(call) && read_request(call));
}

/* After it */

static json_t *transcript_fields(const struct call *call)
{
    scoped_arena scratch = {0};
    const struct exchange *exchange = call->exchange;
    const char *model = call->request.model;
    return json_pack("{sI ss ss*}", "of", (json_int_t)exchange->line, "api",
                     model_api_names[call->route.api], "model",
                     model ? audit_redact(exchange->gateway->audit, &scratch, model, strlen(model))
                           : NULL);
}

static bool gets_a_limit(const struct metering *metering, const struct call *call)
{
    return metering->capped && !call->request.asked && !call->request.fixed;
}

static void note_changes(struct metering *metering, const struct call *call)
{
    json_t *result = call->exchange->result;
    if (call->fit.output < call->request.bound.output) {
        json_object_set_new(result, "clamped", json_integer((json_int_t)call->fit.output));
        metering->clamped++;
    }
    if (gets_a_limit(metering, call))
        json_object_set_new(result, "limited", json_integer((json_int_t)call->fit.output));
    if (metering->capped && call->request.removed) {
        json_object_set_new(result, "removed", json_string(call->request.removed));
        if (!metering->removed)
            metering->removed = arena_strdup(metering->gateway->arena, call->request.removed);
    }
}

static void send_call(struct metering *metering, struct call *call)
{
    struct exchange *exchange = call->exchange;
    struct error err;
    call->stage = CALL_SENT;
    call->request.bound.input = call->fit.input;
    call->reply = (struct model_reply){.kind = call->route.kind,
                                       .wants_parts = metering->transcript != NULL,
                                       .hides_usage = call->request.hides_usage};
    note_changes(metering, call);
    if (transcript_prompt(metering->transcript, transcript_fields(call), &call->request, &err) < 0)
        gateway_notice(metering->gateway, "the transcript is incomplete: %s", err.text);
    if (request_rewrite(&call->request, metering->capped, call->fit.output, &call->rewritten)) {
        exchange->body = call->rewritten.data;
        exchange->body_length = call->rewritten.length;
    }
    /* It was read as JSON in UTF-8, and must not be read as anything else. */
    http_header_set(&exchange->arena, &exchange->request, "Content-Type", "application/json");
    exchange_send(exchange);
}

/* Sends the first call in the queue or refuses it. False if it must wait. */
static bool try_first(struct metering *metering)
{
    struct call *call = TAILQ_FIRST(&metering->waiting);
    struct ledger ledger;
    struct error err;
    bool broken = account_reserve(&metering->account, &call->request.bound, call->price, &call->fit,
                                  &ledger, &err) < 0;
    if (!broken && call->fit.when == FIT_LATER && clock_ms() - call->waiting_since < WAIT_MAX_MS)
        return false;
    TAILQ_REMOVE(&metering->waiting, call, queue);
    call->stage = CALL_NEW;
    if (broken)
        refuse(call->exchange, 503, "budget", "the call cannot be recorded: %s", err.text);
    else if (call->fit.when == FIT_LATER)
        refuse(
            call->exchange, 429, "budget",
            "what is left of the budget is reserved by calls in flight; try again when they end");
    else if (call->fit.when == FIT_NEVER)
        refuse_as_spent(call, &ledger);
    else
        send_call(metering, call);
    return true;
}

static void serve_queue(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct metering *metering = context;
    while (!TAILQ_EMPTY(&metering->waiting) && try_first(metering))
        continue;
    if (!TAILQ_EMPTY(&metering->waiting))
        evtimer_add(metering->wake, &(struct timeval){.tv_usec = POLL_MS * 1000L});
}

static void admit(struct exchange *exchange)
{
    struct metering *metering = metering_of(exchange->gateway);
    struct call *call = exchange->state;
    if (call->route.kind == ROUTE_FREE) {
        exchange_send(exchange);
        return;
    }
    call->stage = CALL_WAITING;
    call->waiting_since = clock_ms();
    TAILQ_INSERT_TAIL(&metering->waiting, call, queue);
    serve_queue(-1, 0, metering);
}

static void head(struct exchange *exchange)
{
    ((struct call *)exchange->state)->status = exchange->response.status;
}

static bool data(struct exchange *exchange, const char *bytes, size_t length, struct buffer *out)
{
    struct call *call = exchange->state;
    if (call->stage == CALL_SENT && call->status < 300)
        reply_take(&call->reply, bytes, length, out);
    else
        buffer_add(out, bytes, length);
    return true;
}

/* A provider does not bill what it turns down. A time-out or a proxy's error says nothing of
 * whether the model ran. */
static bool is_unbilled(unsigned status)
{
    return (status >= 300 && status < 502 && status != 408 && status != 499) || status == 503 ||
           status == 529;
}

static struct model_choice served_choice(const struct call *call)
{
    return (struct model_choice){call->reply.model, call->reply.tier};
}

static struct settlement settlement_of(const struct call *call, enum exchange_end how)
{
    struct settlement settlement = {SETTLE_REFUND, call->fit.cost, {0}, call->price};
    if (reply_is_counted(&call->reply) || reply_failed_early(&call->reply)) {
        settlement.how = SETTLE_COUNTED;
        settlement.usage = call->reply.usage;
        if (call->request.model)
            settlement.price =
                pricing_settle(metering_of(call->exchange->gateway)->budget, choice_of(call),
                               served_choice(call), &settlement.usage);
    } else if (how != EXCHANGE_UNSENT && !is_unbilled(call->status)) {
        settlement.how = SETTLE_KEEP;
        settlement.usage = bound_usage(&call->request.bound, call->fit.output, call->price);
        struct cost seen = usage_cost(&call->reply.usage, call->price);
        if (seen.tokens > call->fit.cost.tokens || seen.usd > call->fit.cost.usd)
            usage_add(&settlement.usage, &call->reply.usage);
    }
    return settlement;
}

static void settle(struct metering *metering, struct call *call, enum exchange_end how)
{
    struct settlement settlement = settlement_of(call, how);
    struct error err;
    if (call->request.model)
        pricing_learn(&metering->pricing, choice_of(call), served_choice(call));
    if (account_settle(&metering->account, &settlement, &err) < 0 && !metering->unsettled) {
        gateway_notice(metering->gateway, "the budget reserved for a call was not released: %s",
                       err.text);
        metering->unsettled = true;
    }
    if (metering->capped && account_is_low(&metering->account))
        gateway_message_send(metering->gateway->supervisor, GATEWAY_CHANGED, "");
    if (gets_a_limit(metering, call) && call->reply.usage.output >= call->fit.output)
        metering->met_limit = call->fit.output;
    json_auto_t *cost = json_pack("{so}", "usage", usage_json(&settlement.usage));
    if (settlement.price)
        json_object_set_new(cost, "usd",
                            usd_json(usage_cost(&settlement.usage, settlement.price).usd));
    if (settlement.how == SETTLE_KEEP)
        json_object_set_new(cost, "estimated", json_true());
    json_object_update(call->exchange->result, cost);

    json_t *fields = transcript_fields(call);
    if (call->status)
        json_object_set_new(fields, "status", json_integer(call->status));
    json_object_update(fields, cost);
    content_tidy(&call->reply.parts);
    if (transcript_reply(metering->transcript, fields, &call->reply.parts, &err) < 0)
        gateway_notice(metering->gateway, "the transcript is incomplete: %s", err.text);
}

static void end(struct exchange *exchange, enum exchange_end how)
{
    struct metering *metering = metering_of(exchange->gateway);
    struct call *call = exchange->state;
    if (!call)
        return;
    if (call->stage == CALL_WAITING)
        TAILQ_REMOVE(&metering->waiting, call, queue);
    if (call->stage == CALL_SENT)
        settle(metering, call, how);
    metering->unpacked -= call->unpacked.length;
    buffer_free(&call->unpacked);
    buffer_free(&call->rewritten);
    reply_free(&call->reply);
    /* Not from here: a gateway that is closing ends every exchange, and must send none. */
    if (!TAILQ_EMPTY(&metering->waiting))
        evtimer_add(metering->wake, &(struct timeval){0});
}

/* The run */

static int metering_open(struct gateway *gateway, void **state, struct error *err)
{
    const struct budget_policy *budget = &gateway->policy->budget;
    if (!gateway->policy->models.count)
        return 0;
    struct metering *metering = arena_alloc(gateway->arena, sizeof *metering);
    *metering = (struct metering){.gateway = gateway,
                                  .budget = budget,
                                  .capped = budget_has_cap(budget),
                                  .pricing = {.arena = gateway->arena, .budget = budget}};
    TAILQ_INIT(&metering->waiting);
    if (account_open(&metering->account, gateway->directory, budget, !gateway->server, err) < 0)
        return -1;
    if (!budget->no_transcript && !(metering->transcript = transcript_open(
                                        gateway->arena, gateway->directory, gateway->audit, err)))
        return -1;
    if (!(metering->wake = evtimer_new(gateway->loop, serve_queue, metering)))
        return fail(err, "cannot make a timer");
    *state = metering;
    return 0;
}

static const char *calls_text(struct arena *arena, uint64_t count)
{
    return arena_printf(arena, "%s call%s", format_count(arena, count), count == 1 ? "" : "s");
}

static void tell_total(struct gateway *gateway, struct ledger *ledger)
{
    struct arena *arena = gateway->arena;
    ledger_abandon(ledger);
    const char *estimate = "";
    if (ledger->estimated.tokens)
        estimate =
            arena_printf(arena, "; %s of that is an upper bound for calls that were cut off",
                         ledger->estimated.usd ? format_usd(arena, ledger->estimated.usd)
                                               : format_count(arena, ledger->estimated.tokens));
    if (ledger->spent.tokens || ledger->calls)
        gateway_notice(gateway, "spent %s, in %s%s", ledger_text(arena, ledger),
                       calls_text(arena, ledger->calls), estimate);
}

static void tell_changes(const struct metering *metering)
{
    struct gateway *gateway = metering->gateway;
    if (metering->first_refusal)
        gateway_notice(gateway, "a model call was refused: %s", metering->first_refusal);
    if (metering->clamped)
        gateway_notice(gateway, "the output limit of %s was lowered to fit the budget",
                       calls_text(gateway->arena, metering->clamped));
    if (metering->met_limit)
        gateway_notice(
            gateway,
            "a reply was cut off at %s tokens, the limit that the budget gives a request "
            "with none; raise budget.max_output",
            format_count(gateway->arena, metering->met_limit));
    if (metering->removed)
        gateway_notice(gateway,
                       "%s was left out of model calls, since its cost has no known bound; see "
                       "budget.web_search, budget.server_tools and budget.options",
                       metering->removed);
}

static void metering_close(struct gateway *gateway)
{
    struct metering *metering = metering_of(gateway);
    if (!metering)
        return;
    struct ledger ledger;
    struct error ignored;
    if (!gateway->server && ledger_begin(metering->account.file, &ledger, &ignored) == 0) {
        ledger_commit(metering->account.file, NULL, &ignored);
        tell_total(gateway, &ledger);
    }
    tell_changes(metering);
    event_free(metering->wake);
    transcript_close(metering->transcript);
    free(metering->messages);
    fd_close(&metering->account.file);
}

const struct inspector model_inspector = {
    .open = metering_open,
    .close = metering_close,
    .covers = covers,
    .body_max = REQUEST_MAX,
    .releases = releases,
    .describe = describe,
    .admit = admit,
    .head = head,
    .data = data,
    .end = end,
    .format_refusal = format_refusal,
};
