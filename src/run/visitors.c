#include "run/visitors.h"

#include "lib/message.h"
#include "lib/text.h"
#include "proto/mcp_sockets.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { ANSWER_MS = 10000, MESSAGES_A_TURN = 64, MESSAGES_LEFT_MAX = 4096 };

static int watch(const struct visitors *visitors, int fd, struct run_visitor *visitor)
{
    return epoll_ctl(visitors->events, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){EPOLLIN, {.ptr = visitor}});
}

static void remove_socket(const struct visitors *visitors)
{
    scoped_arena scratch = {0};
    unlink(
        arena_printf(&scratch, "%s/" SUPERVISOR_SOCKET ".sock", visitors->allowances->directory));
}

/* The socket lies in the state directory, which no sandbox sees and only its owner can enter. */
int visitors_open(struct visitors *visitors, struct allowances *allowances, struct error *err)
{
    *visitors = (struct visitors){allowances, epoll_create1(EPOLL_CLOEXEC), .listener = -1};
    scoped_fd directory = open(allowances->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    remove_socket(visitors);
    visitors->listener = mcp_socket_listen(directory, SUPERVISOR_SOCKET, SOCK_NONBLOCK);
    if (visitors->listener < 0 || watch(visitors, visitors->listener, NULL) < 0)
        return fail_errno(err, "cannot listen in %s", allowances->directory);
    return 0;
}

static void admit(struct visitors *visitors)
{
    struct ucred peer = {.uid = (uid_t)-1};
    scoped_fd fd = accept4(visitors->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    for (size_t i = 0; peer.uid == geteuid() && i < VISITORS_MAX; i++) {
        struct run_visitor *visitor = &visitors->each[i];
        if (!visitor->present && watch(visitors, fd, visitor) == 0) {
            *visitor = (struct run_visitor){.present = true, .connection = fd_take(&fd)};
            return;
        }
    }
}

/* `status` is NULL if the shell was cut off. */
static int dismiss(const struct visitors *visitors, struct run_visitor *visitor, const int *status,
                   struct error *err)
{
    int64_t line = 0;
    if (visitor->line)
        line = audit_write(visitors->allowances->audit, "shell",
                           json_pack("{ss sI so* so}", "did", status ? "ended" : "was cut off",
                                     "of", (json_int_t)visitor->line, "status",
                                     status ? json_integer(*status) : NULL, "recording",
                                     recording_close(visitor->recording)),
                           err);
    epoll_ctl(visitors->events, EPOLL_CTL_DEL, visitor->connection, NULL);
    close(visitor->connection);
    arena_free(&visitor->arena);
    *visitor = (struct run_visitor){0};
    return line < 0 ? -1 : 0;
}

static int open_shell(const struct visitors *visitors, struct run_visitor *visitor,
                      const struct init_message *message, int channel, struct error *err)
{
    const struct allowances *run = visitors->allowances;
    if (run->policy->isolation == ISOLATION_MICROVM)
        return fail(err, "a run in a microVM takes no second shell; when it has ended, `stockade "
                         "run --resume -- bash` opens one on its files");
    int64_t line = audit_write(run->audit, "shell",
                               json_pack("{ss so}", "did", "opened", "by", audit_user()), err);
    if (line < 0)
        return -1;
    visitor->line = line;
    if (!run->policy->log.no_output)
        visitor->recording = recording_open(&visitor->arena, run->audit, run->directory, line);
    if (init_send(run->control, INIT_SHELL, message->value, "", channel) < 0)
        return fail_errno(err, "cannot reach the sandbox's init");
    init_send(visitor->connection, INIT_READY, 0, "", -1);
    return 0;
}

static int extend(const struct visitors *visitors, const struct run_visitor *visitor,
                  const struct init_message *message, struct error *err)
{
    scoped_arena scratch = {0};
    struct extend_request request;
    if (message->value < 0 || message->value >= ALLOWANCE_COUNT)
        return fail(err, "the run's supervisor is from another version");
    enum allowance_kind which = (enum allowance_kind)message->value;
    memcpy(&request, message->text, sizeof request);
    if (allowance_extend(visitors->allowances, which, &request, "command", err) < 0)
        return -1;
    uint64_t limit = allowance_use(visitors->allowances, which).limit;
    init_send(visitor->connection, INIT_READY, 0, allowance_text(&scratch, which, limit), -1);
    return 0;
}

static int record(const struct run_visitor *visitor, const struct init_message *message,
                  struct error *err)
{
    unsigned length = (unsigned)message->value / TRACK_COUNT;
    if (message->kind == INIT_SIZE)
        recording_resize(visitor->recording, (unsigned)message->value >> 16,
                         (unsigned)message->value & 0xffff);
    else if (length < sizeof message->text)
        recording_add(visitor->recording, (unsigned)message->value % TRACK_COUNT, message->text,
                      length);
    errno = recording_error(visitor->recording);
    return errno ? fail_errno(err, "cannot record a shell's output") : 0;
}

/* Takes that many messages at most, and returns as visitors_serve(). Once the run is `over`, only
 * what a shell reports is taken. */
static int hear(struct visitors *visitors, struct run_visitor *visitor, int most, bool over,
                struct error *err)
{
    for (int i = 0; i < most; i++) {
        struct init_message message;
        struct error refusal;
        scoped_fd fd = -1;
        errno = 0;
        int got = init_receive(visitor->connection, USER_TO_SUPERVISOR, PHASE_RUN, &message, &fd);
        if (got < 0 && errno == EAGAIN)
            return 0;
        if (got <= 0 || message.kind == INIT_ENDED)
            return dismiss(visitors, visitor, got > 0 ? &message.value : NULL, err);
        if (message.kind == INIT_OUTPUT || message.kind == INIT_SIZE) {
            if (record(visitor, &message, err) < 0)
                return -1;
            continue;
        }
        if (over || visitor->line)
            return dismiss(visitors, visitor, NULL, err);
        int result = message.kind == INIT_SHELL
                         ? open_shell(visitors, visitor, &message, fd, &refusal)
                         : extend(visitors, visitor, &message, &refusal);
        if (result < 0)
            init_send(visitor->connection, INIT_FAILED, 0, refusal.text, -1);
        return result == 0 && message.kind == INIT_EXTEND;
    }
    return 0;
}

int visitors_serve(struct visitors *visitors, struct error *err)
{
    struct epoll_event ready;
    if (epoll_wait(visitors->events, &ready, 1, 0) != 1)
        return 0;
    if (ready.data.ptr)
        return hear(visitors, ready.data.ptr, MESSAGES_A_TURN, false, err);
    admit(visitors);
    return 0;
}

/* A log that cannot be written shows at the `exit` line, which comes next. */
void visitors_close(struct visitors *visitors, bool drain)
{
    struct error ignored;
    if (!visitors->allowances)
        return;
    remove_socket(visitors);
    for (struct run_visitor *visitor = visitors->each; visitor < visitors->each + VISITORS_MAX;
         visitor++) {
        /* From here on its sends fail, so it shows nothing that is not recorded. */
        if (visitor->present && shutdown(visitor->connection, SHUT_RD) == 0 && drain)
            (void)hear(visitors, visitor, MESSAGES_LEFT_MAX, true, &ignored);
        if (visitor->present)
            (void)dismiss(visitors, visitor, NULL, &ignored);
    }
    fd_close(&visitors->listener);
    fd_close(&visitors->events);
}

int supervisor_call(const char *directory, struct init_message *message, int fd, struct error *err)
{
    scoped_fd place = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    scoped_fd connection = mcp_socket_connect(place, SUPERVISOR_SOCKET, 0);
    if (connection < 0 && (errno == ENOENT || errno == ECONNREFUSED))
        return fail(
            err,
            "the run is still being checked before launch, or is ending; try again in a moment");
    if (connection < 0 || message_send(connection, message, sizeof *message, &fd, fd >= 0) < 0)
        return fail_errno(err, "cannot reach the run's supervisor");
    if (poll(&(struct pollfd){connection, POLLIN, 0}, 1, ANSWER_MS) <= 0)
        return fail(err, "the run's supervisor does not answer; if it was stopped with Ctrl-Z, "
                         "continue it with `fg`");
    if (init_receive(connection, SUPERVISOR_TO_USER, PHASE_RUN, message, NULL) <= 0)
        return fail(err, "the run is ending, or has too many shells; `stockade ps` shows which");
    return message->kind == INIT_READY ? fd_take(&connection) : fail(err, "%s", message->text);
}
