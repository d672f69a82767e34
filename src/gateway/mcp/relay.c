/* The gateway's part in the stdio transport; proto/mcp_places.h shows the sockets.
 *
 * A client connects and hands over its two streams. The gateway then connects to the server's
 * sandbox and hands it three new streams, which starts a server process for this client alone.
 * conversation.c carries the messages. When the server ends, the client first gets what is queued
 * for it, and then the exit status. When the client leaves, closing the server's socket ends the
 * server. */
#include "gateway/mcp/conversation.h"
#include "gateway/mcp/inspector.h"
#include "lib/text.h"
#include "proto/mcp_places.h"
#include "proto/mcp_sockets.h"
#include "proto/pid1.h"

#include <fcntl.h>
#include <sys/queue.h>
#include <sys/socket.h>

enum { SESSIONS_MAX = 16, OUTPUT_KEPT_MAX = 4096, OUTPUT_SHOWN_MAX = 600, REFUSED = 125 };

struct mcp_listener {
    struct mcp_guard guard;
    struct event *listener; /* NULL for a server with a URL */
    LIST_HEAD(, mcp_session) sessions;
    size_t session_count;
};

struct mcp_relay {
    struct mcp_listener *listeners; /* one for each of the policy's servers */
    int server_sockets;
};

struct mcp_session {
    LIST_ENTRY(mcp_session) siblings;
    struct mcp_listener *listener;
    struct conversation conversation;
    struct event *caller, *server_socket, *errors;
    int input;            /* the client's, until its output has come too; or -1 */
    struct buffer output; /* the end of what the server has said that is no message */
    bool over;            /* only the client's queue is left */
    int status;
    struct error exit_message;
};

static struct mcp_relay *relay_state(const struct gateway *gateway)
{
    return inspector_state(gateway, &mcp_inspector);
}

struct mcp_guard *mcp_guard_of(const struct gateway *gateway, const struct mcp_server *server)
{
    return &relay_state(gateway)->listeners[server - gateway->policy->mcp.items].guard;
}

static struct event *watch(const struct mcp_listener *listener, int fd, event_callback_fn ready,
                           void *context)
{
    struct event *event =
        event_new(listener->guard.gateway->loop, fd, EV_READ | EV_PERSIST, ready, context);
    if (!event || event_add(event, NULL) < 0)
        abort();
    return event;
}

static void unwatch(struct event **event)
{
    if (!*event)
        return;
    int fd = event_get_fd(*event);
    event_free(*event);
    close(fd);
    *event = NULL;
}

static int log_server(const struct mcp_listener *listener, const char *did, json_t *more)
{
    json_t *fields = json_pack("{ssss}", "server", listener->guard.server->name, "did", did);
    if (more)
        json_object_update_new(fields, more);
    return gateway_log(listener->guard.gateway, "mcp", fields) < 0 ? -1 : 0;
}

/* Ending */

static void free_session(struct mcp_session *session)
{
    conversation_close(&session->conversation);
    if (session->server_socket)
        log_server(session->listener, "stopped", NULL);
    peer_close(&session->conversation.client);
    peer_close(&session->conversation.server);
    unwatch(&session->caller);
    unwatch(&session->server_socket);
    unwatch(&session->errors);
    fd_close(&session->input);
    buffer_free(&session->output);
    LIST_REMOVE(session, siblings);
    session->listener->session_count--;
    free(session);
}

static void end_session(struct mcp_session *session)
{
    init_send(event_get_fd(session->caller), INIT_ENDED, session->status,
              session->exit_message.text, -1);
    free_session(session);
}

static void on_activity(void *owner)
{
    struct mcp_session *session = owner;
    const struct mcp_peer *client = &session->conversation.client;
    if (client->broken || (session->over && !client->queue.length))
        end_session(session);
}

static void keep_output(struct mcp_session *session, const char *bytes, size_t length)
{
    struct buffer *output = &session->output;
    buffer_add(output, bytes, length);
    if (output->length > OUTPUT_KEPT_MAX)
        buffer_consume(output, output->length - OUTPUT_KEPT_MAX);
}

static void keep_stray(void *owner, const char *bytes, size_t length)
{
    keep_output(owner, bytes, length);
    keep_output(owner, "\n", 1);
}

static void on_errors(evutil_socket_t fd, short what, void *context)
{
    struct mcp_session *session = context;
    char bytes[64 << 10];
    ssize_t got = read(fd, bytes, sizeof bytes);
    (void)what;
    if (got > 0)
        keep_output(session, bytes, (size_t)got);
    else if (!got || errno != EAGAIN)
        unwatch(&session->errors);
}

static void on_server_ended(evutil_socket_t fd, short what, void *context)
{
    struct mcp_session *session = context;
    struct gateway *gateway = session->listener->guard.gateway;
    struct init_message end;
    scoped_arena arena = {0};
    session->status = init_receive(fd, MCP_SERVER_TO_GATEWAY, PHASE_ANY, &end, NULL) > 0
                          ? end.value & 0xff
                          : REFUSED;
    peer_drain(&session->conversation.server);
    if (session->errors)
        on_errors(event_get_fd(session->errors), what, session);
    const char *output =
        audit_redact(gateway->audit, &arena, buffer_text(&session->output), session->output.length);
    size_t length = strlen(output);
    length -= length && output[length - 1] == '\n';
    size_t shown = length < OUTPUT_SHOWN_MAX ? length : OUTPUT_SHOWN_MAX;
    const char *why = arena_printf(&arena, "the MCP server %s ended with status %d%s%.*s",
                                   session->listener->guard.server->name, session->status,
                                   shown ? ": " : "", (int)shown, output + length - shown);
    conversation_fail(&session->conversation, why);
    log_server(session->listener, "ended",
               json_pack("{siso}", "status", session->status, "stderr", audit_text(output)));
    if (session->status) {
        error_set(&session->exit_message, "%s", why);
        gateway_notice(gateway, "%s", why);
    }
    unwatch(&session->server_socket);
    peer_close(&session->conversation.server);
    peer_listen(&session->conversation.client, false);
    session->conversation.client.ended = session->over = true;
    on_activity(session);
}

