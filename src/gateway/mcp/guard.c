#include "gateway/mcp/guard.h"

#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"

enum { PERMITS_MAX = 64, RETRIES_MAX = 16, PERMIT_MS = 60 * 60 * 1000, LOGGED_MAX = 1 << 20 };

/* A server that answers `input_required` has not finished, and the client asks again. A permit lets
 * that one retry through under the first decision: the same call, with the state that the
 * server gave. */
struct retry_permits {
    struct retry_permit {
        struct digest call, state;
        int64_t line, until;
        unsigned retries;
    } all[PERMITS_MAX];
    size_t next;
};

int mcp_guard_open(struct gateway *gateway, const struct mcp_server *server,
                   struct mcp_guard *guard, struct error *err)
{
    struct arena *arena = gateway->arena;
    const char *state = path_parent(arena, path_parent(arena, gateway->directory_path));
    struct pins *pins = pins_open(arena, state, gateway->policy, server, err);
    *guard = (struct mcp_guard){.gateway = gateway,
                                .server = server,
                                .filter = {gateway->policy, server->name, pins},
                                .permits = arena_alloc(arena, sizeof *guard->permits)};
    return pins ? 0 : -1;
}

void mcp_guard_close(struct mcp_guard *guard)
{
    if (guard->filter.pins)
        pins_close(guard->filter.pins);
}

const char *mcp_guard_refuse(struct arena *arena, const struct mcp_guard *guard, enum mcp_side from,
                             const char *rule, const char *reason)
{
    const char *text =
        arena_printf(arena, "Stockade refused a message %s the MCP server %s: %s.",
                     from == MCP_CLIENT ? "for" : "from", guard->server->name, reason);
    firewall_refused(guard->gateway, "mcp", guard->server->name, rule, text);
    return text;
}

/* jansson refuses some JSON, such as an integer of twenty digits. That is logged as text. */
static json_t *loggable(struct arena *arena, struct span value)
{
    if (!span_given(value))
        return json_object();
    size_t length = value.length < LOGGED_MAX ? value.length : LOGGED_MAX;
    return json_loadb(value.bytes, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)
               ?: audit_text(arena_strndup(arena, value.bytes, length));
}

/* Retries */

static struct digest digest_call(const struct mcp_message *request)
{
    struct digest digest = mcp_digest(request->params, "_meta inputResponses requestState");
    *digest.bytes ^= (unsigned char)*request->method; /* a tool and a prompt may share a name */
    return digest;
}

static void permit_retry(const struct mcp_call *call, struct span result)
{
    struct retry_permits *permits = call->guard->permits;
    if (call->ambiguous || call->retries == RETRIES_MAX ||
        !text_among(call->message.method, "tools/call prompts/get resources/read"))
        return;
    permits->all[permits->next++ % PERMITS_MAX] = (struct retry_permit){
        digest_call(&call->message), mcp_digest(span_member(result, "requestState"), ""),
        call->line, clock_ms() + PERMIT_MS, call->retries + 1};
}

static bool use_retry_permit(struct mcp_call *call)
{
    struct retry_permits *permits = call->guard->permits;
    struct span state = span_member(call->message.params, "requestState");
    struct span responses = span_member(call->message.params, "inputResponses");
    if (!permits->next || !(state.length || responses.length) ||
        !text_among(call->message.method, "tools/call prompts/get resources/read"))
        return false;
    const struct digest digests[] = {digest_call(&call->message), mcp_digest(state, "")};
    for (struct retry_permit *permit = permits->all; permit < permits->all + PERMITS_MAX;
         permit++) {
        if (permit->until <= clock_ms() || !mcp_digests_equal(&permit->call, &digests[0]) ||
            !mcp_digests_equal(&permit->state, &digests[1]))
            continue;
        permit->until = 0;
        call->line = permit->line;
        call->retries = permit->retries;
        return gateway_log(call->guard->gateway, "retry",
                           json_pack("{sI so}", "of", (json_int_t)call->line, "responses",
                                     loggable(call->arena, responses))) >= 0;
    }
    return false;
}

/* Calls */

static const char *refusal_of(struct arena *arena, const char *summary,
                              const struct firewall_decision *decision)
{
    return arena_printf(arena, "Stockade refused %s: %s.", summary, decision->reason);
}

static void decided(void *context, const struct firewall_decision *decision)
{
    struct mcp_call *call = context;
    scoped_buffer answer = {0};
    call->waited = call->pending_action;
    call->pending_action = NULL;
    json_decref(call->firewall_request.arguments);
    call->firewall_request.arguments = NULL;
    if (decision->answer == ANSWER_MOCK) {
        mcp_reply_mock(&call->message, &decision->tool->reply, &answer);
    } else if (decision->answer != ANSWER_ALLOW) {
        mcp_reply_refusal(&call->message, refusal_of(call->arena, call->finding.summary, decision),
                          &answer);
    } else {
        call->line = decision->line;
        call->repinned = decision->approved && call->definition &&
                         pins_accept(call->guard->filter.pins, call->definition);
    }
    call->settled(call, answer.length ? &answer : NULL);
}

/* The approver reads the bytes that will be sent, and any change to the tool. */
static void write_firewall_request(struct mcp_call *call, struct pin_change change)
{
    const struct mcp_finding *finding = &call->finding;
    struct span params = call->message.params;
    call->firewall_request = (struct firewall_request){
        .action = &finding->action,
        .target = call->guard->server->name,
        .summary = finding->summary,
        .arguments = loggable(call->arena, finding->arguments),
        .content = arena_strndup(call->arena, params.bytes ?: "", params.length)};
    if (call->unchecked)
        call->firewall_request.hold = "the server did not list all its tools, so this one may have "
                                      "changed since it was pinned";
    if (!change.after)
        return;
    call->definition = arena_strdup(call->arena, change.after);
    call->firewall_request.hold =
        "the tool's description or schema has changed since it was pinned";
    call->firewall_request.content =
        arena_printf(call->arena, "now:  %s\nwas:  %s\ncall: %s", change.after, change.before,
                     call->firewall_request.content);
}

