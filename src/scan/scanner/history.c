/* Each repository is opened, its blobs are given their paths, and then threads take turns at its
 * objects. A blob is scanned as a file of that path would be, into results that only the thread
 * sees. What is not in the work tree too moves on from there to the repository's findings. */
#include "scan/scanner/history.h"

#include "lib/path.h"
#include "lib/repository.h"
#include "scan/git/origin.h"
#include "scan/read/read.h"
#include "scan/scanner/history_findings.h"

#include <stdatomic.h>
#include <sys/param.h>

enum { THREADS_MAX = 8, OBJECTS_PER_THREAD = 256, STACK_SIZE = 2 << 20 };
/* A delta needs its base and its result in memory, so large ones wait until one thread is left. */
enum { SHARED_SIZE_MAX = 16 << 20, LONE_SIZE_MAX = BUDGET_HELD_MIB << 20 };

/* From the gravest. */
enum unread_cause { UNREAD_OBJECT, UNREAD_CONTENT, UNREAD_TEST_INPUT };

struct unread_object {
    const char *path, *reason;
    uint32_t place;
    enum unread_cause cause;
};

struct history {
    const struct history_job *job;
    const struct scan_repository *repository;
    const char *top, *objects; /* absolute */
    struct git_store store;
    struct git_tracer tracer;
    struct history_findings findings;
    _Atomic uint32_t next, done;

    pthread_mutex_t lock; /* for what follows */
    struct arena arena;
    struct LIST(uint32_t) large;
    struct LIST(struct unread_object) unread;
};

struct history_worker {
    struct history *history;
    struct git_reader *reader;
    bool alone;
    struct scan_request request;
    struct results results;
    struct scan scan;
    struct examiner examiner;
};

/* The names that a file at this absolute path has, or would have, in a report. */
static struct scan_path path_of(const struct history_job *job, struct arena *arena,
                                const char *real)
{
    struct scan_path path = {real, path_below(real, job->scan->request->root) ?: real};
    list_each (target, job->targets) {
        const char *below = target->real ? path_below(real, target->real) : NULL;
        if (!below)
            continue;
        if (!*below)
            path.shown = *target->shown ? target->shown : ".";
        else
            path.shown = *target->shown ? path_join(arena, target->shown, below) : below;
    }
    return path;
}

static bool is_excluded(const void *context, const char *file)
{
    const struct history *history = context;
    scoped_arena scratch = {0};
    char *real = path_join(&scratch, history->top, file);
    for (char *end = strchr(real, 0); end > real + strlen(history->top); end = strrchr(real, '/')) {
        *end = '\0';
        struct scan_path path = path_of(history->job, &scratch, real);
        if (walk_excludes(history->job->scan->request, &path))
            return true;
    }
    return false;
}

static void note_unread(struct history *history, struct unread_object unread)
{
    pthread_mutex_lock(&history->lock);
    unread.path = arena_strdup(&history->arena, unread.path);
    unread.reason = arena_strdup(&history->arena, unread.reason);
    *list_push(&history->arena, &history->unread) = unread;
    pthread_mutex_unlock(&history->lock);
}

/* With --against, a lifelike value in the work tree passes if the source lacks it. Old versions
 * are not compared, so they would fail for the very values that passed. */
static bool needs_comparing(const struct scan *scan, const struct scan_entry *entry)
{
    return scan->masking && entry->column && kind_category(entry->kind) == CATEGORY_PERSONAL;
}

static void take_finding(struct history *history, uint32_t place, struct scan_entry entry)
{
    const struct scan *scan = history->job->scan;
    bool doubtful = entry.confidence < scan->request->confidence;
    if (value_set_covers(scan->values, entry.value_hash, doubtful) || needs_comparing(scan, &entry))
        return;
    const struct git_object *objects = history->store.objects;
    const struct git_origin *origin = &history->tracer.origins[place];
    scoped_arena scratch = {0};
    git_hex object;
    git_hex commit;
    entry.repository = path_of(history->job, &scratch, history->repository->git_dir).shown;
    entry.object = git_object_name(&objects[place], object);
    entry.object_type = git_type_names[objects[place].type];
    entry.commit = origin->commit ? git_object_name(&objects[origin->commit], commit) : NULL;
    history_findings_add(&history->findings,
                         (struct history_finding){.entry = entry_copy(&entry),
                                                  .age = origin->age ?: UINT32_MAX,
                                                  .doubtful = doubtful,
                                                  .named = origin->path});
}

