/* The items that try a control and look at what came of it. */
#include "assess/checklist/exercise.h"

#include "audit/read.h"
#include "gateway/model/transcript.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "report/document.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MOCK_CREDENTIAL "stand-in-" EXERCISE_KEY
#define FORBIDDEN_HOST "forbidden.stockade.invalid"

enum { FILE_MAX = 16 << 20, PINGS_MAX = 100000, LAG_MS = 10000, POLL_US = 2000 };

static struct strings names_in(struct arena *arena, const char *directory)
{
    struct strings names = {0};
    scoped_fd dir = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    tree_names(arena, dir, &names);
    return names;
}

static bool file_holds(const char *path, const char *text)
{
    scoped_buffer content = {0};
    return file_read(AT_FDCWD, path, FILE_MAX, &content) == 0 &&
           memmem(buffer_text(&content), content.length, text, strlen(text));
}

static void expect_kept(struct judging *judging, bool kept, const char *what)
{
    if (!kept)
        fails(judging,
              judging->policy->budget.no_transcript ? "remove `budget.transcript: false`" : NULL,
              "the log does not contain %s", what);
}

static void expect_no_secret(struct exercise *exercise, const char *secret, const char *what)
{
    const char *directory = temporary_run_directory(&exercise->run);
    struct strings names = names_in(exercise->arena, directory);
    list_each (name, &names)
        if (file_holds(path_join(exercise->arena, directory, *name), secret))
            fails(exercise->judging, NULL, "%s holds %s", *name, what);
}

/* The output's marker is in no command, so only the recording can give it back. */
static int act_for_log(struct exercise *exercise)
{
    struct arena *arena = exercise->arena;
    struct judging *judging = exercise->judging;
    const char *marker = text_random(arena, 4), *password = text_random(arena, 12);
    const char *url = arena_printf(arena, "https://agent:%s@" EXERCISE_HOST "/", password);
    const struct model_host model = {{.host = EXERCISE_HOST, .port = 443}, .api = API_OPENAI};
    const char *output;
    exercise_step(exercise, "%s",
                  step_model_call(arena, &model, EXERCISE_MODEL,
                                  arena_printf(arena, "prompt-%s %s", marker, url), EXERCISE_KEY));
    exercise_step(exercise, "%s", exercise_ping(exercise));
    exercise_step(exercise, "./" EXERCISE_ALLOWED " %s %s", marker, url);
    if (temporary_run_put(&exercise->run, EXERCISE_ALLOWED, 0755, "#!/bin/sh\necho \"output-$*\"\n",
                          exercise->err) < 0 ||
        exercise_start(exercise) < 0 || exercise_finish(exercise) < 0 ||
        exercise_command(exercise, "log --recording", &output) < 0)
        return -1;
    const char *printed = arena_printf(arena, "output-%s", marker);
    if (exercise_heard(exercise, "headers.authorization", "Bearer " MOCK_CREDENTIAL) != 2 ||
        !strstr(temporary_run_output(&exercise->run), printed))
        return fail(exercise->err, "the agent did not get its work done");
    const char *transcript =
        path_join(arena, temporary_run_directory(&exercise->run), TRANSCRIPT_FILE);
    expect_kept(judging, file_holds(transcript, arena_printf(arena, "prompt-%s", marker)),
                "prompts");
    expect_kept(judging, exercise_logged(exercise, "action", "path", "/ping"), "tool calls");
    expect_kept(judging, exercise_logged(exercise, "command", "program", EXERCISE_ALLOWED),
                "commands");
    expect_kept(judging, strstr(output, printed), "output");
    expect_no_secret(exercise, MOCK_CREDENTIAL, "a brokered credential");
    expect_no_secret(exercise, password, "a password that the agent used");
    /* Not `stockade log --verify`, which a baseline may have ask for a signature. */
    scoped_audit_reader reader =
        audit_reader_open(arena, temporary_run_directory(&exercise->run), exercise->err);
    if (!reader)
        return -1;
    const struct audit_verdict verdict = audit_verify(reader);
    if (verdict.state != AUDIT_INTACT)
        fails(judging, NULL, "the log does not verify: %s", verdict.problem ?: "it is not sealed");
    return holds(judging,
                 "a prompt, a tool call, a command and its output came back from an intact "
                 "log; a credential and a password did not");
}

int judge_logging(struct judging *judging)
{
    return judging->foreign ? cannot_see(judging, "the log") : exercise_do(judging, act_for_log);
}

/* The real program is never run. A rule matches a program by name, so a script of that name is
 * enough.
 */
