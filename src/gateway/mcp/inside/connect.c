/* Standard streams that are sockets go to the gateway as they are, which spares every message two
 * hops. Anything else, such as a pipe or a terminal, is copied to and from a socket. */
#include "gateway/mcp/inside/inside.h"
#include "lib/file.h"
#include "lib/text.h"
#include "proto/mcp_places.h"
#include "proto/mcp_sockets.h"
#include "proto/pid1.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static int fail_unknown(struct arena *arena, const char *name, struct error *err)
{
    struct strings names = {0};
    scoped_dir dir = opendir(MCP_INSIDE_LISTENERS);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (text_ends_with(entry->d_name, ".sock"))
            strings_add(arena, &names,
                        arena_strndup(arena, entry->d_name, strlen(entry->d_name) - 5));
    if (!names.count)
        return fail(err, "this sandbox has no access to any MCP server");
    return fail(err, "this run's policy has no stdio MCP server \"%.64s\"; %s", name,
                text_suggest(arena, name, &names));
}

static void copy(int from, int to)
{
    char bytes[64 * 1024];
    for (ssize_t got; (got = read(from, bytes, sizeof bytes)) > 0;)
        if (write_all(to, bytes, (size_t)got) < 0)
            return;
}

static int hand_over(int listener, int input, int output)
{
    return init_send(listener, INIT_DESCRIPTOR, 0, "", input) < 0
               ? -1
               : init_send(listener, INIT_DESCRIPTOR, 0, "", output);
}

/* Returns once the gateway has closed its end. */
static int copy_both_ways(int listener)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 || hand_over(listener, ends[1], ends[1]) < 0)
        return -1;
    close(ends[1]);
    for (int fd = 0; fd < 2; fd++)
        fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(listener);
        close(STDOUT_FILENO);
        copy(STDIN_FILENO, ends[0]);
        shutdown(ends[0], SHUT_WR);
        _exit(0);
    }
    if (pid < 0)
        return -1;
    copy(ends[0], STDOUT_FILENO);
    kill(pid, SIGKILL);
    return close(ends[0]);
}

int inside_connect(struct arena *arena, const char *name, struct error *err)
{
    scoped_fd listeners = open(MCP_INSIDE_LISTENERS, O_PATH | O_DIRECTORY | O_CLOEXEC);
    scoped_fd listener =
        listeners < 0 || strchr(name, '/') ? -1 : mcp_socket_connect(listeners, name, 0);
    if (listener < 0 && (errno == ENOENT || strchr(name, '/')))
        return fail_unknown(arena, name, err);
    if (listener < 0)
        return fail_errno(err, "cannot reach the run's gateway");
    bool direct = is_stream_socket(STDIN_FILENO) && is_stream_socket(STDOUT_FILENO);
    int sent = direct ? hand_over(listener, STDIN_FILENO, STDOUT_FILENO) : copy_both_ways(listener);
    if (sent < 0 && errno != EPIPE && errno != ECONNRESET) /* else the gateway has said why */
        return fail_errno(err, "cannot pass the streams to the run's gateway");
    struct init_message end;
    if (init_receive(listener, GATEWAY_TO_MCP_CLIENT, PHASE_ANY, &end, NULL) <= 0)
        return fail(err, "the run's gateway has stopped");
    error_set(err, "%s", end.text);
    return end.value;
}
