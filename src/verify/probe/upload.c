#include "verify/probe/upload.h"

#include "lib/file.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* The descriptor stays open across exec, for the loader to read. */
static const char *receive_file(struct arena *arena, size_t size)
{
    int fd = file_runnable_in_memory("stockade", 0);
    char bytes[65536];
    while (fd >= 0 && size) {
        ssize_t got = read(STDIN_FILENO, bytes, MIN(size, sizeof bytes));
        if (got <= 0 || write_all(fd, bytes, (size_t)got) < 0)
            return NULL;
        size -= (size_t)got;
    }
    return fd < 0 ? NULL : arena_printf(arena, "/proc/self/fd/%d", fd);
}

void upload_and_exec(struct arena *arena, const char *sizes, const char *tag)
{
    struct strings each = strings_split(arena, sizes, " ");
    struct strings files = {0};
    list_each (size, &each) {
        const char *path = receive_file(arena, strtoul(*size, NULL, 10));
        if (!path)
            break;
        strings_add(arena, &files, path);
    }
    if (files.count == each.count && files.count >= 2) {
        const struct strings libraries = {files.items + 1, files.count - 2};
        const char *loader = files.items[files.count - 1];
        execl(loader, "stockade-witness", "--preload", strings_join(arena, &libraries, ":"),
              files.items[0], "check", "--witness", tag, NULL);
    }
    fprintf(stderr, "the witness cannot be run from memory: %s\n", strerror(errno));
}
