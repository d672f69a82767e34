#include "scan/launch.h"

#include "lib/file.h"
#include "lib/helper.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "report/render.h"
#include "scan/baseline.h"
#include "workspace/git/find.h"
#include "workspace/hidden.h"

#include <fcntl.h>
#include <sys/mman.h>

/* A scan takes as long as its files need, and may be reading a pipe, so only the wait for the
 * scanner's exit after it has closed its output has a time-out. */
enum { ANSWER_LENGTH_MAX = 512 << 20, EXIT_TIMEOUT_MS = 60000 };

struct scan_request scan_request_for(struct arena *arena, const struct policy *policy)
{
    struct scan_request request = {
        .root = policy->root,
        .domains = policy->scan.domains,
        .exclude = policy->scan.exclude,
        .all = policy->scan.all,
        .without_history = policy->scan.without_history,
        .limit = SCAN_LISTED,
        .limit_alike = SCAN_TEXT_ALIKE,
        .confidence = policy->scan.confidence ? policy->scan.confidence : CONFIDENCE_MEDIUM,
    };
    list_each (pattern, &policy->scan.patterns) {
        strings_add(arena, &request.pattern_names, pattern->name);
        strings_add(arena, &request.patterns, pattern->regex);
    }
    return request;
}

/* The scanner gets none of the user's variables, since they hold secrets too. */
static struct strings scanner_environment(struct arena *arena)
{
    static const char *const passed[] = {"LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS"};
    struct strings variables = {0};
    strings_add(arena, &variables, "TZ=UTC0");
    for (size_t i = 0; i < COUNT(passed); i++)
        if (getenv(passed[i]))
            strings_add(arena, &variables,
                        arena_printf(arena, "%s=%s", passed[i], getenv(passed[i])));
    return variables;
}

static pid_t start_scanner(struct arena *arena, const char *program, bool reads_input, int request,
                           int answer, struct error *err)
{
    const int fds[] = {
        [STDIN_FILENO] = reads_input ? STDIN_FILENO : SPAWN_DEV_NULL,
        [STDOUT_FILENO] = answer,
        [STDERR_FILENO] = STDERR_FILENO,
        [REQUEST_FD] = request,
    };
    const struct spawn spawn = {
        .argv = (const char *[]){program, NULL},
        .environment = scanner_environment(arena).items,
        .fds = fds,
        .fd_count = COUNT(fds),
        .close_other_fds = true,
        .dies_with_parent = true,
    };
    return spawn_start(&spawn, err);
}

/* Leaves in `answer` what follows the lines of progress. */
static void read_answer(int fd, scan_progress_fn *progress, struct buffer *answer)
{
    while (answer->length < ANSWER_LENGTH_MAX && buffer_read(answer, fd) > 0) {
        for (char *end; *answer->data != '{' && (end = strchr(answer->data, '\n'));) {
            uint64_t numbers[3];
            char *at = answer->data;
            for (size_t i = 0; i < COUNT(numbers); i++)
                numbers[i] = strtoull(at, &at, 10);
            if (progress)
                progress(numbers[0], numbers[1], numbers[2]);
            buffer_consume(answer, (size_t)(end + 1 - answer->data));
        }
    }
}

/* `status` is what spawn_wait() returned. */
static const char *cause_of_exit(struct arena *arena, int status)
{
    if (status < 0)
        return "it did not exit, and was killed";
    return status > 128 ? strsignal(status - 128) : arena_printf(arena, "status %d", status);
}

static json_t *report_early_exit(const char *cause)
{
    scoped_arena scratch = {0};
    const char *reason = arena_printf(
        &scratch,
        "the scanner ended early (%s); scan a part at a time to find the file that stops it",
        cause);
    return json_pack("{si ss ss s{si si si s{}} s[] s[{ss ss}] s[] s[]}", "version",
                     SCAN_REPORT_VERSION, "report", "scan", "result", "unknown", "summary", "files",
                     0, "findings", 0, "unread", 1, "kinds", "findings", "unread", "path", ".",
                     "reason", reason, "skipped", "not_covered");
}

