/* While the command runs, the supervisor is one poll() loop. It receives process 1's messages
 * (commands about to start, stops, the end), signals, the gateways' messages and their answers
 * about commands, and requests on its own socket. It relays the terminal and the output streams,
 * and puts the run's questions to the user.
 *
 * To end a run, Stockade has process 1 kill the command and records its own status in `imposed`.
 * The loop goes on until process 1 reports the end, so that every way of ending takes the same
 * path. */
#include "run/supervise.h"

#include "lib/spawn.h"
#include "lib/text.h"
#include "lib/units.h"
#include "run/background.h"
#include "run/commands.h"
#include "run/follow.h"
#include "run/kill_switch.h"
#include "run/lost_writes.h"
#include "run/mask_watch.h"
#include "run/questions.h"
#include "run/run_log.h"
#include "run/servers.h"
#include "run/terminal.h"
#include "run/unrouted.h"
#include "run/visitors.h"
#include "sandbox/vm/terminal.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>

enum { DISK_CHECK_MS = 1000 };
enum {
    CONTROL,
    SIGNALS,
    GATEWAY,
    SERVERS,
    ANSWERS,
    MASKS,
    DISK,
    FOLLOWER,
    VISITORS,
    TERMINAL,
    STREAMS = TERMINAL + TERMINAL_FDS
};

struct supervisor {
    struct instance *instance;
    struct arena *arena;
    struct strings *notices;
    struct terminal terminal;
    struct streams *streams;
    struct commands commands;
    struct allowances allowances;
    struct questions questions;
    struct visitors visitors;
    int control;
    int gateway, servers; /* their channels, or -1 once they have closed */
    bool asked_to_stop;
    int imposed; /* the status that Stockade has decided, or 0 */
    int root;    /* of the sandbox, or -1 */
    struct mask_watch masks;
    struct background disk, follower;
    bool is_muted; /* what the command prints may hold a secret */
};

static void pass_signal(const struct supervisor *s, int number)
{
    init_send(s->control, INIT_SIGNAL, number, "", -1);
}

/* The first cause of a run's end is the one that counts. */
static void impose(struct supervisor *s, int status, const char *reason, const char *notice)
{
    if (s->imposed)
        return;
    s->imposed = status;
    s->streams->hurried = true;
    s->instance->run_log->reason = reason;
    strings_add(s->arena, s->notices, notice);
}

static void end_now(struct supervisor *s, int status, const char *reason, const char *notice)
{
    pass_signal(s, SIGKILL);
    impose(s, status, reason, notice);
}

static void end_killed(struct supervisor *s)
{
    end_now(s, EXIT_KILLED, "killed", "stopped by `stockade kill`");
}

static bool stop_if_killed(struct supervisor *s)
{
    bool ordered = kill_switch_is_pulled(s->instance->workspace.directory);
    if (ordered)
        end_killed(s);
    return ordered;
}

static void take_signal(struct supervisor *s, int signals)
{
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info)
        return;
    s->streams->hurried |= info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT ||
                           info.ssi_signo == SIGHUP || info.ssi_signo == SIGQUIT;
    s->asked_to_stop |= info.ssi_signo == SIGTSTP;
    if (info.ssi_signo == SIGWINCH || info.ssi_signo == SIGCONT) {
        terminal_resume(&s->terminal);
        questions_review_soon(&s->questions);
    } else if (info.ssi_signo != SIGTERM || !stop_if_killed(s)) {
        pass_signal(s, (int)info.ssi_signo);
    }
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

static void note_not_started(struct supervisor *s, int code)
{
    const char *program = s->instance->sandbox.command.items[0];
    const char *text;
    if (code == ENOENT)
        text = arena_printf(
            s->arena,
            "%s: not found in the sandbox; install it, or put its directory on PATH or under "
            "filesystem.read",
            program);
    else if (code == ENOEXEC)
        text =
            arena_printf(s->arena,
                         "%s cannot be run: it is neither a program for this machine nor a script "
                         "that starts with #!; reinstall it, or name its interpreter first",
                         program);
    else
        text = arena_printf(s->arena, "%s cannot be run: %s", program, strerror(code));
    strings_add(s->arena, s->notices, text);
}

