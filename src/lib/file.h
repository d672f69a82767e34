/* Whole-file reads and writes. These set errno, not an error: callers know what the file is for. */
#pragma once

#include "lib/buffer.h"

#include <sys/stat.h>
#include <sys/types.h>

/* Appends a file to `out`. EFBIG past `limit` bytes. Never waits for a FIFO to be opened. */
int file_read(int dir, const char *path, size_t limit, struct buffer *out);
/* The same for an open descriptor. */
int file_read_fd(int fd, size_t limit, struct buffer *out);
/* A text file of at most 4 MiB without its last newline, or NULL. */
char *file_text(struct arena *arena, const char *path);
int write_all(int fd, const void *bytes, size_t length);
/* Writes to a file that exists, such as one under /proc. */
int file_put(const char *path, const char *text);
/* Makes a new file with exactly this mode. EEXIST if the name is taken. */
int file_create(int dir, const char *path, mode_t mode, const void *bytes, size_t length);
/* Replaces a file in one step: readers see the old bytes or the new. `durable` syncs it first. */
int file_replace(int dir, const char *path, mode_t mode, const struct buffer *content,
                 bool durable);
/* A memory file that can be run. `flags` are those of memfd_create(). */
int file_runnable_in_memory(const char *name, unsigned flags);
/* mkdir -p. */
int make_directories(const char *path, mode_t mode);

static inline bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}
