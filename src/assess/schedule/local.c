/* Schedules on this machine: systemd units and a cron line. They run outside any sandbox and with
 * nobody watching, so neither their program nor their PATH may be anything that an agent can write.
 * Each quotes the same command in its own way. */
#include "assess/schedule/job.h"

#include "lib/path.h"
#include "lib/search_path.h"
#include "lib/text.h"
#include "policy/host_command.h"

#include <fcntl.h>

static int local_argv(const struct schedule_job *job, struct strings *argv)
{
    const char *program = path_link(job->arena, AT_FDCWD, "/proc/self/exe");
    if (!program)
        return fail_errno(job->err, "cannot tell where stockade is installed");
    const struct policy *policy = job->request->policy;
    struct strings writable = policy_writable_places(job->arena, policy);
    if (path_is_rewritable(job->arena, &writable, program))
        return fail(job->err,
                    "%s lies in %s, where an agent could rewrite it; install it elsewhere", program,
                    path_within(program, job->root) ? "the workspace" : "filesystem.write");
    const char *start[] = {program,   job->request->command, "--workspace",
                           job->root, "--baseline",          "last"};
    for (size_t i = 0; i < COUNT(start); i++)
        strings_add(job->arena, argv, start[i]);
    if (job->request->policy_named)
        strings_add(job->arena, argv, arena_printf(job->arena, "--policy=%s", policy->path));
    list_each (flag, &job->request->flags)
        strings_add(
            job->arena, argv,
            arena_printf(job->arena, "--%s%s%s", flag->name, *flag->value ? "=" : "", flag->value));
    if (job->request->launcher.count)
        strings_add(job->arena, argv, "--");
    strings_add_all(job->arena, argv, job->request->launcher);
    return job_check_text(job, program);
}

/* A schedule starts with next to no environment. These find the launcher and the history. */
static struct strings local_variables(const struct schedule_job *job)
{
    struct arena *arena = job->arena;
    struct strings variables = {0};
    struct strings path = {0};
    struct strings writable = policy_writable_places(arena, job->request->policy);
    struct strings directories = strings_split(arena, search_path_safe(arena, &writable), ":");
    list_each (directory, &directories)
        if (text_equal(*directory, text_safe(arena, *directory)))
            strings_add_new(arena, &path, *directory);
    strings_add(
        arena, &variables,
        arena_printf(arena, SCHEDULE_VARIABLE "=%s", schedule_kind_names[job->request->kind]));
    if (path.count)
        strings_add(arena, &variables,
                    arena_printf(arena, "PATH=%s", strings_join(arena, &path, ":")));
    const char *state = getenv("XDG_STATE_HOME");
    if (state && *state == '/')
        strings_add(arena, &variables,
                    arena_printf(arena, "XDG_STATE_HOME=%s", text_safe(arena, state)));
    return variables;
}

/* As systemd.syntax(7) has it. % starts a specifier everywhere, and $ a variable in commands. */
static const char *unit_quote(struct arena *arena, const struct strings *argv, bool command)
{
    struct strings quoted = {0};
    list_each (word, argv) {
        const char *text =
            text_replace(arena, text_replace(arena, *word, "\\", "\\\\"), "\"", "\\\"");
        text = text_replace(arena, text, "%", "%%");
        if (command && word != argv->items)
            text = text_replace(arena, text, "$", "$$");
        bool bare = text_equal(text_quote(arena, *word), *word);
        strings_add(arena, &quoted, bare ? text : arena_printf(arena, "\"%s\"", text));
    }
    return strings_join(arena, &quoted, " ");
}

