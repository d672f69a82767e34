/* Files under a directory's descriptor, reached without following a link. These set errno. */
#pragma once

#include "lib/buffer.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

/* Recursion holds a descriptor or two for each level. */
enum { TREE_DEPTH_LIMIT = 200 };

/* openat() that refuses links and "..". The empty path is `dir` itself. */
int tree_open(int dir, const char *path, int flags);
int tree_open_directory(int dir, const char *path);
/* Opens the directory that holds `path`. */
int tree_open_parent(int dir, const char *path);
/* lstat() of one name. Where there is nothing, or `dir` is -1, it succeeds with a mode of 0. */
int tree_stat(int dir, const char *name, struct stat *info);
/* The mode of whatever is at a path, or 0. */
mode_t tree_mode(int dir, const char *path);
/* Appends a regular file's bytes. */
int tree_read(int dir, const char *path, size_t limit, struct buffer *out);
/* The same for one name, which may also be a link: then it appends the target. */
int tree_read_any(int dir, const char *name, size_t limit, struct buffer *out);
/* A directory's names, sorted. None if `dir` is -1. */
int tree_names(struct arena *arena, int dir, struct strings *names);
/* "a/b", or "b" if `directory` is empty. */
const char *tree_join(struct arena *arena, const char *directory, const char *name);
/* "a" for "a/b", and "" for "b". */
const char *tree_parent(struct arena *arena, const char *path);

/* By a reflink where the file system can. Holes stay holes. `to` must be empty. */
int tree_copy_bytes(int from, int to);
/* Copies a file or link to a new name, with its mode less the bits outside `mask`. */
int tree_copy(int from_dir, const char *from, int to_dir, const char *to, mode_t mask);
/* rm -rf, whatever the modes and the depth. */
int tree_remove(int dir, const char *name);
/* The same by a path of Stockade's own. */
int tree_remove_path(const char *path);
uint64_t tree_size(int dir, const char *name);
/* Counts only what has changed since that time. */
uint64_t tree_size_since(int dir, const char *name, int64_t since);
/* fsync() of one name. Links and special files have nothing of their own to sync. */
int tree_sync(int dir, const char *name);

/* A canary of the gate's, or a file that `apply` is writing: neither belongs to the project. */
bool name_is_stockades(const char *name);

/* Past this many files, syncing their whole file system once is quicker than syncing each. */
enum { SYNC_EACH_LIMIT = 64 };

/* An agent can leave a file with mode 0, or a directory with 0555. If `info` is such a one, the
 * process enters a user namespace in which it may use its own files whatever their modes. */
void tree_gain_access(const struct stat *info);

static inline int64_t nanoseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}
