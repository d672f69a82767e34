/* Each line from the client becomes a turn, which goes through the guard and is then sent or
 * answered. A request's turn stays until its response comes, so that no id can be used twice and
 * each response is logged against the right call. Calls to tools wait until the gateway has seen
 * the server's list of tools, since a changed definition must be held for approval. Each side is
 * read only while the other keeps up, which bounds the queues. */
#include "gateway/mcp/conversation.h"

#include "lib/text.h"

#include <stdio.h>

enum { TURNS_MAX = 1024, BYTES_MAX = 4 * MCP_MESSAGE_MAX, QUEUED_MAX = 1 << 20, PAGES_MAX = 256 };

/* A client's message. Only a request outlives its sending. */
struct mcp_turn {
    struct mcp_turn *next;
    struct arena arena;
    struct mcp_call call;
    size_t bytes;
    enum { TURN_WAITING, TURN_SUBMITTED, TURN_SENT, TURN_CANCELLED } state;
};

static void send_message(struct mcp_peer *peer, const struct buffer *message)
{
    peer_send(peer, message->data, message->length);
}

static void send_error(struct mcp_peer *peer, struct span id, enum mcp_code code, const char *text)
{
    scoped_buffer error = {0};
    mcp_reply_error(id, code, text, &error);
    send_message(peer, &error);
}

/* Turns */

static struct mcp_turn *find_turn(const struct conversation *conversation, const char *key)
{
    for (struct mcp_turn *turn = conversation->turns; turn && key; turn = turn->next)
        if (turn->call.message.kind == MCP_REQUEST && text_equal(turn->call.message.key, key))
            return turn;
    return NULL;
}

static void add_turn(struct conversation *conversation, struct mcp_turn *turn)
{
    struct mcp_turn **last = &conversation->turns;
    while (*last)
        last = &(*last)->next;
    *last = turn;
    conversation->turn_count++;
    conversation->turn_bytes += turn->bytes;
}

static void drop_turn(struct conversation *conversation, struct mcp_turn *turn, const char *why)
{
    struct mcp_turn **place = &conversation->turns;
    while (*place && *place != turn)
        place = &(*place)->next;
    if (*place) {
        *place = turn->next;
        conversation->turn_count--;
        conversation->turn_bytes -= turn->bytes;
    }
    mcp_call_end(&turn->call, why);
    arena_free(&turn->arena);
    free(turn);
}

static bool make_room(struct conversation *conversation, size_t bytes)
{
    for (struct mcp_turn *turn = conversation->turns, *next;; turn = next) {
        if (conversation->turn_count < TURNS_MAX && conversation->turn_bytes + bytes <= BYTES_MAX)
            return true;
        if (!turn)
            return false;
        next = turn->next;
        if (turn->state == TURN_CANCELLED) {
            conversation->dropped_cancelled = true;
            drop_turn(conversation, turn, NULL);
        }
    }
}

static void settled(struct mcp_call *call, const struct buffer *answer)
{
    struct conversation *conversation = call->owner;
    struct mcp_turn *turn = (struct mcp_turn *)((char *)call - offsetof(struct mcp_turn, call));
    bool waited = call->waited;
    if (answer)
        send_message(&conversation->client, answer);
    else
        peer_send(&conversation->server, call->message.whole.bytes, call->message.whole.length);
    if (call->repinned && !call->message.modern) {
        static const char changed[] =
            "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}";
        peer_send(&conversation->client, changed, strlen(changed));
    }
    turn->state = TURN_SENT;
    if (answer || call->message.kind != MCP_REQUEST)
        drop_turn(conversation, turn, NULL);
    if (waited)
        event_active(conversation->later, 0, 0);
}

static void submit(struct mcp_turn *turn)
{
    turn->state = TURN_SUBMITTED;
    mcp_call_submit(&turn->call);
}

/* A client may call a tool that it has not listed, so the gateway lists them itself, to see whether
 * they are as they were pinned. Calls wait for that. */

static void ask_for_tools(struct conversation *conversation, struct span cursor)
{
    scoped_arena scratch = {0};
    scoped_buffer params = {0};
    span_add_with((struct span){0}, "_meta", conversation->list_meta.data, &params);
    snprintf(conversation->list_id, sizeof conversation->list_id, "stockade-%s",
             text_random(&scratch, 8));
    scoped_buffer request = {0};
    buffer_printf(&request,
                  "{\"jsonrpc\":\"2.0\",\"id\":\"%s\",\"method\":\"tools/list\",\"params\":",
                  conversation->list_id);
    span_add_with((struct span){params.data, params.length}, "cursor",
                  cursor.length ? arena_strndup(&scratch, cursor.bytes, cursor.length) : NULL,
                  &request);
    buffer_puts(&request, "}");
    send_message(&conversation->server, &request);
}

