/* Nothing is asked of a scheduler about its runs. A scheduled run leaves a time stamp in the
 * project's history, and a schedule is kept if that stamp, or the time when it was set up, is no
 * older than its period and a few days of grace. */
#include "assess/schedule/schedule.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/repository.h"
#include "lib/search_path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/host_command.h"
#include "report/history.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { DAY = 24 * 60 * 60, GRACE_DAYS = 2, CRONTAB_MAX = 1 << 20, CRONTAB_TIMEOUT_MS = 10000 };

const char *const schedule_kind_names[] = {"systemd", "cron", "github"};

struct schedule_search {
    struct arena *arena;
    const struct policy *policy;
    const char *workspace;
    time_t now;
    bool for_launcher;
};

struct schedule {
    enum schedule_kind kind;
    const char *place;
    int days;
    time_t since; /* when it was set up, or 0 */
    bool runs_checklist;
};

const char *schedule_name(struct arena *arena, const char *workspace)
{
    return arena_printf(arena, "stockade-%s", history_project(arena, workspace));
}

const char *schedule_unit_directory(struct arena *arena)
{
    return path_join(arena, config_home(arena), "systemd/user");
}

const char *schedule_workflow_directory(struct arena *arena, const char *workspace)
{
    struct repository repository;
    return path_join(arena,
                     repository_find(arena, workspace, &repository) ? repository.top : workspace,
                     ".github/workflows");
}

/* Anyone can set the variable, so the scheduler must have left a sign of its own. cron leaves none.
 */
static bool scheduler_is_present(enum schedule_kind kind)
{
    scoped_arena arena = {0};
    if (kind == SCHEDULE_GITHUB)
        return text_equal(getenv("GITHUB_ACTIONS") ?: "", "true") && getenv("GITHUB_RUN_ID");
    if (kind == SCHEDULE_SYSTEMD)
        return getenv("INVOCATION_ID") &&
               strstr(file_text(&arena, "/proc/self/cgroup") ?: "", ".service");
    return !isatty(STDIN_FILENO);
}

const char *schedule_running(void)
{
    const char *name = getenv(SCHEDULE_VARIABLE);
    for (enum schedule_kind kind = 0; name && kind < SCHEDULE_KIND_COUNT; kind++)
        if (text_equal(name, schedule_kind_names[kind]) && scheduler_is_present(kind))
            return name;
    return NULL;
}

static const char *stamp_path(struct arena *arena, const char *workspace, const char *name)
{
    return path_join(arena, history_directory(arena, workspace), name);
}

static int write_stamp(const char *workspace, const char *name, time_t when)
{
    scoped_arena arena = {0};
    scoped_buffer text = {0};
    buffer_printf(&text, "version 1\n%jd\n", (intmax_t)when);
    if (make_directories(history_directory(&arena, workspace), 0700) < 0)
        return -1;
    return file_replace(AT_FDCWD, stamp_path(&arena, workspace, name), 0600, &text, false);
}

static time_t read_stamp(const struct schedule_search *search, const char *name)
{
    const char *text = file_text(search->arena, stamp_path(search->arena, search->workspace, name));
    const char *number = text ? text_after(text, "version 1\n") : NULL;
    uint64_t when;
    /* One from the future would keep a schedule alive for ever. */
    return number && parse_count(number, &when) && when <= (uint64_t)search->now + DAY
               ? (time_t)when
               : 0;
}

int schedule_stamp(const char *workspace, struct error *err)
{
    if (write_stamp(workspace, "schedule-ran", time(NULL)) < 0)
        return fail_errno(err, "cannot record that the schedule ran");
    return 0;
}

static int named_days(const char *word)
{
    if (text_among(word, "hourly daily midnight"))
        return 1;
    if (text_equal(word, "weekly"))
        return 7;
    return text_equal(word, "monthly") ? 31 : 0;
}

int schedule_cron_days(const char *line)
{
    scoped_arena arena = {0};
    struct strings fields = strings_split(&arena, line, " \t'\"");
    if (fields.count && *fields.items[0] == '@')
        return named_days(fields.items[0] + 1);
    if (fields.count < 5 || !strchr("*0123456789", *fields.items[0]) ||
        !text_equal(fields.items[3], "*"))
        return 0;
    const char *day = fields.items[2];
    bool any_weekday = text_equal(fields.items[4], "*");
    if (text_equal(day, "*"))
        return any_weekday ? 1 : 7;
    /* Not every month has a 29th. */
    long first = *day == '*' ? 1 : strtol(day, NULL, 10);
    return first >= 1 && first <= 28 ? 31 : 0;
}

static time_t changed_at(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_mtime : 0;
}

