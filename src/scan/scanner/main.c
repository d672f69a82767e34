/* stockade-scan: takes one request, confines itself, and answers. See proto/scan_request.h. */
#include "scan/scanner/confine.h"
#include "scan/scanner/job.h"
#include "scan/scanner/repositories.h"

#include <inttypes.h>
#include <locale.h>
#include <malloc.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>

enum { THREADS_MAX = 32 };

static void send_progress(uint64_t files, uint64_t bytes, uint64_t total)
{
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", files, bytes, total);
    fflush(stdout);
}

static unsigned count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) < 0
               ? THREADS_MAX
               : MIN((unsigned)CPU_COUNT(&cores), THREADS_MAX);
}

static void set_limits(const struct scan_job *job)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* it would hold what was found */
#ifndef __SANITIZE_ADDRESS__
    /* The readers keep to budgets of their own; this holds the libraries to one. A source's values
     * take what they take. */
    if (!job->sources.count && getrlimit(RLIMIT_DATA, &limit) == 0) {
        limit.rlim_cur = MIN(limit.rlim_cur, (rlim_t)1 << 30);
        setrlimit(RLIMIT_DATA, &limit);
    }
    /* Every file takes and returns the same few buffers, which should not cost a system call. */
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
#else
    (void)job;
#endif
}

static int confine(struct arena *arena, const struct scan_job *job, struct error *err)
{
    struct strings readable = {0};
    const struct targets *both[] = {&job->sources, &job->paths};
    for (size_t i = 0; i < COUNT(both); i++)
        list_each (target, both[i])
            if (target->real)
                strings_add(arena, &readable, target->real);
    repositories_add_outside(arena, &job->request, &job->paths, &readable);
    /* libarchive needs these for names and dates, and could not load them later. */
    setlocale(LC_CTYPE, "C.UTF-8");
    tzset();
    set_limits(job);
    if (!job->request.without_landlock && confine_files(&readable, err) < 0)
        return -1;
    return confine_calls(err);
}

static json_t *serve(struct arena *arena, const json_t *request, struct error *err)
{
    struct scan_job job = {.threads = count_cores(), .progress = send_progress};
    if (scan_request_unpack(arena, request, &job.request, err) < 0 ||
        targets_resolve(arena, &job.request.paths, &job.paths, err) < 0 ||
        targets_resolve(arena, &job.request.sources, &job.sources, err) < 0 ||
        confine(arena, &job, err) < 0)
        return NULL;
    return job_run(arena, &job, err);
}

int main(void)
{
    struct arena arena = {0};
    struct error err = {0};
    FILE *input = fdopen(REQUEST_FD, "r");
    json_t *request = input ? json_loadf(input, 0, NULL) : NULL;
    if (!request) {
        fputs("stockade-scan is started by `stockade scan`; run that instead.\n", stderr);
        return 2;
    }
    fclose(input);
    json_t *answer = serve(&arena, request, &err);
    if (!answer)
        answer = json_pack("{so}", "error", json_text(err.text));
    bool sent =
        json_dumpf(answer, stdout, JSON_COMPACT) == 0 && puts("") >= 0 && fflush(stdout) == 0;
    _exit(!sent); /* exit handlers, a leak checker's among them, may need what was given up */
}
