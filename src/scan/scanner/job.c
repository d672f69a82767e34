#include "scan/scanner/job.h"

#include "lib/units.h"
#include "scan/read/read.h"
#include "scan/scanner/examine.h"
#include "scan/scanner/history.h"

#include <sys/param.h>

enum { PROGRESS_DELAY_MS = 400, TICK_MS = 100, STACK_SIZE = 2 << 20 };

struct scan_worker {
    pthread_t thread;
    struct scan_walk *walk;
    struct examiner examiner;
};

struct scan_progress {
    const struct scan_job *job;
    const struct results *results;
    int64_t next_tick;
    uint64_t counted, total;
};

static void tick(struct scan_progress *progress)
{
    if (clock_ms() < progress->next_tick)
        return;
    progress->next_tick = clock_ms() + TICK_MS;
    progress->job->progress(progress->results->files, progress->results->bytes, progress->total);
}

static void count_file(void *context, const struct scan_path *place, struct file_source *file)
{
    (void)place;
    struct scan_progress *progress = context;
    progress->counted += file->size;
    tick(progress);
}

static struct scan_walk walk_of(const struct scan_job *job, const struct targets *targets)
{
    return (struct scan_walk){&job->request, targets, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
}

/* Finding the total takes a second walk, so it is done only once the scan has proved slow. */
static void count_total(struct scan_progress *progress)
{
    const struct targets *both[] = {&progress->job->sources, &progress->job->paths};
    for (size_t i = 0; i < COUNT(both); i++) {
        struct scan_walk walk = walk_of(progress->job, both[i]);
        walk.visit = count_file;
        walk_run(&walk, progress);
    }
    progress->total = progress->counted;
}

static void wait_for(pthread_t thread, struct scan_progress *progress)
{
    while (progress->job->request.progress) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += TICK_MS * 1000000L;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (pthread_timedjoin_np(thread, NULL, &until) == 0)
            return;
        if (!progress->total && clock_ms() >= progress->next_tick)
            count_total(progress);
        tick(progress);
    }
    pthread_join(thread, NULL);
}

static void scan_file(void *context, const struct scan_path *place, struct file_source *file)
{
    struct examiner *examiner = context;
    examiner->key = place->key;
    examiner->path_length = strlen(place->shown);
    file->progress = &examiner->scan->results->bytes;
    read_file(&examiner->sink, place->shown, file);
}

static void *work(void *context)
{
    struct scan_worker *worker = context;
    walk_run(worker->walk, &worker->examiner);
    examiner_free(&worker->examiner);
    return NULL;
}

static int scan_targets(struct scan *scan, const struct targets *targets, unsigned threads,
                        struct scan_repositories *repositories, struct scan_progress *progress,
                        struct error *err)
{
    struct scan_walk walk = walk_of(progress->job, targets);
    walk.results = scan->results;
    walk.repositories = repositories;
    walk.visit = scan_file;
    scoped_free struct scan_worker *workers = must_realloc(NULL, threads * sizeof *workers);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    unsigned started = 0;
    for (; started < threads; started++) {
        workers[started] = (struct scan_worker){.walk = &walk, .examiner = examiner_new(scan)};
        if ((errno =
                 pthread_create(&workers[started].thread, &attributes, work, &workers[started])))
            break;
    }
    pthread_attr_destroy(&attributes);
    for (unsigned i = 0; i < started; i++)
        wait_for(workers[i].thread, progress);
    return started ? 0 : fail_errno(err, "cannot start a thread");
}

/* The bar starts again for each repository, as the share of its objects that is done. */
static void tick_in_history(void *context, uint64_t done, uint64_t total)
{
    struct scan_progress *progress = context;
    progress->total = (uint64_t)((double)progress->results->bytes * (double)total / (double)done);
    tick(progress);
}

static int scan_paths(struct scan *scan, struct scan_progress *progress, struct error *err)
{
    const struct scan_job *job = progress->job;
    SCOPED(repositories_free)
    struct scan_repositories repositories = {.lock = PTHREAD_MUTEX_INITIALIZER};
    SCOPED(value_set_free) struct value_set values = {.lock = PTHREAD_MUTEX_INITIALIZER};
    list_each (top, &job->request.work_trees)
        repositories_add_work_tree(&repositories, *top);
    scan->values = job->request.without_history ? NULL : &values;
    int status = scan_targets(scan, &job->paths, job->threads, &repositories, progress, err);
    if (status == 0)
        history_scan(&(struct history_job){scan, &job->paths, job->threads,
                                           job->request.progress ? tick_in_history : NULL,
                                           progress},
                     &repositories);
    scan->values = NULL;
    return status;
}