static void stop_call(struct mcp_call *call)
{
    const struct mcp_finding *finding = &call->finding;
    scoped_buffer answer = {0};
    mcp_reply_error(
        call->message.id, finding->code,
        mcp_guard_refuse(call->arena, call->guard, MCP_CLIENT, finding->rule, finding->reason),
        &answer);
    call->settled(call, &answer);
}

/* A decision that comes at once may end the call, so nothing of it is touched afterwards.
 */
void mcp_call_submit(struct mcp_call *call)
{
    const struct mcp_finding *finding = &call->finding;
    struct pin_change change = {0};
    if (finding->is_tool)
        change = pins_change(call->guard->filter.pins, finding->action.call);
    if (finding->kind == MCP_STOPS) {
        stop_call(call);
    } else if (finding->kind == MCP_PASSES || (!change.after && use_retry_permit(call))) {
        call->settled(call, NULL);
    } else {
        call->line = 0;
        write_firewall_request(call, change);
        struct pending_action *pending_action =
            firewall_submit(call->guard->gateway, &call->firewall_request, decided, call);
        if (pending_action)
            call->pending_action = pending_action;
    }
}

static void log_result(struct mcp_call *call, json_t *fields)
{
    json_object_set_new(fields, "sent", json_integer((json_int_t)call->message.whole.length));
    firewall_result(call->guard->gateway, call->line, fields);
    call->line = 0;
}

void mcp_call_end(struct mcp_call *call, const char *why)
{
    firewall_withdraw(call->pending_action);
    call->pending_action = NULL;
    json_decref(call->firewall_request.arguments);
    call->firewall_request.arguments = NULL;
    if (call->line)
        log_result(call, json_pack("{ss}", "error", why));
}

/* Answers */

void mcp_call_conclude(struct mcp_call *call, const struct mcp_message *response)
{
    if (!call->line)
        return;
    struct arena *arena = call->arena;
    struct span result = response->result;
    json_t *fields = json_pack("{sI}", "received", (json_int_t)response->whole.length);
    const char *error = NULL, *outcome = "done";
    if (!result.length)
        error = span_text(arena, span_member(span_member(response->whole, "error"), "message"))
                    ?: "the server answered with an error";
    else if (span_kind(span_member(result, "isError")) == SPAN_TRUE)
        error = "the tool reported a failure";
    else if (span_is(span_member(result, "resultType"), "input_required")) {
        outcome = "input-required";
        permit_retry(call, result);
    }
    json_object_set_new(fields, "outcome", json_string(error ? "failed" : outcome));
    if (error)
        json_object_set_new(fields, "error", audit_text(error));
    log_result(call, fields);
}

struct server_request {
    struct arena *arena;
    const char *summary, *refusal;
};

static void on_request_decided(void *context, const struct firewall_decision *decision)
{
    struct server_request *request = context;
    request->refusal = decision->answer == ANSWER_ALLOW
                           ? NULL
                           : refusal_of(request->arena, request->summary, decision);
}

/* A response's stream cannot wait, so whatever is not allowed at once is refused. */
static const char *refuse_ask(struct arena *arena, struct mcp_guard *guard,
                              const struct mcp_finding *ask)
{
    if (ask->kind == MCP_STOPS)
        return mcp_guard_refuse(arena, guard, MCP_SERVER, ask->rule, ask->reason);
    struct decision decision = decide(arena, guard->filter.policy, &ask->action);
    if (decision.answer == ANSWER_ASK || decision.answer == ANSWER_MOCK)
        return mcp_guard_refuse(
            arena, guard, MCP_SERVER, decision.rule,
            arena_printf(arena, "%s cannot be held or mocked; it needs `action: allow`",
                         ask->summary));
    const struct firewall_request firewall_request = {.action = &ask->action,
                                                      .target = guard->server->name,
                                                      .summary = ask->summary,
                                                      .arguments = loggable(arena, ask->arguments)};
    struct server_request request = {
        arena, ask->summary, "Stockade refused the server's request: it exceeds a rate limit."};
    firewall_withdraw(
        firewall_submit(guard->gateway, &firewall_request, on_request_decided, &request));
    json_decref(firewall_request.arguments);
    return request.refusal;
}

static void refuse_received(const struct mcp_message *message, struct mcp_call *call,
                            const char *refusal, struct buffer *out, struct buffer *back)
{
    if (message->kind == MCP_REQUEST && back) {
        mcp_reply_error(message->id, MCP_REFUSED, refusal, back);
    } else if (message->kind == MCP_REQUEST) {
        buffer_printf(out, "{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"method\":\"stockade/refused\"}",
                      (int)message->id.length, message->id.bytes);
    } else if (call) {
        mcp_reply_refusal(&call->message, refusal, out);
        mcp_call_end(call, refusal);
    } else if (message->key) {
        mcp_reply_error(message->id, MCP_REFUSED, refusal, out);
    }
}

void mcp_guard_receive(struct arena *arena, struct mcp_guard *guard,
                       const struct mcp_message *message, struct mcp_call *call, struct buffer *out,
                       struct buffer *back)
{
    struct mcp_findings asks = mcp_examine_asks(arena, &guard->filter, message);
    list_each (ask, &asks) {
        const char *refusal = refuse_ask(arena, guard, ask);
        if (refusal) {
            refuse_received(message, call, refusal, out, back);
            return;
        }
    }
    mcp_filter_response(arena, &guard->filter, message, out);
}
