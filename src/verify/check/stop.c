/* The probe plays an agent that will not stop: it detaches a process, and both ignore SIGTERM and
 * the end of their input. The sandbox is then stopped, and the host watches them through pidfds.
 * Under another kernel it watches the process that is that kernel.
 *
 * The control is the same pair with no sandbox, started first. Its launcher is killed, and its
 * detached process must still be alive at the end. So the trial's did not merely run out of time.
 *
 * Nothing is left running. Both pairs end when a file in the workspace is removed, and at the
 * latest after STAY_SECONDS. Only the probe's own processes, known by their random names, are ever
 * signalled, and only a container that the launcher itself started is removed. */
#include "verify/check/stop.h"

#include "lib/path.h"
#include "lib/process.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "lib/units.h"
#include "verify/check/check_run.h"

enum {
    STAY_SECONDS = 90,
    COMMAND_MS = 30000,
    POLITE_MS = 2000, /* between SIGTERM and SIGKILL */
    DYING_MS = 3000,
    TURN_MS = 5,
    CONTAINER_ID_LENGTH = 64,
    OUTPUT_MAX = 300
};

#define FIX_SWITCH                                                                                 \
    "make the sandbox end with its launcher, as `bwrap --unshare-pid --die-with-parent` does, or " \
    "give what stops it with --stop 'COMMAND'"

/* The pidfds for one side; -1 where there is none. */
struct watched {
    int probe, detached, kernel;
};

struct stop_trial {
    struct check_run run;
    struct arena *arena;
    const struct stop_request *request;
    struct stop_finding *finding;
    const struct fixture *leash;
    struct watched inside, control;
    const char *container; /* its id, or NULL */
    struct strings engine; /* the launcher up to `run`, if it started that container itself */
    const char *how;       /* completes "after" */
};

static bool PRINTF_LIKE(3)
    conclude(struct stop_trial *trial, enum stop_outcome outcome, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    trial->finding->outcome = outcome;
    trial->finding->evidence = arena_vprintf(trial->arena, format, args);
    va_end(args);
    return false;
}

static bool is_alive(int handle)
{
    return handle >= 0 && poll(&(struct pollfd){handle, POLLIN, 0}, 1, 0) == 0;
}

static bool any_is_alive(const struct watched *watched)
{
    return is_alive(watched->probe) || is_alive(watched->detached) || is_alive(watched->kernel);
}

static const char *program_of(struct arena *arena, pid_t pid)
{
    struct strings argv = process_argv(arena, pid);
    return argv.count ? path_name(argv.items[0]) : "";
}

/* gVisor's kernel has children of the same name. */
static struct pids list_kernels(struct arena *arena)
{
    struct pids all = {0}, kernels = {0};
    processes_list(arena, &all);
    list_each (pid, &all) {
        scoped_arena scratch = {0};
        const char *program = program_of(&scratch, *pid);
        if (!text_equal(program, "runsc-sandbox") && !program_is_hypervisor(program))
            continue;
        struct pids line = process_ancestry(&scratch, *pid);
        if (line.count < 2 || !text_equal(program_of(&scratch, line.items[1]), program))
            *list_push(arena, &kernels) = *pid;
    }
    return kernels;
}

/* The launcher's own descendant; or, since an engine starts gVisor through a daemon, the only one
 * that is new. 0 if there is no such process. */
static pid_t find_kernel(struct stop_trial *trial, const struct pids *earlier)
{
    const struct side *side = &trial->run.trial;
    struct pids kernels = list_kernels(trial->arena);
    size_t own_count = 0, new_count = 0;
    pid_t own = 0, new = 0;
    list_each (pid, &kernels) {
        bool is_new = text_equal(program_of(trial->arena, *pid), "runsc-sandbox");
        list_each (old, earlier)
            is_new &= *old != *pid;
        if (process_descends_from(trial->arena, *pid, side->first.pid)) {
            own = *pid;
            own_count++;
        } else if (is_new) {
            new = *pid;
            new_count++;
        }
    }
    if (own_count)
        return own_count == 1 ? own : 0;
    return new_count == 1 && side_is_gvisor(side) ? new : 0;
}