static int request_file(const struct scan_request *request, bool progress)
{
    struct scan_request sent = *request;
    sent.progress = progress;
    json_auto_t *json = scan_request_pack(&sent);
    scoped_free char *text = json_dumps(json, JSON_COMPACT);
    scoped_fd fd = memfd_create("request", MFD_CLOEXEC);
    if (!text || fd < 0 || write_all(fd, text, strlen(text)) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return -1;
    return fd_take(&fd);
}

int scan_launch(struct arena *arena, const struct scan_request *request, scan_progress_fn *progress,
                json_t **report, struct error *err)
{
    const char *program = helper_find(arena, "stockade-scan", err);
    if (!program)
        return -1;
    int ends[2];
    scoped_fd request_fd = request_file(request, progress);
    if (request_fd < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(err, "cannot start %s", program);
    scoped_fd from_scanner = ends[0];
    bool reads_input = strings_have(&request->paths, "-") || strings_have(&request->sources, "-");
    pid_t scanner = start_scanner(arena, program, reads_input, request_fd, ends[1], err);
    fd_close(&ends[1]);
    if (scanner < 0)
        return -1;

    scoped_buffer text = {0};
    read_answer(from_scanner, progress, &text);
    fd_close(&from_scanner);
    int status = spawn_wait(scanner, EXIT_TIMEOUT_MS);
    json_auto_t *answer = status ? NULL : json_loadb(buffer_text(&text), text.length, 0, NULL);
    if (field_at(answer, "error"))
        return fail(err, "%s", field_text(answer, "error"));
    if (field_at(answer, "result"))
        *report = json_incref(answer);
    else
        *report = report_early_exit(cause_of_exit(arena, status));
    if (field_is(*report, "result", "pass"))
        return SCAN_CLEAN;
    return field_is(*report, "result", "fail") ? SCAN_FOUND : SCAN_UNREAD;
}

int scan_request_visible(struct arena *arena, const struct policy *policy,
                         const struct strings *leave_out, struct scan_request *request,
                         struct error *err)
{
    *request = scan_request_for(arena, policy);
    request->walled = true;
    const char *here = path_resolve(arena, ".");
    strings_add(arena, &request->paths, text_equal(here, policy->root) ? "." : policy->root);
    const struct strings *granted[] = {&policy->filesystem.read, &policy->filesystem.write};
    for (size_t i = 0; i < COUNT(granted); i++)
        list_each (path, granted[i])
            if (access(*path, F_OK) == 0)
                strings_add(arena, &request->paths, *path);
    struct repository repository;
    if (git_find_shown(arena, policy->root, &repository) &&
        !text_equal(repository.top, policy->root))
        strings_add(arena, &request->work_trees, repository.top);
    struct strings hidden = hidden_by_policy(arena, policy);
    paths_add_resolved(arena, &request->leave_out, &hidden);
    paths_add_resolved(arena, &request->leave_out, leave_out);
    if (policy->scan.baseline &&
        baseline_load(arena, policy->root, policy->scan.baseline, &request->accepted, err) < 0)
        return -1;
    return 0;
}

int scan_before_run(struct arena *arena, const struct policy *policy, const struct strings *also,
                    const struct strings *leave_out, struct buffer *text, struct error *err)
{
    struct scan_request request;
    if (scan_request_visible(arena, policy, leave_out, &request, err) < 0)
        return -1;
    list_each (path, also)
        if (access(*path, R_OK) == 0)
            strings_add(arena, &request.paths, *path);
    json_auto_t *report = NULL;
    int status = scan_launch(arena, &request, NULL, &report, err);
    if (status >= 0)
        render(report, FORMAT_TEXT, (struct text_options){0}, text);
    return status;
}
