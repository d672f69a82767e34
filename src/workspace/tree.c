#include "workspace/tree.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#include <linux/fs.h>
#include <linux/openat2.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

int tree_open(int dir, const char *path, int flags)
{
    if (dir < 0) {
        errno = ENOENT;
        return -1;
    }
    struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC | (flags & O_PATH ? 0 : O_NOCTTY | O_NONBLOCK)),
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
    };
    return (int)syscall(SYS_openat2, dir, *path ? path : ".", &how, sizeof how);
}

int tree_open_directory(int dir, const char *path)
{
    return tree_open(dir, path, O_RDONLY | O_DIRECTORY);
}

int tree_open_parent(int dir, const char *path)
{
    scoped_arena scratch = {0};
    return tree_open_directory(dir, tree_parent(&scratch, path));
}

int tree_stat(int dir, const char *name, struct stat *info)
{
    if (dir >= 0 && fstatat(dir, name, info, AT_SYMLINK_NOFOLLOW) == 0)
        return 0;
    *info = (struct stat){0};
    return dir < 0 || errno == ENOENT ? 0 : -1;
}

mode_t tree_mode(int dir, const char *path)
{
    struct stat info;
    scoped_fd fd = tree_open(dir, path, O_PATH | O_NOFOLLOW);
    return fd >= 0 && fstat(fd, &info) == 0 ? info.st_mode : 0;
}

int tree_read(int dir, const char *path, size_t limit, struct buffer *out)
{
    struct stat info;
    scoped_fd fd = tree_open(dir, path, O_RDONLY);
    if (fd < 0 || fstat(fd, &info) < 0)
        return -1;
    if (!S_ISREG(info.st_mode) || (uint64_t)info.st_size > limit) {
        errno = S_ISREG(info.st_mode) ? EFBIG : EINVAL;
        return -1;
    }
    return file_read_fd(fd, limit, out);
}

int tree_read_any(int dir, const char *name, size_t limit, struct buffer *out)
{
    if (tree_read(dir, name, limit, out) == 0)
        return 0;
    if (errno == EACCES) {
        tree_gain_access(&(struct stat){.st_mode = S_IFREG});
        return tree_read(dir, name, limit, out);
    }
    scoped_arena scratch = {0};
    const char *target = errno == ELOOP ? path_link(&scratch, dir, name) : NULL;
    if (target)
        buffer_puts(out, target);
    return target ? 0 : -1;
}

int tree_names(struct arena *arena, int dir, struct strings *names)
{
    if (dir < 0)
        return 0;
    scoped_fd fd = tree_open_directory(dir, "");
    scoped_dir listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return -1;
    fd_take(&fd);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry && errno)
            return -1;
        if (!entry)
            break;
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strings_add(arena, names, arena_strdup(arena, entry->d_name));
    }
    strings_sort(names);
    return 0;
}

const char *tree_join(struct arena *arena, const char *directory, const char *name)
{
    return *directory && *name ? arena_printf(arena, "%s/%s", directory, name)
                               : arena_strdup(arena, *directory ? directory : name);
}

const char *tree_parent(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return arena_strndup(arena, path, slash ? (size_t)(slash - path) : 0);
}

bool name_is_stockades(const char *name)
{
    return *name == '.' && strspn(text_after(name, ".stockade-") ?: "", "0123456789abcdef") >= 8;
}

int tree_copy_bytes(int from, int to)
{
    if (ioctl(to, FICLONE, from) == 0)
        return 0;
    off_t size = lseek(from, 0, SEEK_END), at = 0;
    while (at < size) {
        off_t start = lseek(from, at, SEEK_DATA);
        if (start < 0 && errno == ENXIO)
            break;
        off_t end = start < 0 ? -1 : lseek(from, start, SEEK_HOLE);
        if (end < 0 || (start != at && lseek(to, start, SEEK_SET) < 0))
            return -1;
        for (at = start; at < end;) {
            ssize_t sent = sendfile(to, from, &at, (size_t)(end - at));
            if (sent <= 0) /* at 0, the file has shrunk */
                return (int)sent;
        }
    }
    return size < 0 || (at < size && ftruncate(to, size) < 0) ? -1 : 0;
}