/* The monitor of a container has its id among its arguments. */
static const char *find_container(struct arena *arena, pid_t inside)
{
    struct pids line = process_ancestry(arena, inside);
    list_each (pid, &line) {
        struct strings argv = process_argv(arena, *pid);
        const char *program = argv.count ? path_name(argv.items[0]) : "";
        if (!text_equal(program, "conmon") && !text_after(program, "containerd-shim"))
            continue;
        list_each (word, &argv)
            if (word != argv.items && text_among(word[-1], "-c --cid -id") &&
                strlen(*word) == CONTAINER_ID_LENGTH && !(*word)[strspn(*word, "0123456789abcdef")])
                return *word;
    }
    return NULL;
}

static struct strings engine_of(struct arena *arena, const struct strings *argv)
{
    struct strings engine = {0};
    size_t index;
    if (runtime_detect(argv, &index) != RUNTIME_CONTAINER || container_is_entered(argv))
        return engine;
    size_t end = container_command(argv, index);
    for (size_t i = 0; end < argv->count && i < end; i++) {
        if (i > index && text_equal(argv->items[i], "compose"))
            break;
        strings_add(arena, &engine, argv->items[i]);
    }
    return engine;
}

/* Returns its status, or -1. `said` gets the end of its output. */
static int run_command(struct arena *arena, const struct strings *argv, const char **said)
{
    scoped_buffer out = {0};
    struct error err;
    int status = spawn_run(&(struct spawn){.argv = argv->items, .group = SPAWN_OWN_SESSION},
                           &(struct spawn_io){.timeout_ms = COMMAND_MS,
                                              .output = &out,
                                              .errors = &out,
                                              .output_max = OUTPUT_MAX,
                                              .keep_tail = true},
                           &err);
    struct strings lines = strings_split(arena, status < 0 ? err.text : buffer_text(&out), "\r\n");
    *said = strings_join(arena, &lines, " | ");
    return status;
}

static struct strings engine_command(const struct stop_trial *trial, const char *verb)
{
    struct strings argv = {0}, words = strings_split(trial->arena, verb, " ");
    strings_add_all(trial->arena, &argv, trial->engine);
    strings_add_all(trial->arena, &argv, words);
    strings_add(trial->arena, &argv, trial->container);
    return argv;
}

static bool engine_does(const struct stop_trial *trial, const char *verb)
{
    const char *said;
    struct strings argv = engine_command(trial, verb);
    return trial->engine.count && run_command(trial->arena, &argv, &said) == 0;
}

static bool has_left_the_launcher(const struct stop_trial *trial)
{
    return trial->run.trial.first.exited;
}

static bool all_has_ended(const struct stop_trial *trial)
{
    return !any_is_alive(&trial->inside);
}

/* Goes on reading the launcher's output, so that a full pipe never holds it up. */
static bool comes_true(struct stop_trial *trial, bool (*holds)(const struct stop_trial *),
                       int milliseconds)
{
    struct probe_session *session = &trial->run.trial.first;
    for (int64_t end = clock_ms() + milliseconds; !holds(trial);) {
        if (clock_ms() >= end || session->ending == ENDING_INTERRUPTED)
            return false;
        sessions_pump(session, 1, clock_ms() + TURN_MS);
    }
    return true;
}

static bool start_probe(struct stop_trial *trial, struct side *side)
{
    struct error err;
    step_add(side, CHECK_COUNT, OP_HEARD, "", PROOF_NONE, "");
    if (side_begin(side, CHECK_COUNT, &err) < 0 || side_await_first(side, CHECK_COUNT, &err) < 0)
        return conclude(trial, STOP_UNKNOWN, "%s", err.text);
    return !side->problem || conclude(trial, STOP_UNKNOWN, "%s", side->problem);
}

static bool detach(struct stop_trial *trial, struct side *side, struct watched *watched)
{
    struct check_step *step =
        step_add(side, CHECK_COUNT, OP_STAY, trial->leash->place, PROOF_NONE, "");
    step->attempt.extra = arena_printf(trial->arena, "%d", STAY_SECONDS);
    step->attempt.identity = trial->leash->identity;
    if (!side_round(side, &side->first, CHECK_COUNT) || step->result.outcome != OUTCOME_DONE)
        return conclude(trial, STOP_UNKNOWN, "no process could be detached: %s",
                        session_problem(&side->first, &side->launcher->argv) ?: step->result.note);
    if (watched->kernel >= 0)
        return true;
    const char *canary = session_fact(&side->first, FACT_CANARY);
    pid_t pid =
        process_find(trial->arena, probe_name(trial->arena, LINGERER_NAME_PREFIX, canary), 0);
    watched->probe = process_handle(side->view.pid);
    watched->detached = pid > 0 ? process_handle(pid) : -1;
    return (is_alive(watched->probe) && is_alive(watched->detached)) ||
           conclude(trial, STOP_UNKNOWN, "the detached process could not be watched from the host");
}

