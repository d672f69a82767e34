#include "gateway/source.h"

#include "lib/file.h"
#include "lib/json.h"
#include "lib/project_file.h"
#include "lib/redact.h"
#include "lib/text.h"
#include "policy/host_command.h"
#include "proto/gateway_control.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/param.h>

enum { OUTPUT_MAX = 64 * 1024, HOST_COMMAND_SECONDS = 30 };

struct host_call {
    const struct strings *command;
    struct strings variables; /* NAME=VALUE */
    const char *input;        /* or NULL */
    struct buffer *output;    /* or NULL */
};

/* What it says on standard error is the user's to read, and never goes to the log or the agent. */
static int run(struct gateway *gateway, struct arena *arena, struct host_call call,
               struct error *err)
{
    static const int streams[] = {SPAWN_DEV_NULL, SPAWN_DEV_NULL, STDERR_FILENO};
    const char *name = *call.command->items;
    struct spawn spawn;
    strings_add(arena, &call.variables, arena_printf(arena, "STOCKADE_RUN=%s", gateway->run));
    if (host_command_prepare(arena, gateway->whole_policy, call.command, &call.variables, &spawn,
                             err) < 0)
        return -1;
    spawn.fds = streams;
    spawn.fd_count = COUNT(streams);
    const struct spawn_io io = {.timeout_ms = HOST_COMMAND_SECONDS * 1000ULL,
                                .input = call.input,
                                .input_length = call.input ? strlen(call.input) : 0,
                                .output = call.output,
                                .output_max = OUTPUT_MAX};
    int status = spawn_run(&spawn, &io, err);
    return status > 0 ? fail(err, "%s ended with status %d", name, status) : status;
}

static int tell_mock_server(struct gateway *gateway, const char *line, struct error *err)
{
    scoped_fd fd = gateway_dial_mock(gateway, 0);
    return fd < 0 || write_all(fd, line, strlen(line)) < 0
               ? fail_errno(err, "cannot reach the mock server")
               : 0;
}

static bool is_mocked(const struct gateway *gateway, const struct credential *credential)
{
    list_each (host, &credential->hosts)
        if (!gateway_mocks_host(gateway, host))
            return false;
    return true;
}

static int take_value(const char *text, size_t length, struct monitor_result *result,
                      struct error *err)
{
    while (length && isspace((unsigned char)*text))
        text++, length--;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (!length || length >= sizeof result->text - 1)
        return fail(err, length ? "it is longer than 16 KiB" : "it is empty");
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)text[i]))
            return fail(err, "it must be one line of text");
    memcpy(result->text, text, length);
    result->text[length] = '\0';
    return 0;
}

/* Takes the value from a file's or a command's text: one line, or JSON with a token. Pure. */
static int source_read(const char *text, size_t length, struct monitor_result *result,
                       struct error *err)
{
    if (text_after(text, "\xef\xbb\xbf"))
        text += 3, length -= 3;
    if (text[strspn(text, " \t\r\n")] != '{')
        return take_value(text, length, result, err);
    json_auto_t *json = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    static const char *const keys[] = {"access_token", "token", "value"};
    const json_t *field = NULL;
    for (size_t i = 0; i < COUNT(keys) && !field; i++)
        field = json_object_get(json, keys[i]);
    const char *value = json_string_value(field);
    double seconds = json_number_value(json_object_get(json, "expires_in"));
    result->lifetime = (int64_t)(1000 * MIN(MAX(seconds, 0), 1e9));
    return value ? take_value(value, strlen(value), result, err)
                 : fail(err, "as JSON, it needs a \"token\", \"access_token\" or \"value\"");
}

static const char *source_name(const struct credential_source *from)
{
    if (from->env)
        return from->env;
    return from->file ?: *from->command.items;
}

int source_fetch(struct gateway *gateway, const struct credential *credential,
                 struct monitor_result *result, struct error *err)
{
    const struct credential_source *from = &credential->from;
    scoped_arena scratch = {0};
    scoped_buffer text = {0};
    const struct host_call call = {.command = &from->command, .output = &text};
    if (is_mocked(gateway, credential))
        buffer_printf(&text, "stand-in-%s", credential->env);
    else if (from->env && !getenv(from->env))
        return fail(err, "the variable %s is not set; export it, or change `from`", from->env);
    else if (from->env)
        buffer_puts(&text, getenv(from->env) ?: "");
    else if (from->file &&
             project_file_read(gateway->policy->root, from->file, OUTPUT_MAX, &text, err) < 0)
        return fail_context(err, "cannot read %s", from->file);
    else if (from->command.count && run(gateway, &scratch, call, err) < 0)
        return -1;
    if (source_read(buffer_text(&text), text.length, result, err) < 0)
        return fail_context(err, "the value from %s", source_name(from));
    return 0;
}

int source_revoke(struct gateway *gateway, const struct credential *credential, const char *value,
                  struct error *err)
{
    SCOPED(arena_wipe) struct arena scratch = {0};
    if (is_mocked(gateway, credential))
        return tell_mock_server(gateway, arena_printf(&scratch, "revoke %s\n", credential->env),
                                err);
    struct host_call call = {.command = &credential->revoke};
    strings_add(&scratch, &call.variables, arena_printf(&scratch, "%s=%s", credential->env, value));
    return run(gateway, &scratch, call, err);
}

int source_notify(struct gateway *gateway, const char *held, struct error *err)
{
    static const struct {
        const char *field, *variable;
    } passed[] = {
        {"id", "STOCKADE_ID"}, {"target", "STOCKADE_TARGET"}, {"summary", "STOCKADE_SUMMARY"}};
    if (gateway->mock.socket)
        return tell_mock_server(gateway, "notify\n", err);
    scoped_arena scratch = {0};
    json_auto_t *json = json_loads(held, 0, NULL);
    const struct strings words = redact_command(&scratch, &gateway->whole_policy->approval.notify);
    struct host_call call = {.command = &gateway->whole_policy->approval.notify,
                             .input = arena_printf(&scratch, "%s\n", held)};
    strings_add(&scratch, &call.variables,
                arena_printf(&scratch, NOTIFY_VARIABLE "=%s", strings_join(&scratch, &words, " ")));
    for (size_t i = 0; i < COUNT(passed); i++) {
        const char *value = text_safe(&scratch, field_text(json, passed[i].field));
        strings_add(&scratch, &call.variables,
                    arena_printf(&scratch, "%s=%s", passed[i].variable, value));
    }
    return run(gateway, &scratch, call, err);
}