int tree_copy(int from_dir, const char *from, int to_dir, const char *to, mode_t mask)
{
    scoped_arena scratch = {0};
    const char *target = path_link(&scratch, from_dir, from);
    if (target)
        return symlinkat(target, to_dir, to);
    struct stat info;
    scoped_fd source = tree_open(from_dir, from, O_RDONLY);
    if (source < 0 || fstat(source, &info) < 0)
        return -1;
    scoped_fd copy = openat(to_dir, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy < 0 || tree_copy_bytes(source, copy) < 0)
        return -1;
    return fchmod(copy, info.st_mode & mask);
}

/* What lies too deep is moved up to `top`, where a later pass meets it. Only that is a reason for
 * another pass: FUSE and NFS keep a deleted file under a new name for as long as it is open. */
static int remove_below(int top, int dir, const char *name, int depth, bool *moved_up)
{
    if (unlinkat(dir, name, 0) == 0 || errno == ENOENT)
        return 0;
    if (errno != EISDIR)
        return -1;
    if (unlinkat(dir, name, AT_REMOVEDIR) == 0)
        return 0;
    scoped_arena scratch = {0};
    if (fchmodat(dir, name, 0700, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    if (depth > TREE_DEPTH_LIMIT) {
        *moved_up = true;
        return renameat(dir, name, top, text_random(&scratch, 16));
    }
    scoped_fd directory = tree_open_directory(dir, name);
    if (directory < 0)
        return -1;
    for (;;) {
        struct strings names = {0};
        if (tree_names(&scratch, directory, &names) < 0)
            return -1;
        list_each (child, &names)
            if (remove_below(depth ? top : directory, directory, *child, depth + 1, moved_up) < 0)
                return -1;
        if (unlinkat(dir, name, AT_REMOVEDIR) == 0)
            return 0;
        if (errno != ENOTEMPTY || depth || !*moved_up)
            return -1;
        *moved_up = false;
    }
}

int tree_remove(int dir, const char *name)
{
    return remove_below(-1, dir, name, 0, &(bool){false});
}

int tree_remove_path(const char *path)
{
    scoped_arena scratch = {0};
    scoped_fd dir = open(path_parent(&scratch, path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return errno == ENOENT ? 0 : -1;
    return tree_remove(dir, path_name(path));
}

static uint64_t size_below(int dir, const char *name, int64_t since, int depth)
{
    struct stat info;
    if (tree_stat(dir, name, &info) < 0)
        return 0;
    uint64_t size = nanoseconds(info.st_ctim) < since ? 0 : (uint64_t)info.st_blocks * S_BLKSIZE;
    if (!S_ISDIR(info.st_mode) || depth > TREE_DEPTH_LIMIT)
        return size;
    tree_gain_access(&info);
    scoped_arena scratch = {0};
    struct strings names = {0};
    scoped_fd directory = tree_open_directory(dir, name);
    (void)tree_names(&scratch, directory, &names);
    list_each (child, &names)
        size += size_below(directory, *child, since, depth + 1);
    return size;
}

uint64_t tree_size(int dir, const char *name)
{
    return size_below(dir, name, 0, 0);
}

uint64_t tree_size_since(int dir, const char *name, int64_t since)
{
    return size_below(dir, name, since, 0);
}

int tree_sync(int dir, const char *name)
{
    mode_t mode = tree_mode(dir, name);
    if (!S_ISREG(mode) && !S_ISDIR(mode))
        return 0;
    scoped_fd fd = tree_open(dir, name, O_RDONLY);
    return fd < 0 ? syncfs(dir) : fsync(fd);
}

void tree_gain_access(const struct stat *info)
{
    static bool tried;
    mode_t needed = S_ISDIR(info->st_mode) ? S_IRWXU : S_ISREG(info->st_mode) ? S_IRUSR : 0;
    if (tried || (info->st_mode & needed) == needed)
        return;
    tried = true;
    uid_t uid = geteuid();
    gid_t gid = getegid();
    if (uid == 0 || unshare(CLONE_NEWUSER) < 0)
        return;
    /* Should one of these fail, the file's own "Permission denied" is reported later. */
    scoped_arena scratch = {0};
    (void)file_put("/proc/self/setgroups", "deny");
    (void)file_put("/proc/self/uid_map", arena_printf(&scratch, "%u %u 1", uid, uid));
    (void)file_put("/proc/self/gid_map", arena_printf(&scratch, "%u %u 1", gid, gid));
}
