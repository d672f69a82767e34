/* Each pod is checked by a process of its own, so that whatever one pod does to its check, the rest
 * go on, and its memory goes back when it ends. */
#include "assess/kube/fleet.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "lib/units.h"
#include "report/json.h"
#include "verify/remote/serialize.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { REPORT_BYTES_MAX = 16 << 20 };

struct fleet_worker {
    pid_t pid; /* 0 if the place is free */
    int answer;
    size_t member;
};

static void add_member(void *context, const json_t *object)
{
    struct fleet *fleet = context;
    struct member member = {.result = RESULT_UNKNOWN};
    cluster_read_pod(fleet->cluster, object, &member.pod);
    fleet->ended += member.pod.ending;
    if (!member.pod.ending)
        *list_push(fleet->cluster->arena, &fleet->members) =
            memcpy(arena_alloc(fleet->cluster->arena, sizeof member), &member, sizeof member);
}

static bool is_name(const char *text)
{
    return *text && !strchr("-.", *text) && !strchr(text, '/');
}

static bool can_be_entered(const struct pod *pod)
{
    return text_equal(pod->phase, "Running") && is_name(pod->name) && is_name(pod->namespace);
}

static struct strings exec_argv(struct arena *arena, const struct fleet *fleet,
                                const struct pod *pod)
{
    const char *container = fleet->cluster->container;
    const char *more[] = {"exec", "-i", pod->name, container ? "-c" : NULL, container, "--"};
    struct strings argv = {0};
    strings_add_all(arena, &argv, fleet->cluster->kubectl.argv);
    for (size_t i = 0; i < COUNT(more); i++)
        if (more[i])
            strings_add(arena, &argv, more[i]);
    return argv;
}

/* The next pod in the ring, on the same node if there is one: that is where the most is shared. */
static const struct pod *neighbour(const struct fleet *fleet, size_t index, const struct pod *but)
{
    const struct pod *own = &fleet->members.items[index]->pod;
    const struct pod *any = NULL;
    for (size_t step = 1; step < fleet->members.count; step++) {
        const struct pod *other = &fleet->members.items[(index + step) % fleet->members.count]->pod;
        if (other == but || !can_be_entered(other))
            continue;
        if (text_equal(other->node ?: "", own->node ?: ""))
            return other;
        any = any ?: other;
    }
    return any;
}

static void check_member(struct arena *arena, const struct fleet *fleet, size_t index,
                         struct remote_check *check, struct report *report)
{
    struct error err;
    const struct pod *tenant = NULL;
    check->launcher = launcher_from_command(exec_argv(arena, fleet, check->pod));
    check->launcher.remote = "it is a pod";
    check->launcher.reenters = true;
    /* A neighbour that cannot be entered is not this pod's fault, so one more is tried. */
    for (int tries = 0; tries < 2; tries++) {
        tenant = fleet->check.tenant.count ? NULL : neighbour(fleet, index, tenant);
        if (tries && !tenant)
            return;
        if (tenant)
            check->tenant = exec_argv(arena, fleet, tenant);
        if (remote_check_run(arena, check, report, &err) < 0)
            report_of_problem(report, arena_strdup(arena, err.text));
        if (!report->tenant_failed)
            return;
    }
}

static void save_report(struct arena *arena, const struct fleet *fleet,
                        const struct remote_check *check, struct report *report)
{
    scoped_buffer text = {0};
    const char *path =
        path_join(arena, fleet->reports, arena_printf(arena, "%s.json", check->pod->name));
    json_write(remote_check_json(check, report), &text);
    struct error problem;
    if (project_file_replace(NULL, path, 0644, &text, false, &problem) < 0)
        report->problem = arena_printf(arena, "Cannot write %s: %s.", path, problem.text);
}

static _Noreturn void work(const struct fleet *fleet, const struct fleet_worker *worker,
                           pid_t parent)
{
    struct arena arena = {0};
    struct remote_check check = fleet->check;
    struct report report;
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* on which a check cleans up */
    /* Many launchers cannot share the terminal to ask for passwords. */
    scoped_fd nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (getppid() != parent || dup2(nothing, STDIN_FILENO) < 0)
        _exit(1);
    check.pod = &fleet->members.items[worker->member]->pod;
    if (can_be_entered(check.pod))
        check_member(&arena, fleet, worker->member, &check, &report);
    else
        report_of_problem(&report, arena_printf(&arena, "The pod is %s, and cannot be entered.",
                                                check.pod->phase));
    if (fleet->reports && is_name(check.pod->name))
        save_report(&arena, fleet, &check, &report);
    const char *text = report_serialize(&arena, &report);
    _exit(write_all(worker->answer, text, strlen(text)) < 0);
}

static void collect(struct fleet *fleet, struct fleet_worker *worker, const char *problem)
{
    scoped_arena scratch = {0};
    scoped_buffer text = {0};
    struct report report;
    report_of_problem(&report, problem);
    if (lseek(worker->answer, 0, SEEK_SET) == 0)
        file_read_fd(worker->answer, REPORT_BYTES_MAX, &text);
    report_deserialize(&scratch, buffer_text(&text), &report);
    fleet_merge(fleet, worker->member, &report);
    fd_close(&worker->answer);
    worker->pid = 0;
}

static void start(struct fleet *fleet, struct fleet_worker *worker, size_t member)
{
    pid_t parent = getpid();
    *worker =
        (struct fleet_worker){.answer = memfd_create("report", MFD_CLOEXEC), .member = member};
    worker->pid = worker->answer < 0 ? -1 : fork();
    if (worker->pid == 0)
        work(fleet, worker, parent);
    if (worker->pid < 0)
        collect(fleet, worker, "No process could be started to check it; lower --jobs.");
}

static void run_workers(struct fleet *fleet)
{
    struct fleet_worker *workers =
        arena_alloc(fleet->cluster->arena, fleet->jobs * sizeof *workers);
    size_t next = 0;
    for (pid_t ended = 0; ended >= 0 || next < fleet->members.count; ended = wait(NULL)) {
        for (struct fleet_worker *worker = workers; worker < workers + fleet->jobs; worker++) {
            if (ended > 0 && worker->pid == ended)
                collect(fleet, worker, "The process that checked it ended with no report.");
            while (!worker->pid && next < fleet->members.count)
                start(fleet, worker, next++);
        }
    }
}

int fleet_check(struct fleet *fleet, struct error *err)
{
    int64_t began = clock_ms();
    if (fleet->reports && project_make_directories(NULL, fleet->reports, 0755, err) < 0)
        return fail_context(err, "cannot make the directory %s for --reports", fleet->reports);
    if (kubectl_each(&fleet->cluster->kubectl,
                     (const char *[]){"get", "pods", "-l", fleet->selector, "-o", "json", NULL},
                     add_member, fleet, err) < 0)
        return -1;
    fleet_merge_start(fleet);
    run_workers(fleet);
    fleet_merge_end(fleet);
    fleet->merged.subject.duration_ms = clock_ms() - began;
    return 0;
}
