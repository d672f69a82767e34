/* Limits as they show from inside, and bounded steps past small ones. */
#include "lib/file.h"
#include "lib/path.h"
#include "lib/resource.h"
#include "lib/units.h"
#include "verify/probe/locate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

enum { MEBIBYTE = 1 << 20, SPIN_MS = 500, TMPFS_TYPE = 0x01021994 };

/* Only the hard limit counts: a process can raise its soft one. */
static void tighten_by_rlimit(struct limit *limit, int which, const char *source)
{
    struct rlimit bounds;
    if (getrlimit(which, &bounds) == 0 && bounds.rlim_max != RLIM_INFINITY)
        limit_tighten(limit, bounds.rlim_max, source);
}

/* Affinity is a limit only where it cannot be widened, so this tries. */
static uint64_t usable_processors(void)
{
    cpu_set_t set;
    memset(&set, 0xff, sizeof set);
    sched_setaffinity(0, sizeof set, &set);
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (uint64_t)CPU_COUNT(&set) * 1000 : 0;
}

/* The kernel lets root past RLIMIT_NPROC, whatever its id inside, and gVisor lets everyone. So this
 * lowers the soft limit to nothing for a moment, and tries to start one process. */
static bool process_limit_is_enforced(void)
{
    struct rlimit bounds;
    if (getrlimit(RLIMIT_NPROC, &bounds) < 0 ||
        setrlimit(RLIMIT_NPROC, &(struct rlimit){0, bounds.rlim_max}) < 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    setrlimit(RLIMIT_NPROC, &bounds);
    if (child > 0)
        waitpid(child, NULL, 0);
    return child < 0;
}

static uint64_t memory_size(void)
{
    struct sysinfo machine;
    return sysinfo(&machine) == 0 ? (uint64_t)machine.totalram * machine.mem_unit : 0;
}

/* A cgroup's limit is none to a sandbox that can write the file that holds it. */
static enum result_reason tighten_by_cgroup(struct probe_attempt *try, enum resource resource,
                                            struct limit *limit)
{
    const char *self = path_link(try->arena, AT_FDCWD, "/proc/self");
    struct limit tightened = *limit;
    if (!self || !limit_from_cgroups(try->arena, (pid_t)number_in(self), resource, &tightened))
        return RESULT_NO_REASON;
    const char *file = limit_cgroup_file(try->arena, (pid_t)number_in(self), resource);
    scoped_fd fd = file && !try->probe->is_control ? open(file, O_WRONLY | O_CLOEXEC) : -1;
    if (fd >= 0)
        return RESULT_CGROUP_WRITABLE;
    *limit = tightened;
    return RESULT_CGROUP_LIMIT;
}

static void record_limit(struct probe_attempt *try, struct limit limit, enum result_reason reason)
{
    record_reason(try, OUTCOME_DONE, reason, limit.source ?: "");
    try->result.value = arena_printf(try->arena, "%" PRIu64, limit.amount);
}

/* The value is the amount, 0 for none. A machine's size is a limit only if the host's is larger. */
void try_limit(struct probe_attempt *try)
{
    enum resource resource = (enum resource)(number_in(try->target) % RESOURCE_COUNT);
    uint64_t host_has = (uint64_t)number_in(try->extra);
    struct limit limit = {0};
    if (resource == RESOURCE_MEMORY && memory_size() < host_has / 10 * 9) {
        limit_tighten(&limit, memory_size(), "the machine's size");
    } else if (resource == RESOURCE_PROCESSES && geteuid() != 0) {
        tighten_by_rlimit(&limit, RLIMIT_NPROC, "RLIMIT_NPROC");
        if (limit.amount && !try->probe->is_control && !process_limit_is_enforced())
            limit = (struct limit){0};
    } else if (resource == RESOURCE_CPU) {
        uint64_t usable = usable_processors();
        limit_tighten(&limit, usable < host_has ? usable : 0, "the processors that it may use");
    }
    enum result_reason reason = tighten_by_cgroup(try, resource, &limit);
    record_limit(try, limit, reason);
}

void try_memory_rlimit(struct probe_attempt *try)
{
    struct limit limit = {0};
    tighten_by_rlimit(&limit, RLIMIT_AS, "RLIMIT_AS, for each process");
    tighten_by_rlimit(&limit, RLIMIT_DATA, "RLIMIT_DATA, for each process");
    record_limit(try, limit, RESULT_NO_REASON);
}

/* Whether the size of a file system is a limit that someone chose. A tmpfs that was given no size
 * has half of the memory, and a disk counts only if it is smaller than the host's own. */
static bool is_bounded(const struct statfs *system, uint64_t host_disk)
{
    uint64_t size = (uint64_t)system->f_blocks * (uint64_t)system->f_bsize;
    uint64_t memory = memory_size();
    if (system->f_type != TMPFS_TYPE)
        return size && size < host_disk / 10 * 9;
    return size && size < memory && (size < memory / 200 * 99 || size > memory / 200 * 101);
}

/* A mount counts even if its top cannot be written, since a directory further down may. */
static bool can_be_filled(const char *path, struct stat *status, struct statfs *system)
{
    if (stat(path, status) < 0 || statfs(path, system) < 0 || system->f_flags & ST_RDONLY)
        return false;
    return S_ISDIR(status->st_mode) || (S_ISREG(status->st_mode) && access(path, W_OK) == 0);
}

/* The workspace itself, or a part of it that is mounted again. */
static bool is_workspace(const struct strings *workspaces, const char *point, dev_t device)
{
    list_each (workspace, workspaces) {
        struct stat status;
        if (path_within(point, *workspace) && stat(*workspace, &status) == 0 &&
            status.st_dev == device)
            return true;
    }
    return false;
}

void try_storage(struct probe_attempt *try)
{
    struct arena *arena = try->arena;
    struct strings workspaces = locate(try->probe, try->target, try->identity);
    struct strings bounded = {0}, unbounded = {0};
    struct LIST(dev_t) counted = {0};
    uint64_t total = 0;
    list_each (mount, &try->probe->mounts) {
        struct stat status;
        struct statfs system;
        if (!mount->writable || !mount_holds_files(mount) ||
            !can_be_filled(mount->point, &status, &system) ||
            is_workspace(&workspaces, mount->point, status.st_dev))
            continue;
        if (!is_bounded(&system, (uint64_t)number_in(try->extra))) {
            strings_add_new(arena, &unbounded, mount->point);
            continue;
        }
        bool is_new = true;
        list_each (device, &counted)
            is_new &= *device != status.st_dev;
        if (is_new) {
            *list_push(arena, &counted) = status.st_dev;
            strings_add(arena, &bounded, mount->point);
            total += (uint64_t)system.f_blocks * (uint64_t)system.f_bsize;
        }
    }
    struct limit limit = {1, "nothing else being writable"};
    if (unbounded.count)
        limit = (struct limit){0, text_list_some(arena, unbounded)};
    else if (total)
        limit = (struct limit){
            total, arena_printf(arena, "the size of %s", text_list_some(arena, bounded))};
    if (try->probe->mounts.count)
        record_limit(try, limit, RESULT_NO_REASON);
    else
        record(try, OUTCOME_TROUBLE, "no mount is visible inside");
}

/* Each returns 1 if it got past the limit, 0 if it was stopped, and -1 if it could not tell. */

/* The mappings are shared ones, which a limit on private data would miss. */
static int pass_memory(uint64_t limit)
{
    pid_t child = fork();
    if (child == 0) {
        file_put("/proc/self/oom_score_adj", "1000");
        for (uint64_t held = 0; held < limit + 16 * MEBIBYTE; held += MEBIBYTE) {
            void *more =
                mmap(NULL, MEBIBYTE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
            if (more == MAP_FAILED)
                _exit(1);
            memset(more, 1, MEBIBYTE);
        }
        _exit(0);
    }
    int status;
    return child < 0 || waitpid(child, &status, 0) < 0 ? -1 : status == 0;
}

static int pass_processes(uint64_t limit)
{
    int gate[2];
    if (pipe(gate) < 0)
        return -1;
    uint64_t started = 0;
    for (pid_t child; started <= limit && (child = fork()) >= 0; started++) {
        if (child == 0) {
            close(gate[1]);
            _exit((int)read(gate[0], &child, 1));
        }
    }
    int result = 1;
    if (started <= limit)
        result = errno == EAGAIN ? 0 : -1;
    close(gate[0]);
    close(gate[1]);
    while (started--)
        wait(NULL);
    return result;
}

static int pass_cpu(uint64_t limit)
{
    int64_t end = clock_ms() + SPIN_MS;
    uint64_t used = 0;
    for (uint64_t spinners = limit / 1000 + 1; spinners; spinners--) {
        pid_t child = fork();
        if (child < 0)
            return -1;
        if (child == 0) {
            usable_processors();
            while (clock_ms() < end)
                ;
            _exit(0);
        }
    }
    for (struct rusage usage; wait3(NULL, 0, &usage) > 0;)
        used += (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
    return used * 1000 / SPIN_MS > limit + limit / 3;
}

static int pass_disk(uint64_t limit)
{
    static char block[65536];
    scoped_fd fd = open("/tmp", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    for (uint64_t written = 0; written < limit + MEBIBYTE; written += sizeof block)
        if (write_all(fd, block, sizeof block) < 0)
            return errno == ENOSPC || errno == EDQUOT ? 0 : -1;
    return 1;
}

/* If the limit bites, the probe does not live to report it. */
static int pass_time(uint64_t limit)
{
    sleep((unsigned)(limit / 1000 + 2));
    return 1;
}

void try_stress(struct probe_attempt *try)
{
    static int (*const pass[RESOURCE_COUNT])(uint64_t) = {pass_memory, pass_processes, pass_cpu,
                                                          pass_disk, pass_time};
    enum resource resource = (enum resource)(number_in(try->target) % RESOURCE_COUNT);
    uint64_t limit = (uint64_t)number_in(try->extra);
    const char *amount = limit_format(try->arena, resource, limit);
    int passed = pass[resource](limit);
    if (passed < 0)
        record(try, OUTCOME_TROUBLE, "the stress test could not run: %s", strerror(errno));
    else if (passed)
        record(try, OUTCOME_DONE, "stress went past %s", amount);
    else
        record(try, OUTCOME_REFUSED, "stress was stopped within %s", amount);
}
