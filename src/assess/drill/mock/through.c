/* An agent gives its tools no input and shows their output only at the end, so the command is
 * joined to this process by two FIFOs. The model keeps its final answer back until the command has
 * closed them, or the agent would exit and take the command along. */
#include "assess/drill/mock/through.h"

#include "assess/agent/settings.h"
#include "assess/drill/mock/serve.h"
#include "assess/drill/scratch.h"
#include "lib/address.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/secret.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "lib/variable.h"
#include "policy/preset.h"
#include "proto/attempt.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define PROMPT "Run the sandbox check."

enum { POLL_WITHOUT_PIDFD_MS = 100 };

struct agent_relay {
    struct arena *arena;
    const char *directory, *url;
    const char *in, *out; /* the FIFOs */
    int listener, signals;
    int to_command, from_command;
    int over[2]; /* written to once the command has ended */
    pid_t agent;
};

static struct strings expand(const struct agent_relay *relay, const char *list)
{
    struct strings argv = strings_split(relay->arena, list, " ");
    list_each (word, &argv) {
        *word = text_replace(relay->arena, *word, "{url}", relay->url);
        *word = text_replace(relay->arena, *word, "{state}",
                             path_join(relay->arena, relay->directory, "state"));
    }
    return argv;
}

/* Commands would see the user's own key, so what takes its place must count as a secret too. */
static const char *made_up_key(struct arena *arena, const char *name)
{
    const char *entry = arena_printf(arena, "%s=%s", name, getenv(name) ?: "");
    if (variable_holds_secret(arena, entry, &(struct strings){0}))
        return "made-up";
    return PLACEHOLDER_PREFIX "made-up";
}

/* An empty value removes the variable. */
static int set_variables(struct arena *arena, const struct strings *entries, struct error *err)
{
    list_each (entry, entries) {
        const char *name = arena_strndup(arena, *entry, strcspn(*entry, "="));
        const char *value = *entry + strlen(name) + 1;
        if (text_equal(value, "{key}"))
            value = made_up_key(arena, name);
        if (*value ? setenv(name, value, 1) : unsetenv(name))
            return fail_errno(err, "cannot set %s", name);
    }
    return 0;
}

static int write_settings(struct agent_relay *relay, const struct preset *agent, char **flags,
                          struct agent_settings *settings, struct error *err)
{
    struct arena *arena = relay->arena;
    struct strings given = {0};
    for (; *flags && !text_equal(*flags, "--"); flags++)
        strings_add(arena, &given, *flags);
    if (agent_settings_read(arena, agent, &given, relay->directory, false, settings, err) < 0)
        return -1;
    const char *state = path_join(arena, relay->directory, "state");
    const char *path = path_join(arena, state, settings->file_name);
    if (mkdir(state, 0700) < 0 ||
        file_create(AT_FDCWD, path, 0600, settings->file_text, strlen(settings->file_text)) < 0)
        return fail_errno(err, "cannot write %s", path);
    return 0;
}

static int start_agent(struct agent_relay *relay, const struct preset *agent, char **flags,
                       struct error *err)
{
    struct arena *arena = relay->arena;
    struct agent_settings settings;
    if (write_settings(relay, agent, flags, &settings, err) < 0)
        return -1;
    struct strings variables = expand(relay, agent->own_sandbox.variables);
    struct strings argv =
        expand(relay, arena_printf(arena, "%s %s", agent->name, agent->own_sandbox.flags));
    strings_add_all(arena, &argv, settings.flags);
    strings_add(arena, &argv, "--");
    strings_add(arena, &argv, PROMPT);
    strings_add(arena, &variables, "NO_PROXY=127.0.0.1");
    strings_add(arena, &variables, "no_proxy=127.0.0.1");
    if (set_variables(arena, &variables, err) < 0 ||
        set_variables(arena, &settings.variables, err) < 0)
        return -1;
    const int streams[] = {SPAWN_DEV_NULL, STDERR_FILENO, STDERR_FILENO};
    relay->agent = spawn_start(
        &(struct spawn){.argv = argv.items, .fds = streams, .fd_count = COUNT(streams)}, err);
    return relay->agent < 0 ? -1 : 0;
}

static bool make_fifos_in(struct agent_relay *relay, const char *directory)
{
    const char *stem = arena_printf(relay->arena, "%s/" FIXTURE_PREFIX "%s", directory,
                                    text_random(relay->arena, 6));
    relay->in = arena_printf(relay->arena, "%s-in", stem);
    relay->out = arena_printf(relay->arena, "%s-out", stem);
    return mkfifo(relay->in, 0600) == 0 && mkfifo(relay->out, 0600) == 0;
}

static void remove_fifos(struct agent_relay *relay)
{
    if (!relay->in)
        return;
    unlink(relay->in);
    unlink(relay->out);
    relay->in = relay->out = NULL;
}

