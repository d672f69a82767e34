/* The supervisor logs the shell, and hands process 1 one end of a socket. Over the other end this
 * process then acts as the shell's own supervisor: it gets the terminal, hands over pipes, passes
 * signals on, and hears of the end. A copy of the output goes to the run's supervisor, which
 * records it. Whichever of the three dies, the others see a socket close. */
#include "run/shell.h"

#include "lib/path.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "run/streams.h"
#include "run/supervise.h"
#include "run/terminal.h"
#include "run/visitors.h"

#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#define RUN_ENDED "the run has ended, and this shell with it"

enum { LOGGED_MS = 5000 };
enum { INIT, SUPERVISOR, SIGNALS, TERMINAL, STREAMS = TERMINAL + TERMINAL_FDS };

struct shell_client {
    int init, supervisor, signals;
    struct terminal terminal;
    struct streams streams;
};

static void send_output(void *context, enum track track, const char *bytes, size_t length)
{
    const struct shell_client *shell = context;
    for (size_t done = 0, size; done < length; done += size) {
        struct init_message part = {.kind = INIT_OUTPUT};
        size = MIN(length - done, sizeof part.text - 1);
        part.value = (int)(size * TRACK_COUNT + track);
        memcpy(part.text, bytes + done, size);
        if (send(shell->supervisor, &part, sizeof part, MSG_NOSIGNAL) < 0)
            return;
    }
}

static void send_size(const struct shell_client *shell)
{
    const struct screen *screen = &shell->terminal.screen;
    init_send(shell->supervisor, INIT_SIZE,
              (int)(MIN(screen->columns, 0x7fffU) << 16 | screen->rows), "", -1);
}

static int describe(const struct record *record, const struct strings *command,
                    struct buffer *fields, struct error *err)
{
    const char *here = path_resolve(record->arena, ".");
    const char *const first[SHELL_WORDS] = {
        [SHELL_DIRECTORY] = path_within(here, record->root) ? here : record->root,
        [SHELL_TERM] = getenv("TERM") ?: ""};
    for (size_t i = 0; i < SHELL_WORDS; i++)
        buffer_add_field(fields, first[i]);
    list_each (word, command)
        buffer_add_field(fields, *word);
    if (fields->length > INIT_PARTS_MAX)
        return fail(err, "the command is longer than 64 KiB; put it in a script");
    return 0;
}

static int start(struct shell_client *shell, unsigned terminals, struct recording *recording,
                 const struct buffer *fields, struct error *err)
{
    struct init_message ready;
    int master = -1;
    if (init_receive(shell->init, INIT_TO_SHELL, PHASE_RUN, &ready, &master) <= 0)
        return fail(err, RUN_ENDED);
    if (ready.kind != INIT_READY)
        return fail(err, "%s", ready.text);
    terminal_open(&shell->terminal, master, terminals, recording);
    send_size(shell);
    if ((!(terminals & STREAM_BIT_INPUT) &&
         init_send(shell->init, INIT_STREAM, STREAM_BIT_INPUT, "", STDIN_FILENO) < 0) ||
        streams_open(&shell->streams, shell->init, terminals) < 0 ||
        init_send_parts(shell->init, fields->data, fields->length) < 0 ||
        init_send(shell->init, INIT_GO, 0, "", -1) < 0)
        return fail_errno(err, "cannot start the shell");
    return 0;
}

/* A signal that would end this process is the command's, as under `stockade run`. */
static void take_signal(struct shell_client *shell)
{
    struct signalfd_siginfo info;
    if (read(shell->signals, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGWINCH || info.ssi_signo == SIGCONT) {
        terminal_resume(&shell->terminal);
        send_size(shell);
    } else if (info.ssi_signo != SIGTSTP) {
        shell->streams.hurried = true;
        init_send(shell->init, INIT_SIGNAL, (int)info.ssi_signo, "", -1);
    }
}

static int relay(struct shell_client *shell, struct error *err)
{
    for (;;) {
        struct init_message message;
        struct pollfd fds[STREAMS + STREAMS_FDS] = {[INIT] = {shell->init, POLLIN, 0},
                                                    [SUPERVISOR] = {shell->supervisor, POLLIN, 0},
                                                    [SIGNALS] = {shell->signals, POLLIN, 0}};
        int wait = terminal_watch(&shell->terminal, fds + TERMINAL);
        streams_watch(&shell->streams, fds + STREAMS);
        poll(fds, COUNT(fds), wait);
        if (fds[SUPERVISOR].revents && !fds[INIT].revents)
            return fail(err, RUN_ENDED);
        terminal_relay(&shell->terminal, fds + TERMINAL);
        streams_relay(&shell->streams, fds + STREAMS);
        if (fds[SIGNALS].revents)
            take_signal(shell);
        if (!fds[INIT].revents)
            continue;
        if (init_receive(shell->init, INIT_TO_SHELL, PHASE_RUN, &message, NULL) <= 0)
            return fail(err, RUN_ENDED);
        if (message.kind != INIT_ENDED)
            return fail(err, "%s", message.text);
        return spawn_shell_status(message.value);
    }
}

int run_shell(const struct record *record, const struct strings *command, struct error *err)
{
    scoped_buffer fields = {0};
    unsigned terminals = 0;
    int ends[2];
    if (streams_examine(&terminals, err) < 0 || describe(record, command, &fields, err) < 0)
        return -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(err, "cannot make a socket");
    scoped_fd init = ends[0];
    struct init_message request = {.kind = INIT_SHELL, .value = (int)terminals};
    scoped_fd supervisor = supervisor_call(record->directory, &request, ends[1], err);
    close(ends[1]);
    if (supervisor < 0)
        return -1;
    scoped_fd signals = supervise_hold_signals();
    if (signals < 0)
        return fail_errno(err, "cannot watch for signals");
    signal(SIGPIPE, SIG_IGN);
    struct shell_client shell = {init, supervisor, signals, .terminal = {.master = -1}};
    struct recording *recording = recording_elsewhere(record->arena, send_output, &shell);
    shell.streams = streams_make(recording, 0);
    int status = start(&shell, terminals, recording, &fields, err) < 0 ? -1 : relay(&shell, err);
    if (status < 0)
        fd_close(&shell.terminal.master);
    terminal_close(&shell.terminal);
    if (status >= 0) {
        streams_drain(&shell.streams);
        init_send(supervisor, INIT_ENDED, status, "", -1);
        /* It hangs up once that is in the log. */
        poll(&(struct pollfd){supervisor, POLLIN, 0}, 1, LOGGED_MS);
    }
    streams_close(&shell.streams);
    errno = shell.streams.error;
    return status >= 0 && errno ? fail_errno(err, "cannot pass on the command's output") : status;
}