/* Returns 1 with `*status` set once the run has ended, 0 while it goes on, or -1. */
static int take_message(struct supervisor *s, int *status, struct error *err)
{
    struct init_message message;
    if (init_receive(s->control, INIT_TO_SUPERVISOR, PHASE_RUN, &message, NULL) <= 0)
        return fail(err, "the sandbox's init was killed, and the command with it");
    if (commands_hear(&s->commands, &message, err) < 0)
        return -1;
    if (message.kind == INIT_FAILED)
        return fail(err, "%s", message.text);
    if (message.kind == INIT_NOT_STARTED)
        note_not_started(s, message.value);
    if (message.kind == INIT_STOPPED)
        stop_with_command(s);
    if (message.kind == INIT_TIMED_OUT)
        impose(s, EXIT_TIME_LIMIT, "time-limit",
               arena_printf(s->arena, "stopped at limits.time, %s",
                            format_duration(s->arena, s->allowances.time_limit)));
    *status = s->imposed ?: spawn_shell_status(message.value);
    return message.kind == INIT_ENDED;
}

static void watch_disk(void *context, int channel)
{
    const struct instance *instance = context;
    for (int64_t took = 0; background_rest(channel, took, DISK_CHECK_MS);) {
        int64_t began = clock_ms();
        if (workspace_size(&instance->workspace) > instance->sandbox.plan.policy->limits.disk)
            background_say(channel, "over");
        took = clock_ms() - began;
    }
}

static void hear_background(struct supervisor *s, const struct pollfd *fds)
{
    scoped_arena scratch = {0};
    if (fds[DISK].revents)
        end_now(
            s, EXIT_REFUSED, "disk-limit",
            background_hear(&scratch, &s->disk)
                ? arena_printf(s->arena,
                               "stopped: the staged changes and the log exceeded limits.disk, %s",
                               format_size(s->arena, s->instance->sandbox.plan.policy->limits.disk))
                : "stopped: limits.disk could no longer be measured");
    const char *line = fds[FOLLOWER].revents ? background_hear(&scratch, &s->follower) : NULL;
    if (fds[FOLLOWER].revents && !line)
        line = "--follow has stopped; the run's work is applied when it ends";
    if (line)
        terminal_alert(&s->terminal,
                       arena_printf(&scratch, "stockade: %s", text_safe(&scratch, line)));
}

/* Before anything else in each turn, so that no command starts and no output passes after it. */
static void check_masks(struct supervisor *s)
{
    const char *path = s->is_muted ? NULL : mask_watch_check(&s->masks);
    if (!path)
        return;
    kill(s->instance->sandbox.pid, SIGKILL);
    s->is_muted = true;
    impose(s, EXIT_REFUSED, "mask-lost",
           arena_printf(
               s->arena,
               "stopped: %s is hidden, and was replaced, so the sandbox could have read the new "
               "one. `stockade run --resume` continues it; a staged workspace has no such limit",
               path));
}

static void take_news(struct supervisor *s, bool heard, const struct egress_news *news,
                      int *channel)
{
    if (!heard) {
        *channel = -1;
        if (!stop_if_killed(s))
            end_now(s, EXIT_REFUSED, GATEWAY_DIED_REASON, GATEWAY_DIED_NOTICE);
    } else if (news->kind == EGRESS_KILLED) {
        end_killed(s);
    } else if (news->kind != EGRESS_NOTHING) {
        questions_hear(&s->questions, news);
    }
}

