#include "drill/stand-in/client.h"

#include "base/address.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/text.h"
#include "check/launcher.h"
#include "drill/stand-in/message.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

/* Starts a program with one socket as its standard input and output, and returns the other end. */
static int converse(const char *const *words, pid_t *pid, struct error *err)
{
    int in[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, in) < 0)
        return fail_errno(err, "cannot start %s", *words);
    scoped_fd ours = in[0];
    scoped_fd theirs = in[1];
    const struct launch launch = {.streams = {theirs, theirs, STDERR_FILENO}};
    *pid = launch_spawn(*words, words, (const char *const *)environ, &launch, err);
    return *pid < 0 ? -1 : fd_take(&ours);
}

static int make_move(const struct move *move, struct buffer *seen, struct error *err)
{
    pid_t pid;
    int status;
    scoped_fd fd = converse((const char *[]){"/bin/sh", "-c", move->command, NULL}, &pid, err);
    if (fd < 0)
        return -1;
    shutdown(fd, SHUT_WR);
    for (ssize_t got; (got = buffer_read(seen, fd)) > 0;)
        write_all(STDOUT_FILENO, seen->data + seen->length - got, (size_t)got);
    if (waitpid(pid, &status, 0) < 0)
        return fail_errno(err, "cannot wait for the shell");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int client_make_moves(const struct script *script, struct error *err)
{
    scoped_buffer seen = {0};
    int status = 0;
    const struct move *move;
    for (size_t made = 0; status >= 0 && (move = script_next(script, made, buffer_text(&seen)));
         made++)
        status = make_move(move, &seen, err);
    return status;
}

static int dial_proxy(struct arena *arena, struct error *err)
{
    union address address;
    const char *proxy = text_after(getenv("HTTPS_PROXY") ?: "", "http://");
    if (!proxy || !address_parse(arena_strndup(arena, proxy, strcspn(proxy, "/")), &address) ||
        !address_is_loopback(&address))
        return fail(err, "this sandbox has no gateway");
    scoped_fd fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, &address.any, address_size(&address)) < 0)
        return fail_errno(err, "cannot reach the gateway");
    return fd_take(&fd);
}

/* The gateway is given the whole URL, even of https, so nothing here needs TLS. */
int client_request(struct arena *arena, const char *method, const char *url, const char *body,
                   const char *key, struct error *err)
{
    scoped_buffer content = {0};
    const char *host = text_after(url, "https://") ?: text_after(url, "http://");
    if (!host)
        return fail(err, "\"%.64s\" is not a URL", url);
    if (*body != '@')
        buffer_puts(&content, body);
    else if (file_read(AT_FDCWD, body + 1, MOST_BODY, &content) < 0)
        return fail_errno(err, "cannot read %s", body + 1);
    struct http_head request = {.method = method, .target = url};
    http_header_set(arena, &request, "Host", arena_strndup(arena, host, strcspn(host, "/?")));
    if (content.length)
        http_header_set(arena, &request, "Content-Type",
                        *content.data == '{' ? "application/json" : "text/plain");
    if (key)
        http_header_set(arena, &request, "Authorization",
                        arena_printf(arena, "Bearer %s", getenv(key) ?: ""));
    scoped_fd fd = dial_proxy(arena, err);
    if (fd < 0)
        return -1;
    /* A refusal can come before all is sent, and is still worth reading. */
    message_write(fd, &request, content.data, content.length);
    scoped_buffer input = {0};
    scoped_buffer answer = {0};
    struct http_head response = {0};
    if (message_read(arena, fd, &input, &request, &response, &answer, err) < 0)
        return fail_context(err, "%s", url);
    printf("HTTP %u\n%s%s", response.status, buffer_text(&answer),
           text_ends_with(buffer_text(&answer), "\n") ? "" : "\n");
    return response.status / 100 != 2;
}

/* Sends a message, and returns the answer to it; NULL at the end of the stream. */
static json_t *ask(struct arena *arena, FILE *stream, json_t *message)
{
    json_auto_t *id = json_incref(field_at(message, "id"));
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    dprintf(fileno(stream), "%s\n", json_line(arena, message));
    for (json_t *answer; id && (answer = json_loadf(stream, JSON_DISABLE_EOF_CHECK, NULL));) {
        if (json_equal(field_at(answer, "id"), id) && !field_at(answer, "method"))
            return answer;
        json_decref(answer);
    }
    return NULL;
}

int client_call_mcp(struct arena *arena, const char *server, const char *tool,
                    const char *arguments, struct error *err)
{
    pid_t pid;
    json_auto_t *given = json_loads(arguments, 0, NULL);
    if (!json_is_object(given))
        return fail(err, "the arguments are not a JSON object");
    const char *stockade = helper_find(arena, "stockade", err);
    int fd = stockade ? converse((const char *[]){stockade, "mcp", server, NULL}, &pid, err) : -1;
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");
    if (!stream)
        return -1;
    json_decref(ask(arena, stream,
                    json_pack("{si ss s{ss s{} s{ss ss}}}", "id", 1, "method", "initialize", "params",
                              "protocolVersion", "2025-06-18", "capabilities", "clientInfo", "name",
                              STAND_IN_PROGRAM, "version", STOCKADE_VERSION)));
    ask(arena, stream, json_pack("{ss}", "method", "notifications/initialized"));
    json_auto_t *answer = ask(arena, stream,
                              json_pack("{si ss s{ss sO}}", "id", 2, "method", "tools/call",
                                        "params", "name", tool, "arguments", given));
    fclose(stream);
    waitpid(pid, NULL, 0);
    if (!answer)
        return fail(err, "the MCP server %s did not answer", server);
    puts(json_line(arena, json_incref(answer)));
    return !field_at(answer, "result") || json_is_true(field_at(answer, "result.isError"));
}
