#include "workspace/confine.h"

#include "lib/file.h"
#include "lib/filters.h"
#include "lib/lockdown.h"
#include "lib/spawn.h"
#include "lib/text.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

enum { READING = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR };
enum { CONFINED_MS_MAX = 10 * 60 * 1000, UNCONFINED_MS_MAX = 24 * 60 * 60 * 1000 };

/* What a child writes before its output. */
struct child_result {
    int status;
    struct error err;
};

/* Every right over files that this kernel knows, or 0. Before its second ABI, Landlock forbids
 * each rename between directories, which git needs. */
static uint64_t known_rights(void)
{
    int version = lockdown_landlock_version();
    if (version < 2)
        return 0;
    uint64_t rights = 2 * LOCKDOWN_ACCESS_REFER - 1;
    return version >= 3 ? rights | LOCKDOWN_ACCESS_TRUNCATE : rights;
}

static int allow_each(int rules, const struct strings *paths, uint64_t rights)
{
    list_each (path, paths) {
        scoped_fd fd = open(*path, O_PATH | O_CLOEXEC);
        if ((fd >= 0 || (errno != ENOENT && errno != ENOTDIR && errno != EACCES)) &&
            lockdown_allow(rules, fd, rights) < 0)
            return -1;
    }
    return 0;
}

/* A descriptor that is open for writing would be a way out. Those of directories are not: Landlock
 * judges whatever is opened through them. */
static int close_other_files(int kept)
{
    scoped_dir listing = opendir("/proc/self/fd");
    if (!listing)
        return -1;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat info;
        int fd = *entry->d_name == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);
        if (fd >= 0 && fd != kept && fstat(fd, &info) == 0 && !S_ISDIR(info.st_mode))
            close(fd);
    }
    return 0;
}

static int confine_reader(const struct strings *readable, int result_file)
{
    if (close_other_files(result_file) < 0)
        return -1;
    uint64_t rights = known_rights();
    scoped_fd rules = rights ? lockdown_rules_for(rights, 0) : -1;
    if (rights &&
        (rules < 0 || allow_each(rules, readable, READING) < 0 || lockdown_enter(rules) < 0))
        return -1;
    return lockdown_calls(filter_reviewer, COUNT(filter_reviewer));
}

static _Noreturn void run_child(const struct child_job *job, int file)
{
    struct child_result result = {0};
    struct buffer out = {0};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (job->readable && confine_reader(job->readable, file) < 0)
        result.status =
            fail_errno(&result.err, "cannot confine the process that is to %s", job->what);
    else
        result.status = job->work(job->context, &out, &result.err);
    _exit(write_all(file, &result, sizeof result) < 0 || write_all(file, out.data, out.length) < 0);
}

int child_run(const struct child_job *job, struct buffer *out, struct error *err)
{
    struct child_result result;
    scoped_fd file = memfd_create("result", MFD_CLOEXEC);
    pid_t pid = file < 0 ? -1 : spawn_fork();
    if (pid < 0)
        return fail_errno(err, "cannot %s", job->what);
    if (pid == 0)
        run_child(job, file);
    if (spawn_wait(pid, job->readable ? CONFINED_MS_MAX : UNCONFINED_MS_MAX) != 0 ||
        lseek(file, 0, SEEK_SET) < 0 || read(file, &result, sizeof result) != sizeof result)
        return fail(err, "cannot %s: the process crashed, or took too long", job->what);
    if (result.status < 0) {
        result.err.text[sizeof result.err.text - 1] = '\0';
        *err = result.err;
        return -1;
    }
    return file_read_fd(file, SIZE_MAX, out) < 0 ? fail_errno(err, "cannot %s", job->what) : 0;
}

int program_walls_make(const struct strings *readable, const struct strings *writable,
                       struct program_walls *walls, struct error *err)
{
    scoped_arena scratch = {0};
    uint64_t rights = known_rights();
    walls->rules = -1;
    if (!rights)
        return 0;
    const struct strings null = strings_split(&scratch, "/dev/null", " ");
    scoped_fd rules = lockdown_rules_for(rights, 0);
    if (rules < 0 || allow_each(rules, readable, READING | LANDLOCK_ACCESS_FS_EXECUTE) < 0 ||
        allow_each(rules, &null, rights) < 0 || allow_each(rules, writable, rights) < 0)
        return fail_errno(err, "cannot confine git with Landlock");
    /* Above the numbers that the child's own descriptors are moved to. */
    walls->rules = fcntl(rules, F_DUPFD_CLOEXEC, SPAWN_FDS_MAX);
    return walls->rules < 0 ? fail_errno(err, "cannot confine git with Landlock") : 0;
}

void program_walls_free(struct program_walls *walls)
{
    fd_close(&walls->rules);
}

int program_walls_enter(const void *walls)
{
    int rules = ((const struct program_walls *)walls)->rules;
    if (rules >= 0 && lockdown_enter(rules) < 0)
        return -1;
    return lockdown_calls(filter_git, COUNT(filter_git));
}
