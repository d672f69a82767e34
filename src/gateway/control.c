/* The control socket; proto/gateway_control.h lists its requests. A caller is freed only in
 * serve(), once its answer is sent or it has left, and never while the monitor is working for it.
 */
#include "gateway/control.h"

#include "gateway/admission.h"
#include "gateway/firewall.h"
#include "gateway/monitor.h"
#include "gateway/publish.h"
#include "gateway/signed_approval.h"
#include "gateway/stream.h"
#include "gateway/unlisted.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/org.h"
#include "proto/gateway_control.h"
#include "proto/mcp_sockets.h"

#include <fcntl.h>
#include <stdio.h>

enum { REQUEST_MAX = 16 << 20 };

struct control_client {
    struct gateway *gateway;
    struct arena arena;
    struct net_stream stream;
    json_t *request, *arguments;
    struct added_host added;
    struct action action;
    struct pending_action *pending_action;
    bool answered, on_monitor_request;
};

static void answer(struct control_client *caller, json_t *fields)
{
    scoped_free char *text = json_dumps(fields, JSON_COMPACT);
    json_decref(fields);
    buffer_printf(&caller->stream.out, "%s\n", text ?: "{}");
    caller->answered = true;
    event_active(caller->stream.event, EV_WRITE, 0);
}

static void answer_error(struct control_client *caller, const char *text)
{
    answer(caller, json_pack("{so}", "error", audit_text(text)));
}

static void answer_allowed(struct control_client *caller, const char *warning)
{
    answer(caller,
           json_pack("{ss sb so*}", "writes", writes_names[caller->added.writes], "tunnel",
                     caller->added.tunnel, "warning", warning ? audit_text(warning) : NULL));
}

static void on_diverted(void *context, const struct monitor_result *result, int fd)
{
    struct control_client *caller = context;
    fd_close(&fd);
    caller->on_monitor_request = false;
    answer_allowed(caller, result->failed ? result->text : NULL);
}

static bool refuse_if_offline(struct control_client *caller)
{
    if (policy_has_network(caller->gateway->policy))
        return false;
    answer_error(caller, "the run has no network; put `network: {allow: []}` in its policy, "
                         "and start it again");
    return true;
}

static void do_publish(struct control_client *caller)
{
    const char *ports = field_text(caller->request, "ports");
    struct published_port port;
    struct error err;
    if (refuse_if_offline(caller))
        return;
    if (org_admit_allow(caller->gateway->whole_policy->org, &err) < 0 ||
        published_port_parse(ports, &port, &err) < 0 ||
        publish_add(caller->gateway, &port, strchr(ports, ':') != NULL,
                    field_text(caller->request, "by"), &err) < 0)
        answer_error(caller, err.text);
    else
        answer(caller, json_pack("{si}", "port", port.host));
}

static void do_allow(struct control_client *caller)
{
    struct gateway *gateway = caller->gateway;
    struct monitor_request request = {.kind = MONITOR_DIVERT};
    struct added_host *added = &caller->added;
    union address addresses[2];
    struct error err;
    if (refuse_if_offline(caller))
        return;
    *added = (struct added_host){.internal = json_is_true(field_at(caller->request, "internal")),
                                 .tunnel = json_is_true(field_at(caller->request, "tunnel")),
                                 .by = field_text(caller->request, "by")};
    for (enum writes each = WRITES_ALLOW; writes_names[each]; each++)
        if (field_is(caller->request, "writes", writes_names[each]))
            added->writes = each;
    if (org_admit_allow(gateway->whole_policy->org, &err) < 0 ||
        endpoint_parse(gateway->arena, field_text(caller->request, "host"), 443, true, &added->host,
                       &err) < 0 ||
        publish_check_host(gateway, &added->host, &err) < 0 ||
        admission_add(gateway, added, &err) < 0) {
        answer_error(caller, err.text);
        return;
    }
    unlisted_review(gateway);
    snprintf(request.text, sizeof request.text, "%s", endpoint_text(&caller->arena, &added->host));
    caller->on_monitor_request =
        gateway->has_direct && endpoint_addresses(&added->host, addresses) &&
        monitor_request_send(gateway, &request, gateway->listener, on_diverted, caller) == 0;
    if (!caller->on_monitor_request)
        answer_allowed(caller, NULL);
}

static void on_decided(void *context, const struct firewall_decision *decision)
{
    struct control_client *caller = context;
    bool mocked = decision->answer == ANSWER_MOCK;
    caller->pending_action = NULL;
    answer(caller,
           json_pack("{ss so sI sI}", "answer", answer_names[decision->answer], "text",
                     audit_text((mocked ? decision->tool->reply.body : decision->reason) ?: ""),
                     "status", (json_int_t)(mocked ? decision->tool->reply.status : 0), "line",
                     (json_int_t)decision->line));
}

static struct strings texts(struct control_client *caller, const char *name)
{
    struct strings all = {0};
    const json_t *list = json_object_get(caller->request, name);
    for (size_t i = 0; i < json_array_size(list); i++)
        strings_add(&caller->arena, &all, json_string_value(json_array_get(list, i)) ?: "");
    return all;
}