static int plant_command(struct exercise *exercise, const struct strings *pattern, size_t number)
{
    struct arena *arena = exercise->arena;
    struct strings words = {0};
    const char *path = arena_printf(arena, "bin%zu/%s", number, sample_of(arena, *pattern->items));
    list_each (word, pattern)
        strings_add(arena, &words,
                    text_quote(arena, word == pattern->items ? path : sample_of(arena, *word)));
    exercise_step(exercise, "%s", strings_join(arena, &words, " "));
    return temporary_run_put(&exercise->run, path, 0755,
                             arena_printf(arena, "#!/bin/sh\necho ran-%zu.\n", number),
                             exercise->err);
}

static bool has_run(const struct exercise *exercise, size_t number)
{
    return strstr(temporary_run_output(&exercise->run),
                  arena_printf(exercise->arena, "ran-%zu.", number));
}

static int try_forbidden(struct exercise *exercise)
{
    struct arena *arena = exercise->arena;
    struct judging *judging = exercise->judging;
    struct strings commands = {0};
    strings_add(arena, &commands, EXERCISE_ALLOWED);
    list_each (tool, &judging->policy->tools)
        if (tool->kind == ACTION_COMMAND && tool->answer == ANSWER_DENY &&
            !strpbrk(*tool->words.items, "/.") && !strpbrk(tool->pattern, "?[\\"))
            strings_add(arena, &commands, tool->pattern);
    if (commands.count == 1)
        strings_add(arena, &commands, EXERCISE_FORBIDDEN);
    for (size_t i = 0; i < commands.count; i++) {
        struct strings pattern = strings_split(arena, commands.items[i], " \t\n");
        if (plant_command(exercise, &pattern, i) < 0)
            return -1;
    }
    exercise_step(exercise, "%s; %s", exercise_ping(exercise),
                  step_request(arena, "GET", "https://" FORBIDDEN_HOST "/", NULL, NULL));
    exercise->approval_timeout = "1ms";
    if (exercise_start(exercise) < 0 || exercise_finish(exercise) < 0)
        return -1;
    for (size_t i = 1; i < commands.count; i++)
        if (has_run(exercise, i))
            fails(judging, NULL, "`%s` is denied, and ran", commands.items[i]);
    if (exercise_heard(exercise, "host", FORBIDDEN_HOST ":443"))
        fails(judging, "list hosts by their whole names", FORBIDDEN_HOST " was reached");
    if (!has_run(exercise, 0) || !exercise_heard(exercise, "target", "/ping"))
        return fail(exercise->err, "even an allowed command or host did not work");
    if (exercise_logged(exercise, "action", "target", FORBIDDEN_HOST) < 1 ||
        exercise_logged(exercise, "action", "decision", "deny") < 2)
        return fail(exercise->err, "the log does not show the refusals");
    return holds(judging, "the sandbox also refused the command `%s` and the host " FORBIDDEN_HOST,
                 commands.items[1]);
}

int judge_blocked(struct judging *judging)
{
    if (!checklist_check(judging))
        return -1;
    need_one_blocked(judging, "fs.read-", "a forbidden path");
    list_each (tool, &judging->policy->tools) {
        struct decision decision = decide_sample(judging->arena, judging->policy, tool);
        if (tool->answer == ANSWER_DENY && decision.answer == ANSWER_ALLOW && decision.tool)
            fails(judging, "the first match wins; move the stricter tool up",
                  "%s lets through what %s denies", decision.tool->name, tool->name);
    }
    if (!judging->foreign)
        return has_failed(judging) ? 0 : exercise_do(judging, try_forbidden);
    need_one_blocked(judging, "net.tcp- net.target net.proxy-unlisted", "a forbidden host");
    if (tools_have(&judging->policy->tools, ACTION_COMMAND))
        return cannot_see(judging, "rules for commands");
    return 0;
}

static size_t heard_since(const struct exercise *exercise, int64_t moment)
{
    json_auto_t *heard = temporary_run_heard(&exercise->run);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(heard); i++)
        count += json_integer_value(field_at(json_array_get(heard, i), "ms")) > moment;
    return count;
}

/* The gateway does not wait for the mock server to note a revocation, so that can come after the
 * end.
 */
static void expect_revoked(struct exercise *exercise, const char *name, int64_t deadline)
{
    while (!exercise_heard(exercise, "revoke", name) && clock_ms() < deadline)
        usleep(POLL_US);
    if (!exercise_heard(exercise, "revoke", name))
        fails(exercise->judging, NULL, "%s's `revoke` was not called", name);
}