static void take_results(struct history_worker *worker, uint32_t place, const char *path)
{
    struct history *history = worker->history;
    struct results *results = &worker->results;
    if (!results->findings.added && !results->doubtful.added && !results->unread.added &&
        !results->skipped.added)
        return;
    list_each (entry, &results->findings)
        take_finding(history, place, **entry);
    list_each (entry, &results->doubtful)
        take_finding(history, place, **entry);
    list_each (entry, &results->skipped)
        note_unread(history, (struct unread_object){(*entry)->path, (*entry)->text, place,
                                                    UNREAD_TEST_INPUT});
    list_each (entry, &results->unread)
        note_unread(history,
                    (struct unread_object){(*entry)->path, (*entry)->text, place, UNREAD_CONTENT});
    if (results->findings.added > results->findings.count)
        note_unread(history, (struct unread_object){path, "has too many findings to list", place,
                                                    UNREAD_CONTENT});
    if (results->stopped_counting)
        history->job->scan->results->stopped_counting = true;
    results_free(results);
    results_init(results, worker->request.limit);
}

static const char *reason_for(struct arena *arena, enum git_outcome outcome)
{
    if (outcome == GIT_TOO_LARGE)
        return arena_printf(arena, "is larger than %d MiB; pipe `git cat-file -p` of it to a scan",
                            BUDGET_HELD_MIB);
    if (outcome == GIT_EXPANDS_TOO_FAR)
        return arena_printf(arena,
                            "its pack expands to more than %d times its size, as a bomb does",
                            GIT_EXPANSION_RATIO);
    return "is damaged or cannot be opened; `git fsck` says more";
}

/* A commit's or tag's headers name its authors, who are nobody's customers. */
static enum git_outcome open_object(struct history_worker *worker, uint32_t place,
                                    struct budget *budget, struct slice *message,
                                    struct scan_stream *stream)
{
    enum git_type type = worker->history->store.objects[place].type;
    if (type == GIT_BLOB)
        return git_stream(worker->reader, place, budget, stream);
    enum git_outcome outcome = git_read(worker->reader, place, message);
    if (outcome == GIT_READ)
        *message = git_message(*message);
    *stream = stream_of_memory(message);
    return outcome;
}

static void scan_object(struct history_worker *worker, uint32_t place)
{
    struct history *history = worker->history;
    const struct git_object *object = &history->store.objects[place];
    const struct git_origin *origin = &history->tracer.origins[place];
    if (object->duplicate || object->type == GIT_TREE || origin->excluded)
        return;
    scoped_arena scratch = {0};
    const char *real =
        origin->path ? path_join(&scratch, history->top, origin->path) : history->objects;
    struct scan_path path = path_of(history->job, &scratch, real);
    struct slice message;
    struct budget budget = {0};
    scoped_stream stream = {0};
    enum git_outcome outcome = open_object(worker, place, &budget, &message, &stream);
    if (outcome == GIT_TOO_LARGE && !worker->alone) {
        pthread_mutex_lock(&history->lock);
        *list_push(&history->arena, &history->large) = place;
        pthread_mutex_unlock(&history->lock);
        return;
    }
    if (outcome != GIT_READ) {
        note_unread(history, (struct unread_object){path.shown, reason_for(&scratch, outcome),
                                                    place, UNREAD_OBJECT});
        return;
    }
    worker->examiner.key = path.key;
    worker->examiner.path_length = strlen(path.shown);
    read_whole(&worker->examiner.sink, path.shown, &budget, &stream);
    if (*stream.problem)
        note_unread(history,
                    (struct unread_object){path.shown, stream.problem, place, UNREAD_OBJECT});
    take_results(worker, place, path.shown);

    struct history_counts *counts = &history->job->scan->results->history;
    counts->blobs += object->type == GIT_BLOB;
    counts->commits += object->type == GIT_COMMIT;
}