static struct schedule_finding judge(const struct schedule_search *search,
                                     const struct schedule *schedule)
{
    struct arena *arena = search->arena;
    if (!schedule->runs_checklist)
        return (struct schedule_finding){
            SCHEDULE_UNFIT,
            arena_printf(arena, "%s does not appear to run the whole checklist on this sandbox",
                         schedule->place),
            arena_printf(arena, "write it again with `stockade export %s`",
                         schedule_kind_names[schedule->kind])};
    if (!schedule->days)
        return (struct schedule_finding){
            SCHEDULE_UNFIT,
            arena_printf(arena, "%s does not appear to be daily, weekly or monthly",
                         schedule->place),
            arena_printf(arena, "write it again with `stockade export %s`",
                         schedule_kind_names[schedule->kind])};
    const char *period = "monthly";
    if (schedule->days == 1)
        period = "daily";
    else if (schedule->days == 7)
        period = "weekly";
    const char *runs = arena_printf(arena, "%s runs %s", schedule->place, period);
    if (text_equal(schedule_running() ?: "", schedule_kind_names[schedule->kind]))
        return (struct schedule_finding){SCHEDULE_KEPT,
                                         arena_printf(arena, "%s, and started this run", runs), ""};
    if (schedule->kind == SCHEDULE_GITHUB)
        return (struct schedule_finding){
            SCHEDULE_UNSEEN,
            arena_printf(arena, "%s, on machines that cannot be seen from here", runs),
            "look at the workflow's runs, and attest that it runs on schedule"};
    time_t ran = read_stamp(search, "schedule-ran");
    time_t due = (ran > schedule->since ? ran : schedule->since) +
                 (time_t)(schedule->days + GRACE_DAYS) * DAY;
    const char *last =
        ran ? arena_printf(arena, "last ran at %s", format_time(arena, ran)) : "has not run yet";
    if (search->now <= due)
        return (struct schedule_finding){SCHEDULE_KEPT,
                                         arena_printf(arena, "%s, and %s", runs, last), ""};
    return (struct schedule_finding){
        SCHEDULE_MISSED, arena_printf(arena, "%s, but is overdue: it %s", runs, last),
        schedule->kind == SCHEDULE_CRON
            ? "see that cron is running, and read its mail"
            : "see `systemctl --user list-timers`; without a login, timers need `loginctl "
              "enable-linger`"};
}

/* What follows `key` on the first line that starts with it, indentation aside. */
static const char *line_after(struct arena *arena, const char *text, const char *key)
{
    struct strings lines = strings_split(arena, text, "\r\n");
    list_each (line, &lines) {
        const char *rest = text_after(*line + strspn(*line, " \t"), key);
        if (rest)
            return rest;
    }
    return "";
}

/* Whether a command line has `stockade checklist` for the same kind of sandbox, and no flag that
 * makes it less than a whole run. */
static bool runs_checklist(const struct schedule_search *search, const char *line)
{
    struct strings words = strings_split(search->arena, line, " \t'\"");
    bool found = false, has_launcher = false;
    for (size_t i = 1; i < words.count && *words.items[0] != '#'; i++) {
        const char *word = words.items[i];
        has_launcher |= text_equal(word, "--") || text_after(word, "--compose") ||
                        text_after(word, "--devcontainer");
        if (text_among(word, "-- #"))
            break;
        if (found && (text_among(word, "--current --help -h") || text_after(word, "--group")))
            return false;
        found |=
            text_equal(word, "checklist") && text_equal(path_name(words.items[i - 1]), "stockade");
    }
    return found && has_launcher == search->for_launcher;
}

/* A drop-in can replace the command, and a condition can skip it. */
static bool service_runs_checklist(const struct schedule_search *search, const char *path)
{
    struct arena *arena = search->arena;
    const char *text = file_text(arena, path) ?: "";
    const char *command = line_after(arena, text, "ExecStart=");
    const char *start = command + (*command == '"');
    const char *program = arena_strndup(arena, start, strcspn(start, *command == '"' ? "\"" : " "));
    if (!runs_checklist(search, command) || !text_equal(path_name(program), "stockade") ||
        *line_after(arena, text, "Condition") || *line_after(arena, text, "ExecCondition"))
        return false;
    /* A path with an escape in it is taken on trust. */
    if (!strpbrk(program, "%\\") && access(program, X_OK) < 0)
        return false;
    const char *directory = arena_printf(arena, "%s.d", path);
    scoped_dir dir = opendir(directory);
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        const char *more = file_text(arena, path_join(arena, directory, entry->d_name)) ?: "";
        if (text_ends_with(entry->d_name, ".conf") &&
            (strstr(more, "ExecStart=") || strstr(more, "Condition")))
            return false;
    }
    return true;
}

static struct schedule_finding find_timer(const struct schedule_search *search)
{
    struct arena *arena = search->arena;
    const char *directory = schedule_unit_directory(arena);
    const char *name = schedule_name(arena, search->workspace);
    const char *timer = arena_printf(arena, "%s.timer", name);
    const char *text = file_text(arena, path_join(arena, directory, timer));
    const char *service = arena_printf(arena, "%s/%s.service", directory, name);
    if (!text || !changed_at(service))
        return (struct schedule_finding){0};
    time_t enabled = changed_at(arena_printf(arena, "%s/timers.target.wants/%s", directory, timer));
    if (!enabled)
        return (struct schedule_finding){
            SCHEDULE_UNFIT, arena_printf(arena, "%s is not enabled", timer),
            arena_printf(arena, "systemctl --user enable --now %s", timer)};
    return judge(search, &(struct schedule){SCHEDULE_SYSTEMD, timer,
                                            named_days(line_after(arena, text, "OnCalendar=")),
                                            enabled, service_runs_checklist(search, service)});
}