static int learn_sources(struct scan *scan, struct scan_progress *progress, struct error *err)
{
    scan->learning = true;
    if (scan_targets(scan, &progress->job->sources, 1, NULL, progress, err) < 0)
        return -1;
    scan->learning = false;
    return masking_finish_learning(scan->masking, err);
}

static json_t *blind_spots(const struct scan *scan)
{
    const struct scan_request *request = scan->request;
    const struct {
        bool applies;
        const char *text;
    } spots[] = {
        {true, "Secrets with neither a known form nor a revealing name, encrypted text, and text "
               "under more than four layers of encoding."},
        {!request->all, "Personal data outside data files (--all looks everywhere)."},
        {true, "Names, addresses and birth dates outside the columns of a table."},
        {scan->results->met_packages,
         "Private addresses and hosts in installed packages' code (--all lists them)."},
        {scan->results->binaries > 0, "What pictures show, and compressed data inside programs."},
        {request->without_history, "Git's history, which is turned off."},
        {scan->results->history.above && !request->without_history,
         "Git's history of a repository that starts above these paths (scan from its top)."},
        {scan->results->history.incomplete,
         "Commits and files that a shallow or partial clone has not fetched."},
        {scan->masking && scan->results->history.repositories,
         "Personal data in the tables of Git's history (scan without --against)."},
        {scan->masking, "Whether people can be told apart by the columns that were kept."},
        {scan->profiles && scan->profiles->omitted, "The profile of columns past the first 500."},
        {request->without_landlock, "The scanner itself ran without Landlock."},
    };
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT(spots); i++)
        if (spots[i].applies)
            json_array_append_new(list, json_string(spots[i].text));
    return list;
}

static json_t *make_report(const struct scan *scan, struct profiles *of_sources)
{
    json_t *report =
        json_pack("{si ss ss}", "version", SCAN_REPORT_VERSION, "report", "scan", "result", "");
    if (scan->masking)
        masking_note_uncompared(scan->masking);
    results_report(scan->results, report);
    const char *result = "pass";
    if (scan->results->findings.added)
        result = "fail";
    else if (scan->results->unread.added)
        result = "unknown";
    json_object_set_new(report, "result", json_string(result));
    if (scan->masking)
        masking_report(scan->masking, report);
    if (scan->profiles)
        json_object_set_new(report, "profile",
                            json_pack("{so* so}", "source",
                                      scan->masking ? profiles_report(of_sources) : NULL, "scanned",
                                      profiles_report(scan->profiles)));
    json_object_set_new(report, "not_covered", blind_spots(scan));
    return report;
}

static const uint64_t *sorted_fingerprints(struct arena *arena, const struct strings *texts)
{
    uint64_t *numbers = arena_alloc(arena, texts->count * sizeof *numbers);
    for (size_t i = 0; i < texts->count; i++)
        numbers[i] = strtoull(texts->items[i], NULL, 16);
    qsort(numbers, texts->count, sizeof *numbers, compare_numbers);
    return numbers;
}

json_t *job_run(struct arena *arena, const struct scan_job *job, struct error *err)
{
    const struct scan_request *request = &job->request;
    struct triggers *triggers = triggers_compile(&request->domains, err);
    if (!triggers ||
        triggers_add_patterns(triggers, &request->pattern_names, &request->patterns, err) < 0) {
        triggers_free(triggers);
        return NULL;
    }
    SCOPED(results_free) struct results results;
    SCOPED(profiles_free) struct profiles of_sources = {.lock = PTHREAD_MUTEX_INITIALIZER};
    SCOPED(profiles_free) struct profiles of_paths = {.lock = PTHREAD_MUTEX_INITIALIZER};
    results_init(&results, request->limit);
    struct scan scan = {request,
                        triggers,
                        sorted_fingerprints(arena, &request->accepted),
                        .enough = MAX(request->limit, SCAN_LISTED) + 1,
                        .profiles = &of_sources,
                        .results = &results};
    struct scan_progress progress = {job, &results, .next_tick = clock_ms() + PROGRESS_DELAY_MS};
    int status = 0;
    if (job->sources.count) {
        scan.masking = masking_new(request, &results);
        status = learn_sources(&scan, &progress, err);
    }
    scan.profiles = scan.masking || request->profile ? &of_paths : NULL;
    if (status == 0)
        status = scan_paths(&scan, &progress, err);
    json_t *report = status == 0 ? make_report(&scan, &of_sources) : NULL;
    masking_free(scan.masking);
    triggers_free(triggers);
    return report;
}