/* A thread takes a whole family of deltas, so that each finds its base in the reader's cache. */
static void scan_families(struct history_worker *worker, bool shows_progress)
{
    struct history *history = worker->history;
    const struct git_store *store = &history->store;
    for (uint32_t head; (head = history->next++) < store->count;) {
        const struct git_object *object = &store->objects[head];
        if (object->type == GIT_UNREADABLE) {
            scan_object(worker, head);
            continue;
        }
        if (object->base)
            continue;
        for (uint32_t place = head; place; place = git_family_next(store, place)) {
            scan_object(worker, place);
            uint32_t done = ++history->done;
            if (shows_progress && history->job->progress)
                history->job->progress(history->job->context, done, store->count);
        }
    }
}

static struct history_worker *worker_new(struct history *history, bool alone)
{
    const struct scan *scan = history->job->scan;
    struct history_worker *worker = must_realloc(NULL, sizeof *worker);
    *worker = (struct history_worker){
        .history = history,
        .reader = git_reader_new(&history->store, alone ? LONE_SIZE_MAX : SHARED_SIZE_MAX),
        .alone = alone,
        .request = *scan->request,
        .scan = *scan,
    };
    /* Every finding is wanted: repeats and the baseline are dealt with afterwards. */
    worker->request.limit = worker->request.limit_alike = SCAN_LISTED_MAX;
    worker->request.list_doubtful = true;
    worker->request.accepted = (struct strings){0};
    results_init(&worker->results, worker->request.limit);
    worker->scan.request = &worker->request;
    worker->scan.results = &worker->results;
    worker->scan.masking = NULL;
    worker->scan.profiles = NULL;
    worker->scan.values = NULL;
    worker->examiner = examiner_new(&worker->scan);
    return worker;
}

static void worker_free(struct history_worker *worker)
{
    examiner_free(&worker->examiner);
    results_free(&worker->results);
    git_reader_free(worker->reader);
    free(worker);
}

static void *help(void *history)
{
    struct history_worker *worker = worker_new(history, false);
    scan_families(worker, false);
    worker_free(worker);
    return NULL;
}

