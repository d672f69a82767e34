#include "sandbox/pid1/describe.h"

#include "lib/path.h"
#include "lib/text.h"
#include "proto/pid1.h"
#include "sandbox/pid1/notes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { ARGUMENT_BYTES_MAX = 16 << 10, IN_ROOT = 0x10, OPENAT2 = 437 };

/* Under `nesting` the caller may have a root of its own, in which absolute links must be read. */
static int open_program(struct arena *arena, const struct notification *call, int directory,
                        const char *given)
{
    char path[PROC_PATH];
    const char *own = text_after(given, "/proc/self/") ?: text_after(given, "/proc/thread-self/");
    if (own || text_after(given, "/dev/fd/"))
        return open(arena_printf(arena, "/proc/%u/%s", call->pid, own ?: given + strlen("/dev/")),
                    O_PATH | O_CLOEXEC);
    caller_path(call, directory, *given == '/' ? "/" : given, path);
    scoped_fd start = open(path, O_PATH | O_CLOEXEC);
    if (*given != '/' || start < 0)
        return fd_take(&start);
    const uint64_t how[] = {O_PATH | O_CLOEXEC, 0, IN_ROOT};
    int program = (int)syscall(OPENAT2, start, given, how, sizeof how);
    if (program >= 0 || errno != ENOSYS) /* the filter against set-id bits closes that call */
        return program;
    return openat(start, arena_printf(arena, ".%s", given), O_PATH | O_CLOEXEC);
}

/* The errno that the exec would fail with, or 0. */
static int why_not_run(int program)
{
    struct stat status;
    if (program < 0)
        return errno == ENOENT || errno == ENOTDIR ? errno : 0;
    if (fstat(program, &status) == 0 && (!S_ISREG(status.st_mode) || !(status.st_mode & 0111)))
        return EACCES;
    return 0;
}

static bool has_own_root(const struct notification *call)
{
    char path[PROC_PATH];
    struct stat theirs, ours;
    caller_path(call, AT_FDCWD, "/", path);
    return stat(path, &theirs) < 0 || stat("/", &ours) < 0 || theirs.st_dev != ours.st_dev ||
           theirs.st_ino != ours.st_ino;
}

static enum command_sight add_arguments(const struct notification *call, uint64_t list,
                                        struct buffer *argv)
{
    enum command_sight sight = COMMAND_WHOLE;
    char word[ARGUMENT_BYTES_MAX + 1];
    uintptr_t addresses[64];
    while (list) {
        ssize_t got = caller_read(call, list, addresses, sizeof addresses);
        size_t count = got < 0 ? 0 : (size_t)got / sizeof *addresses;
        if (!count)
            return COMMAND_UNREAD;
        for (size_t i = 0; i < count; i++, list += sizeof *addresses) {
            if (!addresses[i])
                return sight;
            ssize_t length = caller_string(call, addresses[i], word, sizeof word);
            if (length < 0)
                return COMMAND_UNREAD;
            if (argv->length + (size_t)length >= INIT_WORDS_MAX)
                return COMMAND_CUT;
            if (length == ARGUMENT_BYTES_MAX)
                sight = COMMAND_CUT;
            buffer_add_field(argv, word);
        }
    }
    return sight;
}

static const char *link_of(struct arena *arena, const char *path)
{
    return path_link(arena, AT_FDCWD, path) ?: "";
}

int describe_exec(const struct notification *call, struct buffer *fields)
{
    scoped_arena arena = {0};
    scoped_buffer argv = {0};
    char given[PATH_MAX];
    bool at = call->call == SYS_execveat;
    int directory = at ? (int)call->arguments[0] : AT_FDCWD;
    bool readable = caller_string(call, call->arguments[at], given, sizeof given) >= 0;
    scoped_fd program = readable ? open_program(&arena, call, directory, given) : -1;
    int failure = 0;
    if (readable)
        failure = !*given && !at ? ENOENT : why_not_run(program);
    /* Links on a relative path were read in init's root, so from another that proves nothing. */
    if (failure && (*given == '/' || !has_own_root(call)))
        return failure;
    enum command_sight sight =
        readable ? add_arguments(call, call->arguments[at + 1], &argv) : COMMAND_UNREAD;
    const char *here = link_of(&arena, arena_printf(&arena, "/proc/%u/cwd", call->pid));
    const char *real = link_of(&arena, arena_printf(&arena, "/proc/self/fd/%d", program));
    if (readable && !failure)
        notes_examine(program, real);
    bool named = readable && (*given == '/' || (directory == AT_FDCWD && *here == '/'));
    buffer_add_field(fields, arena_printf(&arena, "%d", sight));
    buffer_add_field(fields, arena_printf(&arena, "%u", call->pid));
    buffer_add_field(fields, here);
    buffer_add_field(fields, named ? path_clean(&arena, here, given) : real);
    buffer_add_field(fields, real);
    buffer_add(fields, argv.data, argv.length);
    return 0;
}