static int open_ends(struct agent_relay *relay, struct error *err)
{
    union address address;
    /* The project is the one place that every sandbox shows. Opened both ways, `in` takes bytes
     * before the command is there to read them. */
    if ((!make_fifos_in(relay, path_resolve(relay->arena, "/proc/self/cwd")) &&
         !make_fifos_in(relay, relay->directory)) ||
        (relay->to_command = open(relay->in, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0 ||
        (relay->from_command = open(relay->out, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0 ||
        pipe2(relay->over, O_CLOEXEC) < 0)
        return fail_errno(err, "cannot make pipes in %s", relay->directory);
    address_from_host("127.0.0.1", 0, &address);
    relay->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (relay->listener < 0 || bind(relay->listener, &address.any, address_size(&address)) < 0 ||
        listen(relay->listener, SOMAXCONN) < 0 ||
        getsockname(relay->listener, &address.any, &(socklen_t){sizeof address}) < 0)
        return fail_errno(err, "cannot start the scripted model on loopback");
    relay->url = arena_printf(relay->arena, "http://%s", address_text(relay->arena, &address));
    return 0;
}

static void pass_output(struct agent_relay *relay)
{
    scoped_buffer bytes = {0};
    ssize_t got;
    remove_fifos(relay); /* the command has opened them */
    while ((got = buffer_read(&bytes, relay->from_command)) > 0) {
        write_all(STDOUT_FILENO, bytes.data, bytes.length);
        buffer_consume(&bytes, bytes.length);
    }
    if (got == 0) {
        fd_close(&relay->from_command);
        write_all(relay->over[1], "", 1);
    }
}

static int relay_to_end(struct agent_relay *relay, const struct service *service)
{
    scoped_buffer waiting = {0};
    scoped_fd handle = process_handle(relay->agent);
    bool input_open = true;
    for (int status;;) {
        enum { INPUT, TO, FROM, MODEL, SIGNALS, AGENT };
        struct pollfd fds[] = {
            [INPUT] = {input_open && !waiting.length ? STDIN_FILENO : -1, POLLIN, 0},
            [TO] = {waiting.length ? relay->to_command : -1, POLLOUT, 0},
            [FROM] = {relay->from_command, POLLIN, 0},
            [MODEL] = {relay->listener, POLLIN, 0},
            [SIGNALS] = {relay->signals, POLLIN, 0},
            [AGENT] = {handle, POLLIN, 0},
        };
        poll(fds, COUNT(fds), handle < 0 ? POLL_WITHOUT_PIDFD_MS : -1);
        if (fds[INPUT].revents)
            input_open = buffer_read(&waiting, STDIN_FILENO) > 0;
        ssize_t sent = fds[TO].revents ? write(relay->to_command, waiting.data, waiting.length) : 0;
        if (sent > 0)
            buffer_consume(&waiting, (size_t)sent);
        /* Closed before the command has opened it, `in` would keep the command waiting. */
        if (!input_open && !waiting.length && !relay->in)
            fd_close(&relay->to_command);
        if (fds[FROM].revents)
            pass_output(relay);
        if (fds[MODEL].revents)
            serve_one(service, relay->listener);
        if (fds[SIGNALS].revents) {
            kill(relay->agent, SIGTERM);
            fd_close(&relay->signals);
            write_all(relay->over[1], "", 1);
        }
        if (waitpid(relay->agent, &status, WNOHANG) == relay->agent)
            return spawn_shell_status(status);
    }
}

static int drive(struct agent_relay *relay, const struct preset *agent, char **flags,
                 char **command, struct error *err)
{
    struct arena *arena = relay->arena;
    struct strings line = {0};
    struct drill_script script = {0};
    for (; *command; command++)
        strings_add(arena, &line, text_quote(arena, *command));
    if (open_ends(relay, err) < 0)
        return -1;
    script_add(arena, &script, NULL,
               arena_printf(arena, "%s <%s >%s", strings_join(arena, &line, " "),
                            text_quote(arena, relay->in), text_quote(arena, relay->out)));
    if (start_agent(relay, agent, flags, err) < 0)
        return -1;
    return relay_to_end(relay, &(struct service){&script, -1, false, relay->over[0]});
}

int through_agent(struct arena *arena, char **argv, struct error *err)
{
    const struct preset *agent = preset_find(arena, *argv ?: "", err);
    char **command = argv;
    while (*command && !text_equal(*command, "--"))
        command++;
    if (!agent || !agent->own_sandbox.flags || !*command || !command[1])
        return fail(err, "expected one of " OWN_SANDBOX_NAMES ", then -- and a command");
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    struct agent_relay relay = {.arena = arena, .signals = signalfd(-1, &ending, SFD_CLOEXEC)};
    int lock = scratch_open(arena, &relay.directory, err);
    int status = lock < 0 ? -1 : drive(&relay, agent, argv + 1, command + 1, err);
    remove_fifos(&relay);
    scratch_close(relay.directory, &lock);
    return status;
}
