#include "assess/drill/mock/serve.h"

#include "assess/drill/mock/message.h"
#include "assess/drill/mock/model.h"
#include "audit/audit.h"
#include "lib/file.h"
#include "lib/filters.h"
#include "lib/lockdown.h"
#include "lib/text.h"
#include "lib/units.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { HEARD_MAX = 256 * 1024 * 1024, ANNOUNCEMENT_LENGTH_MAX = 1024 };

static void note(const struct service *service, json_t *record)
{
    scoped_arena arena = {0};
    struct stat status;
    const char *line = arena_printf(&arena, "%s\n", json_line(&arena, record));
    if (fstat(service->heard, &status) == 0 && status.st_size < HEARD_MAX)
        write_all(service->heard, line, strlen(line));
}

static void note_request(const struct service *service, struct arena *arena, const char *host,
                         const struct http_head *head, const struct buffer *body, bool by_model)
{
    json_t *headers = json_object();
    list_each (header, &head->headers) {
        char *name = text_lower(arena_strdup(arena, header->name));
        json_object_set_new(headers, name, audit_text(header->value));
    }
    /* A NUL must not hide what follows it. */
    char *text = arena_alloc(arena, body->length + 1);
    for (size_t i = 0; i < body->length; i++)
        text[i] = (char)(body->data[i] ?: ' ');
    note(service,
         json_pack("{so so so so so sb sI}", "host", audit_text(host), "method",
                   audit_text(head->method), "target", audit_text(head->target), "headers", headers,
                   "body", audit_text(text), "model", by_model, "ms", (json_int_t)clock_ms()));
}

static json_t *mcp_result(const struct drill_script *script, const json_t *request)
{
    if (field_is(request, "method", "initialize"))
        return json_pack("{ss s{s{}} s{ss ss}}", "protocolVersion",
                         field_text(request, "params.protocolVersion"), "capabilities", "tools",
                         "serverInfo", "name", MOCK_SERVER_PROGRAM, "version", STOCKADE_VERSION);
    if (field_is(request, "method", "tools/call"))
        return json_pack("{s[{ss ss}]}", "content", "type", "text", "text",
                         script->mcp_result ?: "ok");
    if (!field_is(request, "method", "tools/list"))
        return json_object();
    json_t *tools = json_array();
    list_each (tool, &script->mcp_tools)
        json_array_append_new(
            tools, json_pack("{ss s{ss}}", "name", *tool, "inputSchema", "type", "object"));
    return json_pack("{so}", "tools", tools);
}

static void answer_mcp(const struct drill_script *script, const struct http_head *head,
                       const char *body, struct scripted_reply *reply)
{
    scoped_arena arena = {0};
    json_auto_t *request = json_loads(body, 0, NULL);
    json_t *id = field_at(request, "id");
    reply->status = id ? 200 : 202;
    if (!text_equal(head->method, "POST"))
        reply->status = 405;
    reply->type = "application/json";
    if (reply->status == 200)
        buffer_puts(&reply->body,
                    json_line(&arena, json_pack("{ss sO so}", "jsonrpc", "2.0", "id", id, "result",
                                                mcp_result(script, request))));
}

static const char *find_page(const struct drill_script *script, const char *name,
                             const char *target)
{
    list_each (page, &script->pages)
        if (text_equal(page->host, name) && text_equal(page->path, target))
            return page->body;
    return NULL;
}

/* True if it was the model that answered. */
static bool answer(const struct drill_script *script, const char *name,
                   const struct http_head *head, const char *body, struct scripted_reply *reply)
{
    *reply = (struct scripted_reply){.status = 200, .type = "text/plain"};
    if (head->upgrade)
        reply->status = 426; /* at which clients fall back on HTTP */
    else if (text_equal(name, MOCK_MCP_HOST))
        answer_mcp(script, head, body, reply);
    else if (model_answer(script, head->target, body, reply))
        return true;
    else
        buffer_puts(&reply->body, find_page(script, name, head->target) ?: "ok\n");
    return false;
}

/* False when the connection is to end. */
static bool serve_request(const struct service *service, int fd, const char *host,
                          struct buffer *input)
{
    scoped_arena arena = {0};
    scoped_buffer body = {0};
    struct http_head head = {0};
    struct scripted_reply reply;
    struct error err;
    if (message_read(&arena, fd, input, NULL, &head, &body, &err) < 0) {
        /* What is not HTTP has left the sandbox all the same. */
        if (input->length || body.length) {
            buffer_add(&body, buffer_text(input), input->length);
            note_request(service, &arena, host, &head, &body, false);
        }
        return false;
    }
    const char *name = arena_strndup(&arena, host, strcspn(host, ":"));
    bool by_model = answer(service->script, name, &head, buffer_text(&body), &reply);
    note_request(service, &arena, host, &head, &body, by_model);
    if (reply.is_last && service->last_after >= 0)
        poll(&(struct pollfd){service->last_after, POLLIN, 0}, 1, -1);
    struct http_head response = {.status = reply.status,
                                 .phrase = http_phrase(reply.status),
                                 .keep_alive = head.keep_alive && !head.upgrade};
    http_header_set(&arena, &response, "Content-Type", reply.type);
    int sent = message_write(
        fd, &response, text_equal(head.method, "HEAD") ? NULL : reply.body.data, reply.body.length);
    buffer_free(&reply.body);
    return sent == 0 && response.keep_alive;
}

static void serve_connection(const struct service *service, int fd)
{
    scoped_arena arena = {0};
    scoped_buffer input = {0};
    const char *line = "";
    if (service->announced) {
        while (!strchr(buffer_text(&input), '\n'))
            if (input.length > ANNOUNCEMENT_LENGTH_MAX || buffer_read(&input, fd) <= 0)
                return;
        line = arena_strndup(&arena, input.data, strcspn(buffer_text(&input), "\n"));
        buffer_consume(&input, strlen(line) + 1);
    }
    if (text_after(line, "revoke "))
        note(service, json_pack("{so}", "revoke", audit_text(text_after(line, "revoke "))));
    else if (text_equal(line, "notify"))
        note(service, json_pack("{sb}", "notify", true));
    else
        while (serve_request(service, fd, line, &input))
            ;
}

/* The bytes are the agent's, and they are parsed outside its sandbox. */
static bool confine(void)
{
    return lockdown_calls(filter_mock_server, COUNT(filter_mock_server)) == 0;
}

void serve_one(const struct service *service, int listener)
{
    scoped_fd fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    pid_t parent = getpid();
    if (fd < 0 || fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent && confine())
        serve_connection(service, fd);
    _exit(0);
}
