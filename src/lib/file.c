#include "lib/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

int file_read_fd(int fd, size_t limit, struct buffer *out)
{
    size_t start = out->length;
    for (;;) {
        ssize_t got = buffer_read(out, fd);
        if (got <= 0)
            return (int)got;
        if (out->length - start > limit) {
            errno = EFBIG;
            return -1;
        }
    }
}

int file_read(int dir, const char *path, size_t limit, struct buffer *out)
{
    scoped_fd fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0)
        return -1;
    return file_read_fd(fd, limit, out);
}

char *file_text(struct arena *arena, const char *path)
{
    scoped_buffer content = {0};
    if (file_read(AT_FDCWD, path, 4 << 20, &content) < 0)
        return NULL;
    size_t length = content.length;
    if (length && content.data[length - 1] == '\n')
        length--;
    return arena_strndup(arena, buffer_text(&content), length);
}

int write_all(int fd, const void *bytes, size_t length)
{
    const char *next = bytes;
    while (length) {
        ssize_t done = write(fd, next, length);
        if (done < 0 && errno == EINTR)
            continue;
        if (done < 0)
            return -1;
        next += done;
        length -= (size_t)done;
    }
    return 0;
}

int file_put(const char *path, const char *text)
{
    scoped_fd fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? -1 : write_all(fd, text, strlen(text));
}

static int discard(int dir, const char *path)
{
    int saved = errno;
    unlinkat(dir, path, 0);
    errno = saved;
    return -1;
}

static int create(int dir, const char *path, mode_t mode, const void *bytes, size_t length,
                  bool durable)
{
    scoped_fd fd = openat(dir, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return -1;
    (void)fchmod(fd, mode); /* undoes the umask; some file systems have no modes */
    if (write_all(fd, bytes, length) < 0 || (durable && fsync(fd) < 0))
        return discard(dir, path);
    return 0;
}

int file_create(int dir, const char *path, mode_t mode, const void *bytes, size_t length)
{
    return create(dir, path, mode, bytes, length, false);
}

int file_replace(int dir, const char *path, mode_t mode, const struct buffer *content, bool durable)
{
    scoped_arena scratch = {0};
    const char *draft = arena_printf(&scratch, "%s.%d.new", path, getpid());
    unlinkat(dir, draft, 0);
    if (create(dir, draft, mode, content->data, content->length, durable) < 0)
        return -1;
    return renameat(dir, draft, dir, path) < 0 ? discard(dir, draft) : 0;
}

int file_runnable_in_memory(const char *name, unsigned flags)
{
    enum { RUNNABLE = 0x10 }; /* MFD_EXEC. Before Linux 6.3, all of them can be run. */
    int fd = memfd_create(name, flags | RUNNABLE);
    return fd < 0 && errno == EINVAL ? memfd_create(name, flags) : fd;
}

int make_directories(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return 0;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return -1;
    scoped_arena scratch = {0};
    if (make_directories(arena_strndup(&scratch, path, (size_t)(slash - path)), mode) < 0)
        return -1;
    return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : -1;
}