int job_write_systemd(const struct schedule_job *job)
{
    struct strings argv = {0};
    if (local_argv(job, &argv) < 0)
        return -1;
    struct arena *arena = job->arena;
    struct strings variables = local_variables(job);
    /* This value cannot be quoted. A slash is added, since a trailing space would be lost and a
     * trailing backslash would join two lines. */
    const char *directory = text_replace(arena, job->root, "%", "%%");
    export_add_file(
        arena, job->result, arena_printf(arena, "%s.service", job->name),
        arena_printf(arena,
                     "# " EXPORT_MARK " systemd`. It fails on a finding or on erosion.\n"
                     "# Harden nothing here: the control must run unconfined.\n"
                     "[Unit]\nDescription=Stockade %s of %s/\nOnFailure=%s-failure.service\n\n"
                     "[Service]\nType=oneshot\nWorkingDirectory=%s/\nEnvironment=%s\n"
                     "ExecStart=%s\nTimeoutStartSec=1h\n",
                     job->request->command, directory, job->name, directory,
                     unit_quote(arena, &variables, false), unit_quote(arena, &argv, true)));
    export_add_file(
        arena, job->result, arena_printf(arena, "%s-failure.service", job->name),
        arena_printf(
            arena,
            "# " EXPORT_MARK " systemd`. Add your own way to raise the alarm.\n"
            "[Unit]\nDescription=Report that %s failed\n\n"
            "[Service]\nType=oneshot\nSyslogLevel=err\n"
            "Environment=\"TEXT=Stockade failed; see journalctl --user -u %s\"\n"
            "ExecStart=/bin/sh -c 'echo \"$$TEXT\"; notify-send -u critical \"$$TEXT\" || true'\n",
            job->name, job->name));
    export_add_file(
        arena, job->result, arena_printf(arena, "%s.timer", job->name),
        arena_printf(arena,
                     "# " EXPORT_MARK " systemd`.\n"
                     "[Unit]\nDescription=Stockade %s of %s/, %s\n\n"
                     "[Timer]\nOnCalendar=%s\nRandomizedDelaySec=1h\nPersistent=true\n\n"
                     "[Install]\nWantedBy=timers.target\n",
                     job->request->command, directory, job->calendar, job->calendar));
    job->result->home = schedule_unit_directory(arena);
    job->result->next = arena_printf(
        arena,
        "to start it: systemctl --user daemon-reload && systemctl --user enable --now %s.timer",
        job->name);
    return 0;
}

/* cron ends a command at %, and its flavours disagree on what a backslash escapes. So the shell
 * produces both characters with printf. */
static const char *cron_quote(struct arena *arena, const struct strings *argv)
{
    struct strings quoted = {0};
    list_each (word, argv) {
        scoped_buffer text = {0};
        for (const char *at = *word; *at; at++) {
            if (*at == '%' || *at == '\\')
                buffer_printf(&text, "'\"$(printf '\\%o')\"'", *at);
            else
                buffer_printf(&text, *at == '\'' ? "'\"%c\"'" : "%c", *at);
        }
        bool bare = !strchr(*word, '%') && text_equal(text_quote(arena, *word), *word);
        strings_add(arena, &quoted, bare ? *word : arena_printf(arena, "'%s'", buffer_text(&text)));
    }
    return strings_join(arena, &quoted, " ");
}

int job_write_cron(const struct schedule_job *job)
{
    enum { COMMAND_LENGTH_MAX = 990 }; /* what Debian's cron takes */
    struct strings argv = {0};
    if (local_argv(job, &argv) < 0)
        return -1;
    struct arena *arena = job->arena;
    struct strings variables = local_variables(job);
    const char *root = job->root;
    /* cron mails whatever is printed, so a pass prints nothing. */
    const char *command = arena_printf(
        arena, "out=$({ cd %s && env %s %s; } 2>&1) || { echo \"$out\"; exit 1; } # %s",
        cron_quote(arena, &(struct strings){&root, 1}), cron_quote(arena, &variables),
        cron_quote(arena, &argv), job->name);
    if (strlen(command) > COMMAND_LENGTH_MAX)
        return fail(job->err,
                    "the line would be %zu bytes, and cron takes %d; put the launcher in a script, "
                    "or shorten PATH",
                    strlen(command), COMMAND_LENGTH_MAX);
    export_add_file(arena, job->result, job->name,
                    arena_printf(arena, "# " EXPORT_MARK " cron` for %s\n%s %s\n", job->name,
                                 job->cron, command));
    job->result->next = arena_printf(
        arena, "to install it: (crontab -l | grep -v %s; stockade export cron ...) | crontab -",
        job->name);
    return 0;
}