static void start_listing(struct conversation *conversation, const struct mcp_message *call)
{
    buffer_free(&conversation->list_meta);
    if (call->modern)
        span_add_with(span_member(call->params, "_meta"), "progressToken", NULL,
                      &conversation->list_meta);
    conversation->tools = TOOLS_ASKED;
    conversation->list_pages = 0;
    ask_for_tools(conversation, (struct span){0});
}

/* If it is not complete, a changed tool may be on a page that was not read. */
static void end_listing(struct conversation *conversation, bool complete)
{
    *conversation->list_id = '\0';
    conversation->tools = complete ? TOOLS_KNOWN : TOOLS_UNKNOWN;
    for (struct mcp_turn *turn = conversation->turns, *next; turn; turn = next) {
        next = turn->next;
        if (turn->state != TURN_WAITING)
            continue;
        turn->call.unchecked = !complete;
        submit(turn);
    }
}

static void take_page(struct conversation *conversation, struct arena *arena,
                      const struct mcp_message *page)
{
    scoped_buffer unseen = {0};
    struct span cursor = span_member(page->result, "nextCursor");
    mcp_filter_response(arena, &conversation->guard->filter, page, &unseen);
    /* An empty cursor is a cursor, though some servers end their list by sending it again. */
    struct digest digest = mcp_digest(cursor, "");
    bool repeats =
        conversation->list_pages && mcp_digests_equal(&digest, &conversation->list_cursor);
    conversation->list_cursor = digest;
    if (span_kind(cursor) != SPAN_STRING || (repeats && span_is(cursor, "")))
        end_listing(conversation, page->result.length);
    else if (!repeats && ++conversation->list_pages < PAGES_MAX)
        ask_for_tools(conversation, cursor);
    else
        end_listing(conversation, false);
}

static bool is_whole_list(const struct mcp_message *request, const struct mcp_message *response)
{
    return text_equal(request->method, "tools/list") && response->result.length &&
           !span_given(span_member(request->params, "cursor")) &&
           !span_given(span_member(response->result, "nextCursor"));
}

/* From the client */

/* True if the server never had the request. One that it has stays, to keep its id taken. */
static bool cancel(struct conversation *conversation, struct mcp_turn *notification)
{
    const struct mcp_message *message = &notification->call.message;
    if (message->kind != MCP_NOTIFICATION ||
        !text_equal(message->method, "notifications/cancelled"))
        return false;
    struct mcp_turn *turn = find_turn(
        conversation, mcp_id_key(&notification->arena, span_member(message->params, "requestId")));
    if (turn && turn->state < TURN_SENT) {
        drop_turn(conversation, turn, NULL);
        return true;
    }
    if (turn) {
        mcp_call_end(&turn->call, "the client cancelled it");
        turn->state = TURN_CANCELLED;
    }
    return false;
}

static int read_turn(struct conversation *conversation, struct mcp_turn *turn, const char *line,
                     struct error *err)
{
    struct mcp_message *message = &turn->call.message;
    if (!line)
        return fail(err, MCP_TOO_LARGE);
    char *copy = memcpy(arena_alloc(&turn->arena, turn->bytes + 1), line, turn->bytes);
    if (mcp_message_read(&turn->arena, copy, turn->bytes, MCP_CLIENT, message, err) < 0)
        return -1;
    if (message->kind == MCP_REQUEST && find_turn(conversation, message->key))
        return fail(err, "its id is that of a request that is still open");
    if (message->kind == MCP_REQUEST && !make_room(conversation, turn->bytes))
        return fail(err, "too many requests are open; wait for their answers");
    return 0;
}

/* A request's sender is told. For a response, so is whoever waits for it. */
static void refuse_line(struct conversation *conversation, enum mcp_side from, const char *line,
                        size_t length, const struct mcp_glance *seen, const char *reason)
{
    scoped_arena arena = {0};
    struct mcp_glance glance = seen ? *seen : (struct mcp_glance){0};
    if (line)
        mcp_glance_feed(&glance, line, length);
    struct span id = mcp_glance_id(&glance);
    if (from == MCP_SERVER && line && !id.length) {
        conversation->stray(conversation->owner, line, length);
        return;
    }
    const char *text = mcp_guard_refuse(&arena, conversation->guard, from,
                                        line ? "malformed" : "oversized", reason);
    bool response = id.length && !glance.has_method;
    bool to_server = response == (from == MCP_CLIENT);
    const char *key = from == MCP_SERVER && response ? mcp_id_key(&arena, id) : NULL;
    struct mcp_turn *turn = find_turn(conversation, key);
    if (key && *key && text_equal(key, conversation->list_id))
        end_listing(conversation, false);
    else if (from == MCP_CLIENT || id.length)
        send_error(to_server ? &conversation->server : &conversation->client, id, MCP_INVALID,
                   text);
    if (turn)
        drop_turn(conversation, turn, text);
}

