#include "run/supervise.h"

#include "base/units.h"
#include "init/protocol.h"
#include "run/terminal.h"
#include "vm/terminal.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { DISK_LOOK_MS = 1000 };

struct supervisor {
    struct enclosure *enclosure;
    struct arena *arena;
    struct strings *notices;
    struct terminal terminal;
    int control;
    bool asked_to_stop;
    int imposed; /* the status that a limit has decided, or 0 */
    int64_t next_disk_look;
};

static void pass_signal(const struct supervisor *s, int number)
{
    init_send(s->control, INIT_SIGNAL, number, "", -1);
}

static void take_signal(struct supervisor *s, int signals)
{
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info)
        return;
    s->asked_to_stop |= info.ssi_signo == SIGTSTP;
    if (info.ssi_signo == SIGWINCH || info.ssi_signo == SIGCONT)
        terminal_resume(&s->terminal);
    else
        pass_signal(s, (int)info.ssi_signo);
}

/* The command has stopped, so this process does too, and the user's shell gets its prompt back.
 * With no terminal and no request, nobody would be there to continue it. */
static void stop_with_command(struct supervisor *s)
{
    if (s->terminal.master < 0 && !s->asked_to_stop)
        return;
    s->asked_to_stop = false;
    pass_signal(s, SIGSTOP);
    terminal_suspend(&s->terminal);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    /* As the terminal itself would have: to the whole job, such as a pipeline or a calling script.
     */
    kill(s->terminal.keyboard ? 0 : getpid(), SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    terminal_resume(&s->terminal);
    pass_signal(s, SIGCONT);
}

static void impose(struct supervisor *s, int status, const char *notice)
{
    s->imposed = status;
    strings_add(s->arena, s->notices, notice);
}

static void note_not_started(struct supervisor *s, int code)
{
    const char *program = s->enclosure->sandbox.command.items[0];
    strings_add(
        s->arena, s->notices,
        code == ENOENT
            ? arena_printf(
                  s->arena,
                  "%s: not found in the sandbox; put its folder on PATH, or under filesystem.read",
                  program)
            : arena_printf(s->arena, "%s cannot be run: %s", program, strerror(code)));
}

/* Returns 1 with `*status` set once the run has ended, 0 while it goes on, or -1. */
static int take_message(struct supervisor *s, int *status, struct error *err)
{
    struct init_message message;
    uint64_t time_limit = s->enclosure->sandbox.plan.policy->limits.time;
    if (init_receive(s->control, &message, NULL) <= 0)
        return fail(err, "the sandbox's init was killed, and the command with it");
    if (message.kind == INIT_FAILED)
        return fail(err, "%s", message.text);
    if (message.kind == INIT_NOT_STARTED)
        note_not_started(s, message.value);
    if (message.kind == INIT_STOPPED)
        stop_with_command(s);
    if (message.kind == INIT_TIMED_OUT)
        impose(s, EXIT_TIME_LIMIT,
               arena_printf(s->arena, "stopped at limits.time, %s",
                            format_duration(s->arena, time_limit)));
    *status = s->imposed
                  ?: WIFEXITED(message.value) ? WEXITSTATUS(message.value)
                                              : 128 + WTERMSIG(message.value);
    return message.kind == INIT_ENDED;
}

/* Returns how long poll() may wait. */
static int watch_disk(struct supervisor *s)
{
    uint64_t limit = s->enclosure->sandbox.plan.policy->limits.disk;
    if (!limit || s->imposed)
        return -1;
    if (clock_ms() >= s->next_disk_look) {
        if (s->next_disk_look && workspace_size(&s->enclosure->workspace) > limit) {
            pass_signal(s, SIGKILL);
            impose(s, EXIT_REFUSED,
                   arena_printf(s->arena, "stopped: the staged changes passed limits.disk, %s",
                                format_size(s->arena, limit)));
        }
        s->next_disk_look = clock_ms() + DISK_LOOK_MS;
    }
    int64_t wait = s->next_disk_look - clock_ms();
    return wait > 0 ? (int)wait : 0;
}

static int relay(struct supervisor *s, int signals, struct error *err)
{
    for (;;) {
        struct pollfd fds[2 + TERMINAL_FDS] = {{s->control, POLLIN, 0}, {signals, POLLIN, 0}};
        terminal_watch(&s->terminal, fds + 2);
        poll(fds, COUNT(fds), watch_disk(s));
        terminal_relay(&s->terminal, fds + 2);
        if (fds[1].revents)
            take_signal(s, signals);
        int status = 0;
        int ended = fds[0].revents ? take_message(s, &status, err) : 0;
        if (ended)
            return ended < 0 ? -1 : status;
    }
}

/* They stay held afterwards: nothing may cut short the saving of the run's changes. */
static int hold_signals(void)
{
    static const int passed[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1,
                                 SIGUSR2, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT(passed); i++) {
        struct sigaction now;
        if (passed[i] != SIGHUP || sigaction(SIGHUP, NULL, &now) < 0 || now.sa_handler != SIG_IGN)
            sigaddset(&held, passed[i]);
    }
    sigprocmask(SIG_BLOCK, &held, NULL);
    return signalfd(-1, &held, SFD_CLOEXEC);
}

int supervise(struct enclosure *enclosure, struct strings *notices, struct error *err)
{
    const struct sandbox *sandbox = &enclosure->sandbox;
    struct supervisor s = {.enclosure = enclosure,
                           .arena = sandbox->plan.arena,
                           .notices = notices,
                           .control = sandbox->control};
    struct init_message ready;
    int master = -1;
    scoped_fd signals = hold_signals();
    if (signals < 0)
        return fail_errno(err, "cannot watch for signals");
    if (init_receive(s.control, &ready, &master) <= 0)
        return fail(err, "the sandbox's init ended before the command could start");
    if (ready.kind != INIT_READY)
        return fail(err, "%s", ready.text);
    terminal_open(&s.terminal, master, sandbox->terminals);
    if (enclosure->machine.qemu)
        vm_terminal_hand_over(s.control, master);
    int status = init_send(s.control, INIT_GO, 0, "", -1) < 0
                     ? fail_errno(err, "cannot start the command")
                     : relay(&s, signals, err);
    terminal_close(&s.terminal);
    return status;
}
