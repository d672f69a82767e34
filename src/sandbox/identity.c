/* An ordinary user keeps their own ids, in a user namespace that maps nothing else. Root builds the
 * tree as itself, and then becomes an ordinary user. If that user is not the workspace's owner, the
 * workspace is id-mapped through a second namespace in which the two ids are swapped. */
#include "sandbox/identity.h"

#include "lib/file.h"
#include "lib/filters.h"
#include "lib/lockdown.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

int identity_map_self(uid_t uid, gid_t gid)
{
    scoped_arena scratch = {0};
    if (file_put("/proc/self/setgroups", "deny") < 0 ||
        file_put("/proc/self/uid_map", arena_printf(&scratch, "%u %u 1", uid, uid)) < 0)
        return -1;
    return file_put("/proc/self/gid_map", arena_printf(&scratch, "%u %u 1", gid, gid));
}

/* Every other id maps to itself, since an overlay cannot copy a file whose owner has no mapping. */
static int write_swap(pid_t pid, const char *file, unsigned a, unsigned b)
{
    scoped_arena scratch = {0};
    scoped_buffer map = {0};
    unsigned low = MIN(a, b);
    unsigned high = MAX(a, b);
    if (low)
        buffer_printf(&map, "0 0 %u\n", low);
    buffer_printf(&map, "%u %u 1\n", low, high);
    if (high > low + 1)
        buffer_printf(&map, "%u %u %u\n", low + 1, low + 1, high - low - 1);
    if (high > low)
        buffer_printf(&map, "%u %u 1\n", high, low);
    if (high < UINT32_MAX - 1)
        buffer_printf(&map, "%u %u %u\n", high + 1, high + 1, UINT32_MAX - high - 1);
    return file_put(arena_printf(&scratch, "/proc/%d/%s", pid, file), map.data);
}

int identity_swap_map(const struct sandbox_account *account, bool *needed)
{
    *needed = account_is_mapped(account);
    pid_t holder = *needed ? (pid_t)syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0) : -1;
    if (holder == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sleep(10);
        _exit(0);
    }
    if (holder < 0)
        return -1;
    scoped_arena scratch = {0};
    int fd = -1;
    if (write_swap(holder, "uid_map", account->owner_uid, account->uid) == 0 &&
        write_swap(holder, "gid_map", account->owner_gid, account->gid) == 0)
        fd = open(arena_printf(&scratch, "/proc/%d/ns/user", holder), O_RDONLY | O_CLOEXEC);
    int saved = errno;
    kill(holder, SIGKILL);
    waitpid(holder, NULL, 0);
    errno = saved;
    return fd;
}

/* Root builds the tree as itself, and only then becomes the user, in a user namespace of theirs. */
static int leave_root(uid_t uid, gid_t gid)
{
    if (syscall(SYS_setgroups, 0, NULL) < 0 || syscall(SYS_setresgid, gid, gid, gid) < 0 ||
        syscall(SYS_setresuid, uid, uid, uid) < 0 || prctl(PR_SET_DUMPABLE, 1) < 0 ||
        unshare(CLONE_NEWUSER) < 0)
        return -1;
    return identity_map_self(uid, gid);
}

int identity_drop(const struct sandbox_account *account, struct error *err)
{
    if (account->from_root && leave_root(account->uid, account->gid) < 0)
        return fail_errno(err, "cannot become uid %u", account->uid);
    if (lockdown_privileges() < 0 ||
        (account->writes_as_owner && lockdown_calls(filter_set_id, COUNT(filter_set_id)) < 0))
        return fail_errno(err, "cannot drop privileges");
    return 0;
}

/* libseccomp cannot compare one argument with two values, and the ids are known only now. Calls of
 * another architecture are the main filter's to refuse. */
int identity_filter_chown(const struct sandbox_account *account)
{
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, skip, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, skip, otherwise)
#define REFUSE_UNLESS(field, id)                                 \
    LOAD(field), IF_EQUAL(id, 2, 0), IF_EQUAL(UINT32_MAX, 1, 0), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
    struct sock_filter code[] = {
        LOAD(nr),
        IF_EQUAL(SYS_fchownat, 0, 9),
        REFUSE_UNLESS(args[2], account->uid),
        REFUSE_UNLESS(args[3], account->gid),
        ALLOW,
#ifdef SYS_chown
        IF_EQUAL(SYS_chown, 2, 0),
        IF_EQUAL(SYS_lchown, 1, 0),
#endif
        IF_EQUAL(SYS_fchown, 0, 8),
        REFUSE_UNLESS(args[1], account->uid),
        REFUSE_UNLESS(args[2], account->gid),
        ALLOW,
    };
    const struct sock_fprog program = {COUNT(code), code};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}
