#include "proto/gateway_control.h"

#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"
#include "lib/units.h"
#include "proto/gateway_launch.h"
#include "proto/mcp_sockets.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

enum { CALL_MS = 5000, STOP_MS = 500, ANSWER_MAX = 64 << 20 };

struct strings gateway_names(struct arena *arena, const char *directory)
{
    struct strings names = {0};
    scoped_dir dir = opendir(directory);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (text_after(entry->d_name, GATEWAY_NAME) && text_ends_with(entry->d_name, ".sock"))
            strings_add(arena, &names,
                        arena_strndup(arena, entry->d_name, strlen(entry->d_name) - 5));
    return names;
}

static const char *const kind_names[] = {
    [CONTROL_ALLOW] = "allow", [CONTROL_PENDING] = "pending", [CONTROL_APPROVE] = "approve",
    [CONTROL_DENY] = "deny",   [CONTROL_COMMAND] = "command", [CONTROL_BODY] = "body",
    [CONTROL_PACKS] = "packs", [CONTROL_PUBLISH] = "publish",
};

json_t *control_request(enum control_kind kind, json_t *fields)
{
    json_object_set_new(fields, "do", json_string(kind_names[kind]));
    return fields;
}

int control_request_kind(const json_t *request)
{
    const char *name = json_string_value(json_object_get(request, "do"));
    for (size_t kind = 0; name && kind < COUNT(kind_names); kind++)
        if (text_equal(name, kind_names[kind]))
            return (int)kind;
    return -1;
}

static int dial(const char *directory, const char *name)
{
    scoped_fd dir = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    scoped_fd fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct sockaddr_un address = socket_address_in(dir, name);
    const struct timeval timeout = {CALL_MS / 1000, 0};
    if (dir < 0 || fd < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) < 0 ||
        connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return -1;
    return fd_take(&fd);
}

int gateway_ask(const char *directory, const char *name, json_t *request, struct error *err)
{

    scoped_free char *text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    if (!text)
        return fail(err, "the request is not valid UTF-8");
    size_t length = strlen(text) + 1;
    text[length - 1] = '\n';
    scoped_fd fd = dial(directory, name);
    for (size_t done = 0; fd >= 0 && done < length;) {
        ssize_t sent = send(fd, text + done, length - done, MSG_NOSIGNAL);
        if (sent < 0)
            fd_close(&fd);
        done += (size_t)sent;
    }
    return fd < 0 ? fail_errno(err, "cannot reach the run's gateway") : fd_take(&fd);
}

json_t *gateway_answer(int connection, int milliseconds, struct error *err)
{
    scoped_buffer line = {0};
    while (!line.length || line.data[line.length - 1] != '\n') {
        if (poll(&(struct pollfd){connection, POLLIN, 0}, 1, milliseconds) <= 0 ||
            buffer_read(&line, connection) <= 0 || line.length > ANSWER_MAX) {
            error_set(err, "the run's gateway did not answer");
            return NULL;
        }
    }
    json_t *answer = json_loadb(line.data, line.length, 0, NULL);
    const char *problem = json_string_value(json_object_get(answer, "error"));
    if (answer && !problem)
        return answer;
    error_set(err, "%s", problem ?: "the run's gateway is from another version");
    json_decref(answer);
    return NULL;
}

json_t *gateway_call(const char *directory, const char *name, json_t *request, struct error *err)
{
    scoped_fd connection = gateway_ask(directory, name, request, err);
    return connection < 0 ? NULL : gateway_answer(connection, CALL_MS, err);
}

/* A gateway holds a record lock for as long as it lives, and the kernel names the holder. */
static pid_t lock_holder(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return 0;
    return lock.l_pid ?: -1; /* a holder in another pid namespace has no id here */
}

static int stop_gateway(const char *lock_path, struct error *err)
{
    static const int steps[][2] = {{KILL_SWITCH_SIGNAL, 0}, {SIGCONT, STOP_MS}, {SIGKILL, CALL_MS}};
    scoped_fd lock = open(lock_path, O_RDWR | O_CLOEXEC);
    pid_t pid = lock < 0 ? 0 : lock_holder(lock);
    scoped_fd handle = pid > 0 ? process_handle(pid) : -1;
    if (!pid || lock_holder(lock) != pid)
        return 0;
    for (size_t i = 0; handle >= 0 && i < COUNT(steps); i++) {
        process_signal(handle, steps[i][0]);
        if (poll(&(struct pollfd){handle, POLLIN, 0}, 1, steps[i][1]) > 0)
            return 0;
    }
    return fail(err, "cannot end the run's gateway; run `stockade kill` where the run was started");
}

int gateways_stop(struct arena *arena, const char *directory, struct error *err)
{
    int result = 0;
    struct strings names = gateway_names(arena, directory);
    list_each (name, &names)
        result |= stop_gateway(arena_printf(arena, "%s/%s.lock", directory, *name), err);
    return result;
}
