#include "scan/scanner/confine.h"

#include "base/path.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static int allow_reading(int ruleset, const char *path)
{
    scoped_fd fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {
        .allowed_access =
            LANDLOCK_ACCESS_FS_READ_FILE | (path_is_folder(path) ? LANDLOCK_ACCESS_FS_READ_DIR : 0),
        .parent_fd = fd,
    };
    return fd < 0
               ? -1
               : (int)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

int confine_files(const struct strings *readable, struct error *err)
{
    /* Every right of the first ABI. Later ones are about writing, which seccomp refuses anyway. */
    struct landlock_ruleset_attr rights = {.handled_access_fs =
                                               2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1};
    scoped_fd ruleset = (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
    if (ruleset < 0)
        return fail(err, "the scanner confines itself with Landlock, which is missing here (%m); "
                         "enable it, or scan with --no-landlock");
    list_each (path, readable)
        if (allow_reading(ruleset, *path) < 0)
            return fail_errno(err, "cannot confine the scanner to %s", *path);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return fail_errno(err, "cannot confine the scanner with Landlock");
    return 0;
}

static int add_rules(scmp_filter_ctx filter)
{
    static const char allowed[] =
        "read pread64 write writev lseek _llseek close dup fstat newfstatat statx getdents64 "
        "readlink readlinkat faccessat faccessat2 getcwd memfd_create "
        "brk mmap munmap mremap mprotect madvise futex set_robust_list rseq sched_yield "
        "sched_getaffinity rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall "
        "getpid gettid getrandom clock_gettime gettimeofday clock_nanosleep exit exit_group";
    scoped_arena scratch = {0};
    struct strings names = strings_split(&scratch, allowed, " ");
    int status = 0;
    list_each (name, &names)
        status |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(*name), 0);
    status |=
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
                         SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY));
    status |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1,
                               SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD));
    /* Its flags cannot be seen by a filter; told that it is missing, libc falls back on clone. */
    status |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
    status |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1,
                               SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid()));
    static const unsigned controls[] = {F_GETFL, F_SETFD}; /* for fdopendir() */
    for (size_t i = 0; i < COUNT(controls); i++)
        status |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
                                   SCMP_A1(SCMP_CMP_EQ, controls[i]));
    return status;
}

int confine_calls(struct error *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    bool loaded = filter && add_rules(filter) == 0 && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return loaded ? 0
                  : fail(err, "cannot confine the scanner; it needs a kernel with seccomp filters");
}