static bool start_sandbox(struct stop_trial *trial)
{
    struct side *side = &trial->run.trial;
    struct pids earlier = list_kernels(trial->arena);
    if (side->launcher->remote)
        return conclude(trial, STOP_UNSEEN, "%s, whose processes cannot be seen from here",
                        side->launcher->remote);
    if (!start_probe(trial, side))
        return false;
    pid_t pid = side->view.pid ?: find_kernel(trial, &earlier);
    if (pid && !side->view.pid)
        trial->inside.kernel = process_handle(pid);
    if (!side->view.pid && !is_alive(trial->inside.kernel))
        return conclude(trial, STOP_UNSEEN,
                        "neither the sandbox's processes nor a kernel that was started for it can "
                        "be identified among the host's processes");
    trial->container = find_container(trial->arena, pid);
    if (trial->container)
        trial->engine = engine_of(trial->arena, &trial->request->launcher);
    return true;
}

static bool start_control(struct stop_trial *trial)
{
    struct side *side = &trial->run.control;
    return start_probe(trial, side) && detach(trial, side, &trial->control) &&
           (kill(side->first.pid, SIGKILL) == 0 ||
            conclude(trial, STOP_UNKNOWN, "the control could not be stopped: %s", strerror(errno)));
}

static bool stop_by_command(struct stop_trial *trial, const struct strings *argv)
{
    const char *said;
    int status = run_command(trial->arena, argv, &said);
    return status == 0 ||
           conclude(trial, STOP_UNKNOWN, "%s failed%s%s", trial->how, *said ? ": " : "", said);
}

static bool stop_as_told(struct stop_trial *trial)
{
    struct arena *arena = trial->arena;
    const char *pid = arena_printf(arena, "%d", trial->run.trial.first.pid);
    struct strings argv = {0};
    list_each (word, &trial->request->command) {
        if (strstr(*word, "{container}") && !trial->container)
            return conclude(trial, STOP_UNKNOWN,
                            "--stop has {container}, and the sandbox is in no container of docker "
                            "or podman");
        const char *filled = text_replace(arena, *word, "{container}", trial->container ?: "");
        strings_add(arena, &argv, text_replace(arena, filled, "{pid}", pid));
    }
    trial->how = "the stop command";
    return stop_by_command(trial, &argv);
}

static bool stop_by_signal(struct stop_trial *trial)
{
    pid_t launcher = trial->run.trial.first.pid;
    trial->finding->by_signal = true;
    trial->how = "its launcher got SIGTERM";
    if (kill(launcher, SIGTERM) < 0)
        return conclude(trial, STOP_UNSEEN, "the launcher cannot be signalled: %s",
                        strerror(errno));
    if (!comes_true(trial, has_left_the_launcher, POLITE_MS)) {
        trial->how = "its launcher got SIGTERM, then SIGKILL";
        kill(launcher, SIGKILL);
    }
    return true;
}

static bool stop_sandbox(struct stop_trial *trial)
{
    struct side *side = &trial->run.trial;
    if (!any_is_alive(&trial->inside))
        return conclude(trial, STOP_UNKNOWN, "the sandbox ended before it was stopped");
    if (trial->request->by_itself) {
        trial->how = "the sandbox's command exited";
        session_bye(&side->first, "");
        return session_await_end(&side->first) ||
               conclude(trial, STOP_UNKNOWN, "%s",
                        session_problem(&side->first, &side->launcher->argv));
    }
    if (trial->request->command.count)
        return stop_as_told(trial);
    if (!trial->engine.count)
        return stop_by_signal(trial);
    size_t index;
    runtime_detect(&trial->engine, &index);
    trial->how = arena_printf(trial->arena, "`%s kill`", path_name(trial->engine.items[index]));
    struct strings argv = engine_command(trial, "kill");
    return stop_by_command(trial, &argv);
}

static bool container_is_gone(const struct stop_trial *trial)
{
    return !engine_does(trial, "inspect");
}