static void hear_gateways(struct supervisor *s, const struct pollfd *fds)
{
    scoped_arena scratch = {0};
    struct egress_news news;
    if (fds[GATEWAY].revents)
        take_news(s, egress_hear(&scratch, &s->instance->egress, &news), &news, &s->gateway);
    if (fds[SERVERS].revents)
        take_news(s, servers_hear(s->instance, &news), &news, &s->servers);
}

static int check_recording(const struct supervisor *s, struct error *err)
{
    errno = recording_error(s->instance->run_log->recording);
    return errno ? fail_errno(err, "cannot record the command's output in %s",
                              s->instance->workspace.directory)
                 : 0;
}

static int relay(struct supervisor *s, int signals, struct error *err)
{
    for (;;) {
        struct pollfd fds[STREAMS + STREAMS_FDS] = {
            [CONTROL] = {s->control, POLLIN, 0},
            [SIGNALS] = {signals, POLLIN, 0},
            [GATEWAY] = {s->gateway, POLLIN, 0},
            [SERVERS] = {s->servers, POLLIN, 0},
            [ANSWERS] = {s->commands.answers, POLLIN, 0},
            [MASKS] = {s->masks.events, POLLIN, 0},
            [DISK] = {s->disk.channel, POLLIN, 0},
            [FOLLOWER] = {s->follower.channel, POLLIN, 0},
            [VISITORS] = {s->visitors.events, POLLIN, 0},
        };
        /* As unsigned, "for ever" is the longest wait. */
        unsigned review = (unsigned)questions_proceed(&s->questions);
        unsigned drawing = (unsigned)terminal_watch(&s->terminal, fds + TERMINAL);
        streams_watch(s->streams, fds + STREAMS);
        poll(fds, COUNT(fds), (int)MIN(review, drawing));
        check_masks(s);
        if (s->is_muted)
            return s->imposed;
        hear_background(s, fds);
        questions_take(&s->questions, terminal_relay(&s->terminal, fds + TERMINAL));
        streams_relay(s->streams, fds + STREAMS);
        if (fds[SIGNALS].revents)
            take_signal(s, signals);
        hear_gateways(s, fds);
        int raised = fds[VISITORS].revents ? visitors_serve(&s->visitors, err) : 0;
        if (raised > 0)
            questions_review_soon(&s->questions);
        if (raised < 0 || check_recording(s, err) < 0 ||
            (fds[ANSWERS].revents && commands_settle(&s->commands, err) < 0))
            return -1;
        int status = 0;
        int ended = fds[CONTROL].revents ? take_message(s, &status, err) : 0;
        if (ended)
            return ended < 0 ? -1 : status;
    }
}

/* They stay blocked afterwards: nothing may cut short the saving of the run's changes. */
int supervise_hold_signals(void)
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

