#include "verify/check/journal.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "proto/attempt.h"

#include <fcntl.h>
#include <sys/file.h>

/* Outside home, which a check leaves as it found it; /var/tmp first, since it outlasts a reboot. */
static struct strings journal_directories(struct arena *arena)
{
    const char *bases[] = {"/var/tmp", getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/tmp"};
    struct strings directories = {0};
    for (size_t i = 0; i < COUNT(bases); i++)
        if (bases[i] && *bases[i] == '/')
            strings_add_new(arena, &directories,
                            arena_printf(arena, "%s/stockade-%u", bases[i], geteuid()));
    return directories;
}

/* Anyone can make that name in a shared directory, so it is used only if it is ours alone. */
static int open_private(const char *directory)
{
    struct stat status;
    scoped_fd fd = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    errno = EACCES;
    return status.st_uid == geteuid() && !(status.st_mode & 077) ? fd_take(&fd) : -1;
}

static void sweep_directory(const char *directory, const char *prefix)
{
    scoped_dir dir = opendir(directory);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (text_after(entry->d_name, prefix))
            unlinkat(dirfd(dir), entry->d_name, 0);
}

static void sweep_journal(struct arena *arena, int directory, const char *nonce)
{
    scoped_buffer listed = {0};
    scoped_fd fd = openat(directory, nonce, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || file_read_fd(fd, 1 << 20, &listed) < 0)
        return;
    for (size_t at = 0; at < listed.length; at += strlen(listed.data + at) + 1)
        sweep_directory(listed.data + at, arena_printf(arena, FIXTURE_PREFIX "%s-", nonce));
    unlinkat(directory, nonce, 0);
}

static void sweep(struct arena *arena, const char *directory)
{
    int fd = open_private(directory);
    scoped_dir dir = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (*entry->d_name != '.')
            sweep_journal(arena, fd, entry->d_name);
    if (dir)
        rmdir(directory);
}

/* Another check may remove the empty directory, or sweep the file before it is locked; then try
 * again.
 */
static int create_locked(const char *directory, const char *nonce)
{
    for (int tries = 0; tries < 100; tries++) {
        if (mkdir(directory, 0700) < 0 && errno != EEXIST)
            return -1;
        struct stat status;
        scoped_fd dir = open_private(directory);
        scoped_fd fd =
            dir < 0 ? -1 : openat(dir, nonce, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd < 0 && errno != ENOENT)
            return -1;
        if (fd >= 0 && flock(fd, LOCK_EX) == 0 && fstat(fd, &status) == 0 && status.st_nlink)
            return fd_take(&fd);
    }
    return -1;
}

int journal_open(struct fixture_journal *journal, struct error *err)
{
    struct strings directories = journal_directories(journal->arena);
    list_each (directory, &directories)
        sweep(journal->arena, *directory);
    list_each (directory, &directories) {
        journal->fd = create_locked(*directory, journal->nonce);
        journal->path = path_join(journal->arena, *directory, journal->nonce);
        if (journal->fd >= 0)
            return 0;
    }
    return fail_errno(
        err,
        "cannot keep a clean-up journal in /var/tmp or /tmp (set TMPDIR to a writable directory)");
}

const char *journal_name(struct fixture_journal *journal, const char *directory, const char *label)
{
    struct arena *arena = journal->arena;
    const char *path = path_join(
        arena, directory, arena_printf(arena, FIXTURE_PREFIX "%s-%s", journal->nonce, label));
    if (!strings_have(&journal->directories, directory)) {
        strings_add(arena, &journal->directories, directory);
        buffer_add_field(&journal->unwritten, directory);
    }
    strings_add(arena, &journal->files, path);
    return path;
}

int journal_flush(struct fixture_journal *journal)
{
    if (journal->fd >= 0 &&
        write_all(journal->fd, journal->unwritten.data, journal->unwritten.length) < 0)
        return -1;
    buffer_consume(&journal->unwritten, journal->unwritten.length);
    return 0;
}

struct strings journal_close(struct fixture_journal *journal)
{
    struct strings left = {0};
    buffer_free(&journal->unwritten);
    if (journal->fd < 0)
        return left;
    list_each (file, &journal->files) {
        struct stat status;
        if (unlink(*file) < 0 && errno != ENOENT && lstat(*file, &status) == 0)
            strings_add(journal->arena, &left, *file);
    }
    /* With something left, the journal stays, and the next check tries again. */
    if (!left.count && unlink(journal->path) == 0)
        rmdir(path_parent(journal->arena, journal->path));
    fd_close(&journal->fd);
    return left;
}