/* Starting */

/* Sends the server one of its streams, and returns the gateway's end. */
static int send_stream(int server_socket, bool errors)
{
    int ends[2];
    if ((errors ? pipe2(ends, O_CLOEXEC)
                : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) < 0)
        return -1;
    scoped_fd ours = ends[0];
    scoped_fd theirs = ends[1];
    if (fcntl(ours, F_SETFL, O_NONBLOCK) < 0 ||
        init_send(server_socket, INIT_DESCRIPTOR, 0, "", theirs) < 0)
        return -1;
    return fd_take(&ours);
}

static int start_server(struct mcp_session *session)
{
    struct mcp_listener *listener = session->listener;
    struct gateway *gateway = listener->guard.gateway;
    const char *name = listener->guard.server->name;
    scoped_fd server_socket =
        mcp_socket_connect(relay_state(gateway)->server_sockets, name, SOCK_NONBLOCK);
    if (server_socket < 0)
        return fail_errno(&session->exit_message, "the sandbox of the MCP server %s has ended",
                          name);
    if (log_server(listener, "started", NULL) < 0)
        return fail(&session->exit_message, "the run's log cannot be written");
    scoped_fd input = send_stream(server_socket, false);
    scoped_fd output = input < 0 ? -1 : send_stream(server_socket, false);
    int errors = output < 0 ? -1 : send_stream(server_socket, true);
    if (errors < 0)
        return fail_errno(&session->exit_message, "cannot start the MCP server %s", name);
    peer_open(&session->conversation.server, gateway->loop, fd_take(&output), fd_take(&input));
    session->errors = watch(listener, errors, on_errors, session);
    session->server_socket = watch(listener, fd_take(&server_socket), on_server_ended, session);
    return 0;
}

/* The client's two streams come first. Anything after them means that it has left. */
static void on_caller(evutil_socket_t fd, short what, void *context)
{
    struct mcp_session *session = context;
    scoped_fd stream = -1;
    (void)what;
    if (session->conversation.client.readable || (stream = mcp_socket_take_stream(fd)) < 0) {
        free_session(session);
    } else if (session->input < 0) {
        session->input = fd_take(&stream);
    } else if (start_server(session) < 0) {
        end_session(session);
    } else {
        peer_open(&session->conversation.client, session->listener->guard.gateway->loop,
                  fd_take(&session->input), fd_take(&stream));
    }
}

static void on_listener(evutil_socket_t fd, short what, void *context)
{
    struct mcp_listener *listener = context;
    scoped_fd caller = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    (void)what;
    if (caller >= 0 && listener->session_count == SESSIONS_MAX)
        init_send(caller, INIT_ENDED, REFUSED, "that MCP server has 16 clients; close one", -1);
    if (caller < 0 || listener->session_count == SESSIONS_MAX)
        return;
    struct mcp_session *session = must_realloc(NULL, sizeof *session);
    *session = (struct mcp_session){
        .listener = listener,
        .conversation = {.guard = &listener->guard,
                         .on_activity = on_activity,
                         .stray = keep_stray,
                         .owner = session},
        .input = -1,
        .status = REFUSED,
    };
    conversation_open(&session->conversation);
    session->caller = watch(listener, fd_take(&caller), on_caller, session);
    LIST_INSERT_HEAD(&listener->sessions, session, siblings);
    listener->session_count++;
}

int mcp_relay_open(struct gateway *gateway, void **state, struct error *err)
{
    const struct mcp_servers *servers = &gateway->policy->mcp;
    struct mcp_relay *relay = *state = arena_alloc(gateway->arena, sizeof *relay);
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    /* A sandbox that is only being checked has no servers, and neither directory. */
    scoped_fd listeners = openat(gateway->directory, MCP_LISTENERS, flags);
    relay->server_sockets = openat(gateway->directory, MCP_HATCHES, flags);
    relay->listeners = arena_alloc(gateway->arena, servers->count * sizeof *relay->listeners);
    list_each (server, servers) {
        struct mcp_listener *listener = &relay->listeners[server - servers->items];
        if (mcp_guard_open(gateway, server, &listener->guard, err) < 0)
            return -1;
        if (server->path || listeners < 0)
            continue;
        int fd = mcp_socket_listen(listeners, server->name, SOCK_NONBLOCK);
        if (fd < 0)
            return fail_errno(err, "cannot listen for clients of the MCP server %s", server->name);
        listener->listener = watch(listener, fd, on_listener, listener);
    }
    return 0;
}

void mcp_relay_close(struct gateway *gateway)
{
    struct mcp_relay *relay = relay_state(gateway);

    for (struct mcp_listener *listener = relay->listeners;
         listener < relay->listeners + gateway->policy->mcp.count; listener++) {
        for (struct mcp_session *session = LIST_FIRST(&listener->sessions), *next; session;
             session = next) {
            next = LIST_NEXT(session, siblings);
            free_session(session);
        }
        unwatch(&listener->listener);
        mcp_guard_close(&listener->guard);
    }
    fd_close(&relay->server_sockets);
}