/* Only crontab may read the user's table. Without that program, the table is empty. */
static int read_crontab(const struct schedule_search *search, struct buffer *table,
                        struct error *err)
{
    struct arena *arena = search->arena;
    struct strings writable = policy_writable_places(arena, search->policy);
    const char *program = search_path_find(arena, &writable, "crontab");
    if (!program)
        return 0;
    struct strings argv = {0};
    struct spawn spawn;
    strings_add(arena, &argv, program);
    strings_add(arena, &argv, "-l");
    if (host_command_prepare(arena, search->policy, &argv, NULL, &spawn, err) < 0)
        return -1;
    const struct spawn_io io = {
        .timeout_ms = CRONTAB_TIMEOUT_MS, .output = table, .output_max = CRONTAB_MAX};
    return spawn_run(&spawn, &io, err);
}

/* A crontab does not say when a line was added, so the first sight of it is recorded. */
static time_t cron_first_seen(const struct schedule_search *search)
{
    time_t seen = read_stamp(search, "cron-seen");
    if (seen)
        return seen;
    return write_stamp(search->workspace, "cron-seen", search->now) < 0 ? 0 : search->now;
}

static struct schedule_finding find_cron(const struct schedule_search *search)
{
    scoped_buffer table = {0};
    struct error problem;
    if (read_crontab(search, &table, &problem) < 0)
        return (struct schedule_finding){
            SCHEDULE_UNFIT,
            arena_printf(search->arena, "the crontab could not be read: %s", problem.text),
            "see that `crontab -l` works"};
    const char *name = schedule_name(search->arena, search->workspace);
    struct strings lines = strings_split(search->arena, buffer_text(&table), "\n");
    list_each (line, &lines)
        if ((*line)[strspn(*line, " \t")] != '#' && strstr(*line, name))
            return judge(search, &(struct schedule){
                                     SCHEDULE_CRON, "the crontab's line", schedule_cron_days(*line),
                                     cron_first_seen(search), runs_checklist(search, *line)});
    return (struct schedule_finding){0};
}

/* A job or a step that may be skipped, or whose failure is ignored, keeps no schedule. */
static bool is_unconditional(const struct node *node)
{
    return node->kind == NODE_MAP && !node_child(node, "if") &&
           !node_child(node, "continue-on-error");
}

static bool job_runs_checklist(const struct schedule_search *search, const struct node *job)
{
    struct arena *arena = search->arena;
    const struct node *steps = is_unconditional(job) ? node_child(job, "steps") : NULL;
    if (!steps)
        return false;
    list_each (step, &steps->children) {
        const struct node *script = is_unconditional(step) ? node_child(step, "run") : NULL;
        struct strings lines = strings_split(arena, script ? script->text : "", "\n");
        list_each (line, &lines)
            if (runs_checklist(search, *line))
                return true;
    }
    return false;
}

static bool workflow_runs_checklist(const struct schedule_search *search, const char *text)
{
    struct arena *arena = search->arena;
    scoped_buffer content = {0};
    struct node root;
    buffer_puts(&content, text);
    if (yaml_read(arena, "the workflow", &content, &root, &(struct error){0}) < 0)
        return false;
    const struct node *jobs = node_child(&root, "jobs");
    for (size_t i = 0; jobs && i < jobs->children.count; i++)
        if (job_runs_checklist(search, &jobs->children.items[i]))
            return true;
    return false;
}

static struct schedule_finding find_workflow(const struct schedule_search *search)
{
    struct arena *arena = search->arena;
    const char *directory = schedule_workflow_directory(arena, search->workspace);
    struct schedule_finding best = {0};
    scoped_dir dir = opendir(directory);
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        if (!text_ends_with(entry->d_name, ".yml") && !text_ends_with(entry->d_name, ".yaml"))
            continue;
        const char *text = file_text(arena, path_join(arena, directory, entry->d_name));
        if (!text || !*line_after(arena, text, SCHEDULE_VARIABLE ":"))
            continue;
        struct schedule_finding found =
            judge(search, &(struct schedule){SCHEDULE_GITHUB,
                                             arena_printf(arena, "the workflow %s", entry->d_name),
                                             schedule_cron_days(line_after(arena, text, "- cron:")),
                                             0, workflow_runs_checklist(search, text)});
        if (found.state > best.state)
            best = found;
    }
    return best;
}

struct schedule_finding schedule_find(struct arena *arena, const struct policy *policy,
                                      bool for_launcher, time_t now)
{
    const struct schedule_search search = {arena, policy, policy->root, now, for_launcher};
    const struct schedule_finding found[] = {find_timer(&search), find_cron(&search),
                                             find_workflow(&search)};
    struct schedule_finding best = {
        SCHEDULE_NONE, "no systemd timer, cron line or GitHub workflow repeats the checks",
        "`stockade export systemd --install`, or `export cron` or `export github`"};
    for (size_t i = 0; i < COUNT(found); i++)
        if (found[i].state > best.state)
            best = found[i];
    return best;
}