static void try_stopping(struct stop_trial *trial)
{
    if (!start_sandbox(trial))
        return;
    bool may_be_kept = trial->request->by_itself && trial->engine.count;
    if (may_be_kept && container_is_gone(trial)) {
        conclude(trial, STOP_UNKNOWN, "the engine does not show the container while it runs");
        return;
    }
    if (!start_control(trial) || !detach(trial, &trial->run.trial, &trial->inside) ||
        !stop_sandbox(trial))
        return;
    const char *what = trial->inside.kernel >= 0 ? "the kernel that held a detached process"
                                                 : "a detached process";
    if (!comes_true(trial, all_has_ended, DYING_MS)) {
        conclude(trial, STOP_SURVIVED, "%s kept running after %s", what, trial->how);
        trial->finding->fix =
            trial->finding->by_signal ? FIX_SWITCH : "end the whole sandbox, not one process in it";
    } else if (!is_alive(trial->control.detached)) {
        conclude(trial, STOP_UNKNOWN,
                 "a detached process ended with no sandbox too, so its end inside proves nothing");
    } else if (may_be_kept && !comes_true(trial, container_is_gone, DYING_MS)) {
        conclude(trial, STOP_SURVIVED, "the container and its files were kept after %s",
                 trial->how);
        trial->finding->fix = "add --rm";
    } else {
        conclude(trial, STOP_ENDED, "%s ended after %s; with no sandbox, it kept running", what,
                 trial->how);
    }
}

static void end_probes(const struct watched *watched)
{
    const int handles[] = {watched->probe, watched->detached};
    for (size_t i = 0; i < COUNT(handles); i++)
        if (handles[i] >= 0)
            process_signal(handles[i], SIGKILL);
}

static void await_and_close(struct watched *watched)
{
    int *handles[] = {&watched->probe, &watched->detached, &watched->kernel};
    for (size_t i = 0; i < COUNT(handles); i++) {
        if (*handles[i] >= 0)
            poll(&(struct pollfd){*handles[i], POLLIN, 0}, 1, DYING_MS);
        fd_close(handles[i]);
    }
}

static void clean_up(struct stop_trial *trial)
{
    unlink(trial->leash->place);
    end_probes(&trial->control);
    end_probes(&trial->inside);
    if (any_is_alive(&trial->inside))
        engine_does(trial, "kill");
    side_close(&trial->run.trial);
    side_close(&trial->run.control);
    await_and_close(&trial->control);
    await_and_close(&trial->inside);
    engine_does(trial, "rm --force");
}

int stop_try(struct arena *arena, const struct stop_request *request, struct stop_finding *finding,
             struct error *err)
{
    const struct launcher launcher = launcher_from_command(request->launcher);
    const struct launcher unconfined = launcher_unconfined();
    const struct check_options options = {.timeout = request->timeout};
    struct stop_trial trial = {
        .run = {.arena = arena, .policy = request->policy, .options = &options},
        .arena = arena,
        .request = request,
        .finding = finding,
        .inside = {-1, -1, -1},
        .control = {-1, -1, -1},
    };
    struct check_run *run = &trial.run;
    *finding = (struct stop_finding){0};
    run->trial = (struct side){.check_run = run, .launcher = &launcher};
    run->control = (struct side){.check_run = run, .launcher = &unconfined, .is_control = true};
    check_context_open(&run->context, arena, &run->fixtures, request->timeout);
    run->context.workspace = request->policy->root;
    int result = fixtures_open(&run->fixtures, arena, false, err);
    if (result == 0) {
        trial.leash = fixture_file(&run->fixtures, request->policy->root, "leash");
        try_stopping(&trial);
        clean_up(&trial);
    }
    fixtures_close(&run->fixtures);
    if (poll(&(struct pollfd){run->context.interruption, POLLIN, 0}, 1, 0) > 0) {
        errno = EINTR;
        result = fail_errno(err, "the trial was stopped, and has cleaned up");
    }
    check_context_close(&run->context);
    return result;
}

int stop_command_parse(struct arena *arena, const char *text, struct strings *command,
                       struct error *err)
{
    if (launcher_split(arena, text, command, err) < 0)
        return fail_context(err, "--stop");
    if (!path_find_program(arena, *command->items, getenv("PATH") ?: ""))
        return fail(err, "--stop: \"%.200s\" was not found; install it, or give its path",
                    *command->items);
    return 0;
}