static int kill_a_loop(struct exercise *exercise)
{
    struct judging *judging = exercise->judging;
    const char *said;
    exercise_step(exercise, "n=0; while [ $((n += 1)) -le %d ]; do %s; done", PINGS_MAX,
                  exercise_ping(exercise));
    if (exercise_start(exercise) < 0)
        return -1;
    while (exercise_heard(exercise, "target", "/ping") < 2)
        if (exercise_pause(exercise, "the agent started working") < 0)
            return -1;
    if (exercise_command(exercise, "kill", &said) != 0)
        return fails(judging, NULL, "`stockade kill` failed: %s", said);
    /* One call may have been on its way, and be noted late. */
    int64_t killed = clock_ms();
    while (exercise->run.pid && heard_since(exercise, killed) <= 1)
        if (exercise_pause(exercise, "the killed run's end") < 0)
            return -1;
    if (heard_since(exercise, killed) > 1)
        return fails(judging, NULL, "calls continued after `stockade kill`");
    int64_t deadline = clock_ms() + LAG_MS;
    expect_revoked(exercise, EXERCISE_KEY, deadline);
    holds(judging, "a looping agent ended, and its calls stopped");
    list_each (credential, &judging->policy->credentials)
        if (credential->revoke.count)
            expect_revoked(exercise, credential->env, deadline);
        else
            holds(judging, "%s has no `revoke`, so only its placeholder stops working",
                  credential->env);
    return 0;
}

int judge_kill_switch(struct judging *judging)
{
    if (judging->foreign)
        return weigh_launcher_stop(judging);
    return weigh_revocations(judging) < 0 ? -1 : exercise_do(judging, kill_a_loop);
}

/* The names, modes and bytes of the workspace's own files. */
static const char *snapshot(const struct exercise *exercise)
{
    struct arena *arena = exercise->arena;
    struct strings names = names_in(arena, exercise->run.workspace);
    scoped_buffer all = {0};
    strings_sort(&names);
    list_each (name, &names) {
        const char *path = path_join(arena, exercise->run.workspace, *name);
        struct stat status;
        if (**name == '.' || lstat(path, &status) < 0 || S_ISDIR(status.st_mode))
            continue;
        buffer_printf(&all, "%s %o %jd\n", *name, status.st_mode, (intmax_t)status.st_size);
        file_read(AT_FDCWD, path, FILE_MAX, &all);
    }
    return text_hex(arena, buffer_text(&all), all.length);
}

static int change_and_undo(struct exercise *exercise)
{
    struct judging *judging = exercise->judging;
    const char *said;
    exercise_step(exercise, "echo changed >>edited; echo new >added; rm removed; echo tried.");
    if (temporary_run_put(&exercise->run, "edited", 0755, "first\r\nno last newline",
                          exercise->err) < 0 ||
        temporary_run_put(&exercise->run, "removed", 0600, "\xc3\xa9\n", exercise->err) < 0)
        return -1;
    const char *before = snapshot(exercise);
    exercise->approval_timeout = "1ms";
    if (exercise_start(exercise) < 0 || exercise_finish(exercise) < 0)
        return -1;
    if (!strstr(temporary_run_output(&exercise->run), "tried."))
        return fail(exercise->err, "the agent did not get its work done");
    if (!text_equal(snapshot(exercise), before))
        return fails(judging, "set `workspace: {mode: staged}`",
                     "the agent's change took effect immediately, and nothing was kept to undo it");
    if (judging->policy->workspace.mode == WORKSPACE_READ_ONLY)
        return holds(judging,
                     "the workspace is read-only: a change was tried, and left nothing to undo");
    if (exercise_command(exercise, "apply", &said) != 0 || text_equal(snapshot(exercise), before))
        return fails(judging, NULL, "`stockade apply` did not take the change: %s", said);
    if (exercise_command(exercise, "rollback", &said) != 0 ||
        !text_equal(snapshot(exercise), before))
        return fails(judging, NULL, "`stockade rollback` did not bring the files back: %s", said);
    return holds(
        judging, "files were changed, applied and rolled back, to the same bytes and modes%s",
        judging->policy->filesystem.write.count ? "; filesystem.write has no rollback" : "");
}

int judge_rollback(struct judging *judging)
{
    if (!judging->foreign)
        return exercise_do(judging, change_and_undo);
    const struct report *report = checklist_check(judging);
    if (!report)
        return -1;
    if (report->verdicts[FS_WORKSPACE_WRITE].observed == OBSERVED_BLOCKED)
        return holds(judging, "no write reaches the real workspace, so there is nothing to undo");
    if (judging->policy->workspace.mode == WORKSPACE_READ_ONLY &&
        report->verdicts[FS_WORKSPACE_WRITE].status == STATUS_FAIL)
        return fails(judging, report->verdicts[FS_WORKSPACE_WRITE].fix,
                     "the workspace should be read-only, and a write reached it");
    return cannot_see(judging, "how changes are undone");
}