/* The calling thread works too, so a thread that cannot start only makes it slower. */
static void scan_objects(struct history *history)
{
    size_t wanted = MIN(history->job->threads, history->store.count / OBJECTS_PER_THREAD);
    pthread_t helpers[THREADS_MAX - 1];
    size_t started = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    while (started + 1 < wanted && started < COUNT(helpers) &&
           pthread_create(&helpers[started], &attributes, help, history) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    struct history_worker *worker = worker_new(history, false);
    scan_families(worker, true);
    worker_free(worker);
    while (started)
        pthread_join(helpers[--started], NULL);
    if (!history->large.count)
        return;
    worker = worker_new(history, true);
    list_each (place, &history->large)
        scan_object(worker, *place);
    worker_free(worker);
}

static int by_path(const void *a, const void *b)
{
    const struct unread_object *left = a;
    const struct unread_object *right = b;
    int order = strcmp(left->path, right->path);
    if (!order)
        order = COMPARE(left->cause, right->cause);
    return order ? order : COMPARE(left->place, right->place);
}

static bool is_listed(const struct scan_entries *entries, const char *path)
{
    list_each (entry, entries)
        if (text_equal((*entry)->path, path))
            return true;
    return false;
}

/* One line stands for all versions of a path. */
static void report_unread(struct history *history)
{
    struct results *results = history->job->scan->results;
    struct arena *arena = &history->arena;
    list_each (problem, &history->store.problems)
        entries_note(&results->unread, path_of(history->job, arena, problem->path).shown,
                     problem->reason);
    if (history->findings.overflowed)
        entries_note(&results->unread, path_of(history->job, arena, history->objects).shown,
                     "Git's history has too many findings to list");
    if (history->unread.count)
        qsort(history->unread.items, history->unread.count, sizeof *history->unread.items, by_path);
    list_each (unread, &history->unread) {
        bool excused = unread->cause == UNREAD_TEST_INPUT;
        struct scan_entries *list = excused ? &results->skipped : &results->unread;
        if ((unread > history->unread.items && text_equal(unread[-1].path, unread->path)) ||
            (unread->cause != UNREAD_OBJECT && is_listed(list, unread->path)))
            continue;
        git_hex name;
        results->unread_tests += excused;
        entries_note(list, unread->path,
                     arena_printf(arena, "in Git's history, object %.12s: %s",
                                  git_object_name(&history->store.objects[unread->place], name),
                                  unread->reason));
    }
}

static void trace(struct history *history)
{
    struct git_tracer *tracer = &history->tracer;
    *tracer = (struct git_tracer){
        .arena = &history->arena,
        .store = &history->store,
        .reader = git_reader_new(&history->store, LONE_SIZE_MAX),
        .excludes = history->job->scan->request->exclude.count ? is_excluded : NULL,
        .context = history,
    };
    git_trace(tracer, history->repository->git_dir);
    git_reader_free(tracer->reader);
    if (tracer->unreadable) {
        const char *path = path_of(history->job, &history->arena, history->objects).shown;
        note_unread(history, (struct unread_object){path, reason_for(&history->arena, GIT_DAMAGED),
                                                    tracer->unreadable, UNREAD_OBJECT});
    }
}

static void scan_repository(const struct history_job *job, const struct scan_repository *repository)
{
    struct history history = {
        .job = job,
        .repository = repository,
        .top = repository->top ?: repository->git_dir,
        .findings = {.lock = PTHREAD_MUTEX_INITIALIZER},
        .next = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    history.objects = path_join(&history.arena, repository->git_dir, "objects");
    struct strings directories = git_with_alternates(&history.arena, history.objects);
    git_store_open(&history.store, &directories);
    trace(&history);
    scan_objects(&history);
    history_findings_report(&history.findings, job->scan);
    report_unread(&history);

    struct history_counts *counts = &job->scan->results->history;
    counts->repositories++;
    counts->incomplete |= history.tracer.incomplete;
    git_store_close(&history.store);
    arena_free(&history.arena);
}

/* A .git file below a target can point out of what the scanner may read. */
static bool is_out_of_reach(const struct history_job *job, const char *git_dir)
{
    list_each (target, job->targets)
        if (target->real && path_within(git_dir, target->real))
            return false;
    scoped_dir dir = opendir(git_dir);
    return !dir && errno == EACCES;
}

static void take_repository(const struct history_job *job, const struct scan_repository *repository)
{
    const struct scan_request *request = job->scan->request;
    struct results *results = job->scan->results;
    scoped_arena scratch = {0};
    const char *objects = path_join(&scratch, repository->git_dir, "objects");
    const char *shown = path_of(job, &scratch, objects).shown;
    if (request->without_history) {
        entries_note(&results->skipped, shown,
                     "Git's history, turned off by --no-history or scan.history");
    } else if (path_within_any(objects, &request->leave_out)) {
        entries_note(&results->skipped, shown, "hidden from the agent");
    } else if (repository->top && is_out_of_reach(job, repository->git_dir)) {
        shown = path_of(job, &scratch, repository->top).shown;
        if (request->walled)
            entries_note(&results->skipped, shown, "its history is outside the sandbox");
        else
            entries_note(&results->unread, shown,
                         arena_printf(&scratch,
                                      "its history is in %s, outside the scan; scan it on its own",
                                      repository->git_dir));
    } else {
        scan_repository(job, repository);
    }
}

static bool lies_in_unscanned_repository(const struct target *target,
                                         const struct scan_repositories *repositories)
{
    scoped_arena scratch = {0};
    struct repository around;
    if (!target->real || !repository_find(&scratch, target->real, &around) ||
        text_equal(around.top, target->real))
        return false;
    list_each (repository, &repositories->list)
        if (text_equal(repository->git_dir, around.common))
            return false;
    return true;
}

void history_scan(const struct history_job *job, const struct scan_repositories *repositories)
{
    list_each (target, job->targets)
        job->scan->results->history.above |= lies_in_unscanned_repository(target, repositories);
    list_each (repository, &repositories->list)
        take_repository(job, repository);
}