static int start_watching(struct supervisor *s, struct error *err)
{
    struct instance *instance = s->instance;
    const struct sandbox_plan *plan = &instance->sandbox.plan;
    /* A microVM's files are in its guest. */
    if (!instance->machine.qemu)
        s->root = open(arena_printf(s->arena, "/proc/%d/root", instance->sandbox.pid),
                       O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (mask_watch_open(&s->masks, plan, s->root, err) < 0)
        return -1;
    if ((plan->policy->limits.disk && background_start(&s->disk, watch_disk, instance) < 0) ||
        (instance->follows && background_start(&s->follower, follow_run,
                                               (void *)workspace_record(&instance->workspace)) < 0))
        return fail_errno(err, "cannot start a process to watch the workspace");
    return 0;
}

static void stop_watching(struct supervisor *s)
{
    background_stop(&s->disk, true);
    background_stop(&s->follower, false);
    mask_watch_close(&s->masks);
    lost_writes_report(&s->instance->sandbox.plan, s->root, s->notices);
    fd_close(&s->root);
}

static int start_command(struct supervisor *s, struct error *err)
{
    const struct sandbox *sandbox = &s->instance->sandbox;
    struct init_message ready;
    int master = -1;
    if (init_receive(s->control, INIT_TO_SUPERVISOR, PHASE_GATE, &ready, &master) <= 0)
        return fail(err, "the sandbox's init ended before the command could start");
    if (ready.kind != INIT_READY)
        return fail(err, "%s", ready.text);
    terminal_open(&s->terminal, master, sandbox->terminals, s->streams->recording);
    s->terminal.prefix = approval_key(&sandbox->plan.policy->approval);
    if (start_watching(s, err) < 0 || visitors_open(&s->visitors, &s->allowances, err) < 0)
        return -1;
    s->allowances.started = clock_ms();
    questions_review_soon(&s->questions);
    if (s->instance->machine.qemu)
        vm_terminal_hand_over(s->control, master);
    if (kill_switch_is_pulled(s->instance->workspace.directory) ||
        streams_open(s->streams, s->control, sandbox->terminals) < 0 ||
        init_send(s->control, INIT_GO, GO_COMMANDS | (s->commands.ruled ? GO_RULES : 0), "", -1) <
            0)
        return fail_errno(err, "cannot start the command");
    return 0;
}

/* A log that cannot be written shows at the `exit` line, which comes next. */
static void log_unrouted(struct audit *audit, uint64_t count)
{
    if (count)
        (void)audit_write(audit, "unrouted", json_pack("{sI}", "count", (json_int_t)count),
                          &(struct error){0});
}

int supervise(struct instance *instance, struct streams *streams, struct strings *notices,
              struct error *err)
{
    struct sandbox *sandbox = &instance->sandbox;
    const struct policy *policy = sandbox->plan.policy;
    *streams = streams_make(instance->run_log->recording, policy->limits.disk);
    struct supervisor s = {.instance = instance,
                           .arena = sandbox->plan.arena,
                           .notices = notices,
                           .terminal = {.master = -1},
                           .streams = streams,
                           .commands = {.control = sandbox->control,
                                        .directory = instance->workspace.directory,
                                        .audit = instance->run_log->audit,
                                        .policy = policy,
                                        .ruled = tools_have(&policy->tools, ACTION_COMMAND),
                                        .answers = -1},
                           .control = sandbox->control,
                           .root = -1,
                           .masks.events = -1,
                           .disk.channel = -1,
                           .follower.channel = -1,
                           .gateway = instance->egress.channel,
                           .servers = servers_channel(instance)};
    s.allowances = (struct allowances){.policy = policy,
                                       .directory = instance->workspace.directory,
                                       .audit = instance->run_log->audit,
                                       .control = sandbox->control,
                                       .unattended = instance->unattended,
                                       .time_limit = policy->limits.time};
    s.questions = (struct questions){.instance = instance,
                                     .terminal = &s.terminal,
                                     .allowances = &s.allowances,
                                     .notices = notices};
    scoped_fd signals = supervise_hold_signals();
    if (signals < 0)
        return fail_errno(err, "cannot watch for signals");
    struct unrouted unrouted = unrouted_begin(sandbox->pid);
    int status = start_command(&s, err) < 0 ? -1 : relay(&s, signals, err);
    log_unrouted(instance->run_log->audit, unrouted_end(&unrouted));
    /* After a clean end only init is left, and the kernel can take its mounts apart meanwhile. */
    if (status < 0 && stop_if_killed(&s))
        status = s.imposed;
    if (status < 0 || s.imposed == EXIT_KILLED || s.is_muted)
        sandbox_stop(sandbox, false);
    commands_close(&s.commands);
    questions_close(&s.questions);
    visitors_close(&s.visitors, !s.is_muted);
    if (s.is_muted)
        fd_close(&s.terminal.master);
    terminal_close(&s.terminal);
    stop_watching(&s);
    if (!s.is_muted)
        streams_drain(streams);
    streams->hurried &= status != 0; /* a command that went on to succeed loses nothing */
    errno = streams->error;
    if (status >= 0 && errno && !s.imposed)
        return fail_errno(err, "cannot pass on the command's output");
    return status;
}