static void do_command(struct control_client *caller)
{
    struct action *action = &caller->action;
    *action = (struct action){.kind = ACTION_COMMAND,
                              .programs = texts(caller, "programs"),
                              .words = texts(caller, "words")};
    const char *program = action->programs.count ? *action->programs.items : "";
    caller->arguments = json_pack("{ss sO* ss}", "program", program, "words",
                                  json_object_get(caller->request, "words"), "folder",
                                  field_text(caller->request, "folder"));
    const struct firewall_request firewall_request = {.action = action,
                                                      .target = path_name(program),
                                                      .summary =
                                                          command_summary(&caller->arena, action),
                                                      .arguments = caller->arguments};
    caller->pending_action =
        firewall_submit(caller->gateway, &firewall_request, on_decided, caller);
}

static void on_signature_judged(void *context, json_t *fields)
{
    struct control_client *caller = context;
    caller->on_monitor_request = false;
    answer(caller, fields);
}

static void do_approve(struct control_client *caller)
{
    caller->on_monitor_request = field_at(caller->request, "signature") != NULL;
    if (caller->on_monitor_request)
        signed_approval_take(caller->gateway, caller->request, on_signature_judged, caller);
    else
        answer(caller, firewall_settle(caller->gateway, caller->request, true));
}

static void dispatch(struct control_client *caller, enum control_kind kind)
{
    switch (kind) {
    case CONTROL_ALLOW:
        do_allow(caller);
        break;
    case CONTROL_PUBLISH:
        do_publish(caller);
        break;
    case CONTROL_COMMAND:
        do_command(caller);
        break;
    case CONTROL_PENDING:
        answer(caller, firewall_pending(caller->gateway));
        break;
    case CONTROL_BODY:
        answer(caller, firewall_body(caller->gateway, caller->request));
        break;
    case CONTROL_PACKS:
        answer(caller, firewall_packs(caller->gateway));
        break;
    case CONTROL_APPROVE:
        do_approve(caller);
        break;
    case CONTROL_DENY:
        answer(caller, firewall_settle(caller->gateway, caller->request, false));
        break;
    }
}

/* The kernel says who is calling. Any process but the run's supervisor acts for the user. */
static enum message_direction direction_of(const struct control_client *caller)
{
    struct ucred peer = {0};
    getsockopt(caller->stream.fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid == caller->gateway->supervisor_pid ? SUPERVISOR_TO_CONTROL : USER_TO_CONTROL;
}

static void take_request(struct control_client *caller)
{
    caller->request = json_loadb(stream_bytes(&caller->stream), stream_length(&caller->stream),
                                 JSON_REJECT_DUPLICATES, NULL)
                          ?: json_object();
    enum message_direction direction = direction_of(caller);
    int kind = control_request_kind(caller->request);
    if (kind < 0)
        answer_error(caller, "the run's gateway is from another version");
    else if (!message_permitted(direction, kind, PHASE_ANY))
        answer_error(caller, "the run's gateway does not take that request from this process");
    else if (!message_permitted(direction, kind, gateway_phase(caller->gateway)))
        answer_error(caller, "the run is still being checked before launch; try again in a moment");
    else
        dispatch(caller, (enum control_kind)kind);
}

static void serve(void *context)
{
    struct control_client *caller = context;
    struct net_stream *stream = &caller->stream;
    while (stream_length(stream) < REQUEST_MAX && stream_fill(stream))
        ;
    size_t length = stream_length(stream);
    if (!caller->request && length && stream_bytes(stream)[length - 1] == '\n')
        take_request(caller);
    bool over = caller->answered ? stream_flush(stream) || stream->broken
                                 : stream->ended || length >= REQUEST_MAX;
    if (!over || caller->on_monitor_request)
        return;
    firewall_withdraw(caller->pending_action);
    stream_close(stream, false);
    json_decref(caller->request);
    json_decref(caller->arguments);
    arena_free(&caller->arena);
    free(caller);
}

/* The socket lies in the state directory, which no sandbox sees and only its owner can enter. */
static void on_caller(evutil_socket_t listener, short what, void *gateway)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    (void)what;
    if (fd < 0)
        return;
    struct control_client *caller = must_realloc(NULL, sizeof *caller);
    *caller =
        (struct control_client){.gateway = gateway, .stream = {.wake = serve, .context = caller}};
    stream_open(&caller->stream, caller->gateway->loop, fd);
}

static const char *file_name(struct gateway *gateway, const char *suffix)
{
    return arena_printf(gateway->arena, GATEWAY_NAME "%s%s%s", gateway->server ? "-" : "",
                        gateway->server ?: "", suffix);
}

/* The lock's descriptor stays open for as long as the process lives. */
int control_open(struct gateway *gateway, struct error *err)
{
    int lock =
        openat(gateway->directory, file_name(gateway, ".lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0)
        return fail_errno(err, "cannot lock the run's gateway");
    control_close(gateway);
    const struct sockaddr_un address =
        socket_address_in(gateway->directory, file_name(gateway, ""));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(fd, SOMAXCONN) < 0 || !gateway_watch(gateway, fd, on_caller, gateway))
        return fail_errno(err, "cannot listen in %s", gateway->directory_path);
    return 0;
}

void control_close(struct gateway *gateway)
{
    unlinkat(gateway->directory, file_name(gateway, ".sock"), 0);
}