static void on_client_line(void *owner, const char *line, size_t length,
                           const struct mcp_glance *glance)
{
    struct conversation *conversation = owner;
    struct error err;
    struct mcp_turn *turn = must_realloc(NULL, sizeof *turn);
    *turn = (struct mcp_turn){.bytes = length,
                              .call = {.arena = &turn->arena,
                                       .guard = conversation->guard,
                                       .settled = settled,
                                       .owner = conversation}};
    struct mcp_call *call = &turn->call;
    int result = read_turn(conversation, turn, line, &err);
    if (result < 0)
        refuse_line(conversation, MCP_CLIENT, line, length, glance, err.text);
    if (result < 0 || cancel(conversation, turn)) {
        drop_turn(conversation, turn, NULL);
        return;
    }
    call->ambiguous = conversation->dropped_cancelled;
    call->finding = mcp_examine(call->arena, &conversation->guard->filter, &call->message);
    add_turn(conversation, turn);
    const struct mcp_filter *filter = &conversation->guard->filter;
    if (conversation->tools == TOOLS_KNOWN || !call->finding.is_tool ||
        !decide_lists(filter->policy, filter->server, call->finding.action.call))
        submit(turn);
    else if (conversation->tools == TOOLS_UNKNOWN)
        start_listing(conversation, &call->message);
}

/* From the server */

static void on_server_line(void *owner, const char *line, size_t length,
                           const struct mcp_glance *glance)
{
    struct conversation *conversation = owner;
    scoped_arena arena = {0};
    struct mcp_message message;
    struct error err;
    if (!line || mcp_message_read(&arena, line, length, MCP_SERVER, &message, &err) < 0) {
        refuse_line(conversation, MCP_SERVER, line, length, glance,
                    line ? err.text : MCP_TOO_LARGE);
        return;
    }
    const char *key = message.kind == MCP_RESPONSE ? message.key : NULL;
    if (key && *key && text_equal(key, conversation->list_id)) {
        take_page(conversation, &arena, &message);
        return;
    }
    struct mcp_turn *turn = find_turn(conversation, key);
    if (turn && turn->state < TURN_SENT) /* it cannot answer what it has not been sent */
        return;
    scoped_buffer out = {0};
    scoped_buffer back = {0};
    mcp_guard_receive(&arena, conversation->guard, &message, turn ? &turn->call : NULL, &out,
                      &back);
    send_message(&conversation->client, &out);
    send_message(&conversation->server, &back);
    if (conversation->tools == TOOLS_KNOWN && message.method &&
        text_equal(message.method, "notifications/tools/list_changed"))
        conversation->tools = TOOLS_UNKNOWN;
    if (conversation->tools == TOOLS_UNKNOWN && turn &&
        is_whole_list(&turn->call.message, &message))
        conversation->tools = TOOLS_KNOWN;
    if (!turn)
        return;
    mcp_call_conclude(&turn->call, &message);
    drop_turn(conversation, turn, NULL);
}

/* Flow */

static bool has_unsent(const struct conversation *conversation)
{
    for (const struct mcp_turn *turn = conversation->turns; turn; turn = turn->next)
        if (turn->state < TURN_SENT)
            return true;
    return conversation->server.queue.length;
}

/* A side is read while the other keeps up. Its own queue, which refusals fill, has a looser bound:
 * a peer may well write a long message before it reads. */
static void update_flow(void *owner)
{
    struct conversation *conversation = owner;
    size_t to_client = conversation->client.queue.length,
           to_server = conversation->server.queue.length;
    peer_listen(&conversation->client, to_server < QUEUED_MAX && to_client < BYTES_MAX);
    peer_listen(&conversation->server, to_client < QUEUED_MAX && to_server < 2 * (size_t)BYTES_MAX);
    if (conversation->client.ended && !has_unsent(conversation))
        peer_finish(&conversation->server);
    conversation->on_activity(conversation->owner);
}

static void on_later(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    update_flow(context);
}

void conversation_open(struct conversation *conversation)
{
    conversation->client = (struct mcp_peer){
        .on_line = on_client_line, .on_activity = update_flow, .owner = conversation};
    conversation->server = (struct mcp_peer){
        .on_line = on_server_line, .on_activity = update_flow, .owner = conversation};
    if (!(conversation->later =
              event_new(conversation->guard->gateway->loop, -1, 0, on_later, conversation)))
        abort();
}

void conversation_fail(struct conversation *conversation, const char *why)
{
    while (conversation->turns) {
        if (conversation->turns->state != TURN_CANCELLED)
            send_error(&conversation->client, conversation->turns->call.message.id, MCP_BROKEN,
                       why);
        drop_turn(conversation, conversation->turns, why);
    }
}

void conversation_close(struct conversation *conversation)
{
    while (conversation->turns)
        drop_turn(conversation, conversation->turns, "the client disconnected");
    buffer_free(&conversation->list_meta);
    event_free(conversation->later);
}
